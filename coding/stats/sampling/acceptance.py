"""How many predictions can be accepted unread, by Learn then Test (Angelopoulos and others, 2021).

Rows are sorted into bands, the surest first. A step accepts the unread rows of the bands up to one of them. The steps
are tested in order and the first failure ends the search, so the last step that passed holds with 95% confidence.
"""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from coding.domain.labels import CodeSets, Probabilities
from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.intervals import Floats, Influence, Numbers, Rows, score_reach

BANDS = 40
WEAK_KAPPA = 0.6
"""A code is weak if its agreement among the accepted responses would be below this, or below the kappa asked for."""
_RISK = 0.05  # the probability that a bound fails
_Z = 1.75  # a little over the normal quantile for that risk, since setting weak codes aside is a second look
_MIN_CASES_TO_JUDGE_A_CODE = 5  # responses that the model or a person would give it to
_LIKELY = 0.3  # a response with this probability of a weak code is left to people
_ERRORS_ALLOWED_AT_FIRST_TEST = 7.5  # that is 150 sampled cases at an error rate of 5%
_ALLOWED_DISAGREEMENT = 0.2  # the share of chance disagreement that the usual kappa of 0.8 allows


class Step(NamedTuple):
    """One threshold for accepting unread: the bands from the surest down to this one."""

    band: int
    """The least sure band that the step includes; 0 is the surest."""
    unread: int
    """The number of responses that the step would accept."""
    audited: int
    """The number of sampled decisions in its bands."""
    errors: int
    """How many of those differ from the prediction on any code."""
    bound: float
    """With 95% confidence, at most this share of the accepted responses have a wrong set of codes."""
    kappa: float | None = None
    """The estimated kappa between the accepted codes and a person's. None when accepting by the error."""
    kappa_bound: float | None = None
    """With 95% confidence, that kappa is at least this."""


class CodeAgreement(NamedTuple):
    """How well the accepted responses would agree with a person on each code. Arrays have one value for each code."""

    given: Floats
    """The number of accepted responses that get the code."""
    expected: Floats
    """The estimated number that a person would give it to."""
    kappa: Floats
    """NaN for a code that neither side gives."""


class Choice(NamedTuple):
    """What can be accepted."""

    steps: list[Step]
    """In the order in which they are tested."""
    chosen: Step | None
    region: Rows
    """The rows, read or not, down to the chosen step. The unread ones among them are accepted."""
    agreement: CodeAgreement
    """Before anything was set aside for a weak code."""
    weak: Rows
    """For each code."""
    set_aside: Numbers
    """For each code, the number of rows that would have been accepted if it were not weak."""


def set_confidence(predictions: Probabilities, sets: CodeSets) -> Floats:
    """Return for each row the probability that its whole set of codes is right."""
    return np.asarray(np.where(sets, predictions, 1 - predictions).prod(axis=1), dtype=np.float64)


def kappa_merit(predictions: Probabilities, sets: CodeSets) -> Floats:
    """Return what each row is expected to add to kappa.

    That is a part of what it adds to the disagreement expected by chance, less the disagreements expected of it.
    """
    shares = predictions.mean(axis=0)
    by_chance = (sets + predictions) @ (1 - 2 * shares) + 2 * shares @ shares
    disagreements = np.where(sets, 1 - predictions, predictions).sum(axis=1)
    return np.asarray(_ALLOWED_DISAGREEMENT * by_chance - disagreements, dtype=np.float64)


def confidence_bands(confidence: Floats, among: Rows | slice = slice(None), count: int = BANDS) -> Numbers:
    """Return each row's band, from 0 for the surest. The bands divide the rows `among` evenly, except for ties."""
    edges = np.unique(np.quantile(confidence[among], np.arange(1, count) / count, method="lower"))
    return np.unique(-np.searchsorted(edges, confidence, side="left"), return_inverse=True)[1]


def steps_by_error(sample: Sample, sets: CodeSets, bands: Numbers, max_error: float) -> list[Step]:
    """Return the steps to test against a share of wrong sets, from the first that has enough cases to pass.

    The bound is that of Fay and Feuer (1997) for a weighted count. It is on the wrong sets in the step's bands, less
    those that people have found. Whichever rows they chose to read, the unread can hold no more.
    """
    from scipy.special import gammaincinv

    design = sample.design
    wrong = (sets != sample.labels).any(axis=1) & design.read
    unread = _up_to_each_band(bands, ~design.read)
    drawn_wrong = wrong & (design.corrections > 1)
    estimated = _up_to_each_band(bands, drawn_wrong * (design.corrections - 1))
    found = _up_to_each_band(bands, (wrong & ~drawn_wrong) * (1 - design.corrections))
    scales = design.error_scales * drawn_wrong
    variance = _up_to_each_band(bands, scales * design.unit_totals(scales))
    jump = _typical_jumps(sample, bands)

    mean = estimated + jump
    spread = variance + jump**2
    most_wrong = gammaincinv(mean**2 / spread, 1 - _RISK) * spread / mean - found
    bounds = (most_wrong / np.maximum(unread, 1)).clip(0, 1)

    decisions = (design.corrections > 1) & ~sample.copied
    audited = _up_to_each_band(bands, decisions)
    errors = _up_to_each_band(bands, decisions & wrong)
    steps = [
        Step(band, int(unread[band]), int(audited[band]), int(errors[band]), float(bounds[band]))
        for band in range(len(bounds))
    ]
    enough = np.append(unread[:-1] * max_error >= _ERRORS_ALLOWED_AT_FIRST_TEST * jump[:-1], True)
    return steps[int(np.argmax(enough)) :]


def steps_by_kappa(sample: Sample, sets: CodeSets, bands: Numbers) -> list[Step]:
    """Return the steps to test against a kappa, from the one that the model expects to have the highest bound.

    Kappa is one minus observed over expected disagreement, each summed over the codes. Both are estimated for the
    unread rows like any share, and the interval comes from linearising their ratio.
    """
    design = sample.design
    totals = _Totals(sample, sets, bands)
    kappas = 1 - totals.observed.sum(axis=1) / totals.by_chance().sum(axis=1)
    foreseen = 1 - totals.foreseen_observed.sum(axis=1) / totals.by_chance(foreseen=True).sum(axis=1)
    jumps = _typical_jumps(sample, bands)

    drawn = design.corrections > 1
    residuals = sample.outcomes[drawn] - sample.predictions[drawn]
    doubts = design.jumps[:, None] * sample.predictions * (1 - sample.predictions)
    doubt_if_given = _up_to_each_band(bands, doubts * sets)
    doubt_if_withheld = _up_to_each_band(bands, doubts * ~sets)

    steps = []
    foreseen_bounds = []
    for step in steps_by_error(sample, sets, bands, max_error=np.inf):
        band = step.band
        # How a yes in place of a no changes observed - (1 - kappa) x expected disagreement, for each code.
        through_chance = (1 - kappas[band]) * (1 - 2 * totals.given[band] / max(step.unread, 1))
        expected = doubt_if_given[band] @ (1 + through_chance) ** 2
        expected += doubt_if_withheld[band] @ (1 - through_chance) ** 2
        errors = ((1 - 2 * sets[drawn] - through_chance) * residuals).sum(axis=1) * (bands[drawn] <= band)
        by_unit = Influence.summed(design.units[drawn], (design.error_scales[drawn] * errors)[:, None]).values
        variance = np.maximum(np.square(by_unit).sum(), expected)

        reach = score_reach(variance, jumps[band], z=_Z) / totals.by_chance()[band].sum()
        kappa = float(np.clip(kappas[band], -1, 1))
        steps.append(step._replace(kappa=kappa, kappa_bound=max(kappa - float(reach), -1)))
        foreseen_reach = score_reach(expected, jumps[band], z=_Z) / totals.by_chance(foreseen=True)[band].sum()
        foreseen_bounds.append(foreseen[band] - foreseen_reach)
    return steps[int(np.argmax(foreseen_bounds)) :]


def choose_by_error(sample: Sample, sets: CodeSets, confidence: Floats, max_error: float) -> Choice:
    """Choose the surest rows, as far as their share of wrong sets is at most `max_error`."""
    bands = confidence_bands(confidence, ~sample.design.read)
    steps = steps_by_error(sample, sets, bands, max_error)
    chosen = _last_passing_step(steps, lambda step: step.bound <= max_error)
    region = bands <= (chosen.band if chosen else -1)
    no_code = np.zeros(sets.shape[1], dtype=bool)
    return Choice(steps, chosen, region, agreement_by_code(sample, sets, region), no_code, no_code.astype(np.intp))


def choose_by_kappa(sample: Sample, sets: CodeSets, merit: Floats, min_kappa: float) -> Choice:
    """Choose the rows of most merit, as far as their kappa with a person is at least `min_kappa`.

    Pooled kappa hides rare codes. So rows that are likely to have a weak code are set aside, and the rest is tested
    again.
    """
    unread = ~sample.design.read

    def test(candidates: Rows) -> tuple[list[Step], Step | None, Rows]:
        if not (candidates & unread).any():
            return [], None, np.zeros_like(candidates)
        bands = confidence_bands(merit[candidates], unread[candidates])
        steps = steps_by_kappa(sample.take(candidates), sets[candidates], bands)
        chosen = _last_passing_step(steps, lambda step: (step.kappa_bound or 0) >= min_kappa)
        region = candidates.copy()
        region[candidates] = bands <= (chosen.band if chosen else -1)
        return steps, chosen, region

    steps, chosen, region = test(np.ones_like(unread))
    agreement = agreement_by_code(sample, sets, region)
    has_cases = np.maximum(agreement.given, agreement.expected) >= _MIN_CASES_TO_JUDGE_A_CODE
    weak = has_cases & (agreement.kappa < min(WEAK_KAPPA, min_kappa))
    likely = (sets | (sample.predictions >= _LIKELY)) & weak
    set_aside = likely[region & unread].sum(axis=0)
    if weak.any():
        steps, chosen, region = test(np.asarray(~likely.any(axis=1)))
    return Choice(steps, chosen, region, agreement, weak, set_aside)


def _last_passing_step(steps: Sequence[Step], passes: Callable[[Step], bool]) -> Step | None:
    """Test the steps in order up to the first that fails. A step with nothing to accept is passed over."""
    passed = None
    for step in steps:
        if step.unread and not passes(step):
            break
        if step.unread:
            passed = step
    return passed


def agreement_by_code(sample: Sample, sets: CodeSets, accepted: Rows) -> CodeAgreement:
    """Estimate each code's agreement with a person on the unread rows among the `accepted`."""
    totals = _Totals(sample, sets, np.where(accepted, 0, 1))
    by_chance = totals.by_chance()[0]
    kappa = (1 - totals.observed[0] / by_chance).clip(0, 1)
    return CodeAgreement(totals.given[0], totals.coded[0], np.where(by_chance >= 1, kappa, np.nan))


class _Totals:
    """Estimated totals over the unread rows of each step, as steps x codes."""

    def __init__(self, sample: Sample, sets: CodeSets, bands: Numbers) -> None:
        design = sample.design
        unread = ~design.read[:, None]
        residuals = ((design.corrections - 1) * design.read)[:, None] * (sample.outcomes - sample.predictions)
        self.unread = _up_to_each_band(bands, unread).clip(1)
        self.given = _up_to_each_band(bands, unread & sets)
        self.foreseen_coded = _up_to_each_band(bands, unread * sample.predictions)
        self.foreseen_observed = _up_to_each_band(bands, unread * np.abs(sets - sample.predictions))
        self.coded = (self.foreseen_coded + _up_to_each_band(bands, residuals)).clip(0, self.unread)
        self.observed = self.foreseen_observed + _up_to_each_band(bands, np.where(sets, -residuals, residuals))

    def by_chance(self, *, foreseen: bool = False) -> Floats:
        coded = self.foreseen_coded if foreseen else self.coded
        return np.asarray(coded + self.given - 2 * coded * self.given / self.unread + 1e-9)


def _typical_jumps(sample: Sample, bands: Numbers) -> Floats:
    """Return for each step how many unread rows one more error in the sample would stand for."""
    design = sample.design
    squares = _up_to_each_band(bands, design.jumps**2)
    return np.asarray(np.sqrt(squares / _up_to_each_band(bands, design.estimated).clip(1)) + 1e-9)


def _up_to_each_band(bands: Numbers, values: np.ndarray) -> Floats:
    """Add up `values` (one for each row, or rows x codes) over the bands from the surest down to each."""
    sums = [values[bands == band].sum(axis=0, dtype=np.float64) for band in range(bands.max() + 1)]
    return np.cumsum(sums, axis=0)
