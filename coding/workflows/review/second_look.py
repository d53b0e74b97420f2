"""Finding people's decisions that deserve a second look.

A decision is doubted if a model that was not trained on it disagrees, or if identical answers were coded otherwise.
"""

import json
from typing import NamedTuple

import numpy as np

from coding.domain.decisions import decisions_in_force
from coding.domain.groups import Group
from coding.domain.labels import NO, UNKNOWN, YES, Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.base.settings import QuickSettings
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.calibration import Calibration
from coding.models.kinds.registry import KINDS
from coding.stats.selection import find_outvoted, suspicion_scores
from coding.stats.splits import stratified_folds
from coding.store import decisions, responses
from coding.store.database import Connection, Database
from coding.workflows.suggestions.text_vectors import quick_settings
from coding.workflows.suggestions.training_data import read_training_data

_FOLDS = 5  # each response is predicted by a model trained on the other folds
# The queue is a shortlist: this share of the coded responses, within these bounds.
_SHORTLIST_SHARE = 0.05
_MIN_DOUBTS = 5
_MAX_DOUBTS = 2000
_MIN_PLAUSIBILITY = 0.25  # a yes or no that the model finds less probable than this is doubted
_NEVER_DOUBTED = 2  # the plausibility of an unknown label: above any probability, so never the lowest
_RARELY_WITHOUT_CODE = 0.02  # where a smaller share of responses has no code, having none is itself suspect
_OUTVOTED_WEIGHT = 3  # multiplies the suspicion of a decision that identical answers contradict
_WITHOUT_CODE_WEIGHT = 30  # multiplies the suspicion of a response with no code, where that is rare


class Doubt(NamedTuple):
    """A reason to look again at the decision on one response. It is stored as a list, so the fields' order stays."""

    key: int
    code: int
    """The id of the code whose yes or no is the least plausible."""
    given: bool
    """Whether the coder gave that code."""
    probability: float
    """The probability that the code applies, by a model that was not trained on this answer."""
    outvoted: bool
    """Whether identical answers were coded otherwise."""


def held_out_probabilities(
    data: TrainingSet, settings: QuickSettings, progress: Progress = no_progress
) -> Probabilities:
    """Return the probabilities as responses × codes, each from a quick model that was trained without that answer."""
    folds = stratified_folds(data.labels, data.answers, _FOLDS, settings.seed)
    probabilities = np.zeros(data.labels.shape)
    for fold in range(_FOLDS):
        step = sub_progress(progress, fold / _FOLDS, (fold + 1) / _FOLDS, f"Part {fold + 1} of {_FOLDS}: ")
        model = KINDS["quick"].model.fit(data.take(np.flatnonzero(folds != fold)), settings, step)
        probabilities[folds == fold] = model.probabilities(data.take(np.flatnonzero(folds == fold)).responses)
    return probabilities


def find_doubts(database: Database, group: Group, progress: Progress = no_progress) -> list[Doubt]:
    """Find the doubtful decisions, the least plausible first, and store them as the group's second-look queue."""
    training_data = read_training_data(database, group)
    training_data.require_enough()
    data = training_data.data
    raw = held_out_probabilities(data, quick_settings(database, group), progress)
    probabilities = Calibration().fitted_to_codes(raw, data.labels, data.prior).probabilities(raw)
    doubts = _select_doubts(database, data, probabilities)
    with database.write() as db:
        db.set_fact(_doubts_fact(group), json.dumps([training_data.last_decision, doubts]))
    return doubts


def _select_doubts(database: Database, data: TrainingSet, probabilities: Probabilities) -> list[Doubt]:
    labels = data.labels
    plausibility = np.where(labels == YES, probabilities, 1 - probabilities)
    plausibility = np.where(labels == UNKNOWN, _NEVER_DOUBTED, plausibility)
    least_plausible_columns = plausibility.argmin(axis=1)
    outvoted = find_outvoted(labels, data.answers)
    without_code = (labels == NO).all(axis=1)
    oddly_without_code = without_code & (without_code.mean() < _RARELY_WITHOUT_CODE)
    suspicion = (
        suspicion_scores(labels, probabilities)
        * np.where(outvoted, _OUTVOTED_WEIGHT, 1)
        * np.where(oddly_without_code, _WITHOUT_CODE_WEIGHT, 1)
    )
    length = min(max(round(_SHORTLIST_SHARE * len(data)), _MIN_DOUBTS), _MAX_DOUBTS)
    doubts: list[Doubt] = []
    with database.read() as db:
        for row in np.argsort(-suspicion, kind="stable"):
            key = data.responses[row].key
            column = least_plausible_columns[row]
            code = data.codebook.ids[column]
            is_doubtful = outvoted[row] or oddly_without_code[row] or plausibility[row, column] < _MIN_PLAUSIBILITY
            if is_doubtful and not _is_confirmed(db, key, code):
                doubt = Doubt(
                    key=key,
                    code=code,
                    given=bool(labels[row, column] == YES),
                    probability=round(float(probabilities[row, column]), 3),
                    outvoted=bool(outvoted[row]),
                )
                doubts.append(doubt)
            if len(doubts) == length:
                break
    return doubts


def _is_confirmed(db: Connection, key: int, code: int) -> bool:
    """Return whether the latest decision on this code repeats the one before it, and did not come from a file."""
    on_code = [decision for decision in decisions_in_force(decisions.log(db, key)) if code in decision.judged]
    if len(on_code) < 2:
        return False
    previous, latest = on_code[-2:]
    return (code in latest.codes) == (code in previous.codes) and not latest.imported


def open_doubts(database: Database, group: Group) -> list[Doubt]:
    """Return the doubts that were last found, without those whose response somebody has looked at since."""
    with database.read() as db:
        last_decision, rows = json.loads(db.fact(_doubts_fact(group)) or "[0, []]")
        doubts = [Doubt(*row) for row in rows]
        untouched = responses.untouched_since(db, [doubt.key for doubt in doubts], last_decision)
    return [doubt for doubt in doubts if doubt.key in untouched]


def _doubts_fact(group: Group) -> str:
    return f"second look of {group.id}"
