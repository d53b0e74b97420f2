"""Quotations and memos."""

from typing import NamedTuple

from coding.store.database import Connection, timestamp


class QuotationRow(NamedTuple):
    """A passage of a response that was marked for a code."""

    id: int
    key: int
    code_id: int
    start: int
    passage: str
    coder: str
    time: str


class MemoRow(NamedTuple):
    """A note on either a response or a code."""

    id: int
    key: int | None
    code_id: int | None
    text: str
    coder: str
    time: str


def quotations(db: Connection, group_id: int) -> list[QuotationRow]:
    """Return a group's quotations, oldest first."""
    query = """SELECT q.id, response_id, code_id, start, passage, q.coder, time
               FROM quotations q CROSS JOIN responses r ON r.id = response_id WHERE group_id = ? ORDER BY q.id"""
    return [QuotationRow(*row) for row in db.execute(query, [group_id])]


def add_quotation(db: Connection, key: int, code_id: int, start: int, passage: str, coder: str) -> None:
    """Store a quotation, unless the same one is stored already."""
    db.execute(
        """INSERT OR IGNORE INTO quotations (response_id, code_id, start, passage, coder, time)
           VALUES (?, ?, ?, ?, ?, ?)""",
        [key, code_id, start, passage, coder, timestamp()],
    )


def remove_quotation(db: Connection, quotation_id: int) -> None:
    """Delete a quotation."""
    db.execute("DELETE FROM quotations WHERE id = ?", [quotation_id])


def memos(db: Connection, group_id: int) -> list[MemoRow]:
    """Return the memos on a group's responses and codes, oldest first."""
    query = """SELECT m.id, response_id, code_id, m.text, m.coder, time FROM memos m
               LEFT JOIN responses r ON r.id = response_id LEFT JOIN codes c ON c.id = code_id
               WHERE coalesce(r.group_id, c.group_id) = ? ORDER BY m.id"""
    return [MemoRow(*row) for row in db.execute(query, [group_id])]


def add_memo(db: Connection, key: int | None, code_id: int | None, text: str, coder: str) -> int:
    """Store a memo, and return its id."""
    query = "INSERT INTO memos (response_id, code_id, text, coder, time) VALUES (?, ?, ?, ?, ?)"
    return db.execute(query, [key, code_id, text, coder, timestamp()]).lastrowid or 0


def remove_memo(db: Connection, memo_id: int) -> None:
    """Delete a memo."""
    db.execute("DELETE FROM memos WHERE id = ?", [memo_id])
