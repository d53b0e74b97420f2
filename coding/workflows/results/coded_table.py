"""The table from which shares are worked out: each response with its codes, and the audits in use."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import CodeIds
from coding.domain.errors import NotFoundError
from coding.domain.groups import Group
from coding.domain.labels import YES, CodeSets
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Respondent
from coding.domain.tokens import normalize_text
from coding.stats.sampling.estimator import Sample
from coding.store import purging
from coding.store.database import Database
from coding.store.respondents import exclusions
from coding.store.respondents.variables import variable_wordings
from coding.store.responses import Entry
from coding.workflows.audit.predictions import HeldOutPredictions, predictions_for_results
from coding.workflows.audit.state import AuditState
from coding.workflows.respondents.columns import parse_weight
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.training_data import label_matrix

MISSING = "(missing)"
"""The value of a variable that a response leaves empty."""
_BUILT_IN_VARIABLES = ("question", "wave")
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")
_QUINTILES = (0.2, 0.4, 0.6, 0.8)  # the edges of five bands of about equal size
_MAX_VARIABLES_NAMED = 30  # in an error message


@dataclass(frozen=True, eq=False)
class CodedTable:
    """A group's responses and audit, read at one moment. Every array has one row for each of the `entries`."""

    state: AuditState
    predictions: HeldOutPredictions | None
    """None until a round of the audit is complete."""
    excluded: Mapping[Respondent, str]
    """The excluded respondents, with the reason for each."""
    purged: int
    """The number of respondents that were erased from the project."""
    wordings: Mapping[str, str]
    """The wording of each kept column that has one."""

    @classmethod
    def of(cls, database: Database, group: Group, progress: Progress = no_progress) -> Self:
        """Read the group as it stands, without predicting the suggestions that are missing."""
        with database.read() as db:
            state = AuditState.read(db, group.id)
            excluded = exclusions.of_group(db, group.id)
            purged = purging.count(db)
            wordings = variable_wordings(db)
        has_predictions = state.in_use and state.group.codebook
        predictions = predictions_for_results(database, state, progress) if has_predictions else None
        return cls(state, predictions, excluded, purged, wordings)

    @property
    def group(self) -> Group:
        """The group, as it was when the table was read."""
        return self.state.group

    @property
    def entries(self) -> list[Entry]:
        """Every response in import order, including the blank ones, which have no weight."""
        return self.state.entries

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """Whether each response counts in the results: it has text, and its respondent is not excluded."""
        if not self.excluded:
            return self.state.with_text
        included = [response.respondent not in self.excluded for response, *_ in self.entries]
        return np.asarray(self.state.with_text & included)

    @cached_property
    def current_codes(self) -> CodeSets:
        """The codes as they stand, as responses × codes.

        A response has its final codes, or else its suggestion, or else the audit's prediction.
        """
        no_codes: CodeIds = frozenset()
        code_sets = [
            (standing.codes if standing.judged or not suggestion else suggestion.codes, no_codes)
            for _, standing, suggestion, _ in self.entries
        ]
        given = np.asarray(label_matrix(self.group, code_sets) == YES)
        if self.predictions:
            given[self._without_codes] = self.predictions.sets[self._without_codes]
        return given

    @cached_property
    def _without_codes(self) -> NDArray[np.bool_]:
        """Whether each response has neither a decision nor a suggestion."""
        has_codes = np.array([bool(entry.standing.judged or entry.suggestion) for entry in self.entries], dtype=bool)
        return np.asarray(~(has_codes | self.state.is_read))

    @property
    def has_gaps(self) -> bool:
        """Whether any response that counts has no codes, no suggestion and no prediction of the audit."""
        gaps = self._without_codes & self.counted
        if self.predictions:
            gaps &= self.state.design.uncovered & self.state.is_frozen
        return bool(gaps.any())

    @cached_property
    def sample(self) -> Sample:
        """What the estimator takes. Without an audit, the codes as they stand take the place of predictions."""
        if self.predictions:
            return self.state.sample(self.predictions.probabilities)
        return self.state.sample(self.current_codes.astype(np.float32))

    def weights(self, *, weighted: bool) -> NDArray[np.float64]:
        """Return each response's weight, which is 1 without weighting. It is 0 if it is missing or not counted."""
        if not weighted or not self.group.weight:
            return self.counted.astype(np.float64)
        survey_weights = [parse_weight(entry.kept.get(self.group.weight, "")) for entry in self.entries]
        return np.asarray(self.counted * survey_weights)

    @cached_property
    def kept_variables(self) -> list[str]:
        """The names of the kept columns by which results can be broken down."""
        names = dict.fromkeys(name for entry in self.entries for name in entry.kept)
        return [name for name in names if name != self.group.weight and name not in _BUILT_IN_VARIABLES]

    @property
    def variables(self) -> list[str]:
        """The names of all the variables by which results can be broken down."""
        return [*_BUILT_IN_VARIABLES, *self.kept_variables]

    def values(self, variable: str) -> NDArray[np.str_]:
        """Return each response's value of a variable, with `MISSING` for an empty one."""
        name = next((known for known in self.variables if normalize_text(known) == normalize_text(variable)), None)
        if name is None:
            raise NotFoundError(
                f"The group has no variable “{variable}”. It has "
                f"{format_names(self.variables, most=_MAX_VARIABLES_NAMED)}; join another from a file, under "
                "Respondents or with “respondents join”."
            )
        if name == "question":
            cells = [entry.response.question.name for entry in self.entries]
        elif name == "wave":
            cells = [entry.response.wave for entry in self.entries]
        else:
            cells = [entry.kept.get(name, "") for entry in self.entries]
        return np.array([cell.strip() or MISSING for cell in cells])

    def levels(self, variable: str, max_levels: int) -> NDArray[np.str_]:
        """Return each response's value of a variable or, for a number with too many values, its band."""
        values = self.values(variable)
        distinct, value_indices = np.unique(values, return_inverse=True)
        if len(distinct) <= max_levels or not all(_NUMBER.fullmatch(value) for value in distinct if value != MISSING):
            return values
        return _cut_into_bands(distinct, value_indices)


def load_complete_table(database: Database, group: Group, progress: Progress = no_progress) -> CodedTable:
    """Predict the suggestions that are missing, and then read the group's table, ready for counting."""
    complete_suggestions(database, group, sub_progress(progress, 0, 0.3))
    return CodedTable.of(database, group, sub_progress(progress, 0.3, 1))


def _cut_into_bands(distinct: NDArray[np.str_], value_indices: NDArray[np.intp]) -> NDArray[np.str_]:
    """Return the name of each row's band, such as "18 to 29". Row `i` has the value `distinct[value_indices[i]]`."""
    numbers = np.array([np.nan if value == MISSING else float(value.replace(",", ".")) for value in distinct])
    bands = np.searchsorted(np.nanquantile(numbers[value_indices], _QUINTILES, method="lower"), numbers)
    is_present = ~np.isnan(numbers)
    band_names = {}
    for band in np.unique(bands[is_present]):
        members = numbers[is_present & (bands == band)]
        band_names[band] = f"{members.min():g} to {members.max():g}"
    names = [band_names[band] if present else MISSING for band, present in zip(bands, is_present, strict=True)]
    return np.array(names)[value_indices]
