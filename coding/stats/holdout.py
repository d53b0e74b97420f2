"""The reusable holdout of Dwork and others (2015), as in Card and Smith's Appendix C, with no budget."""

from collections.abc import Callable, Iterable

THRESHOLD = 0.04
"""While the training and validation scores differ by less than about this, the optimiser sees the training score."""
NOISE = 0.01
"""The scale of the noise on a validation score. The threshold gets twice as much, and each comparison four times."""


def reusable_holdout(
    scores: Iterable[tuple[float, float]],
    laplace: Callable[[float], float],
    threshold: float = THRESHOLD,
    noise: float = NOISE,
) -> list[float]:
    """Return the score that an optimiser may see for each (training, validation) pair, in order.

    `laplace` draws noise of a given scale. Later scores never change earlier answers, so a stopped search gets
    the same answers again from the same seed.
    """
    visible_scores = []
    noisy_threshold = threshold + laplace(2 * noise)
    for training, validation in scores:
        if abs(training - validation) > noisy_threshold + laplace(4 * noise):
            visible_scores.append(validation + laplace(noise))
            noisy_threshold = threshold + laplace(2 * noise)
        else:
            visible_scores.append(training)
    return visible_scores
