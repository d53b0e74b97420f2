"""Finding and opening a group's models.

A project may hold a model of a kind that only a newer version knows. Such a model is not listed, and is refused when it
is named or opened. If it is the active model it stays so, and its stored suggestions can still be used.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from coding.domain.changes import successor_of
from coding.domain.codebook import Code
from coding.domain.errors import NotFoundError, NotReadyError, StorageError
from coding.domain.groups import Group
from coding.domain.phrases import format_names
from coding.models.base.cache import Cache
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.kinds.presets import preset_title
from coding.models.kinds.registry import AUTO, KINDS, find_kind, require_stored_kind
from coding.models.trained.metadata import ModelMetadata
from coding.models.trained.predictor import Predictor
from coding.models.trained.suggester import Suggester
from coding.runtime.error_log import log_error
from coding.store import decisions, model_files, models
from coding.store.database import Connection, Database
from coding.store.responses import Suggestion

_PROBABILITY_DECIMALS = 6
_MAX_NAMES_IN_A_MISMATCH = 100


@dataclass(frozen=True, repr=False)
class StoredModel:
    """A model that was trained in a project, or loaded into it."""

    id: int
    """The model's number in the project."""
    about: ModelMetadata
    """How it was trained, and how good it is."""
    code_ids: tuple[int | None, ...]
    """For each of the model's codes, the id of the current code that it stands for, or None if there is none."""
    folder: Path
    """The folder that holds its files."""
    loaded_from: str
    """The name of the file that it came in, or an empty string if it was trained in this project."""
    last_decision: int
    """The id of the project's latest decision when training began, or 0 for a model from a file."""

    @property
    def title(self) -> str:
        """The model's kind or preset, and its number, such as "Linear model #2"."""
        kind = KINDS.get(self.about.kind)
        kind_title = kind.title if kind else f"“{self.about.kind}” model"
        return f"{preset_title(self.about.kind, self.about.settings) or kind_title} #{self.id}"

    def __repr__(self) -> str:
        return f"<{self.title}>"

    @property
    def known_codes(self) -> frozenset[int]:
        """The ids of the current codes that the model can suggest."""
        return frozenset(filter(None, self.code_ids))

    @property
    def replaceable(self) -> bool:
        """Whether the next model of its kind removes it from the project, as with a quick model trained here."""
        kind = KINDS.get(self.about.kind)
        return kind is not None and kind.replaced_by_next and not self.loaded_from

    def codes_in(self, group: Group) -> tuple[Code | None, ...]:
        """Return, for each of the model's codes, the group's code that it stands for, or None."""
        by_id = dict(zip(group.codebook.ids, group.codebook, strict=True))
        return tuple(by_id.get(code_id or 0) for code_id in self.code_ids)

    def chances(self, suggestion: Suggestion) -> dict[int, float]:
        """Return the probabilities of one of this model's suggestions, by code id, to six decimal places.

        A merged code has the highest probability of its parts.
        """
        rounded = suggestion.probabilities.astype(float).round(_PROBABILITY_DECIMALS).tolist()
        by_id: dict[int, float] = {}
        for code_id, probability in zip(self.code_ids, rounded, strict=True):
            if code_id is not None and probability >= by_id.get(code_id, 0):
                by_id[code_id] = probability
        return by_id

    def mismatches(self, group: Group) -> list[str]:
        """Return sentences that name the codes and questions that the model and the group do not share."""
        names_by_problem = {
            "Codes of the model that are not in this codebook, and are left out": [
                code.name for code, code_id in zip(self.about.codes, self.code_ids, strict=True) if code_id is None
            ],
            "Codes that the model does not know, and never suggests": [
                code.name for code in group.codebook if code.id not in self.code_ids
            ],
            "Questions that the model was not trained on, so that it goes by the words alone": [
                question.name
                for question in group.questions
                if not question.find_in(self.about.questions) and len(self.about.questions) > 1
            ],
        }
        return [
            f"{problem}: {format_names(names, most=_MAX_NAMES_IN_A_MISMATCH)}."
            for problem, names in names_by_problem.items()
            if names
        ]


def list_models(database: Database, group: Group) -> list[StoredModel]:
    """Return the group's models that this version can use, newest first."""
    return [model for model in _read_models(database, group) if model.about.kind in KINDS]


def list_models_of_unknown_kind(database: Database, group: Group) -> list[StoredModel]:
    """Return the group's models that only a newer version can use, newest first."""
    return [model for model in _read_models(database, group) if model.about.kind not in KINDS]


def find_model(database: Database, group: Group, which: StoredModel | str | int | None = None) -> StoredModel:
    """Return the model with a number, the newest of a kind or, for None or `auto`, the active model."""
    stored = _read_models(database, group)
    if not stored:
        raise NotReadyError(f"The group “{group.name}” has no model yet. Train or load one first.")
    if which in (None, AUTO):
        active = active_model(database, group)
        if active:
            return active
        if which is None:
            raise NotReadyError(f"The group “{group.name}” has no active model. Make one active, or train a new one.")
    name = str(which.id if isinstance(which, StoredModel) else which)
    for model in stored:
        if name in (str(model.id), model.about.kind):
            require_stored_kind(model.about.kind)
            return model
    missing = f"model number {name}" if name.isdigit() else f"“{find_kind(name).name}” model"
    titles = format_names(model.title for model in stored)
    raise NotFoundError(f"The group has no {missing}. Train one, or choose from {titles}.")


def active_model(database: Database, group: Group) -> StoredModel | None:
    """Return the model that is active now, which may be newer than `group.active_model`."""
    with database.read() as db:
        return read_active_model(database, db, group)


def active_model_id(database: Database, group: Group) -> int | None:
    """Return the id of the model that is active now, without reading the model."""
    with database.read() as db:
        return models.active(db, group.id)


def read_active_model(database: Database, db: Connection, group: Group) -> StoredModel | None:
    """Return the active model within a transaction: the model whose suggestions that transaction sees."""
    active_id = models.active(db, group.id)
    for row in models.of_group(db, group.id):
        if row.id == active_id:
            return _model_from_row(database, group, row)
    return None


def count_coded_since_training(database: Database, group: Group, model: StoredModel) -> int:
    """Return how many responses people have coded since the model was trained; 0 for a model from a file."""
    if model.loaded_from:
        return 0
    with database.read() as db:
        return decisions.count_coded_since(db, group.id, model.last_decision)


def project_cache(database: Database) -> Cache:
    """Return a new handle on the project's cache of embeddings and features."""
    return Cache(database.folder / "cache")


@lru_cache(maxsize=2)
def shared_project_cache(project: Path) -> Cache:
    """Return this process's one handle on the project's cache, so that many models hold their embeddings once."""
    return Cache(project / "cache")


def open_model(group: Group, model: StoredModel) -> Predictor:
    """Load the model, and map its codes to the current codebook."""
    require_stored_kind(model.about.kind)
    return _load_with_codebook(model.folder, model.title, model.codes_in(group), group.codebook.one_code)


def open_suggester(group: Group, model: StoredModel) -> Suggester:
    """Load the part of the model that chooses codes from stored probabilities, without the weights."""
    with _explain_damage(model.title):
        return Suggester(model.about, KnownAnswers.load(model.folder), model.codes_in(group), group.codebook.one_code)


def _read_models(database: Database, group: Group) -> list[StoredModel]:
    with database.read() as db:
        return [_model_from_row(database, group, row) for row in models.of_group(db, group.id)]


def _model_from_row(database: Database, group: Group, row: models.ModelRow) -> StoredModel:
    successors = (code_id and successor_of(code_id, group.changes) for code_id in row.codes)
    return StoredModel(
        id=row.id,
        about=ModelMetadata.model_validate_json(row.about),
        code_ids=tuple(code_id if code_id in group.codebook.ids else None for code_id in successors),
        folder=model_files.folder_of(database.folder, row.folder),
        loaded_from=row.loaded_from,
        last_decision=row.last_decision,
    )


@lru_cache(maxsize=3)
def _load_with_codebook(folder: Path, title: str, codes: tuple[Code | None, ...], one_code: bool) -> Predictor:
    return _load_predictor(folder, title).with_codebook(codes, one_code)


@lru_cache(maxsize=3)
def _load_predictor(folder: Path, title: str) -> Predictor:
    with _explain_damage(title):
        return Predictor.load(folder, shared_project_cache(folder.parents[1]))


@contextmanager
def _explain_damage(title: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each library has its own errors for a damaged file
        log_error("loading a stored model", error)
        raise StorageError(
            f"The files of {title} are missing or damaged. Train a new model, or make another one active."
        ) from error
