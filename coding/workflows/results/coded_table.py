"""The table from which shares are worked out: each response with its codes, and the audits in use."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from itertools import chain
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
from coding.stats.sampling.intervals import Rows
from coding.store import purging
from coding.store.database import Database
from coding.store.respondents import arrangements, exclusions
from coding.store.respondents.arrangements import Arrangement
from coding.store.respondents.variables import variable_wordings
from coding.store.responses import Entry
from coding.workflows.audit.predictions import HeldOutPredictions, predictions_for_results
from coding.workflows.audit.state import AuditState
from coding.workflows.respondents.columns import parse_weight
from coding.workflows.results.levels import MISSING, Levels, arrange
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.training_data import label_matrix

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
    arrangements: Mapping[str, Arrangement]
    """The order or the bands that the user has set, by variable."""

    @classmethod
    def of(cls, database: Database, group: Group, progress: Progress = no_progress) -> Self:
        """Read the group as it stands, without predicting the suggestions that are missing."""
        with database.read() as db:
            state = AuditState.read(db, group.id)
            excluded = exclusions.of_group(db, group.id)
            purged = purging.count(db)
            wordings = variable_wordings(db)
            arranged = arrangements.of_project(db)
        has_predictions = state.in_use and state.group.codebook
        predictions = predictions_for_results(database, state, progress) if has_predictions else None
        return cls(state, predictions, excluded, purged, wordings, arranged)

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
        return np.asarray(self.counted * self._survey_weights)

    @cached_property
    def _survey_weights(self) -> NDArray[np.float64]:
        cells = Levels.of([entry.kept.get(self.group.weight, "") for entry in self.entries])
        return np.array([0 if cell == MISSING else parse_weight(cell) for cell in cells.names], float)[cells.of_row]

    @cached_property
    def waves(self) -> Levels:
        """The waves, in import order."""
        return Levels.of([entry.response.wave for entry in self.entries])

    @cached_property
    def questions(self) -> Levels:
        """The questions, in import order."""
        return Levels.of([entry.response.question.name for entry in self.entries])

    @cached_property
    def _kept_names(self) -> dict[str, str]:
        """Each kept column's own name, by its name in results.

        One that is called `wave` or `question` gets "(kept)" after it, if the group has several of those itself.
        """
        all_names = dict.fromkeys(chain.from_iterable(entry.kept for entry in self.entries))
        names = [name for name in all_names if name != self.group.weight]
        in_use = [name for name, own in (("wave", self.waves), ("question", self.questions)) if len(own.names) > 1]
        return {f"{name} (kept)" if normalize_text(name) in in_use else name: name for name in names}

    @property
    def kept_variables(self) -> list[str]:
        """The names of the kept columns by which results can be broken down."""
        return list(self._kept_names)

    @property
    def variables(self) -> list[str]:
        """The names of all the variables by which results can be broken down."""
        kept = set(map(normalize_text, self._kept_names))
        return [*(name for name in ("question", "wave") if name not in kept), *self._kept_names]

    def find_variable(self, variable: str) -> str | None:
        """Return a variable's name as the group spells it, or None if the group lacks it."""
        if variable in self.variables:
            return variable
        return next((name for name in self.variables if normalize_text(name) == normalize_text(variable)), None)

    def require_variable(self, variable: str) -> str:
        """Return a variable's name as the group spells it. An unknown name is a `NotFoundError`."""
        name = self.find_variable(variable)
        if name is None:
            raise NotFoundError(
                f"The group has no variable “{variable}”. It has "
                f"{format_names(self.variables, most=_MAX_VARIABLES_NAMED)}; join another from a file, under "
                "Respondents or with “respondents join”."
            )
        return name

    def values(self, variable: str) -> Levels:
        """Return a variable's values as they are, in import order."""
        name = self.require_variable(variable)
        if name in self._kept_names:
            own_name = self._kept_names[name]
            return Levels.of([entry.kept.get(own_name, "") for entry in self.entries])
        return self.waves if name == "wave" else self.questions

    def levels(self, *variables: str) -> Levels:
        """Return a variable's values in their bands and their order or, for several variables, their combinations."""
        arranged = []
        for name in map(self.require_variable, variables):
            values = self.values(name)
            if values is not self.questions or name in self.arrangements:
                arrangement = self.arrangements.get(name, Arrangement())
                values = arrange(values, arrangement, is_time=normalize_text(name) == "wave")
            arranged.append(values)
        return reduce(Levels.crossed_with, arranged)

    def passes(self, where: Mapping[str, Sequence[str]]) -> Rows:
        """Return whether each response has, for every variable in `where`, one of the values or bands given for it."""
        passing = np.ones(len(self.entries), dtype=bool)
        for variable, wanted in where.items():
            passing &= np.any([self._has_value(variable, value) for value in wanted], axis=0)
        return passing

    def _has_value(self, variable: str, value: str) -> Rows:
        for levels in (self.values(variable), self.levels(variable)):
            matches = np.array([normalize_text(name) == normalize_text(value) for name in levels.names])
            if matches.any():
                return np.asarray(matches[levels.of_row])
        raise NotFoundError(f"Nobody has “{value}” under “{variable}”. Its values are {format_names(levels.names)}.")


def load_complete_table(database: Database, group: Group, progress: Progress = no_progress) -> CodedTable:
    """Predict the suggestions that are missing, and then read the group's table, ready for counting."""
    complete_suggestions(database, group, sub_progress(progress, 0, 0.3))
    return CodedTable.of(database, group, sub_progress(progress, 0.3, 1))
