"""Assigning random responses to several coders, for blind coding."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from coding.domain.errors import InvalidInputError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.tokens import normalize_text
from coding.store import blinding, responses
from coding.store.coders import known_as, register
from coding.store.database import Connection, Database
from coding.store.responses import UNDECIDED, Filter


@dataclass(frozen=True)
class RoundSummary:
    """The size of a round that has just been assigned."""

    coders: int
    responses_per_coder: int
    overlap: int
    """The number of responses that all the coders have in common."""

    def __str__(self) -> str:
        return (
            f"{format_count(self.coders, 'coder')} have {format_count(self.responses_per_coder, 'response')} each, "
            f"{self.overlap:,} in common."
            if self.coders > 1
            else f"1 coder has {format_count(self.responses_per_coder, 'response')}."
        )


@dataclass(frozen=True)
class WithdrawalSummary:
    """The number of assigned responses that were taken back from a coder."""

    coder: str
    responses: int

    def __str__(self) -> str:
        return f"{format_count(self.responses, 'response')} withdrawn from “{self.coder}”."


@dataclass(frozen=True)
class CoderProgress:
    """How far one coder has come in one round."""

    round_number: int
    coder: str
    done: int
    assigned: int


def assign_round(
    database: Database, group: Group, coders: Sequence[str], overlap: int, each: int = 0, seed: int = 0
) -> RoundSummary:
    """Start a round: draw `overlap` undecided responses at random for all the coders, and `each` more for each one."""
    first_spellings: dict[str, str] = {}
    for name in filter(str.strip, coders):
        first_spellings.setdefault(normalize_text(name), name)
    coders = list(first_spellings.values())
    has_responses = overlap >= 0 and each >= 0 and overlap + each > 0
    fewest_coders = 2 if overlap else 1
    if not has_responses or len(coders) < fewest_coders:
        raise InvalidInputError("A round needs responses to share out, and an overlap needs two coders. Name them.")
    needed = overlap + each * len(coders)
    with database.write() as db:
        coders = [register(db, name) for name in coders]
        available = _assignable_keys(db, group, coders)
        if needed > len(available):
            raise InvalidInputError(
                f"That takes {format_count(needed, 'response')}, and {len(available):,} are undecided, unassigned and "
                "unseen by these coders. Ask for fewer."
            )
        drawn = np.random.default_rng(seed).permutation(sorted(available))[:needed].tolist()
        common = drawn[:overlap]
        separate = drawn[overlap:]
        keys_by_coder = {coder: common + separate[position :: len(coders)] for position, coder in enumerate(coders)}
        blinding.add_round(db, group.id, keys_by_coder)
    return RoundSummary(coders=len(coders), responses_per_coder=overlap + each, overlap=overlap)


def _assignable_keys(db: Connection, group: Group, coders: Sequence[str]) -> set[int]:
    """Return the responses that are undecided, assigned to nobody, and that all these coders can still code blind."""
    keys = set(responses.keys(db, group.id, Filter(statuses=UNDECIDED)))
    keys -= {assignment.key for assignment in blinding.assignments(db, group.id)}
    for coder in coders:
        keys -= blinding.keys_shown_to(db, coder, keys)
    return keys


def withdraw_assignments(
    database: Database, group: Group, coder: str, round_number: int | None = None
) -> WithdrawalSummary:
    """Take back the assigned responses that a coder has not coded yet: those of one round, or of all."""
    with database.write() as db:
        coder = known_as(db, coder)
        assigned = blinding.assignments(db, group.id, coder)
        keys = [each.key for each in assigned if not each.done and round_number in (None, each.round)]
        blinding.withdraw(db, coder, keys)
    return WithdrawalSummary(coder=coder, responses=len(keys))


def list_coder_progress(database: Database, group: Group) -> list[CoderProgress]:
    """Return the progress of each coder in each of the group's rounds, oldest round first."""
    with database.read() as db:
        assignments = blinding.assignments(db, group.id)
    assigned = Counter((assignment.round, assignment.coder) for assignment in assignments)
    done = Counter((assignment.round, assignment.coder) for assignment in assignments if assignment.done)
    return [
        CoderProgress(round_number=number, coder=coder, done=done[number, coder], assigned=count)
        for (number, coder), count in assigned.items()
    ]


def list_round_numbers(database: Database, group: Group) -> list[int]:
    """Return the numbers of the group's rounds, in ascending order."""
    return sorted({progress.round_number for progress in list_coder_progress(database, group)})
