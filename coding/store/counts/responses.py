"""Counts of a group's responses: by status, by question, by code and by answer."""

from collections import Counter

from coding.domain.decisions import CodeIds, Status
from coding.store.database import Connection


def status_counts(db: Connection, group_id: int) -> dict[Status, int]:
    """Count a group's responses by status. Every status is there, even with a count of 0."""
    counts = dict(db.execute("SELECT status, count(*) FROM responses WHERE group_id = ? GROUP BY status", [group_id]))
    return {status: counts.get(status, 0) for status in Status}


def count_answers(db: Connection, group_id: int) -> int:
    """Count a group's distinct answers, leaving out the blank ones."""
    query = """SELECT count(DISTINCT answer) FROM responses INDEXED BY responses_by_answer
               WHERE group_id = ? AND status != 'blank'"""
    return int(db.execute(query, [group_id]).fetchone()[0])


def count_judged(db: Connection, group_id: int) -> list[tuple[CodeIds, int]]:
    """Return each set of codes that coded responses were judged on, with their number. Automatic ones are left out."""
    query = """SELECT judged, count(*) FROM responses
               WHERE group_id = ? AND status = 'coded' AND source != 'automatic' GROUP BY judged"""
    return [(db.members(judged), times) for judged, times in db.execute(query, [group_id]).fetchall()]


def count_identical(db: Connection, key: int, *, coded: bool) -> int:
    """Count the other responses with the same answer that a decision on this one would be copied to.

    Those are the undecided and the earlier copies or, with `coded`, all that are coded.
    """
    condition = (
        "other.status = 'coded'" if coded else "(other.status IN ('open', 'skipped') OR other.source = 'propagated')"
    )
    query = f"""SELECT count(*) FROM responses r
                JOIN responses other INDEXED BY responses_by_answer
                  ON other.group_id = r.group_id AND other.answer = r.answer
                WHERE r.id = ? AND other.id != r.id AND {condition}"""
    return int(db.execute(query, [key]).fetchone()[0])


def count_by_question(db: Connection, group_id: int) -> dict[str, tuple[int, int]]:
    """Return, by the question's name, how many responses are coded and how many have text."""
    query = """SELECT (SELECT name FROM questions WHERE id = question_id), sum(status = 'coded'), sum(status != 'blank')
               FROM responses WHERE group_id = ? GROUP BY question_id"""
    return {name: (coded, total) for name, coded, total in db.execute(query, [group_id])}


def count_given_sets(db: Connection, group_id: int) -> Counter[CodeIds]:
    """Return how many coded responses have each set of codes."""
    query = "SELECT codes, count(*) FROM responses WHERE group_id = ? AND status = 'coded' GROUP BY codes"
    return Counter({db.members(codes): times for codes, times in db.execute(query, [group_id]).fetchall()})


def count_suggested_sets(db: Connection, group_id: int) -> Counter[CodeIds]:
    """Return for how many undecided responses each set of codes is suggested."""
    query = """SELECT s.codes, count(*) FROM responses r JOIN suggestions s ON s.response_id = r.id
               WHERE group_id = ? AND status IN ('open', 'skipped') GROUP BY s.codes"""
    return Counter({db.members(codes): times for codes, times in db.execute(query, [group_id]).fetchall()})
