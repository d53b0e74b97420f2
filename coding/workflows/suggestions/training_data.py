"""What people have coded in a group, in the form that models take."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import CodeIds, Status
from coding.domain.errors import NotReadyError
from coding.domain.groups import Group
from coding.domain.labels import NO, UNKNOWN, YES, Labels
from coding.domain.phrases import format_count
from coding.models.base.training_set import TrainingSet
from coding.store import audits, decisions, purging, responses
from coding.store.counts import responses as response_counts
from coding.store.database import Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.suggestions.opinions import read_opinions
from coding.workflows.suggestions.stored_models import project_cache

MIN_CODED_ANSWERS = 10  # distinct ones, so that some can be held out
_MAX_UNCODED_ANSWERS = 4000  # distinct undecided answers that a model is shown beside the coded ones


@dataclass(frozen=True)
class TrainingData:
    """A group's training set, and the state of the project when it was read."""

    data: TrainingSet
    assisted: set[int]
    """The keys of the responses that were coded with a suggestion in view."""
    last_decision: int
    """The id of the project's latest decision."""
    answer_count: int
    """How many distinct answers the group has, coded or not."""
    purge_count: int
    """How many respondents had been purged."""
    is_audited: bool = False
    """Whether a round of the audit is complete, and responses are left that it has to speak for."""

    @property
    def coded_answer_count(self) -> int:
        """How many distinct answers are coded."""
        return int(self.data.answers.max(initial=-1)) + 1

    @property
    def enough(self) -> bool:
        """Whether there are enough distinct coded answers to train and evaluate, and one code that can be learnt."""
        return self.coded_answer_count >= MIN_CODED_ANSWERS and bool(self.data.learnable.any())

    def require_enough(self) -> None:
        """Raise `NotReadyError`, saying what is missing, unless there is `enough`."""
        count = self.coded_answer_count
        if count < MIN_CODED_ANSWERS:
            raise NotReadyError(
                f"This needs at least {MIN_CODED_ANSWERS} different coded responses, and the group has {count}. "
                f"Code {MIN_CODED_ANSWERS - count} more in Review, or import existing codes."
            )
        if not self.enough:
            raise NotReadyError(
                f"All {format_count(len(self.data), 'coded response')} have the same codes, so there is nothing to "
                "tell apart. Code some responses that differ."
            )


def read_training_data(database: Database, group: Group) -> TrainingData:
    """Read the responses that people have coded. Raise `NotReadyError` if the group has no codes or no text."""
    if not group.codebook:
        raise NotReadyError(f"The group “{group.name}” has no codes yet. Write or import a codebook first.")
    with database.read() as db:
        last_decision = decisions.latest_id(db)
        decided = responses.entries(db, group.id, Filter(statuses=(Status.CODED, Status.DISPUTED), by_people=True))
        entries = [entry for entry in decided if entry.standing.judged]
        uncoded = responses.distinct_answers(db, group.id, Filter(statuses=UNDECIDED), _MAX_UNCODED_ANSWERS)
        corpus = responses.distinct_texts(db)
        answer_count = response_counts.count_answers(db, group.id)
        purge_count = purging.count(db)
        opinions = read_opinions(db, group)
        has_round = any(audit.complete for audit in audits.of_group(db, group.id))
        is_audited = has_round and responses.count(db, group.id, Filter(unread=True)) > 0
    if not entries and not uncoded:
        raise NotReadyError(f"The group “{group.name}” has no responses with text. Import some first.")
    labels = label_matrix(group, [(entry.standing.codes, entry.standing.judged) for entry in entries])
    coded = tuple(entry.response for entry in entries)
    cache = project_cache(database)
    return TrainingData(
        data=TrainingSet(coded, labels, group.codebook, tuple(corpus), cache, tuple(uncoded), opinions),
        assisted={entry.response.key for entry in entries if entry.standing.source and entry.standing.source.assisted},
        last_decision=last_decision,
        answer_count=answer_count,
        purge_count=purge_count,
        is_audited=is_audited,
    )


def latest_decision_id(database: Database) -> int:
    """Return the id of the project's latest decision. While it stays the same, nobody has coded anything."""
    with database.read() as db:
        return decisions.latest_id(db)


def label_matrix(group: Group, sets: list[tuple[CodeIds, CodeIds]]) -> Labels:
    """Return labels as responses × codes, from each response's given codes and the codes that it was judged on."""
    labels = np.full((len(sets), len(group.codebook)), UNKNOWN, dtype=np.int8)
    labels[_membership(group, [judged for _, judged in sets])] = NO
    labels[_membership(group, [given for given, _ in sets])] = YES
    return labels


def _membership(group: Group, sets: list[CodeIds]) -> NDArray[np.bool_]:
    """Return whether each set holds each code of the codebook, as sets × codes."""
    row_by_set: dict[CodeIds, int] = {}  # responses share their sets, so each row is built once
    row_of_set = np.array([row_by_set.setdefault(each, len(row_by_set)) for each in sets], dtype=np.intp)
    column_of = {code_id: column for column, code_id in enumerate(group.codebook.ids)}
    rows = [row for each, row in row_by_set.items() for code_id in each if code_id in column_of]
    columns = [column_of[code_id] for each in row_by_set for code_id in each if code_id in column_of]
    held = np.zeros((len(row_by_set), len(column_of)), dtype=bool)
    held[rows, columns] = True
    return held[row_of_set]
