"""Trying the language model on a few answers: how well does it agree with people, and how long would the rest take?"""

import time
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from typing import NamedTuple

from coding.domain.errors import NotReadyError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Response
from coding.store import audits, responses
from coding.store.database import Database
from coding.store.replies import Reply
from coding.store.responses import Entry, Filter
from coding.workflows.second_opinion.asking import ask_and_store, require_codebook
from coding.workflows.second_opinion.connecting import Link, describe_destination
from coding.workflows.second_opinion.running import list_answers, measure_coverage

TRIAL_SIZE = 30


class TriedAnswer(NamedTuple):
    """One answer of a trial."""

    response: Response
    """A response that gave the answer."""
    marked: tuple[str, ...] | None
    """The codes that the language model gave, or None if no valid reply came."""
    given: tuple[str, ...] | None
    """The codes that people gave, or None if nobody has coded it."""
    reason: str
    """The language model's reason, or the cause of the failure."""


@dataclass(frozen=True)
class Trial:
    """What a trial found. `str(trial)` says it in words."""

    answers: list[TriedAnswer]
    """The answers that were tried."""
    seconds_each: float
    """The mean time for one answer."""
    left: int
    """How many distinct answers the full run would ask about."""

    @property
    def _compared(self) -> list[tuple[set[str], set[str]]]:
        pairs = ((each.marked, each.given) for each in self.answers)
        return [(set(marked), set(given)) for marked, given in pairs if marked is not None and given is not None]

    @property
    def sample_f1(self) -> float | None:
        """Its sample F1 against people's codes, or None if no answer has both."""
        scores = [
            2 * len(marked & given) / (len(marked) + len(given)) if marked or given else 1
            for marked, given in self._compared
        ]
        return sum(scores) / len(scores) if scores else None

    @property
    def errors(self) -> list[tuple[str, int, int]]:
        """Each code on which it erred, with how often it missed it and added it. The worst come first."""
        missed = Counter(code for marked, given in self._compared for code in sorted(given - marked))
        added = Counter(code for marked, given in self._compared for code in sorted(marked - given))
        return [(code, missed[code], added[code]) for code, _ in (missed + added).most_common()]

    def __str__(self) -> str:
        compared = self._compared
        if compared:
            exact = sum(marked == given for marked, given in compared)
            sentences = [
                f"It gave exactly people's codes for {exact} of {format_count(len(compared), 'answer')}, with a sample "
                f"F1 of {self.sample_f1:.2f}. So few answers give only a rough guide."
            ]
        else:
            sentences = [
                "No answer has both its codes and people's. Code about 30 in Review to see how well they agree."
            ]
        if failures := [each.reason for each in self.answers if each.marked is None]:
            sentences.append(f"{len(failures)} of {len(self.answers)} got no valid reply. {failures[0]}")
        minutes = self.left * self.seconds_each / 60
        duration = f"{minutes / 60:.1f} hours" if minutes >= 90 else format_count(max(round(minutes), 1), "minute")
        sentences.append(f"At {self.seconds_each:.1f} s each, the other {self.left:,} would take about {duration}.")
        return " ".join(sentences)


def list_coded_answers(database: Database, group: Group, hidden: Collection[int] = ()) -> list[Entry]:
    """Return one response that people have coded for each distinct answer, with those of the audit's sample last.

    Definitions that are tuned to the sample's own answers would flatter the audit.
    """
    with database.read() as db:
        sampled = {key for audit in audits.of_group(db, group.id) for key in audit.sample}
        entries = responses.entries(db, group.id, Filter(by_people=True, without=tuple(hidden)))
        by_answer = {entry.response.answer_hash: entry for entry in entries if entry.standing.decided}
    return sorted(by_answer.values(), key=lambda entry: (entry.response.key in sampled, entry.response.answer_hash))


def try_language_model(
    database: Database, group: Group, link: Link, hidden: Collection[int] = (), progress: Progress = no_progress
) -> Trial:
    """Ask about 30 answers, coded ones first. Each trial takes the same, so a changed definition shows its effect.

    The responses with the `hidden` keys are being coded blind, and are left out with their identical answers.
    """
    require_codebook(group)
    with database.read() as db:
        blind = {entry.response.answer_hash for entry in responses.entries(db, group.id, Filter(keys=tuple(hidden)))}
    coded = {entry.response.answer_hash: entry.standing for entry in list_coded_answers(database, group, hidden)}
    by_hash = {
        answer.answer_hash: answer for answer in list_answers(database, group) if answer.answer_hash not in blind
    }
    chosen = [by_hash[each] for each in dict.fromkeys([*coded, *by_hash]) if each in by_hash][:TRIAL_SIZE]
    if not chosen:
        raise NotReadyError(f"The group “{group.name}” has no responses to try it on. Import some first.")
    progress(0, describe_destination(link.destination))

    def compare(response: Response, reply: Reply) -> TriedAnswer:
        standing = coded.get(reply.answer)
        marked = reply.codes & standing.judged if standing and reply.codes else reply.codes
        marked_names = None if marked is None else tuple(group.codebook.names_of(marked))
        given_names = tuple(group.codebook.names_of(standing.codes)) if standing else None
        return TriedAnswer(response, marked_names, given_names, reply.reason)

    started = time.monotonic()
    tried = []
    for response, reply in ask_and_store(database, group, link, chosen, in_turn=False):
        tried.append(compare(response, reply))
        progress(len(tried) / len(chosen), f"Asked about {len(tried)} of {len(chosen)}")
    return Trial(tried, (time.monotonic() - started) / len(tried), measure_coverage(database, group).left)
