"""Responses, each with where it stands and what the active model suggests."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import CodeIds, Source, Standing, Status
from coding.domain.responses import Response
from coding.domain.tokens import normalize_text
from coding.store import groups
from coding.store.conditions import NOT_COPIED_OR_AUTOMATIC, NOT_READ
from coding.store.database import Connection


class Suggestion(NamedTuple):
    codes: CodeIds
    confidence: float
    probabilities: NDArray[np.float32]
    """For each of the active model's own codes."""


class Entry(NamedTuple):
    response: Response
    standing: Standing
    suggestion: Suggestion | None
    kept: dict[str, str]


@dataclass(frozen=True)
class Filter:
    words: str = ""
    """Found in the text, whatever the case, or equal to the id."""
    code: int | None = None
    """Given or, where nobody has decided, suggested."""
    statuses: tuple[Status, ...] = ()
    source: Source | None = None
    unsure: bool = False
    question: str | None = None
    keys: tuple[int, ...] | None = None
    without: tuple[int, ...] = ()
    """Keys to leave out."""
    lacks_suggestion: bool = False
    by_people: bool = False
    """Neither propagated nor automatic."""
    unread: bool = False
    """With text, and decided by no person, here or on an identical answer."""
    automatic: bool = True
    """False leaves those out."""
    unknown: int | None = None
    """A code that it has neither a yes nor a no for."""


EVERYTHING = Filter()
WITH_TEXT = tuple(status for status in Status if status is not Status.BLANK)
UNDECIDED = (Status.OPEN, Status.SKIPPED)
_FLOATS = np.dtype("<f4")
_SETS_WITH = "SELECT code_sets.id FROM code_sets, json_each(members) WHERE value = ?"
_FROM = "FROM responses r LEFT JOIN suggestions s ON s.response_id = r.id"


def entries(
    db: Connection,
    group_id: int,
    only: Filter = EVERYTHING,
    limit: int = -1,
    offset: int = 0,
    by_last_decision: bool = False,
) -> Iterator[Entry]:
    """In import order, or with those longest untouched first."""
    questions = groups.questions(db, group_id)
    where, values = _where(db, group_id, only, in_order=not by_last_decision)
    rows = db.execute(
        f"""SELECT text, question_id, respondent, wave, r.id, kept, s.codes, confidence, probabilities,
                   status, r.codes, judged, source, coder, unsure, reason, last_request
            {_FROM} WHERE {where} ORDER BY {"last_decision," * by_last_decision} r.id LIMIT ? OFFSET ?""",
        [*values, limit, offset],
    )
    # Most rows share these with many others.
    standing, variables = cache(partial(_standing, db)), lru_cache(1000)(json.loads)
    for row in rows:
        text, question, respondent, wave, key, kept, suggested, confidence, chances = row[:9]
        yield Entry(
            Response(text, questions[question], respondent, wave, key),
            standing(row[9:]),
            suggested and Suggestion(db.members(suggested), confidence, np.frombuffer(chances, _FLOATS)),
            variables(kept).copy(),
        )


def _standing(db: Connection, row: tuple[Any, ...]) -> Standing:
    status, codes, judged, source, coder, unsure, reason, request = row
    sets = db.members(codes), db.members(judged)
    return Standing(Status(status), *sets, source and Source(source), coder, bool(unsure), reason, request)


def count(db: Connection, group_id: int, only: Filter = EVERYTHING) -> int:
    where, values = _where(db, group_id, only)
    return int(db.execute(f"SELECT count(*) {_source(only)} WHERE {where}", values).fetchone()[0])


def keys(db: Connection, group_id: int, only: Filter, by_confidence: bool = False) -> list[int]:
    """In import order, or the least sure first."""
    where, values = _where(db, group_id, only, in_order=only.unread)
    source, order = (_FROM, "confidence, r.id") if by_confidence else (_source(only), "r.id")
    return [key for [key] in db.execute(f"SELECT r.id {source} WHERE {where} ORDER BY {order}", values)]


def stored_probabilities(db: Connection, group_id: int, only: Filter) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """The keys of those that have a suggestion, and their probabilities."""
    where, values = _where(db, group_id, only)
    rows = db.execute(
        f"SELECT r.id, probabilities {_FROM} WHERE {where} AND probabilities IS NOT NULL", values
    ).fetchall()
    flat = np.frombuffer(b"".join(row[1] for row in rows), _FLOATS)
    return np.array([row[0] for row in rows], dtype=np.intp), flat.reshape(len(rows), -1 if rows else 0)


def identical_answers(db: Connection, key: int) -> list[tuple[int, Status, Source | None]]:
    """The other responses with the same answer to the same question, and where each stands."""
    rows = db.execute(
        """SELECT other.id, other.status, other.source FROM responses r
           JOIN responses other INDEXED BY responses_by_answer
             ON other.group_id = r.group_id AND other.answer = r.answer
           WHERE r.id = ? AND other.id != r.id ORDER BY other.id""",
        [key],
    )
    return [(other, Status(status), source and Source(source)) for other, status, source in rows]


def count_identical(db: Connection, key: int, statuses: tuple[Status, ...]) -> int:
    query = f"""SELECT count(*) FROM responses r
                JOIN responses other INDEXED BY responses_by_answer
                  ON other.group_id = r.group_id AND other.answer = r.answer
                WHERE r.id = ? AND other.id != r.id AND other.status IN ({", ".join("?" * len(statuses))})"""
    return int(db.execute(query, [key, *statuses]).fetchone()[0])


def count_judged(db: Connection, group_id: int) -> list[tuple[CodeIds, int]]:
    """Each set of codes that coded responses were judged on, and how many were."""
    query = """SELECT judged, count(*) FROM responses
               WHERE group_id = ? AND status = 'coded' AND source != 'automatic' GROUP BY judged"""
    return [(db.members(judged), times) for judged, times in db.execute(query, [group_id]).fetchall()]


def last_skipped(db: Connection, some: Sequence[int]) -> set[int]:
    """Of these, the ones whose last decision was to skip."""
    query = """SELECT r.id FROM responses r JOIN decisions d ON d.id = last_decision
               WHERE r.id IN (SELECT value FROM json_each(?)) AND action = 'skip'"""
    return {key for [key] in db.execute(query, [json.dumps(some)])}


def untouched_since(db: Connection, some: Sequence[int], decision_id: int) -> set[int]:
    query = "SELECT id FROM responses WHERE id IN (SELECT value FROM json_each(?)) AND last_decision <= ?"
    return {key for [key] in db.execute(query, [json.dumps(some), decision_id])}


def status_counts(db: Connection, group_id: int) -> dict[Status, int]:
    found = dict(db.execute("SELECT status, count(*) FROM responses WHERE group_id = ? GROUP BY status", [group_id]))
    return {status: found.get(status, 0) for status in Status}


def count_answers(db: Connection, group_id: int) -> int:
    query = """SELECT count(DISTINCT answer) FROM responses INDEXED BY responses_by_answer
               WHERE group_id = ? AND status != 'blank'"""
    return int(db.execute(query, [group_id]).fetchone()[0])


def distinct_answers(db: Connection, group_id: int, only: Filter, limit: int = -1) -> dict[Response, int]:
    """The first response with each distinct answer, and how many have it. Their order is as good as random."""
    where, values = _where(db, group_id, only)
    questions, source = (
        groups.questions(db, group_id),
        _source(only).replace(" r ", " r INDEXED BY responses_by_answer " if only.keys is None else " r "),
    )
    rows = db.execute(
        f"""SELECT text, question_id, respondent, wave, min(r.id), count(*) {source}
            WHERE {where} GROUP BY answer ORDER BY answer LIMIT ?""",
        [*values, limit],
    )
    return {Response(text, questions[question], *rest): times for text, question, *rest, times in rows}


def distinct_texts(db: Connection, group_id: int | None = None) -> list[str]:
    """Of one group, or of the whole project."""
    query = (
        "SELECT DISTINCT text FROM responses WHERE status != 'blank' AND group_id = coalesce(?, group_id) ORDER BY 1"
    )
    return [text for [text] in db.execute(query, [group_id])]


def find(db: Connection, question_id: int, wave: str, respondent: str) -> tuple[int, str, dict[str, str]] | None:
    """The key, text and kept columns of a response that is there already."""
    row = db.execute(
        "SELECT id, text, kept FROM responses WHERE question_id = ? AND wave = ? AND respondent = ?",
        [question_id, wave, respondent],
    ).fetchone()
    return (row[0], row[1], json.loads(row[2])) if row else None


def identities(db: Connection, group_id: int) -> set[tuple[str, str, str]]:
    """Each response's question, wave and id."""
    query = "SELECT name, wave, respondent FROM questions q JOIN responses ON question_id = q.id WHERE q.group_id = ?"
    return set(db.execute(query, [group_id]))


def add(db: Connection, group_id: int, question_id: int, response: Response, kept: dict[str, str]) -> int:
    status = Status.OPEN if response.text.strip() else Status.BLANK
    added = db.execute(
        """INSERT INTO responses (group_id, question_id, respondent, wave, text, answer, kept, status)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        [
            group_id,
            question_id,
            response.id,
            response.wave,
            response.text,
            response.answer_hash,
            json.dumps(kept),
            status,
        ],
    )
    return added.lastrowid or 0


def replace_text(db: Connection, key: int, response: Response) -> None:
    db.execute("UPDATE responses SET text = ?, answer = ? WHERE id = ?", [response.text, response.answer_hash, key])
    db.execute("DELETE FROM suggestions WHERE response_id = ?", [key])


def replace_kept(db: Connection, key: int, kept: dict[str, str]) -> None:
    db.execute("UPDATE responses SET kept = ? WHERE id = ?", [json.dumps(kept), key])


def clear_suggestions(db: Connection, group_id: int) -> None:
    db.execute("DELETE FROM suggestions WHERE response_id IN (SELECT id FROM responses WHERE group_id = ?)", [group_id])


def put_suggestions(db: Connection, suggestions: Sequence[tuple[Response, Suggestion]]) -> None:
    """A response whose text has been replaced in the meantime is passed over."""
    rows = [
        (db.set_id(codes), confidence, chances.astype(_FLOATS).tobytes(), response.key, response.text)
        for response, (codes, confidence, chances) in suggestions
    ]
    db.executemany(
        "INSERT OR REPLACE INTO suggestions SELECT id, ?, ?, ? FROM responses WHERE id = ? AND text = ?", rows
    )


def _source(only: Filter) -> str:
    return _FROM if only.code is not None or only.lacks_suggestion else "FROM responses r "


def _where(db: Connection, group_id: int, only: Filter, in_order: bool = False) -> tuple[str, list[Any]]:
    # The unary plus keeps SQLite off the group's index: for a few keys, and for most rows in the table's own order.
    unindexed = only.keys is not None or (in_order and only.statuses in ((), WITH_TEXT))
    tests: dict[str, list[Any]] = {"+" * unindexed + "r.group_id = ?": [group_id]}
    if only.words.strip():
        db.create_function("fold", 1, normalize_text, deterministic=True)
        tests["(instr(fold(text), ?) OR respondent = ?)"] = [normalize_text(only.words), only.words.strip()]
    if only.code is not None:
        tests[f"iif(status IN ('open', 'skipped'), s.codes, r.codes) IN ({_SETS_WITH})"] = [only.code]
    if only.unknown is not None:
        tests[f"judged NOT IN ({_SETS_WITH})"] = [only.unknown]
    if not only.automatic:
        tests["source IS NOT 'automatic'"] = []
    if only.unread:
        tests[f"status != 'blank' AND {NOT_READ}"] = []
    if only.by_people:
        tests[NOT_COPIED_OR_AUTOMATIC] = []
    if only.statuses:
        tests[f"status IN ({', '.join('?' * len(only.statuses))})"] = list(only.statuses)
    if only.source:
        tests["source = ?"] = [only.source]
    if only.unsure:
        tests["unsure"] = []
    if only.question is not None:
        tests["question_id IN (SELECT id FROM questions WHERE name = ?)"] = [only.question]
    if only.keys is not None:
        tests["r.id IN (SELECT value FROM json_each(?))"] = [json.dumps(only.keys)]
    if only.without:
        tests["r.id NOT IN (SELECT value FROM json_each(?))"] = [json.dumps(only.without)]
    if only.lacks_suggestion:
        tests["s.response_id IS NULL"] = []
    return " AND ".join(tests), [value for values in tests.values() for value in values]
