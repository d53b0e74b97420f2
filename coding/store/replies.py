"""A language model's runs and replies, and the consent to send texts to another computer."""

import json
from collections.abc import Collection, Iterator
from typing import Any, NamedTuple

from coding.domain.decisions import CodeIds
from coding.domain.responses import Response
from coding.store.conditions import IN_JSON_LIST
from coding.store.database import Connection, timestamp

_CONSENT = "consent to send texts to "


class Run(NamedTuple):
    """The record of one occasion on which a language model was asked about responses."""

    model: str
    """The language model's name."""
    url: str
    """The server's address."""
    destination: str
    """The other computer that the texts went to, or an empty string if they stayed on this one."""
    prompt: str
    """The instructions and the codebook as they were sent, but without the codes' examples."""
    settings: dict[str, Any]
    """The temperature, whether contact details were masked, and the form of the request."""
    codebook: str
    """A fingerprint of what the prompt said of the codes."""
    asked: CodeIds
    """The ids of the codes in the prompt."""
    time: str = ""
    """When it began, in UTC and in ISO 8601 form."""


class Reply(NamedTuple):
    """What is stored about one distinct answer."""

    answer: int
    run_id: int
    codes: CodeIds | None
    """None if no valid reply came."""
    reason: str
    in_turn: bool
    """False if the answer was picked for a trial, and the full run has yet to reach it."""


def add_run(db: Connection, group_id: int, run: Run) -> int:
    """Store a run that begins now, and return its id."""
    values = run._asdict() | {"settings": json.dumps(run.settings), "asked": db.set_id(run.asked), "time": timestamp()}
    query = """INSERT INTO language_model_runs
               (group_id, model, url, destination, prompt, settings, codebook, asked, time)
               VALUES (:group_id, :model, :url, :destination, :prompt, :settings, :codebook, :asked, :time)"""
    return db.execute(query, values | {"group_id": group_id}).lastrowid or 0


def set_settings(db: Connection, run_id: int, settings: dict[str, Any]) -> None:
    """Replace a run's settings, once it is known what the server accepts."""
    db.execute("UPDATE language_model_runs SET settings = ? WHERE id = ?", [json.dumps(settings), run_id])


def runs(db: Connection, group_id: int) -> dict[int, Run]:
    """Return a group's runs by their ids, oldest first."""
    query = """SELECT id, model, url, destination, prompt, settings, codebook, asked, time
               FROM language_model_runs WHERE group_id = ? ORDER BY id"""
    return {
        run_id: Run(model, url, destination, prompt, json.loads(settings), codebook, db.members(asked), time)
        for run_id, model, url, destination, prompt, settings, codebook, asked, time in db.execute(query, [group_id])
    }


def put(db: Connection, response: Response, reply: Reply) -> None:
    """Store a reply about a response's answer, unless the response has been erased meanwhile."""
    db.execute(
        """INSERT OR REPLACE INTO replies (response_id, answer, run_id, codes, reason, in_turn)
           SELECT id, ?, ?, ?, ?, ? OR EXISTS (SELECT 1 FROM replies WHERE response_id = r.id AND in_turn)
           FROM responses r WHERE id = ?""",
        [reply.answer, reply.run_id, db.set_id(reply.codes), reply.reason, reply.in_turn, response.key],
    )


def of_group(db: Connection, group_id: int, answers: Collection[int] | None = None) -> Iterator[Reply]:
    """Yield the replies about a group's answers, or about those with these hashes. Later ones come later."""
    condition = "" if answers is None else f"AND p.answer {IN_JSON_LIST}"
    query = f"""SELECT p.answer, run_id, p.codes, p.reason, in_turn FROM replies p CROSS JOIN responses r
                ON r.id = response_id AND r.answer = p.answer WHERE r.group_id = ? {condition} ORDER BY run_id"""
    values = [group_id] if answers is None else [group_id, json.dumps(list(answers))]
    for answer, run_id, codes, reason, in_turn in db.execute(query, values).fetchall():
        yield Reply(answer, run_id, None if codes is None else db.members(codes), reason, bool(in_turn))


def mark_in_turn(db: Connection, group_id: int, last_answer: int | None) -> None:
    """Record that the full run has passed every answer up to that hash or, with None, all of them."""
    query = """UPDATE replies SET in_turn = 1 WHERE NOT in_turn AND answer <= coalesce(?, answer)
               AND run_id IN (SELECT id FROM language_model_runs WHERE group_id = ?)"""
    db.execute(query, [last_answer, group_id])


def delete(db: Connection, group_id: int) -> int:
    """Delete a group's replies, and return their number. The record of its runs stays."""
    query = "DELETE FROM replies WHERE run_id IN (SELECT id FROM language_model_runs WHERE group_id = ?)"
    return db.execute(query, [group_id]).rowcount


def has_consent(db: Connection, destination: str) -> bool:
    """Return whether the project's texts may be sent to that computer."""
    return bool(db.fact(_CONSENT + destination))


def give_consent(db: Connection, destination: str) -> None:
    """Record that the project's texts may be sent to that computer."""
    db.set_fact(_CONSENT + destination, timestamp())


def withdraw_consents(db: Connection) -> None:
    """Forget every consent."""
    db.execute("DELETE FROM facts WHERE name LIKE ?", [f"{_CONSENT}%"])
