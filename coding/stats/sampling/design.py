"""Combining the rounds of a sample into one weight for each row."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from coding.stats.sampling.intervals import Floats, Numbers, Rows

NO_BAND = -1


class Round(NamedTuple):
    """One complete round. Each array has a value for every row."""

    probabilities: Floats
    """Of being drawn. For a row that had been read already, what it would have been; 0 for a row added later."""
    available: Rows
    """Unread at the draw."""
    drawn: Rows
    """Drawn, itself or as part of a unit."""
    units: Numbers
    """Rows with the same number are drawn together."""
    bands: Numbers
    """Groups of rows of similar confidence, or `NO_BAND`. A band that people have read whole needs no estimate."""


@dataclass(frozen=True, eq=False)
class Design:
    """How each row enters an estimate."""

    corrections: Floats
    """The weight of the difference between a row's codes and its prediction. Over all possible samples it is 1 on
    average for every row, which makes the estimate unbiased. It is 0 for an unread row."""
    inclusion: Floats
    """The probability of being drawn in any round. It is 1 for a row that counts for itself, and 0 for one that no
    round could reach."""
    units: Numbers
    read: Rows

    @cached_property
    def estimated(self) -> Rows:
        """The rows that the sample speaks for."""
        return self.inclusion < 1

    @cached_property
    def uncovered(self) -> Rows:
        """The rows that nobody has read and that no round could have drawn."""
        return np.asarray((self.inclusion == 0) & ~self.read)

    @cached_property
    def stands_for(self) -> Floats:
        """How many unread rows like it each row would stand for, if it were drawn."""
        return np.asarray(np.divide(1, self.inclusion, out=np.ones(len(self.read)), where=self.inclusion > 0) - 1)

    @cached_property
    def error_scales(self) -> Floats:
        """The factors on the residuals whose squares add up to the variance, as under Poisson sampling."""
        return np.asarray(np.sqrt((self.corrections * (self.corrections - 1)).clip(0)))

    @cached_property
    def jumps(self) -> Floats:
        """How many unread rows an error would stand for, if each row's unit were drawn and the model wrong on it."""
        return np.asarray(self.stands_for * self.unit_totals(self.estimated))

    def unit_totals(self, weights: Floats | Rows) -> Floats:
        """Return for each row the total weight of its unit."""
        return np.asarray(np.bincount(self.units, weights)[self.units])


def inclusion_probabilities(rounds: Sequence[Round], rows: int) -> tuple[Floats, Floats]:
    """Return each row's probability of being drawn in any round, and in the rounds up to its last available one."""
    missed = np.ones(rows)
    missed_while_available = np.ones(rows)
    at_stake = np.zeros(rows, dtype=bool)
    for one_round in rounds:
        at_stake |= one_round.available
        missed *= 1 - one_round.probabilities * at_stake
        missed_while_available[one_round.available] = missed[one_round.available]
    return 1 - missed, 1 - missed_while_available


def combine_rounds(rounds: Sequence[Round], read: Rows) -> Design:
    """Return the design of these rounds, given the rows that have people's codes today.

    A drawn row weighs the inverse of its probability over all rounds. A row that was read before any round weighs 1.
    A row that somebody chose to read later is no random choice, and the earlier rounds speak for it already. It gets
    the part of 1 that falls to the rounds after it was read, so that no error is corrected twice.
    """
    inclusion, while_available = inclusion_probabilities(rounds, len(read))
    drawn = np.zeros(len(read), dtype=bool)
    in_finished_band = np.zeros(len(read), dtype=bool)
    units = np.arange(len(read))
    for one_round in rounds:
        drawn |= one_round.drawn
        units = np.where(one_round.available, units.max(initial=0) + 1 + one_round.units, units)
        in_finished_band |= (one_round.bands != NO_BAND) & ~np.isin(one_round.bands, one_round.bands[~read])

    for_itself = read & ((inclusion == 0) | in_finished_band)
    inclusion = np.where(for_itself, 1, inclusion)
    possible = np.maximum(inclusion, 1e-12)
    earlier_part = while_available / np.maximum(1 - while_available, 1e-12) * (1 - inclusion) / possible
    corrections = np.where(drawn, 1 / possible, (1 - earlier_part).clip(0, 1).round(9)) * read
    # A row that was certain to be drawn and has lost its codes, as when its text is replaced, is no longer covered.
    inclusion[~read & (inclusion == 1)] = 0
    return Design(corrections, inclusion, np.unique(units, return_inverse=True)[1], read)
