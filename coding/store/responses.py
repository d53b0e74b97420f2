"""Responses, each with where it stands and what the active model suggests."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import CodeIds, Source, Standing, Status
from coding.domain.responses import Response
from coding.domain.tokens import fold, text_key
from coding.store import groups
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
    lacks_suggestion: bool = False


EVERYTHING = Filter()
WITH_TEXT = tuple(status for status in Status if status is not Status.BLANK)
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
    where, values = _where(db, group_id, only)
    rows = db.execute(
        f"""SELECT text, question_id, respondent, wave, r.id, status, r.codes, judged, source, coder, unsure, reason,
                   last_request, kept, s.codes, confidence, probabilities
            {_FROM} WHERE {where} ORDER BY {"last_decision," * by_last_decision} r.id LIMIT ? OFFSET ?""",
        [*values, limit, offset],
    )
    for text, question, respondent, wave, key, status, codes, judged, source, coder, unsure, *rest in rows:
        reason, request, kept, suggested, confidence, chances = rest
        sets = db.members(codes), db.members(judged)
        yield Entry(
            Response(text, questions[question], respondent, wave, key),
            Standing(Status(status), *sets, source and Source(source), coder, bool(unsure), reason, request),
            suggested and Suggestion(db.members(suggested), confidence, np.frombuffer(chances, dtype="<f4")),
            json.loads(kept),
        )


def count(db: Connection, group_id: int, only: Filter = EVERYTHING) -> int:
    where, values = _where(db, group_id, only)
    return int(db.execute(f"SELECT count(*) {_FROM} WHERE {where}", values).fetchone()[0])


def status_counts(db: Connection, group_id: int) -> dict[Status, int]:
    found = dict(db.execute("SELECT status, count(*) FROM responses WHERE group_id = ? GROUP BY status", [group_id]))
    return {status: found.get(status, 0) for status in Status}


def count_answers(db: Connection, group_id: int) -> int:
    query = "SELECT count(DISTINCT answer) FROM responses WHERE group_id = ? AND status != 'blank'"
    return int(db.execute(query, [group_id]).fetchone()[0])


def sample_of_answers(db: Connection, group_id: int, statuses: tuple[Status, ...], limit: int = -1) -> list[Response]:
    """The first response with each distinct answer. Their order, that of the hashes, is as good as random."""
    marks, questions = ", ".join("?" * len(statuses)), groups.questions(db, group_id)
    rows = db.execute(
        f"""SELECT text, question_id, respondent, wave, id FROM responses WHERE id IN (
                SELECT min(id) FROM responses INDEXED BY responses_by_answer
                WHERE group_id = ? AND status IN ({marks}) GROUP BY answer ORDER BY answer LIMIT ?
            ) ORDER BY answer""",
        [group_id, *statuses, limit],
    )
    return [Response(text, questions[question], *rest) for text, question, *rest in rows]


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


def add(db: Connection, group_id: int, question_id: int, response: Response, kept: dict[str, str]) -> int:
    status = Status.OPEN if response.text.strip() else Status.BLANK
    added = db.execute(
        """INSERT INTO responses (group_id, question_id, respondent, wave, text, answer, kept, status)
           VALUES (?, ?, ?, ?, ?, ?, ?, ?)""",
        [group_id, question_id, response.id, response.wave, response.text, _answer(response), json.dumps(kept), status],
    )
    return added.lastrowid or 0


def _answer(response: Response) -> int:
    return text_key(fold(response.question.name), fold(response.text))


def replace_text(db: Connection, key: int, response: Response) -> None:
    db.execute("UPDATE responses SET text = ?, answer = ? WHERE id = ?", [response.text, _answer(response), key])
    db.execute("DELETE FROM suggestions WHERE response_id = ?", [key])


def replace_kept(db: Connection, key: int, kept: dict[str, str]) -> None:
    db.execute("UPDATE responses SET kept = ? WHERE id = ?", [json.dumps(kept), key])


def clear_suggestions(db: Connection, group_id: int) -> None:
    db.execute("DELETE FROM suggestions WHERE response_id IN (SELECT id FROM responses WHERE group_id = ?)", [group_id])


def put_suggestions(db: Connection, suggestions: Sequence[tuple[Response, Suggestion]]) -> None:
    """A response whose text has been replaced in the meantime is passed over."""
    rows = [
        (db.set_id(codes), confidence, chances.astype("<f4").tobytes(), response.key, response.text)
        for response, (codes, confidence, chances) in suggestions
    ]
    db.executemany(
        "INSERT OR REPLACE INTO suggestions SELECT id, ?, ?, ? FROM responses WHERE id = ? AND text = ?", rows
    )


def _where(db: Connection, group_id: int, only: Filter) -> tuple[str, list[Any]]:
    # With keys, the unary plus keeps SQLite from walking the whole group's index.
    tests: dict[str, list[Any]] = {"+" * (only.keys is not None) + "r.group_id = ?": [group_id]}
    if only.words.strip():
        db.create_function("fold", 1, fold, deterministic=True)
        tests["(instr(fold(text), ?) OR respondent = ?)"] = [fold(only.words), only.words.strip()]
    if only.code is not None:
        sets = "SELECT code_sets.id FROM code_sets, json_each(members) WHERE value = ?"
        tests[f"iif(status IN ('open', 'skipped'), s.codes, r.codes) IN ({sets})"] = [only.code]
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
    if only.lacks_suggestion:
        tests["s.response_id IS NULL"] = []
    return " AND ".join(tests), [value for values in tests.values() for value in values]
