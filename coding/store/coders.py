"""The names of a project's coders. Spellings that differ only in case or spacing are one coder."""

from coding.domain.tokens import normalize_text
from coding.store.database import Connection


def known_as(db: Connection, name: str) -> str:
    """Return a coder's name as the project spells it or, for a new coder, as it is given.

    A project of format 3 may have two coders whose names differ only in case. Each keeps their own spelling.
    """
    same = [known for [known] in db.execute("SELECT name FROM coders") if normalize_text(known) == normalize_text(name)]
    return name if name in same else next(iter(same), " ".join(name.split()))


def register(db: Connection, name: str) -> str:
    """Return the name that `known_as` gives, and keep it as the project's spelling."""
    name = known_as(db, name)
    if name:
        db.execute("INSERT OR IGNORE INTO coders (name) VALUES (?)", [name])
    return name


def names(db: Connection) -> list[str]:
    """Return every coder's name, sorted."""
    return [name for [name] in db.execute("SELECT name FROM coders ORDER BY name")]
