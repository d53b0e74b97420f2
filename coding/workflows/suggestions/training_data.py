"""What people have coded in a group, as models take it."""

from dataclasses import dataclass

import numpy as np

from coding.domain.decisions import CodeIds, Status
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.labels import NO, UNKNOWN, YES, Labels
from coding.domain.phrases import format_count
from coding.models.base.training_set import TrainingSet
from coding.store import decisions, purging, responses
from coding.store.database import Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.suggestions.stored_models import project_cache

FEWEST_CODED = 10
_MOST_UNCODED = 4000


@dataclass(frozen=True)
class TrainingData:
    data: TrainingSet
    assisted: set[int]
    """The keys of the responses that were coded with a suggestion in view."""
    last_decision: int
    texts: int
    """How many distinct ones the group has, coded or not."""
    purged: int
    """How many respondents had been purged when these were read."""

    @property
    def different(self) -> int:
        return int(self.data.answers.max(initial=-1)) + 1

    @property
    def enough(self) -> bool:
        """To hold some out, and for any model that does not start from the codebook's words."""
        return self.different >= FEWEST_CODED and bool(self.data.learnable.any())

    def require_enough(self) -> None:
        if self.different < FEWEST_CODED:
            raise SurveyCoderError(
                f"This needs at least {FEWEST_CODED} different coded responses, and the group has {self.different}. "
                f"Code {FEWEST_CODED - self.different} more in Review, or import existing codes."
            )
        if not self.enough:
            raise SurveyCoderError(
                f"All {format_count(len(self.data), 'coded response')} have the same codes, so there is nothing to tell "
                "apart. Code some responses that differ."
            )


def read_training_data(database: Database, group: Group) -> TrainingData:
    if not group.codebook:
        raise SurveyCoderError(f"The group “{group.name}” has no codes yet. Write or import a codebook first.")
    with database.read() as db:
        last_decision = decisions.latest_id(db)
        coded = responses.entries(db, group.id, Filter(statuses=(Status.CODED, Status.DISPUTED), by_people=True))
        entries = [entry for entry in coded if entry.standing.judged]
        uncoded = responses.distinct_answers(db, group.id, Filter(statuses=UNDECIDED), _MOST_UNCODED)
        corpus = responses.distinct_texts(db)
        texts, purged = responses.count_answers(db, group.id), purging.count(db)
    if not entries and not uncoded:
        raise SurveyCoderError(f"The group “{group.name}” has no responses with text. Import some first.")
    labels = label_matrix(group, [(entry.standing.codes, entry.standing.judged) for entry in entries])
    known = tuple(entry.response for entry in entries)
    data = TrainingSet(known, labels, group.codebook, tuple(corpus), project_cache(database), tuple(uncoded))
    assisted = {e.response.key for e in entries if e.standing.source and e.standing.source.assisted}
    return TrainingData(data, assisted, last_decision, texts, purged)


def label_matrix(group: Group, sets: list[tuple[CodeIds, CodeIds]]) -> Labels:
    """From each response's codes, and the codes that it was judged on."""
    numbers: dict[tuple[CodeIds, CodeIds], int] = {}
    which = np.array([numbers.setdefault(pair, len(numbers)) for pair in sets], dtype=np.intp)
    ids = group.codebook.ids
    rows = [[YES if code in given else NO if code in judged else UNKNOWN for code in ids] for given, judged in numbers]
    return np.array(rows, dtype=np.int8).reshape(len(numbers), len(ids))[which]
