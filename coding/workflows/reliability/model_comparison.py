"""Whether the model agrees with the coders as well as they agree with each other."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.stats.alternative_annotator import MIN_RESPONSES, alternative_annotator_test
from coding.store.database import Database
from coding.workflows.audit.predictions import cross_fit
from coding.workflows.audit.state import AuditState
from coding.workflows.reliability.agreement import read_blind_ratings
from coding.workflows.suggestions.training_data import label_matrix


@dataclass(frozen=True)
class ModelComparison:
    """The alternative annotator test of the model's held-out predictions. `str()` puts it into words."""

    responses: int
    """The number of responses that two or more people coded blind."""
    coders: int
    """The number of coders who share enough responses to be tested."""
    matched: int
    """How many of them the model was shown to match."""
    model_overlap: float
    """The mean overlap of the model's codes with a coder's, from 0 to 1."""
    coder_overlap: float
    """The mean overlap of one coder's codes with another's."""

    @property
    def passes(self) -> bool:
        """Whether the model matches at least half of the coders, which is the test's criterion."""
        return 2 * self.matched >= self.coders

    def to_json(self) -> dict[str, Any]:
        """Return the fields and the verdict as plain data."""
        return vars(self) | {"passes": self.passes}

    def __str__(self) -> str:
        verdict = "agrees" if self.passes else "has not been shown to agree"
        return (
            f"The model {verdict} with the coders as well as they agree with each other. On "
            f"{format_count(self.responses, 'response')} that two or more coded, its codes overlap a coder's by "
            f"{self.model_overlap:.0%}, and another coder's do by {self.coder_overlap:.0%}. It matched {self.matched} "
            f"of {format_count(self.coders, 'coder')} in the alternative annotator test."
        )


def compare_model_with_coders(database: Database, group: Group) -> ModelComparison | None:
    """Run the test on all the responses that several people coded blind, or return None if there are too few."""
    with database.read() as db:
        shared = {key: by_coder for key, by_coder in read_blind_ratings(db, group, None).items() if len(by_coder) > 1}
        if len(shared) < MIN_RESPONSES or not group.codebook:
            return None
        state = AuditState.read(db, group.id)
    no_rating = (frozenset[int](), frozenset[int]())
    coders = sorted({coder for by_coder in shared.values() for coder in by_coder})
    by_coder = [label_matrix(state.group, [each.get(coder, no_rating) for each in shared.values()]) for coder in coders]
    predicted = cross_fit(database, state).sets[state.rows_of(list(shared))]
    result = alternative_annotator_test(np.stack(by_coder, axis=1), predicted)
    return ModelComparison(len(shared), *result) if result else None
