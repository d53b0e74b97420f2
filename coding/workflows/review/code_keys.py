"""Which key ticks which code on the review card. Each coder has their own, and a code keeps its key."""

import json
from contextlib import suppress

from coding.domain.changes import successor_of
from coding.domain.errors import InvalidInputError, SurveyCoderError
from coding.domain.groups import Group
from coding.domain.tokens import normalize_text
from coding.store.database import Database
from coding.workflows.codebook.usage import count_uses

CODE_KEYS = "123456789defghjloptvx"
"""The keys that the card has free. The other letters are its commands."""


def read_code_keys(database: Database, group: Group, coder: str) -> dict[int, str]:
    """Return the key of each code that has one, by the code's id.

    A code without a key gets a free one, for good. Where there are too few, the commonest codes come first. A merged
    code inherits a key.
    """
    with database.read() as db:
        stored = json.loads(db.fact(_fact_name(group, coder)) or "{}")
    keys: dict[int, str] = {}
    for key, code_id in stored.items():
        successor = successor_of(code_id, group.changes)
        if successor is not None and successor in group.codebook.ids:
            keys.setdefault(successor, key)
    free = [key for key in CODE_KEYS if key not in keys.values()]
    waiting = [code for code in group.codebook if code.id not in keys]
    if not free or not waiting:
        return keys
    if len(waiting) > len(free):
        uses = count_uses(database, group)
        waiting.sort(key=lambda code: -sum(uses[code.name]))
    for code in waiting:
        if code.number in free:
            keys[code.id] = free.pop(free.index(code.number))
    keys |= zip([code.id for code in waiting if code.id not in keys], free, strict=False)
    with suppress(SurveyCoderError):  # a project that is read-only or busy gets the same keys next time
        _store(database, group, coder, keys, wait=False)
    return keys


def choose_code_key(database: Database, group: Group, coder: str, code_id: int, key: str) -> None:
    """Give a code this key. A code that had the key takes the other's earlier key, if it had one."""
    key = key.lower()
    if len(key) != 1 or key not in CODE_KEYS:
        raise InvalidInputError(f"“{key}” is not free on the card. Choose one of {' '.join(CODE_KEYS.upper())}.")
    keys = read_code_keys(database, group, coder)
    earlier = keys.pop(code_id, None)
    for holder in [other for other, its_key in keys.items() if its_key == key]:
        del keys[holder]
        if earlier:
            keys[holder] = earlier
    _store(database, group, coder, keys | {code_id: key}, wait=True)


def _store(database: Database, group: Group, coder: str, keys: dict[int, str], *, wait: bool) -> None:
    with database.write(wait=wait) as db:
        db.set_fact(_fact_name(group, coder), json.dumps({key: code_id for code_id, key in keys.items()}))


def _fact_name(group: Group, coder: str) -> str:
    return f"keys in {group.id} of {normalize_text(coder)}"
