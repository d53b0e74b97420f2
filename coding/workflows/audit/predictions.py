"""A prediction for every response, from models that never saw that response's codes."""

import hashlib
import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels
from coding.domain.opinions import mark_matrix
from coding.domain.phrases import format_count, format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.models.base.cache import Arrays, fingerprint
from coding.models.cross_fitting.features import FOLDS, AnswerFeatures
from coding.models.cross_fitting.fold_predictions import FoldPredictions
from coding.models.cross_fitting.stacking import predict_held_out
from coding.models.decoding.code_sets import DecodingRules
from coding.models.kinds.quick.code_similarity import all_descriptions
from coding.models.text.embeddings import Embeddings, Vectors
from coding.stats.sampling.acceptance import set_confidence
from coding.stats.sampling.intervals import Floats
from coding.store.database import Database, explain_storage_errors
from coding.workflows.audit.state import AuditState, to_current_codes
from coding.workflows.suggestions import stored_models
from coding.workflows.suggestions.opinions import read_opinions
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.suggestions.text_vectors import quick_settings
from coding.workflows.suggestions.training_data import label_matrix

_ONE_AT_A_TIME = threading.Lock()  # a second caller then finds the first one's result in the cache
_latest_features: dict[str, AnswerFeatures] = {}
"""The features of the group last predicted, by their fingerprint. They stay the same from round to round."""


@dataclass(frozen=True, eq=False)
class HeldOutPredictions:
    """The predictions that shares are corrected from, and that can be accepted unread."""

    probabilities: Floats
    """Responses x codes."""
    rules: DecodingRules
    description: str
    """The model, in words for the methods report."""
    frozen_confidence: Floats | None = None
    """For audits of project format 3, whose probabilities are all 0 or 1."""

    @cached_property
    def sets(self) -> CodeSets:
        """The predicted codes of each response."""
        if self.frozen_confidence is not None:
            return np.asarray(self.probabilities > 0)
        return self.rules.decode(self.probabilities)

    @cached_property
    def confidence(self) -> Floats:
        """The probability that each response's whole set is right."""
        if self.frozen_confidence is not None:
            return self.frozen_confidence
        return set_confidence(self.probabilities, self.sets)


def predictions_for_results(
    database: Database, state: AuditState, progress: Progress = no_progress
) -> HeldOutPredictions:
    """Return the predictions that a group's results rest on. Audits of project format 3 keep their frozen ones."""
    return _frozen_predictions(state) if state.is_frozen else cross_fit(database, state, progress)


def cross_fit(database: Database, state: AuditState, progress: Progress = no_progress) -> HeldOutPredictions:
    """Predict every response from people's codes on the other folds. Nothing is downloaded.

    The result depends on the project alone, and is kept in its cache until a decision changes it.
    """
    settings = quick_settings(database, state.group)
    encoder = settings.encoder if settings.embeddings else ""
    first_rows = np.unique(state.answers, return_index=True)[1]
    answers = [state.entries[row].response for row in first_rows]
    labels = answer_labels(state)
    outside_model, outside = _outside_probabilities(database, state, first_rows)
    with database.read() as db:
        opinions = read_opinions(db, state.group, only_in_turn=True)
    marks = None
    if opinions:
        marks = mark_matrix(list(map(opinions.get, state.answer_hashes[first_rows].tolist())), state.group.codebook.ids)
    features_key = fingerprint([encoder, _digest(state.answer_hashes), all_descriptions(state.group.codebook)])
    prefix = f"held-out-{state.group.id}-"
    name = prefix + fingerprint(
        [features_key, *(each is not None and _digest(each) for each in (labels, outside, marks))]
    )

    def compute() -> Arrays:
        features = _features(database, state, answers, encoder, features_key, sub_progress(progress, 0, 0.6))
        probabilities = predict_held_out(features, labels, outside, sub_progress(progress, 0.6, 1), marks)
        for outdated in (database.folder / "cache").glob(f"{prefix}*"):
            with suppress(OSError):
                outdated.unlink()
        return {"probabilities": probabilities}

    with _ONE_AT_A_TIME:
        probabilities = stored_models.project_cache(database).arrays(name, compute)["probabilities"]
    description = "kernel ridge regression on word and character n-grams"
    if encoder:
        description += f" and on embeddings from {encoder}"
    description += f", cross-fitted in {FOLDS} folds"
    if outside_model:
        description += f" and combined with {describe_model(outside_model)}"
    if opinions:
        models = format_names(dict.fromkeys(opinion.model for opinion in opinions.values()))
        description += f", with the marks of the language model {models} as further evidence"
    rules = DecodingRules.of(state.group.codebook, at_least_one=False)
    return HeldOutPredictions(probabilities[state.answers], rules, description)


def answer_labels(state: AuditState) -> Labels:
    """Return distinct answers x codes: a person's labels for each answer, from the sample if it is in the sample.

    A round under way is left out, so that results stay the same until it is complete.
    """
    teaching = state.decided_by_people & state.with_text
    if state.open_audit:
        teaching[state.rows_of(state.open_audit.sample)] = False
    labels = np.full((state.answers.max() + 1, len(state.group.codebook)), UNKNOWN, dtype=np.int8)
    for rows in (teaching, teaching & state.sampled):
        labels[state.answers[rows]] = state.labels[rows]
    return labels


def describe_model(model: StoredModel) -> str:
    """Return a stored model in words for the methods report."""
    settings = model.about.settings
    uses_encoder = settings.get("encoder") and settings.get("embeddings", True)
    encoder = f" ({settings['encoder']})" if uses_encoder else ""
    size = format_count(model.about.trained_on, "response")
    origin = " of another project" if model.loaded_from else ""
    origin += " and on a language model's marks" if model.about.calibration.trust else ""
    start = f", starting from {model.about.started_from}" if model.about.started_from else ""
    return f"{model.title}{encoder}, trained on {size}{origin} on {model.about.trained:%d %B %Y}{start}"


def _features(
    database: Database, state: AuditState, answers: list[Response], encoder: str, key: str, progress: Progress
) -> AnswerFeatures:
    if key not in _latest_features:
        _latest_features.clear()
        embeddings = Embeddings.of(encoder, stored_models.shared_project_cache(database.folder)) if encoder else None
        _latest_features[key] = AnswerFeatures.of(answers, state.group.codebook, embeddings, progress)
    return _latest_features[key]


def keep_earlier_model(database: Database, state: AuditState) -> None:
    """Before the first round, store the active model's probabilities for the answers that it has not learnt.

    A model such as last year's then adds to the predictions of every round, whatever is trained later. A quick model
    has nothing to add.
    """
    model = stored_models.active_model(database, state.group)
    if state.in_use or model is None or model.replaceable or model.id != state.group.active_model:
        return
    hashes, first_rows = np.unique(state.answer_hashes, return_index=True)
    entries = [state.entries[row] for row in first_rows]
    suggester = stored_models.open_suggester(state.group, model)
    as_trained = [suggester.as_trained(entry.response) for entry in entries]
    _, times_learnt = suggester.answers.tally(as_trained, np.zeros((len(entries), 1), dtype=bool))
    probabilities = np.full((len(entries), len(model.code_ids)), np.nan)
    for row, entry in enumerate(entries):
        if entry.suggestion and not times_learnt[row]:
            probabilities[row] = entry.suggestion.probabilities
    with explain_storage_errors(database.folder):
        FoldPredictions.from_probabilities(hashes, probabilities).save(model.folder)


def _outside_probabilities(
    database: Database, state: AuditState, first_rows: np.ndarray
) -> tuple[StoredModel | None, Vectors | None]:
    """Return the newest model that has held-out predictions of these answers, and those, for each distinct answer."""
    for model in stored_models.list_models(database, state.group):
        stored = FoldPredictions.load(model.folder)
        if stored is None:
            continue
        probabilities = _in_codebook(state, model, stored.of(state.answer_hashes[first_rows]))
        if not np.isnan(probabilities).all():
            return model, probabilities
    return None, None


def _in_codebook(state: AuditState, model: StoredModel, probabilities: Vectors) -> Vectors:
    """Turn a model's own columns into the codebook's. A merged code has the highest of its parts'."""
    code_ids = state.group.codebook.ids
    columns = np.full((len(probabilities), len(code_ids)), np.nan, dtype=np.float32)
    for code_id, values in zip(model.code_ids, probabilities.T, strict=True):
        if code_id in code_ids:
            column = code_ids.index(code_id)
            columns[:, column] = np.fmax(columns[:, column], values)
    return columns


def _frozen_predictions(state: AuditState) -> HeldOutPredictions:
    sets = np.asarray(state.labels == YES)
    confidence = np.zeros(len(sets))
    for frame in state.frames.values():
        rows = state.rows_of([row.key for row in frame])
        codes = [(to_current_codes(state.group, row.codes), frozenset[int]()) for row in frame]
        sets[rows] = label_matrix(state.group, codes) == YES
        confidence[rows] = [row.confidence for row in frame]
    description = "; ".join(dict.fromkeys(audit.model for audit in state.in_use))
    return HeldOutPredictions(sets.astype(np.float64), DecodingRules(at_least_one=False), description, confidence)


def _digest(array: np.ndarray) -> str:
    return hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
