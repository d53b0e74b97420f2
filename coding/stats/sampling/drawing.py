"""Choosing a round of the sample: each unit's probability, and the draw itself.

A unit is what one decision covers, usually a distinct answer with all the responses that gave it.
"""

from collections.abc import Sequence

import numpy as np

from coding.domain.labels import UNKNOWN, YES, Labels, Probabilities
from coding.stats.sampling.acceptance import confidence_bands
from coding.stats.sampling.design import Round, inclusion_probabilities
from coding.stats.sampling.estimator import shrink_unhelpful
from coding.stats.sampling.intervals import Floats, Numbers, Rows

_EVEN_SHARES = (0.3, 0.5, 0.75)
"""The parts of the draw that ignore the model's doubt, tried in this order. At 0.3, no sampled answer weighs more
than about three average ones."""
_RARE_SHARE = 0.01  # rarer codes count as this common, or a code that nobody has would steer the draw
_MIN_EXAMPLES = 10  # coded answers with a code, before it can be told whether the model helps with that code
_PRECEDENCE = 1e6  # so large a factor that other units get nothing until these are all certain
_BISECTIONS = 90  # enough to fix a probability to the precision of a float
BANDS_TO_FINISH = 20
"""The bands of confidence that a round stores. They are few enough for people to read one whole."""


def draw_round(
    earlier: Sequence[Round],
    units: Numbers,
    available: Rows,
    sizes: Floats,
    count: int,
    model: tuple[Probabilities, Labels] | None,
    random: np.random.Generator,
) -> Round:
    """Draw `count` of the units that have available rows, and return the round.

    Args:
        earlier: The rounds so far. A unit that they were less likely to draw catches up.
        units: Each row's unit, numbered from 0.
        available: The rows that nobody has read.
        sizes: How much each row counts for in the results.
        count: The number of units to draw.
        model: Each unit's held-out predictions and labels. Without them, every unit has the same probability.
        random: The source of the draw.
    """
    inclusion, _ = inclusion_probabilities(earlier, len(units))
    at_stake = available | (inclusion > 0)
    included = np.where(np.bincount(units, at_stake) > 0, 1.0, 0.0)
    np.minimum.at(included, units[at_stake], inclusion[at_stake])
    has_available = np.bincount(units, available) > 0

    if model is None:
        probabilities = even_probabilities(np.ones(len(included)), included, has_available, count)
        bands = np.zeros(len(included), dtype=np.intp)
    else:
        predictions, labels = model
        unit_sizes = np.bincount(units, sizes).astype(np.float64)
        probabilities = round_probabilities(unit_sizes, included, has_available, count, predictions, labels)
        bands = confidence_bands(np.maximum(predictions, 1 - predictions).prod(axis=1), count=BANDS_TO_FINISH)
    drawn = available & np.isin(units, draw_units(probabilities, has_available, random))
    return Round(probabilities[units], available, drawn, units, bands[units])


def choose_representatives(one_round: Round, random: np.random.Generator) -> Numbers:
    """Return one random row of each drawn unit: the one that a coder is to read."""
    rows = random.permutation(np.flatnonzero(one_round.drawn))
    return np.sort(rows[np.unique(one_round.units[rows], return_index=True)[1]])


def round_probabilities(
    sizes: Floats, included: Floats, available: Rows, count: int, predictions: Probabilities, labels: Labels
) -> Floats:
    """Return each unit's probability of being drawn in the next round, which takes `count` of the `available`.

    Over all rounds, a unit's probability follows its size, and the model's doubt about it. The doubt counts only as
    far as no code is then expected to get a wider interval than from coding by hand. A unit that is no longer
    available gets the probability that it would have had.

    Args:
        sizes: How much each unit counts for in the results.
        included: Each unit's probability of having been drawn in an earlier round.
        available: The units that have unread responses.
        count: The size of the round.
        predictions: Units x codes, from models that did not see the unit's own codes.
        labels: Units x codes, what people have said.
    """
    even = even_probabilities(sizes, included, available, count)
    shares = sizes @ predictions / sizes.sum()
    # The sum of the intervals' widths is least where a code counts by the inverse root of its share.
    doubt = np.sqrt((predictions * (1 - predictions)) @ shares.clip(_RARE_SHARE) ** -0.5) + 1e-9

    tested = (labels == YES).sum(axis=0) >= _MIN_EXAMPLES
    read = (labels[:, tested] != UNKNOWN).all(axis=1)
    if not tested.any() or not read.any():
        return even
    trusted = shrink_unhelpful(predictions[:, tested], labels[read][:, tested] == YES, read, np.ones(read.sum()))
    errors = trusted * (1 - trusted)

    def variance(probabilities: Floats) -> Floats:
        overall = 1 - (1 - included) * (1 - probabilities)
        return np.asarray(((1 / overall - 1) * sizes**2) @ errors)

    decisions = (1 - (1 - included) * (1 - even)).sum()
    by_hand = shares[tested] * (1 - shares[tested]) * sizes.sum() * (sizes.sum() / decisions - 1)
    allowed = np.maximum(by_hand, variance(even))
    for even_share in _EVEN_SHARES:
        importance = sizes * (even_share + (1 - even_share) * doubt / doubt.mean())
        probabilities = even_probabilities(importance, included, available, count)
        if (variance(probabilities) <= allowed).all():
            return probabilities
    return even


def even_probabilities(sizes: Floats, included: Floats, available: Rows, count: int) -> Floats:
    """Return the round's probabilities that bring those over all rounds nearest to being proportional to `sizes`.

    Units that no earlier round could draw, such as those of a new wave, come before all others.
    """
    if count >= available.sum():
        return np.ones(len(sizes))
    if included.any():
        sizes = np.where(available & (included == 0), sizes * _PRECEDENCE, sizes)
    not_yet = np.maximum(1 - included, 1e-12)

    def top_up(scale: float) -> Floats:
        return np.asarray(((scale * sizes - included) / not_yet).clip(0, 1))

    low = 0.0
    high = 1 / sizes.min()
    for _ in range(_BISECTIONS):
        middle = (low + high) / 2
        if top_up(middle)[available].sum() < count:
            low = middle
        else:
            high = middle
    return top_up(high)


def draw_units(probabilities: Floats, available: Rows, random: np.random.Generator) -> Numbers:
    """Draw available units with exactly these probabilities, by systematic sampling in a random order (Madow, 1949)."""
    order = random.permutation(np.flatnonzero(available))
    edges = random.random() + np.append(0, probabilities[order].cumsum())
    return np.sort(order[np.diff(np.floor(edges)) > 0])
