"""Everything that shares are worked out from: each response with text, its codes, and the audits in use."""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import Source, Standing, Status
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels
from coding.domain.phrases import format_names
from coding.domain.tokens import normalize_text
from coding.store import audits, groups, purging, respondents, responses
from coding.store.audits import Audit
from coding.store.database import Database
from coding.store.respondents import RespondentKey
from coding.store.responses import Entry
from coding.workflows.audit.frames import AuditFrame, audits_in_use, read_frame
from coding.workflows.respondents.variables import parse_weight
from coding.workflows.suggestions.training_data import label_matrix

MISSING = "(missing)"
_NUMBER = re.compile(r"-?\d+([.,]\d+)?")


@dataclass(frozen=True, eq=False)
class CodedTable:
    group: Group
    entries: list[Entry]
    """Blank ones too, which have no weight."""
    frames: list[AuditFrame]
    audits: list[Audit]
    """All of them, in use or not."""
    excluded: Mapping[RespondentKey, str]
    """Respondents, with the reason for each."""
    purged: int

    @classmethod
    def of(cls, database: Database, group: Group) -> Self:
        with database.read() as db:
            entries, found = list(responses.entries(db, group.id)), audits.of_group(db, group.id)
            by_key = {entry.response.key: entry for entry in entries}
            frames = [read_frame(db, group, audit, by_key) for audit in audits_in_use(found)]
            return cls(
                groups.get(db, group.id), entries, frames, found, respondents.excluded(db, group.id), purging.count(db)
            )

    @property
    def open_audit(self) -> Audit | None:
        return next((audit for audit in self.audits if not audit.complete), None)

    def rows_of(self, frame: AuditFrame) -> NDArray[np.intp]:
        return np.searchsorted([entry.response.key for entry in self.entries], frame.keys)

    @cached_property
    def _standings(self) -> tuple[list[Standing], NDArray[np.intp]]:
        """The undecided share one object, so there are far fewer of these than entries. With each entry's position."""
        identities = [id(entry.standing) for entry in self.entries]
        _, first, which = np.unique(identities, return_index=True, return_inverse=True)
        return [self.entries[row].standing for row in first], which

    def _each(self, holds: Callable[[Standing], bool]) -> NDArray[np.bool_]:
        distinct, which = self._standings
        return np.array(list(map(holds, distinct)), dtype=bool)[which]

    @cached_property
    def with_text(self) -> NDArray[np.bool_]:
        return self._each(lambda standing: standing.status is not Status.BLANK)

    @cached_property
    def counted(self) -> NDArray[np.bool_]:
        """With text, and not excluded."""
        if not self.excluded:
            return self.with_text
        return np.asarray(self.with_text & [(r.id, r.wave) not in self.excluded for r, *_ in self.entries])

    @cached_property
    def read(self) -> NDArray[np.bool_]:
        """Decided by people. In a dispute, the codes that they agree on are."""
        return self._each(lambda standing: standing.read_or_disputed)

    @cached_property
    def labels(self) -> Labels:
        """People's."""
        distinct, which = self._standings
        labels = label_matrix(self.group, [(standing.codes, standing.judged) for standing in distinct])[which]
        return np.where(self.read[:, None], labels, UNKNOWN).astype(np.int8)

    @cached_property
    def current_codes(self) -> CodeSets:
        """Final codes, and suggestions where there are none; or, if the model is retired, an audit's frozen ones."""
        nothing = frozenset[int]()
        sets = [
            (standing.codes if standing.judged or not suggestion else suggestion.codes, nothing)
            for _, standing, suggestion, _ in self.entries
        ]
        given = np.asarray(label_matrix(self.group, sets) == YES)
        for frame in self.frames:
            without = self._bare[rows := self.rows_of(frame)]
            given[rows[without]] = frame.predicted[without]
        return given

    @cached_property
    def _bare(self) -> NDArray[np.bool_]:
        has_any = np.array([bool(e.standing.judged or e.suggestion) for e in self.entries], dtype=bool)
        return np.asarray(~(has_any | self.read))

    @property
    def has_gaps(self) -> bool:
        """Is there a response to count that has no codes, suggestion or frozen prediction?"""
        gaps = self._bare & self.counted
        for frame in self.frames:
            gaps[self.rows_of(frame)] = False
        return bool(gaps.any())

    def count(self, *sources: Source) -> int:
        return int(self._each(lambda standing: standing.source in sources).sum())

    def weights(self, weighted: bool) -> NDArray[np.float64]:
        """0 for a response that is not counted, or has no weight."""
        if not weighted or not self.group.weight:
            return self.counted.astype(np.float64)
        return np.asarray(
            self.counted * [parse_weight(entry.kept.get(self.group.weight, "")) for entry in self.entries]
        )

    @cached_property
    def variables(self) -> list[str]:
        """What results can be broken down by."""
        kept = dict.fromkeys(name for entry in self.entries for name in entry.kept if name != self.group.weight)
        return ["question", "wave", *(name for name in kept if name not in ("question", "wave"))]

    def values(self, variable: str) -> NDArray[np.str_]:
        name = next((known for known in self.variables if normalize_text(known) == normalize_text(variable)), None)
        if name is None:
            raise SurveyCoderError(
                f"The group has no variable “{variable}”. It has {format_names(self.variables, most=30)}; join "
                "another from a file, under Respondents or with “respondents join”."
            )
        own = (
            {"question": r.question.name, "wave": r.wave}.get(name, kept.get(name, ""))
            for r, _, _, kept in self.entries
        )
        return np.array([value.strip() or MISSING for value in own])

    def levels(self, variable: str, most: int) -> NDArray[np.str_]:
        """Its values; or, if those are too many numbers, five bands of about equal size."""
        distinct, place = np.unique(values := self.values(variable), return_inverse=True)
        if len(distinct) <= most or not all(_NUMBER.fullmatch(value) for value in distinct if value != MISSING):
            return values
        numbers = np.array([np.nan if value == MISSING else float(value.replace(",", ".")) for value in distinct])
        bands = np.searchsorted(np.nanquantile(numbers[place], [0.2, 0.4, 0.6, 0.8], method="lower"), numbers)
        spans = {band: numbers[(bands == band) & ~np.isnan(numbers)] for band in np.unique(bands[~np.isnan(numbers)])}
        names = {band: f"{own.min():g} to {own.max():g}" for band, own in spans.items()}
        return np.array([MISSING if np.isnan(n) else names[b] for n, b in zip(numbers, bands, strict=True)])[place]

    @cached_property
    def respondents(self) -> NDArray[np.intp]:
        """A number for each. The same person in another wave is another."""
        numbers: dict[tuple[str, str], int] = {}
        return np.array([numbers.setdefault((r.wave, r.id), len(numbers)) for r, *_ in self.entries], dtype=np.intp)
