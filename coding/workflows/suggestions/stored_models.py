"""A group's models: finding and opening them."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path

from coding.domain.changes import successor_of
from coding.domain.codebook import Code
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.models.base.cache import Cache
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.kinds.presets import title_of
from coding.models.kinds.registry import AUTO, KINDS, find_kind
from coding.models.trained.metadata import ModelMetadata
from coding.models.trained.predictor import Predictor
from coding.models.trained.suggester import Suggester
from coding.runtime.error_log import log_error
from coding.store import decisions, model_files, models
from coding.store.database import Connection, Database
from coding.store.responses import Suggestion


@dataclass(frozen=True, repr=False)
class StoredModel:
    id: int
    about: ModelMetadata
    code_ids: tuple[int | None, ...]
    """For each of the model's codes, the code here that it stands for."""
    folder: Path
    loaded_from: str
    """The file that it came in; empty if it was trained in this project."""
    last_decision: int

    @property
    def title(self) -> str:
        return f"{title_of(self.about.kind, self.about.settings) or KINDS[self.about.kind].title} #{self.id}"

    def __repr__(self) -> str:
        return f"<{self.title}>"

    @property
    def known_codes(self) -> frozenset[int]:
        return frozenset(filter(None, self.code_ids))

    @property
    def replaceable(self) -> bool:
        """The next quick model takes its place, in the list too."""
        return self.about.kind == "quick" and not self.loaded_from

    def codes_in(self, group: Group) -> tuple[Code | None, ...]:
        by_id = dict(zip(group.codebook.ids, group.codebook, strict=True))
        return tuple(by_id.get(code or 0) for code in self.code_ids)

    def chances(self, suggestion: Suggestion) -> dict[int, float]:
        """Its stored probabilities, by code id, to six places. A merged code has the highest of its parts'."""
        chances: dict[int, float] = {}
        for code, chance in zip(self.code_ids, suggestion.probabilities.astype(float).round(6).tolist(), strict=True):
            if code is not None and chance >= chances.get(code, 0):
                chances[code] = chance
        return chances

    def mismatches(self, group: Group) -> list[str]:
        """Sentences on what the model and the group do not share."""
        trained = {normalize_text(question.name) for question in self.about.questions}
        lists = {
            "Codes of the model that are not in this codebook, and are left out": [
                code.name for code, here in zip(self.about.codes, self.code_ids, strict=True) if here is None
            ],
            "Codes that the model does not know, and never suggests": [
                code.name for code in group.codebook if code.id not in self.code_ids
            ],
            "Questions that the model was not trained on, so that it goes by the words alone": [
                question.name
                for question in group.questions
                if normalize_text(question.name) not in trained and len(trained) > 1
            ],
        }
        return [f"{what}: {format_names(names, most=100)}." for what, names in lists.items() if names]


def list_models(database: Database, group: Group) -> list[StoredModel]:
    """Newest first."""
    with database.read() as db:
        return [_stored(database, group, row) for row in models.of_group(db, group.id)]


def _stored(database: Database, group: Group, row: models.ModelRow) -> StoredModel:
    about, folder = ModelMetadata.model_validate_json(row.about), model_files.folder_of(database.folder, row.folder)
    today = (code and successor_of(code, group.changes) for code in row.codes)
    codes = tuple(code if code in group.codebook.ids else None for code in today)
    return StoredModel(row.id, about, codes, folder, row.loaded_from, row.last_decision)


def find_model(database: Database, group: Group, which: StoredModel | str | int | None = None) -> StoredModel:
    """The active model, the newest of a kind, or the one with a number."""
    available = list_models(database, group)
    if not available:
        raise SurveyCoderError(f"The group “{group.name}” has no model yet. Train or load one first.")
    if which in (None, AUTO) and (active := active_model(database, group)):
        return active
    wanted = str(which.id if isinstance(which, StoredModel) else which)
    for model in available:
        if wanted in (str(model.id), model.about.kind):
            return model
    what = f"model number {wanted}" if wanted.isdigit() else f"“{find_kind(wanted).name}” model"
    raise SurveyCoderError(
        f"The group has no {what}. Train one, or choose from {format_names(m.title for m in available)}."
    )


def active_model(database: Database, group: Group) -> StoredModel | None:
    """As it is now, which may be newer than `group` knows."""
    with database.read() as db:
        return read_active_model(database, db, group)


def read_active_model(database: Database, db: Connection, group: Group) -> StoredModel | None:
    """The model whose suggestions this transaction sees."""
    active = models.active(db, group.id)
    return next((_stored(database, group, row) for row in models.of_group(db, group.id) if row.id == active), None)


def project_cache(database: Database) -> Cache:
    return Cache(database.folder / "cache")


@lru_cache(maxsize=2)
def shared_project_cache(project: Path) -> Cache:
    """For a process that serves many models of one project, so that it holds their embeddings once."""
    return Cache(project / "cache")


def open_model(group: Group, model: StoredModel) -> Predictor:
    """It speaks of the codes as they are today."""
    return _speaking(model.folder, model.title, model.codes_in(group), group.codebook.one_code)


def open_suggester(group: Group, model: StoredModel) -> Suggester:
    with _damage_explained(model.title):
        return Suggester(model.about, KnownAnswers.load(model.folder), model.codes_in(group), group.codebook.one_code)


@lru_cache(maxsize=3)
def _speaking(folder: Path, title: str, codes: tuple[Code | None, ...], one_code: bool) -> Predictor:
    return _loaded(folder, title).with_codebook(codes, one_code)


@lru_cache(maxsize=3)
def _loaded(folder: Path, title: str) -> Predictor:
    with _damage_explained(title):
        return Predictor.load(folder, shared_project_cache(folder.parents[1]))


@contextmanager
def _damage_explained(title: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # each library has its own errors for a damaged file
        log_error("loading a stored model", error)
        raise SurveyCoderError(
            f"The files of {title} are missing or damaged. Train a new model, or make another one active."
        ) from error


def count_coded_since_training(database: Database, group: Group, model: StoredModel) -> int:
    """Return how many responses people have coded since the model was trained; 0 for a model from a file."""
    if model.loaded_from:
        return 0
    with database.read() as db:
        return decisions.count_coded_since(db, group.id, model.last_decision)
