"""Responses, each with where it stands and what the active model suggests."""

import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import CodeIds, Source, Standing, Status
from coding.domain.responses import Response
from coding.domain.tokens import normalize_text
from coding.store import groups
from coding.store.conditions import IN_JSON_LIST, NOT_COPIED_OR_AUTOMATIC, NOT_DELETED, NOT_READ
from coding.store.database import Connection
from coding.store.decisions import standing_from_row


class Suggestion(NamedTuple):
    """What a group's active model suggests for one response."""

    codes: CodeIds
    """The ids of the suggested codes."""
    confidence: float
    """The model's confidence in the whole set of codes, from 0 to 1."""
    probabilities: NDArray[np.float32]
    """The probability of each of the active model's own codes. The shape is (the model's codes,)."""


class Entry(NamedTuple):
    """A response, with everything that the project holds about it now."""

    response: Response
    """The text, and whose answer to which question it is."""
    standing: Standing
    """The response's status and final codes."""
    suggestion: Suggestion | None
    """What the active model suggests, or None if there is no suggestion."""
    kept: dict[str, str]
    """The respondent's variables by name: the other columns that were kept or joined."""


@dataclass(frozen=True)
class Filter:
    """Conditions that a response must all meet. A field that is left at its default sets no condition."""

    words: str = ""
    """The text contains these words, ignoring case, or the respondent's id equals them."""
    code: int | None = None
    """The code with this id was given or, where nobody has decided, is suggested."""
    statuses: tuple[Status, ...] = ()
    """The status is one of these."""
    source: Source | None = None
    """The final codes came from this source."""
    unsure: bool = False
    """A coder flagged the response as unsure."""
    question: str | None = None
    """The response answers the question with this name."""
    keys: tuple[int, ...] | None = None
    """The key is one of these."""
    without: tuple[int, ...] = ()
    """The key is none of these."""
    lacks_suggestion: bool = False
    """No suggestion is stored for the response."""
    by_people: bool = False
    """The codes are neither copied from an identical answer nor automatic."""
    unread: bool = False
    """The response has text, and no person has decided it, here or on an identical answer."""
    automatic: bool = True
    """If False, the response's codes are not automatic."""
    unknown: int | None = None
    """The response has neither a yes nor a no for the code with this id."""
    coder: str | None = None
    """The coder with this name is among those whose decisions count."""
    wave: str | None = None
    """The response is of this wave."""
    variable: tuple[str, str] | None = None
    """The variable with this name has this value."""


EVERYTHING = Filter()
WITH_TEXT = tuple(status for status in Status if status is not Status.BLANK)
UNDECIDED = (Status.OPEN, Status.SKIPPED)

_NO_LIMIT = -1  # what SQLite's LIMIT takes for "all rows"
_STORED_FLOAT = np.dtype("<f4")
_CACHED_VARIABLE_SETS = 1000  # bounds the cache where every respondent's variables differ
_SETS_WITH_CODE = "SELECT code_sets.id FROM code_sets, json_each(members) WHERE value = ?"
_JOIN_RESPONDENTS = "CROSS JOIN respondents p ON p.id = respondent_id"  # CROSS keeps the responses as the outer loop
_VALUE_OF_VARIABLE = """coalesce((SELECT value FROM json_each(r.kept) WHERE key = ?),
    (SELECT value FROM respondents, json_each(variables) WHERE respondents.id = r.respondent_id AND key = ?))"""
_JOIN_SUGGESTIONS = "LEFT JOIN suggestions s ON s.response_id = r.id"


def entries(
    db: Connection,
    group_id: int,
    only: Filter = EVERYTHING,
    limit: int = _NO_LIMIT,
    offset: int = 0,
    by_last_decision: bool = False,
) -> Iterator[Entry]:
    """Yield a group's responses that pass a filter, in import order.

    With `by_last_decision`, the responses that have gone longest without a decision come first.
    """
    questions = groups.questions(db, group_id)
    where, values = _build_where(db, group_id, only, in_import_order=not by_last_decision)
    order = "last_decision, r.id" if by_last_decision else "r.id"
    rows = db.execute(
        f"""SELECT text, question_id, respondent, r.wave, r.id, numbering, variables, kept, s.codes, confidence,
                   probabilities, status, r.codes, judged, source, coder, unsure, reason, last_request
            FROM responses r {_JOIN_RESPONDENTS} {_JOIN_SUGGESTIONS} WHERE {where} ORDER BY {order} LIMIT ? OFFSET ?""",
        [*values, limit, offset],
    )
    if only is EVERYTHING and limit == _NO_LIMIT:
        db.read_all_sets()
    # Most rows share their standing and their variables with many others.
    read_standing = cache(partial(standing_from_row, db))
    read_variables = lru_cache(_CACHED_VARIABLE_SETS)(_combine_variables)
    for row in rows:
        text, question_id, respondent, wave, key, numbering, shared, own, suggested, confidence, probabilities = row[
            :11
        ]
        suggestion = None
        if suggested:
            suggestion = Suggestion(db.members(suggested), confidence, np.frombuffer(probabilities, _STORED_FLOAT))
        response = Response(text, questions[question_id], respondent, wave, key, numbering)
        yield Entry(response, read_standing(row[11:]), suggestion, read_variables(shared, own).copy())


def _combine_variables(shared_json: str, own_json: str) -> dict[str, str]:
    """Return a response's own variables, and then those of its respondent that it lacks."""
    shared: dict[str, str] = json.loads(shared_json)
    if own_json == "{}":
        return shared
    own: dict[str, str] = json.loads(own_json)
    return own | shared | own


def count(db: Connection, group_id: int, only: Filter = EVERYTHING) -> int:
    """Count a group's responses that pass a filter."""
    where, values = _build_where(db, group_id, only)
    return int(db.execute(f"SELECT count(*) FROM responses r {_join_for(only)} WHERE {where}", values).fetchone()[0])


def keys(db: Connection, group_id: int, only: Filter, by_confidence: bool = False) -> list[int]:
    """Return the keys of a group's responses that pass a filter, in import order or with the least confident first."""
    where, values = _build_where(db, group_id, only, in_import_order=only.unread)
    join = _JOIN_SUGGESTIONS if by_confidence else _join_for(only)
    query = f"SELECT r.id FROM responses r {join} WHERE {where}"
    if by_confidence:
        return [key for [key] in db.execute(f"{query} ORDER BY confidence, r.id", values)]
    [listed] = db.execute(f"SELECT json_group_array(id) FROM ({query})", values).fetchone()  # quicker than row by row
    return sorted(json.loads(listed))


def stored_probabilities(db: Connection, group_id: int, only: Filter) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
    """Return the keys and the probabilities of the responses that pass a filter and have a suggestion.

    The shapes are (responses,) and (responses, the model's codes). Without any such response, the second is (0, 0).
    """
    where, values = _build_where(db, group_id, only)
    rows = db.execute(
        f"SELECT r.id, probabilities FROM responses r {_JOIN_SUGGESTIONS} WHERE {where} AND probabilities IS NOT NULL",
        values,
    ).fetchall()
    response_keys = np.array([key for key, _ in rows], dtype=np.intp)
    flat = np.frombuffer(b"".join(probabilities for _, probabilities in rows), _STORED_FLOAT)
    return response_keys, flat.reshape(len(rows), -1 if rows else 0)


def identical_answers(db: Connection, key: int) -> list[tuple[int, Status, Source | None]]:
    """Return the key, status and source of every other response with the same answer to the same question."""
    rows = db.execute(
        """SELECT other.id, other.status, other.source FROM responses r
           JOIN responses other INDEXED BY responses_by_answer
             ON other.group_id = r.group_id AND other.answer = r.answer
           WHERE r.id = ? AND other.id != r.id ORDER BY other.id""",
        [key],
    )
    return [(other_key, Status(status), Source(source) if source else None) for other_key, status, source in rows]


def last_skipped(db: Connection, response_keys: Sequence[int]) -> set[int]:
    """Return the keys, out of `response_keys`, of the responses whose last decision was a skip."""
    query = f"""SELECT r.id FROM responses r JOIN decisions d ON d.id = last_decision
               WHERE r.id {IN_JSON_LIST} AND action = 'skip'"""
    return {key for [key] in db.execute(query, [json.dumps(response_keys)])}


def untouched_since(db: Connection, response_keys: Sequence[int], decision_id: int) -> set[int]:
    """Return the keys, out of `response_keys`, of the responses that have no decision later than `decision_id`."""
    query = f"SELECT id FROM responses WHERE id {IN_JSON_LIST} AND last_decision <= ?"
    return {key for [key] in db.execute(query, [json.dumps(response_keys), decision_id])}


def distinct_answers(db: Connection, group_id: int, only: Filter, limit: int = _NO_LIMIT) -> dict[Response, int]:
    """Return the first response with each distinct answer that passes a filter, and how many have that answer.

    They are ordered by the answer's hash, which is as good as random.
    """
    where, values = _build_where(db, group_id, only)
    questions = groups.questions(db, group_id)
    index = "INDEXED BY responses_by_answer" if only.keys is None else ""
    rows = db.execute(
        f"""SELECT text, question_id, respondent, wave, min(r.id),
                   (SELECT numbering FROM respondents WHERE id = respondent_id), count(*)
            FROM responses r {index} {_join_for(only)} WHERE {where} GROUP BY answer ORDER BY answer LIMIT ?""",
        [*values, limit],
    )
    return {
        Response(text, questions[question_id], respondent, wave, key, numbering): times
        for text, question_id, respondent, wave, key, numbering, times in rows
    }


def distinct_texts(db: Connection, group_id: int | None = None) -> list[str]:
    """Return the distinct texts of one group or of the whole project, sorted, leaving out the blank ones."""
    query = f"""SELECT DISTINCT text FROM responses
                WHERE status != 'blank' AND group_id = coalesce(?, group_id) AND {NOT_DELETED} ORDER BY 1"""
    return [text for [text] in db.execute(query, [group_id])]


class StoredResponse(NamedTuple):
    """What an import needs to know of a response that the project has already."""

    key: int
    text: str
    record: int
    """The id of the respondent's record."""


def find(db: Connection, question_id: int, wave: str, respondent: str) -> StoredResponse | None:
    """Return a respondent's response to a question, or None if none is stored."""
    query = "SELECT id, text, respondent_id FROM responses WHERE question_id = ? AND wave = ? AND respondent = ?"
    row = db.execute(query, [question_id, wave, respondent]).fetchone()
    return StoredResponse(*row) if row else None


def add(db: Connection, group_id: int, question_id: int, record: int, response: Response) -> int:
    """Store a new response of the respondent with that record, and return its key."""
    status = Status.OPEN if response.text.strip() else Status.BLANK
    place = [group_id, question_id, record, response.id, response.wave, db.import_id]
    added = db.execute(
        """INSERT INTO responses (group_id, question_id, respondent_id, respondent, wave, import_id, text, answer, kept,
                                  status) VALUES (?, ?, ?, ?, ?, ?, ?, ?, '{}', ?)""",
        [*place, response.text, response.answer_hash, status.value],
    )
    return added.lastrowid or 0


def replace_text(db: Connection, key: int, text: str) -> None:
    """Give the response with that key another text, and delete its suggestion."""
    query = "SELECT group_id, question_id FROM responses WHERE id = ?"
    group_id, question_id = db.execute(query, [key]).fetchone()
    answer_hash = Response(text, groups.questions(db, group_id)[question_id]).answer_hash
    db.execute("UPDATE responses SET text = ?, answer = ? WHERE id = ?", [text, answer_hash, key])
    db.execute("DELETE FROM suggestions WHERE response_id = ?", [key])


def clear_suggestions(db: Connection, group_id: int) -> None:
    """Delete the suggestions for all of a group's responses."""
    db.execute("DELETE FROM suggestions WHERE response_id IN (SELECT id FROM responses WHERE group_id = ?)", [group_id])


def put_suggestions(db: Connection, suggestions: Sequence[tuple[Response, Suggestion]]) -> None:
    """Store a suggestion for each response, except where the response's text has been replaced in the meantime."""
    rows = [
        (db.set_id(codes), confidence, probabilities.astype(_STORED_FLOAT).tobytes(), response.key, response.text)
        for response, (codes, confidence, probabilities) in suggestions
    ]
    db.executemany(
        """INSERT OR REPLACE INTO suggestions (response_id, codes, confidence, probabilities)
           SELECT id, ?, ?, ? FROM responses WHERE id = ? AND text = ?""",
        rows,
    )


def _placeholders(values: Sequence[object]) -> str:
    return ", ".join("?" for _ in values)


def _join_for(only: Filter) -> str:
    """Return the join with the suggestions if the filter looks at them, and otherwise nothing."""
    return _JOIN_SUGGESTIONS if only.code is not None or only.lacks_suggestion else ""


def _build_where(db: Connection, group_id: int, only: Filter, in_import_order: bool = False) -> tuple[str, list[Any]]:
    """Return a filter as an SQL condition on the responses `r` and their suggestions `s`, with its parameters."""
    # A unary plus keeps SQLite off the group's index. That is faster for a few keys, and for reading most rows in the
    # table's own order.
    skip_index = only.keys is not None or (in_import_order and only.statuses in ((), WITH_TEXT))
    group_column = "+r.group_id" if skip_index else "r.group_id"
    conditions: list[str] = []
    values: list[Any] = []

    def require(condition: str, *parameters: object) -> None:
        conditions.append(condition)
        values.extend(parameters)

    require(f"{group_column} = ?", group_id)
    if only.words.strip():
        db.create_function("fold", 1, normalize_text, deterministic=True)
        require("(instr(fold(text), ?) OR respondent = ?)", normalize_text(only.words), only.words.strip())
    if only.code is not None:
        require(f"iif(status IN ('open', 'skipped'), s.codes, r.codes) IN ({_SETS_WITH_CODE})", only.code)
    if only.unknown is not None:
        require(f"judged NOT IN ({_SETS_WITH_CODE})", only.unknown)
    if not only.automatic:
        require("source IS NOT 'automatic'")
    if only.unread:
        require(f"status != 'blank' AND {NOT_READ}")
    if only.by_people:
        require(NOT_COPIED_OR_AUTOMATIC)
    if only.statuses:
        require(f"status IN ({_placeholders(only.statuses)})", *only.statuses)
    if only.source:
        require("source = ?", only.source)
    if only.unsure:
        require("unsure")
    if only.question is not None:
        require("question_id IN (SELECT id FROM questions WHERE name = ?)", only.question)
    if only.coder is not None:
        require("instr('; ' || r.coder || '; ', ?)", f"; {only.coder}; ")
    if only.wave is not None:
        require("r.wave = ?", only.wave)
    if only.variable is not None:
        name, value = only.variable
        require(f"{_VALUE_OF_VARIABLE} = ?", name, name, value)
    if only.keys is not None:
        require(f"r.id {IN_JSON_LIST}", json.dumps(only.keys))
    if only.without:
        require(f"r.id NOT {IN_JSON_LIST}", json.dumps(only.without))
    if only.lacks_suggestion:
        require("s.response_id IS NULL")
    return " AND ".join(conditions), values


def answer_hashes(db: Connection, group_id: int) -> NDArray[np.intp]:
    """Return the `answer_hash` of each of a group's responses, in import order."""
    rows = db.execute("SELECT answer FROM responses WHERE +group_id = ? ORDER BY id", [group_id])
    return np.fromiter((answer for [answer] in rows), dtype=np.int64)


def locate(db: Connection, response_keys: Iterable[int]) -> dict[int, list[int]]:
    """Return the keys, out of `response_keys`, that exist, by the id of their group, deleted or not."""
    by_group: dict[int, list[int]] = {}
    query = f"SELECT group_id, id FROM responses WHERE id {IN_JSON_LIST}"
    for group_id, key in db.execute(query, [json.dumps(list(response_keys))]):
        by_group.setdefault(group_id, []).append(key)
    return by_group
