"""People's decisions that deserve a second look: a model that has not seen them disagrees, or identical answers do."""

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
from coding.store.database import Database
from coding.workflows.suggestions.text_vectors import quick_settings
from coding.workflows.suggestions.training_data import read_training_data

_FOLDS, _MOST = 5, 2000
_IMPLAUSIBLE = 0.25
_FEW_WITHOUT_CODE = 0.02  # where so few have no code, having none is itself suspect


class Doubt(NamedTuple):
    key: int
    code: int
    """The one whose yes or no is the least plausible."""
    given: bool
    chance: float
    """That the code applies, by a model that was not trained on this answer."""
    outvoted: bool
    """Identical answers were coded otherwise."""


def held_out_probabilities(
    data: TrainingSet, settings: QuickSettings, progress: Progress = no_progress
) -> Probabilities:
    folds, chances = stratified_folds(data.labels, data.answers, _FOLDS, settings.seed), np.zeros(data.labels.shape)
    for fold in range(_FOLDS):
        step = sub_progress(progress, fold / _FOLDS, (fold + 1) / _FOLDS, f"Part {fold + 1} of {_FOLDS}: ")
        model = KINDS["quick"].model.fit(data.take(np.flatnonzero(folds != fold)), settings, step)
        chances[folds == fold] = model.probabilities(data.take(np.flatnonzero(folds == fold)).responses)
    return chances


def find_doubts(database: Database, group: Group, progress: Progress = no_progress) -> list[Doubt]:
    """The least plausible first. They are remembered as the group's second-look queue."""
    coded = read_training_data(database, group)
    coded.require_enough()
    data = coded.data
    raw = held_out_probabilities(data, quick_settings(database, group), progress)
    chances = Calibration().fitted_to_codes(raw, data.labels, data.prior).probabilities(raw)
    agreed = np.where(data.labels == UNKNOWN, 2, np.where(data.labels == YES, chances, 1 - chances))
    odd, worst = find_outvoted(data.labels, data.answers), agreed.argmin(axis=1)
    bare = (data.labels == NO).all(axis=1)
    bare &= bare.mean() < _FEW_WITHOUT_CODE
    doubts: list[Doubt] = []
    with database.read() as db:
        for row in np.argsort(
            -suspicion_scores(data.labels, chances) * np.where(odd, 3, 1) * np.where(bare, 30, 1), kind="stable"
        ):
            key, column = data.responses[row].key, worst[row]
            code = data.codebook.ids[column]
            made = [d for d in decisions_in_force(decisions.log(db, key)) if code in d.judged]
            confirmed = len(made) > 1 and (code in made[-1].codes) == (code in made[-2].codes) and not made[-1].imported
            if (odd[row] or bare[row] or agreed[row, column] < _IMPLAUSIBLE) and not confirmed:
                given, chance = bool(data.labels[row, column] == YES), round(float(chances[row, column]), 3)
                doubts.append(Doubt(key, code, given, chance, bool(odd[row])))
            if len(doubts) == _MOST:
                break
    with database.write() as db:
        db.set_fact(f"second look of {group.id}", json.dumps([coded.last_decision, doubts]))
    return doubts


def open_doubts(database: Database, group: Group) -> list[Doubt]:
    """Those last found that nobody has looked at since."""
    with database.read() as db:
        found_at, doubts = json.loads(db.fact(f"second look of {group.id}") or "[0, []]")
        untouched = responses.untouched_since(db, [doubt[0] for doubt in doubts], found_at)
    return [Doubt(*doubt) for doubt in doubts if doubt[0] in untouched]
