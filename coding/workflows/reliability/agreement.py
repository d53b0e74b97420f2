"""Measuring how well coders agree on the responses that they coded blind."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain
from typing import Any

import numpy as np

from coding.domain.changes import Edit
from coding.domain.decisions import CodeIds, Decision, Source, Status
from coding.domain.errors import NotFoundError
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES, Labels
from coding.domain.resolution import blind_opinions
from coding.stats.agreement import Coefficient, alpha, coefficients, kappa
from coding.store import audits, blinding, decisions, responses
from coding.store.database import Connection, Database
from coding.store.responses import Filter
from coding.workflows.audit.state import to_current_codes
from coding.workflows.suggestions.stored_models import open_suggester, read_active_model
from coding.workflows.suggestions.training_data import label_matrix

MODEL_AS_CODER = "(the model)"
"""The name under which the model is listed among the coders."""

_Rating = tuple[CodeIds, CodeIds]
"""One coder's opinion of one response: the codes given, and the codes judged."""
_NO_RATING: _Rating = (frozenset(), frozenset())
_UNDEFINED = Coefficient(None, None, None)


@dataclass(frozen=True)
class Agreement:
    """Krippendorff's alpha and Cohen's kappa between coders, for each code and over all codes."""

    responses: int
    """The number of responses that two or more coders coded blind."""
    coders: list[str]
    """The names of the coders of those responses, sorted."""
    codes: dict[str, tuple[Coefficient, Coefficient]]
    """Alpha and kappa for each code, by the code's name."""
    overall: tuple[Coefficient, Coefficient]
    """Alpha and kappa over all codes together."""
    given: dict[str, int]
    """For each code, the number of the responses compared on it to which any coder gave it."""
    compared: dict[str, int]
    """For each code, the number of those responses on which two coders or more judged it."""

    def to_json(self) -> dict[str, Any]:
        """Return the figures as plain data for JSON. An undefined coefficient and its interval are None."""
        return {
            "responses": self.responses,
            "coders": self.coders,
            "overall": _coefficients_to_json(*self.overall),
            "codes": {name: _coefficients_to_json(*pair) for name, pair in self.codes.items()},
        }


def _coefficients_to_json(alpha: Coefficient, kappa: Coefficient) -> dict[str, Any]:
    return {
        "alpha": alpha.value,
        "kappa": kappa.value,
        "alpha_interval": None if alpha.value is None else [alpha.low, alpha.high],
        "kappa_interval": None if kappa.value is None else [kappa.low, kappa.high],
    }


def measure_agreement(
    database: Database, group: Group, round_number: int | None = None, *, with_model: bool = False
) -> Agreement:
    """Measure the agreement in one round of assignments, or in all of the group's blind coding.

    Only blind decisions count, so the figures are from before any adjudication. With `with_model`, the model counts as
    one more coder, on the answers that it had not been trained on.
    """
    with database.read() as db:
        ratings_by_key = read_blind_ratings(db, group, round_number)
        if with_model:
            for key, rating in _read_model_ratings(database, db, group, list(ratings_by_key)).items():
                ratings_by_key[key][MODEL_AS_CODER] = rating
    shared_responses = [by_coder for by_coder in ratings_by_key.values() if len(by_coder) > 1]
    return _compute_agreement(group, shared_responses)


def _compute_agreement(group: Group, shared_responses: list[dict[str, _Rating]]) -> Agreement:
    """Compute the coefficients. Each shared response is given as its ratings, by coder."""
    coders = sorted({coder for by_coder in shared_responses for coder in by_coder})
    return measure_columns(stack_ratings(group, shared_responses, coders), group.codebook.names, coders)


def stack_ratings(group: Group, shared_responses: Sequence[dict[str, _Rating]], coders: Sequence[str]) -> Labels:
    """Return the ratings as responses × coders × codes."""
    ratings = np.empty((len(shared_responses), len(coders), len(group.codebook)), dtype=np.int8)
    for position, coder in enumerate(coders):
        ratings[:, position] = label_matrix(group, [by_coder.get(coder, _NO_RATING) for by_coder in shared_responses])
    return ratings


def measure_columns(ratings: Labels, names: Sequence[str], coders: list[str]) -> Agreement:
    """Measure the agreement in ratings of the shape (responses, coders, names)."""
    measured = [(_UNDEFINED, _UNDEFINED)] * (len(names) + 1)
    if len(ratings):
        measured = list(zip(coefficients(alpha, ratings), coefficients(kappa, ratings), strict=True))
    is_compared = (ratings != UNKNOWN).sum(axis=1) > 1
    is_given = (ratings == YES).any(axis=1)
    return Agreement(
        responses=len(ratings),
        coders=coders,
        codes=dict(zip(names, measured[:-1], strict=True)),
        overall=measured[-1],
        given=dict(zip(names, (is_given & is_compared).sum(axis=0).tolist(), strict=True)),
        compared=dict(zip(names, is_compared.sum(axis=0).tolist(), strict=True)),
    )


def read_blind_ratings(db: Connection, group: Group, round_number: int | None) -> dict[int, dict[str, _Rating]]:
    """Return people's blind ratings, by response key and then by coder."""
    logs = _overlook_names_never_met(decisions.of_group(db, group.id, blind_only=True), group)
    if round_number is not None:
        assignments = blinding.assignments(db, group.id)
        round_keys = {assignment.key for assignment in assignments if assignment.round == round_number}
        if not round_keys:
            raise NotFoundError(f"The group has no round {round_number}. Leave the round out to take them all.")
        logs = {key: log for key, log in logs.items() if key in round_keys}
    ratings_by_key = {}
    for key, log in logs.items():
        opinions = blind_opinions([decision for decision in log if not decision.seen_before], group.changes)
        ratings_by_key[key] = {coder: (opinion.codes, opinion.judged) for coder, opinion in opinions.items()}
    return ratings_by_key


def _overlook_names_never_met(logs: dict[int, list[Decision]], group: Group) -> dict[int, list[Decision]]:
    """Let a coder's no to a code hold for what it was merged with, if that coder never had that other code before them.

    Otherwise, merging one coder's typo into the right code would leave the other coder with nothing but yeses.
    """
    merges = [change for change in group.changes if change.edit is Edit.MERGE and not change.undone]
    if not merges:
        return logs
    met: dict[str, set[int]] = defaultdict(set)
    for decision in chain.from_iterable(logs.values()):
        if decision.source is Source.BLIND:
            met[decision.coder] |= decision.judged

    @cache
    def widen(coder: str, judged: CodeIds) -> CodeIds:
        known = set(met[coder])
        carried = set(judged)  # with the merged codes that it amounts to
        for merge in merges:
            if known.intersection(merge.old) and known.intersection(merge.old) <= carried:
                judged |= set(merge.old) - known
                carried.update(merge.new)
            if known.intersection(merge.old):
                known.update(merge.new)
        return judged

    return {key: [replace(each, judged=widen(each.coder, each.judged)) for each in log] for key, log in logs.items()}


def _read_model_ratings(database: Database, db: Connection, group: Group, keys: list[int]) -> dict[int, _Rating]:
    """Return the model's suggestion where it was not trained on the answer, or else its prediction at a draw."""
    return _read_frozen_ratings(db, group, set(keys)) | _read_out_of_sample_ratings(database, db, group, keys)


def _read_frozen_ratings(db: Connection, group: Group, keys: set[int]) -> dict[int, _Rating]:
    all_codes = frozenset(group.codebook.ids)
    ratings = {}
    for audit in audits.of_group(db, group.id):
        for row in audits.frame(db, audit.id):
            if row.key in keys:
                ratings[row.key] = (to_current_codes(group, row.codes), all_codes)
    return ratings


def _read_out_of_sample_ratings(
    database: Database, db: Connection, group: Group, keys: list[int]
) -> dict[int, _Rating]:
    model = read_active_model(database, db, group)
    if model is None:
        return {}
    coded_or_disputed = Filter(keys=tuple(keys), statuses=(Status.CODED, Status.DISPUTED))
    entries = list(responses.entries(db, group.id, coded_or_disputed))
    suggester = open_suggester(group, model)
    model_codes = frozenset(filter(None, model.code_ids))
    as_trained = [suggester.as_trained(entry.response) for entry in entries]
    times_in_training = suggester.answers.tally(as_trained, np.zeros((len(entries), 1), dtype=bool))[1]
    return {
        entry.response.key: (entry.suggestion.codes, model_codes)
        for entry, times in zip(entries, times_in_training, strict=True)
        if entry.suggestion and not times
    }


def format_coefficient(coefficient: Coefficient) -> str:
    """Return a coefficient of agreement with its interval, such as "0.81 (0.74 to 0.88)"."""
    value, low, high = coefficient
    return "undefined" if value is None else f"{value:.2f} ({low:.2f} to {high:.2f})"
