"""The full run: asking once about each distinct answer, in a way that can be stopped and resumed."""

import time
import uuid
from collections import Counter
from dataclasses import asdict, dataclass
from typing import Any

from coding.domain.errors import InvalidInputError, TaskCancelledError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Response
from coding.runtime.environment import KEY_VARIABLE
from coding.store import groups, purging, replies, responses
from coding.store.counts import responses as response_counts
from coding.store.database import Database
from coding.store.jobs import Job
from coding.store.replies import Reply
from coding.store.responses import WITH_TEXT, Filter
from coding.workflows.jobs import control
from coding.workflows.jobs.task_types import SECOND_OPINION
from coding.workflows.second_opinion.asking import ask_and_store, require_codebook
from coding.workflows.second_opinion.connecting import Choice, Link, describe_destination, load_choice, open_chat
from coding.workflows.suggestions.opinions import codebook_fingerprint, replies_fact
from coding.workflows.suggestions.predicting import activate_model
from coding.workflows.suggestions.stored_models import active_model

_SECONDS_BETWEEN_CHECKS = 0.1  # for an erasure; with any real model, that is after every reply
_SECONDS_BETWEEN_REFRESHES = 300  # of the quick model, while a run goes on and somebody reviews


@dataclass(frozen=True)
class Coverage:
    """How many of a group's distinct answers have a reply. `str(coverage)` says it in words."""

    answers: int
    """The number of distinct answers."""
    answered: int
    """How many have a valid reply from the chosen model, under the codebook as it is."""
    out_of_date: int
    """How many have one from before a change of the codebook, or from another model."""
    failed: int
    """How many got no valid reply."""
    commonest_failure: str = ""
    """The most frequent cause of those failures."""

    @property
    def left(self) -> int:
        """How many the next run would ask about."""
        return self.answers - self.answered

    def __str__(self) -> str:
        sentences = [f"{self.answered:,} of {format_count(self.answers, 'distinct answer')} have a reply."]
        if self.out_of_date:
            sentences.append(f"{self.out_of_date:,} more have one that is out of date.")
        if self.failed:
            sentences.append(f"{self.failed:,} failed, and the next run asks again. {self.commonest_failure}")
        return " ".join(sentences)


def current_replies(database: Database, group: Group, model: str | None) -> tuple[dict[int, Reply], list[Reply]]:
    """Return the valid replies of a model under today's codebook, by answer, and all the other latest replies."""
    codebook = codebook_fingerprint(group.codebook)
    with database.read() as db:
        runs = replies.runs(db, group.id)
        latest = {reply.answer: reply for reply in replies.of_group(db, group.id)}
    current_runs = {run_id for run_id, run in runs.items() if run.codebook == codebook and model in (None, run.model)}
    current = {
        answer: each for answer, each in latest.items() if each.codes is not None and each.run_id in current_runs
    }
    return current, [reply for answer, reply in latest.items() if answer not in current]


def measure_coverage(database: Database, group: Group) -> Coverage:
    """Count the group's answers by the state of their replies."""
    choice = load_choice(database)
    current, others = current_replies(database, group, choice.name if choice else None)
    failures = Counter(reply.reason for reply in others if reply.codes is None)
    with database.read() as db:
        answers = response_counts.count_answers(db, group.id)
    commonest = max(failures, key=failures.__getitem__, default="")
    return Coverage(answers, len(current), len(others) - failures.total(), failures.total(), commonest)


def list_answers(database: Database, group: Group) -> list[Response]:
    """Return one response for each distinct answer, in the order of their hashes, which is as good as random."""
    with database.read() as db:
        return list(responses.distinct_answers(db, group.id, Filter(statuses=WITH_TEXT)))


def run_language_model(
    database: Database, group: Group, link: Link, limit: int | None = None, progress: Progress = no_progress
) -> Coverage:
    """Ask about the answers that lack a current reply, or about the next `limit` of them."""
    require_codebook(group)
    if limit is not None and limit < 1:
        raise InvalidInputError("A limit is 1 or more. Leave it out to ask about every answer.", argument="limit")
    current, failed_or_old = current_replies(database, group, link.choice.name)
    failed = {reply.answer for reply in failed_or_old if reply.codes is None}
    left = [answer for answer in list_answers(database, group) if answer.answer_hash not in current]
    to_ask = sorted(left, key=lambda answer: answer.answer_hash in failed)[:limit]  # so that a limit gets past failures
    progress(0, describe_destination(link.destination))
    with database.read() as db:
        purges = purging.count(db)
    last_refresh = last_check = time.monotonic()
    for done, _ in enumerate(ask_and_store(database, group, link, to_ask, in_turn=True), start=1):
        progress(done / len(to_ask), f"Asked about {done:,} of {format_count(len(to_ask), 'answer')}")
        if time.monotonic() - last_check > _SECONDS_BETWEEN_CHECKS:
            _require_still_wanted(database, link, purges)
            last_check = time.monotonic()
        if time.monotonic() - last_refresh > _SECONDS_BETWEEN_REFRESHES:
            _announce_replies(database, group)
            last_refresh = time.monotonic()
    if len(to_ask) == len(left):
        with database.write() as db:
            replies.mark_in_turn(db, group.id, last_answer=None)
    if to_ask:
        _pass_on_replies(database, group)
    return measure_coverage(database, group)


def _require_still_wanted(database: Database, link: Link, purges: int) -> None:
    """End a run that would go on sending texts after an erasure, or after the project was disconnected."""
    with database.read() as db:
        is_purged = purging.count(db) != purges
    if is_purged or (link.destination and load_choice(database) is None):
        raise TaskCancelledError("A respondent was erased, or the language model was disconnected, so the run stopped.")


def _announce_replies(database: Database, group: Group) -> None:
    with database.write() as db:
        db.set_fact(replies_fact(group), uuid.uuid4().hex)


def _pass_on_replies(database: Database, group: Group) -> None:
    """Have the quick model refreshed, and bring the suggestions of a model that uses replies up to date."""
    _announce_replies(database, group)
    with database.read() as db:
        group = groups.get(db, group.id)
    model = active_model(database, group)
    if model and model.about.calibration.trust:
        activate_model(database, group, model)


def delete_replies(database: Database, group: Group) -> str:
    """Delete a group's replies, so that no model uses them any more. Return a sentence that says so."""
    with database.write() as db:
        count = replies.delete(db, group.id)
    _pass_on_replies(database, group)
    return f"The replies about {format_count(count, 'answer')} are deleted. The record of the runs stays."


def start_run(database: Database, group: Group, choice: Choice, key: str | None = None) -> Job:
    """Start the full run in a worker process. What it would refuse is refused at once."""
    require_codebook(group)
    link = open_chat(database, choice, key)
    task = {"type": SECOND_OPINION, "choice": asdict(choice), "destination": link.destination}
    return control.start_job(database, group, task, secrets={KEY_VARIABLE: link.chat.server.key})


def run_asking_task(database: Database, group: Group, task: dict[str, Any], progress: Progress) -> None:
    """Do the run that a job stores as its task."""
    run_language_model(database, group, open_chat(database, Choice(**task["choice"])), progress=progress)
