"""Assigning random responses to several coders, for blind coding."""

from collections import Counter
from collections.abc import Sequence

import numpy as np

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.store import blinding, responses
from coding.store.database import Connection, Database
from coding.store.responses import UNDECIDED, Filter


def assign_round(
    database: Database, group: Group, coders: Sequence[str], overlap: int, each: int = 0, seed: int = 0
) -> str:
    """A new round, drawn at random from the undecided responses: `overlap` for all of them, and `each` more apiece."""
    coders = list(dict.fromkeys(filter(None, map(str.strip, coders))))
    if not coders or min(overlap, each) < 0 or not overlap + each or (overlap and len(coders) < 2):
        raise SurveyCoderError("A round needs responses to share out, and an overlap needs two coders. Name them.")
    with database.write() as db:
        free = set(responses.keys(db, group.id, Filter(statuses=UNDECIDED)))
        free -= {assignment.key for assignment in blinding.assignments(db, group.id)}
        free -= set[int]().union(*(blinding.keys_shown_to(db, coder, free) for coder in coders))
        if (wanted := overlap + each * len(coders)) > len(free):
            raise SurveyCoderError(
                f"That takes {format_count(wanted, 'response')}, and {len(free):,} are undecided, unassigned and unseen by "
                "these coders. Ask for fewer."
            )
        drawn = np.random.default_rng(seed).permutation(sorted(free))[:wanted].tolist()
        shares = {coder: drawn[:overlap] + drawn[overlap + i :: len(coders)] for i, coder in enumerate(coders)}
        blinding.add_round(db, group.id, shares)
    return f"{format_count(len(coders), 'coder')} have {format_count(overlap + each, 'response')} each, {overlap:,} in common."


def withdraw_assignments(database: Database, group: Group, coder: str) -> str:
    """Take back what a coder has not done yet."""
    with database.write() as db:
        left = [assignment.key for assignment in blinding.assignments(db, group.id, coder) if not assignment.done]
        blinding.withdraw(db, coder, left)
    return f"{format_count(len(left), 'response')} withdrawn from “{coder}”."


def progress_of_rounds(db: Connection, group: Group) -> dict[tuple[int, str], tuple[int, int]]:
    """By round and coder: done, and assigned."""
    found = blinding.assignments(db, group.id)
    done = Counter((a.round, a.coder) for a in found if a.done)
    return {who: (done[who], count) for who, count in Counter((a.round, a.coder) for a in found).items()}
