"""A group's responses, people's codes and the audit's rounds, read at one moment as arrays."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Self

import numpy as np

from coding.domain.changes import Change, successor_of
from coding.domain.decisions import CodeIds, Source, Standing, Status
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels, Probabilities
from coding.domain.resolution import blind_decisions, opinions_by_coder, resolve_standing
from coding.stats.sampling.design import NO_BAND, Design, Round, combine_rounds
from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.intervals import Numbers, Rows
from coding.store import audits, decisions, groups, responses
from coding.store.audits import Audit, FrameRow
from coding.store.database import Connection
from coding.store.responses import Entry
from coding.workflows.suggestions.training_data import label_matrix

_NO_CODES: CodeIds = frozenset()
_CACHED_CODE_SETS = 4096  # many rows of a frame have the same set of codes


def to_current_codes(group: Group, codes: CodeIds) -> CodeIds:
    """Map the codes of a stored prediction to the current codebook, through every change since."""
    return _successors(codes, group.changes) & frozenset(group.codebook.ids)


@lru_cache(maxsize=_CACHED_CODE_SETS)
def _successors(codes: CodeIds, changes: tuple[Change, ...]) -> CodeIds:
    return frozenset(filter(None, (successor_of(code, changes) for code in codes)))


def audits_in_use(all_audits: Sequence[Audit]) -> list[Audit]:
    """Return the complete rounds, less any audit of project format 3 that a later one replaced."""
    complete = [audit for audit in all_audits if audit.complete]
    last_replacement = max((position for position, audit in enumerate(complete) if audit.replaces), default=0)
    return complete[last_replacement:]


@dataclass(frozen=True, eq=False)
class AuditState:
    """Every array has one row for each of the `entries`."""

    group: Group
    entries: list[Entry]
    """Every response in import order, including the blank ones."""
    answer_hashes: Numbers
    audits: list[Audit]
    """Every round, in use or not."""
    frames: dict[int, list[FrameRow]]
    """By the id of each round in use: its stored responses."""
    designs: dict[int, np.ndarray | None]
    """By the id of each round in use: its `audits.DESIGN_ROW` array, or None for an audit of project format 3."""
    blind_codes: dict[int, tuple[CodeIds, CodeIds]]
    """By the key of each sampled response: the codes that it was given, and the codes that were judged."""
    disputes: dict[int, CodeIds]
    """By the key of each disputed response: the codes that its coders disagree on."""

    @classmethod
    def read(cls, db: Connection, group_id: int) -> Self:
        """Read the group as it stands in this transaction."""
        group = groups.get(db, group_id)
        entries = list(responses.entries(db, group_id))
        all_audits = audits.of_group(db, group_id)
        in_use = audits_in_use(all_audits)
        sampled = {key for audit in in_use for key in audit.sample}
        return cls(
            group=group,
            entries=entries,
            answer_hashes=responses.answer_hashes(db, group_id),
            audits=all_audits,
            frames={audit.id: audits.frame(db, audit.id) for audit in in_use},
            designs={audit.id: audits.design(db, audit.id) for audit in in_use},
            blind_codes={
                entry.response.key: _blind_codes(db, group, entry) for entry in entries if entry.response.key in sampled
            },
            disputes={
                entry.response.key: _disputed_codes(db, group, entry)
                for entry in entries
                if entry.standing.status is Status.DISPUTED
            },
        )

    @cached_property
    def in_use(self) -> list[Audit]:
        """The rounds that results rest on."""
        return audits_in_use(self.audits)

    @property
    def open_audit(self) -> Audit | None:
        """The round that is not complete, if there is one."""
        return next((audit for audit in self.audits if not audit.complete), None)

    @property
    def is_frozen(self) -> bool:
        """Whether every round is an audit of project format 3, whose frozen predictions are then used."""
        return bool(self.in_use) and all(design is None for design in self.designs.values())

    @cached_property
    def keys(self) -> Numbers:
        """The key of each response."""
        return np.array([entry.response.key for entry in self.entries], dtype=np.intp)

    @cached_property
    def answers(self) -> Numbers:
        """The number of each response's distinct answer, from 0."""
        return np.unique(self.answer_hashes, return_inverse=True)[1]

    @cached_property
    def respondents(self) -> Numbers:
        """The number of each response's respondent, from 0. The same person in another wave has another number."""
        numbers: dict[tuple[str, str, str], int] = {}
        keys = ((response.id, response.wave, response.numbering) for response, *_ in self.entries)
        return np.array([numbers.setdefault(key, len(numbers)) for key in keys], dtype=np.intp)

    @cached_property
    def _distinct_standings(self) -> tuple[list[Standing], Numbers]:
        """The distinct standings and, for each entry, the index of its standing.

        Undecided responses share one object, so a check that runs once for each standing is much quicker.
        """
        identities = [id(entry.standing) for entry in self.entries]
        _, first_rows, standing_indices = np.unique(identities, return_index=True, return_inverse=True)
        return [self.entries[row].standing for row in first_rows], standing_indices

    def rows_where(self, condition: Callable[[Standing], bool]) -> Rows:
        """Return whether each response's standing meets a condition."""
        standings, standing_indices = self._distinct_standings
        return np.array(list(map(condition, standings)), dtype=bool)[standing_indices]

    def has_source(self, *sources: Source) -> Rows:
        """Return whether each response's final codes come from one of these sources."""
        return self.rows_where(lambda standing: standing.source in sources)

    @cached_property
    def with_text(self) -> Rows:
        """Whether each response has text."""
        return self.rows_where(lambda standing: standing.status is not Status.BLANK)

    @cached_property
    def in_dispute(self) -> Rows:
        """Whether coders disagree on each response."""
        return self.rows_where(lambda standing: standing.status is Status.DISPUTED)

    @cached_property
    def decided_by_people(self) -> Rows:
        """Whether a person has decided that very response. These are the decisions that cost reading."""
        return self.in_dispute | self.rows_where(lambda standing: bool(standing.source and standing.source.by_person))

    @cached_property
    def sampled(self) -> Rows:
        """Whether each response was given to a coder in a round in use."""
        return np.isin(self.keys, list(self.blind_codes))

    @cached_property
    def rounds(self) -> list[Round]:
        """The rounds in use."""
        return [self._round(audit) for audit in self.in_use]

    @cached_property
    def _copy_sources(self) -> Numbers:
        """For each response that was drawn together with an identical answer, the row that was read; otherwise -1."""
        source_of_answer = np.full(len(self.keys), -1)
        source_of_answer[self.answers[self.sampled]] = np.flatnonzero(self.sampled)
        drawn = np.any([one_round.drawn for one_round in self.rounds], axis=0)
        return np.where(drawn & self.with_text & ~self.decided_by_people, source_of_answer[self.answers], -1)

    @cached_property
    def copied(self) -> Rows:
        """Whether each response counts with the codes of an identical answer in the sample."""
        return self._copy_sources >= 0

    @cached_property
    def is_read(self) -> Rows:
        """Whether each response has people's codes, of its own or from an identical answer, or needs none."""
        return self.rows_where(lambda standing: standing.read_or_disputed) | self.copied | ~self.with_text

    @cached_property
    def labels(self) -> Labels:
        """People's labels, as responses x codes. In the sample they are the blind ones."""
        standings, standing_indices = self._distinct_standings
        pairs = [(each.codes, each.judged) if each.read_or_disputed else (_NO_CODES, _NO_CODES) for each in standings]
        labels = label_matrix(self.group, pairs)[standing_indices]
        labels[self.rows_of(list(self.blind_codes))] = label_matrix(self.group, list(self.blind_codes.values()))
        labels[self.copied] = labels[self._copy_sources[self.copied]]
        return labels

    @cached_property
    def design(self) -> Design:
        """How each response enters an estimate."""
        return combine_rounds(self.rounds, self.is_read)

    def sample(self, predictions: Probabilities) -> Sample:
        """Return what the estimator takes, given a prediction for each response and code."""
        unknown = (self.labels == UNKNOWN) & (self.is_read & self.with_text)[:, None]
        return Sample(
            design=self.design,
            labels=np.asarray(self.labels == YES),
            predictions=predictions,
            copied=self.copied,
            disputed=unknown & self.disputed_codes,
            unjudged=unknown & ~self.disputed_codes,
            frozen=self.is_frozen,
        )

    @cached_property
    def disputed_codes(self) -> CodeSets:
        """Where coders disagree, as responses x codes."""
        disputed = np.zeros(self.labels.shape, dtype=bool)
        for row in np.flatnonzero(self.in_dispute):
            disputed[row] = np.isin(self.group.codebook.ids, list(self.disputes[self.entries[row].response.key]))
        return disputed

    def rows_of(self, keys: Sequence[int] | Numbers) -> Numbers:
        """Return the row of each of these keys."""
        return np.searchsorted(self.keys, np.asarray(keys, dtype=np.intp))

    def _round(self, audit: Audit) -> Round:
        frame = self.frames[audit.id]
        stored = self.designs[audit.id]
        if stored is None:
            stored = _design_of_simple_sample(frame)
        stored = stored[np.isin(stored["key"], self.keys)]  # purged responses are gone
        rows = self.rows_of(stored["key"])

        def spread(column: str, otherwise: float) -> np.ndarray:
            values = np.full(len(self.keys), otherwise)
            values[rows] = stored[column]
            return values

        available = spread("available", 0) > 0
        units = spread("unit", 0)
        drawn = available & np.isin(units, [row.unit for row in frame if row.sampled])
        return Round(spread("probability", 0.0), available, drawn, units, spread("band", NO_BAND))


def _design_of_simple_sample(frame: Sequence[FrameRow]) -> np.ndarray:
    """Return the design of an audit of project format 3, which stored its whole frame and drew with equal chances."""
    probability = len({row.unit for row in frame if row.sampled}) / len({row.unit for row in frame})
    return np.array([(row.key, probability, row.unit, row.band, True) for row in frame], dtype=audits.DESIGN_ROW)


def _blind_codes(db: Connection, group: Group, entry: Entry) -> tuple[CodeIds, CodeIds]:
    """Return the codes that a sampled response was given, and the codes that were judged.

    What was said blind stands, even if it was changed later in view of a suggestion.
    """
    standing = entry.standing
    given = standing.codes if standing.read else _NO_CODES
    judged = standing.judged if standing.read else _NO_CODES
    log = blind_decisions(decisions.log(db, entry.response.key))
    blind = resolve_standing(log, blank=False, changes=group.changes)
    return given - blind.judged | blind.codes, judged | blind.judged


def _disputed_codes(db: Connection, group: Group, entry: Entry) -> CodeIds:
    """Return the codes that some coder has judged, and on which the response has no final yes or no."""
    opinions = opinions_by_coder(decisions.log(db, entry.response.key), group.changes).values()
    return _NO_CODES.union(*(opinion.judged for opinion in opinions)) - entry.standing.judged
