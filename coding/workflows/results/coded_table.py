"""The table from which shares are worked out: each response with its codes, and the audits in use."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import CodeIds, Source, Standing, Status
from coding.domain.errors import NotFoundError
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress
from coding.domain.tokens import normalize_text
from coding.store import audits, groups, purging, respondents, responses
from coding.store.audits import Audit
from coding.store.database import Database
from coding.store.respondents import RespondentKey
from coding.store.responses import Entry
from coding.workflows.audit.frames import AuditFrame, audits_in_use, read_frame
from coding.workflows.respondents.variables import parse_weight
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
    """A group's responses and audits, read at one moment. Every array has one row for each of the `entries`."""

    group: Group
    entries: list[Entry]
    """Every response in import order, including the blank ones, which have no weight."""
    frames: list[AuditFrame]
    """The frames of the audits in use."""
    audits: list[Audit]
    """Every audit, in use or not."""
    excluded: Mapping[RespondentKey, str]
    """The excluded respondents, with the reason for each."""
    purged: int
    """The number of respondents that were erased from the project."""
    wordings: Mapping[str, str]
    """The wording of each kept column that has one."""

    @classmethod
    def of(cls, database: Database, group: Group) -> Self:
        """Read the group as it stands, without predicting the suggestions that are missing."""
        with database.read() as db:
            entries = list(responses.entries(db, group.id))
            entries_by_key = {entry.response.key: entry for entry in entries}
            all_audits = audits.of_group(db, group.id)
            return cls(
                group=groups.get(db, group.id),
                entries=entries,
                frames=[read_frame(db, group, audit, entries_by_key) for audit in audits_in_use(all_audits)],
                audits=all_audits,
                excluded=respondents.excluded(db, group.id),
                purged=purging.count(db),
                wordings=respondents.wordings(db),
            )

    @property
    def open_audit(self) -> Audit | None:
        """The audit that is not complete, if there is one."""
        return next((audit for audit in self.audits if not audit.complete), None)

    def rows_of(self, frame: AuditFrame) -> NDArray[np.intp]:
        """Return the table's row for each row of the frame."""
        return np.searchsorted([entry.response.key for entry in self.entries], frame.keys)

    @cached_property
    def _distinct_standings(self) -> tuple[list[Standing], NDArray[np.intp]]:
        """The distinct standings and, for each entry, the index of its standing.

        Undecided responses share one object, so a check that runs once for each standing is much quicker.
        """
        identities = [id(entry.standing) for entry in self.entries]
        _, first_rows, standing_indices = np.unique(identities, return_index=True, return_inverse=True)
        return [self.entries[row].standing for row in first_rows], standing_indices

    def _rows_where(self, condition: Callable[[Standing], bool]) -> NDArray[np.bool_]:
        standings, standing_indices = self._distinct_standings
        return np.array(list(map(condition, standings)), dtype=bool)[standing_indices]

    @cached_property
    def with_text(self) -> NDArray[np.bool_]:
        """Whether each response has text."""
        return self._rows_where(lambda standing: standing.status is not Status.BLANK)

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """Whether each response counts in the results: it has text, and its respondent is not excluded."""
        if not self.excluded:
            return self.with_text
        included = [(response.id, response.wave) not in self.excluded for response, *_ in self.entries]
        return np.asarray(self.with_text & included)

    @cached_property
    def read(self) -> NDArray[np.bool_]:
        """Whether people have decided each response. In a dispute, they have decided the codes that they agree on."""
        return self._rows_where(lambda standing: standing.read_or_disputed)

    @cached_property
    def labels(self) -> Labels:
        """The labels that people gave, as responses × codes. Undecided responses are UNKNOWN."""
        standings, standing_indices = self._distinct_standings
        by_standing = label_matrix(self.group, [(standing.codes, standing.judged) for standing in standings])
        return np.where(self.read[:, None], by_standing[standing_indices], UNKNOWN).astype(np.int8)

    @cached_property
    def current_codes(self) -> CodeSets:
        """The codes as they stand, as responses × codes.

        A response has its final codes, or else its suggestion, or else, if the model is retired, the prediction that
        an audit froze.
        """
        no_codes: CodeIds = frozenset()
        code_sets = [
            (standing.codes if standing.judged or not suggestion else suggestion.codes, no_codes)
            for _, standing, suggestion, _ in self.entries
        ]
        given = np.asarray(label_matrix(self.group, code_sets) == YES)
        for frame in self.frames:
            rows = self.rows_of(frame)
            needs_frozen = self._without_codes[rows]
            given[rows[needs_frozen]] = frame.predicted[needs_frozen]
        return given

    @cached_property
    def _without_codes(self) -> NDArray[np.bool_]:
        """Whether each response has neither a decision nor a suggestion."""
        has_codes = np.array([bool(entry.standing.judged or entry.suggestion) for entry in self.entries], dtype=bool)
        return np.asarray(~(has_codes | self.read))

    @property
    def has_gaps(self) -> bool:
        """Whether any response that counts has no codes, no suggestion and no frozen prediction."""
        gaps = self._without_codes & self.counted
        for frame in self.frames:
            gaps[self.rows_of(frame)] = False
        return bool(gaps.any())

    def count(self, *sources: Source) -> int:
        """Return the number of responses whose final codes come from one of these sources."""
        return int(self._rows_where(lambda standing: standing.source in sources).sum())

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

    @cached_property
    def respondents(self) -> NDArray[np.intp]:
        """The number of each response's respondent, from 0. The same person in another wave has another number."""
        numbers: dict[tuple[str, str], int] = {}
        keys = ((response.wave, response.id) for response, *_ in self.entries)
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)


def load_complete_table(database: Database, group: Group, progress: Progress = no_progress) -> CodedTable:
    """Predict the suggestions that are missing, and then read the group's table, ready for counting."""
    complete_suggestions(database, group, progress)
    return CodedTable.of(database, group)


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
