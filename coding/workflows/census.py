"""Everything that shares are worked out from: each response with text, its codes, and the audits in use."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from coding.domain.decisions import Source, Status
from coding.domain.errors import SurveyCoderError, listed
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels
from coding.domain.tokens import fold
from coding.store import audits, groups, responses
from coding.store.audits import Audit
from coding.store.database import Database
from coding.store.responses import Entry
from coding.workflows.coded import labels_of
from coding.workflows.columns import BLANKS
from coding.workflows.frames import Audited, in_use, read_frame

MISSING = "(missing)"


@dataclass(frozen=True, eq=False)
class Census:
    group: Group
    entries: list[Entry]
    """Blank ones too, which have no weight."""
    frames: list[Audited]
    audits: list[Audit]
    """All of them, in use or not."""
    weight_column: str

    @classmethod
    def of(cls, database: Database, group: Group) -> Self:
        with database.read() as db:
            entries, found = list(responses.entries(db, group.id)), audits.of_group(db, group.id)
            by_key = {entry.response.key: entry for entry in entries}
            frames = [read_frame(db, group, audit, by_key) for audit in in_use(found)]
            column = groups.weight_column(db, group.id)
        return cls(group, entries, frames, found, column)

    @property
    def open_audit(self) -> Audit | None:
        return next((audit for audit in self.audits if not audit.complete), None)

    def rows_of(self, frame: Audited) -> NDArray[np.intp]:
        return np.searchsorted([entry.response.key for entry in self.entries], frame.keys)

    @cached_property
    def with_text(self) -> NDArray[np.bool_]:
        return np.array([entry.standing.status is not Status.BLANK for entry in self.entries], dtype=bool)

    @cached_property
    def read(self) -> NDArray[np.bool_]:
        """Decided by people. In a dispute, the codes that they agree on are."""
        return np.array([e.standing.read or e.standing.status is Status.DISPUTED for e in self.entries], dtype=bool)

    @cached_property
    def labels(self) -> Labels:
        """People's."""
        labels = labels_of(self.group, [(entry.standing.codes, entry.standing.judged) for entry in self.entries])
        return np.where(self.read[:, None], labels, UNKNOWN).astype(np.int8)

    @cached_property
    def as_they_stand(self) -> CodeSets:
        """Final codes, and suggestions where there are none."""
        sets = [
            (standing.codes if standing.judged or not suggestion else suggestion.codes, frozenset[int]())
            for _, standing, suggestion, _ in self.entries
        ]
        return np.asarray(labels_of(self.group, sets) == YES)

    def count(self, *sources: Source) -> int:
        return sum(entry.standing.source in sources for entry in self.entries)

    def weights(self, weighted: bool) -> NDArray[np.float64]:
        """0 for a response without text, or without a weight."""
        if not weighted or not self.weight_column:
            return self.with_text.astype(np.float64)
        cells = (entry.kept.get(self.weight_column, "") for entry in self.entries)
        return np.asarray(
            np.array([0 if fold(cell) in BLANKS else float(cell.replace(",", ".")) for cell in cells]) * self.with_text
        )

    @cached_property
    def variables(self) -> list[str]:
        """What results can be broken down by."""
        kept = dict.fromkeys(name for entry in self.entries for name in entry.kept if name != self.weight_column)
        return ["question", "wave", *(name for name in kept if name not in ("question", "wave"))]

    def values(self, variable: str) -> NDArray[np.str_]:
        name = next((known for known in self.variables if fold(known) == fold(variable)), None)
        if name is None:
            raise SurveyCoderError(
                f"The group has no variable “{variable}”. It has {listed(self.variables, most=30)}; import the file "
                "again with --keep to add another."
            )
        own = (
            {"question": r.question.name, "wave": r.wave}.get(name, kept.get(name, ""))
            for r, _, _, kept in self.entries
        )
        return np.array([value.strip() or MISSING for value in own])

    @cached_property
    def respondents(self) -> NDArray[np.intp]:
        """A number for each. The same person in another wave is another."""
        numbers: dict[tuple[str, str], int] = {}
        return np.array([numbers.setdefault((r.wave, r.id), len(numbers)) for r, *_ in self.entries], dtype=np.intp)
