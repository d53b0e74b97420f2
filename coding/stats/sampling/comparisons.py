"""Testing whether subgroups differ: pair by pair, and all at once."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy.special import fdtrc, ndtr

from coding.stats.sampling.intervals import Estimate, Floats, Rows, Z

Correction = Literal["none", "holm", "fdr"]
_TINY = 1e-15
_NO_SPREAD = 1e-10  # a share this near to 0 or 1 differs from it only by rounding


def p_value_of_difference(difference: Estimate) -> Floats:
    """Return each code's two-sided p-value. It is below 0.05 exactly where the 95% interval leaves out 0."""
    reach_toward_zero = np.where(difference.value > 0, difference.below, difference.above)
    return np.asarray(2 * ndtr(-Z * np.abs(difference.value) / np.maximum(reach_toward_zero, 1e-9)))


def adjust_p_values(p_values: Floats, correction: Correction) -> Floats:
    """Adjust a family of p-values by Holm (1979) or by Benjamini and Hochberg (1995). A NaN is no test, and stays."""
    if correction == "none":
        return p_values
    adjusted = p_values.flatten()
    order = np.argsort(adjusted)[: np.count_nonzero(~np.isnan(adjusted))]
    count = len(order)
    if correction == "holm":
        adjusted[order] = np.maximum.accumulate(adjusted[order] * np.arange(count, 0, -1))
    else:
        adjusted[order] = np.minimum.accumulate((adjusted[order] * count / np.arange(1, count + 1))[::-1])[::-1]
    return np.minimum(adjusted, 1).reshape(p_values.shape)


class OverallTest(NamedTuple):
    """An F test of whether any code's share differs between the columns of a table."""

    statistic: float
    """The value of F."""
    df1: float
    """Its degrees of freedom in the numerator."""
    df2: float
    """Its degrees of freedom in the denominator."""
    p: float
    """The p-value."""


def rao_scott_test(estimates: Sequence[Estimate], sizes: Floats, codes: Rows, design_df: int) -> OverallTest | None:
    """Test whether the marked codes have the same shares in all subgroups, whose weighted bases are `sizes`.

    Pearson's statistic is summed over the codes, and gets Rao and Scott's second-order correction, as Bilder and
    Loughin (2004) advise for multiple responses. It uses the covariance of all the shares, so it allows for codes that
    go together, for the survey's design and for the model's errors. It is None if nothing varies.
    """
    parts = sizes / sizes.sum()
    shares = np.array([estimate.value for estimate in estimates])  # subgroups x codes
    pooled = parts @ shares
    codes = codes & (pooled > _TINY) & (pooled < 1 - _TINY)
    scale = 1 / np.sqrt(pooled[codes] * (1 - pooled[codes]))
    statistic = parts @ np.square((shares - pooled)[:, codes] * scale).sum(axis=1)

    covariance = np.empty((len(estimates), len(scale), len(estimates), len(scale)))
    for first, estimate in enumerate(estimates):
        for second in range(first, len(estimates)):
            block = estimate.cross_covariance(estimates[second])[np.ix_(codes, codes)] * np.outer(scale, scale)
            covariance[first, :, second] = block
            covariance[second, :, first] = block.T
    # The statistic is a quadratic form in the shares. Its mean and variance follow from this product's traces.
    centring = np.diag(parts) - np.outer(parts, parts)
    product = np.tensordot(centring, covariance, axes=1).reshape((len(estimates) * len(scale),) * 2)
    mean = np.trace(product)
    if mean <= _TINY or design_df < 1:
        return None
    df1 = mean**2 / np.einsum("ij,ji", product, product)
    f_value = statistic / mean
    return OverallTest(float(f_value), float(df1), float(df1 * design_df), float(fdtrc(df1, df1 * design_df, f_value)))


def rao_scott_by_code(estimates: Sequence[Estimate], sizes: Floats, design_df: int) -> Floats:
    """Return each code's p-value in Rao and Scott's test, as R's `svychisq` gives it, or NaN where nothing varies.

    Its design effects are those of the subgroups' log-odds. Where a share is 0 or 1, and so has no log-odds, they are
    taken at the pooled share, as in `rao_scott_test`.
    """
    parts = sizes / sizes.sum()
    shares = np.array([estimate.value for estimate in estimates]).T  # codes x subgroups
    pooled = (shares @ parts)[:, None]
    pooled_spread = np.maximum(pooled * (1 - pooled), _TINY)
    statistic = (np.square(shares - pooled) / pooled_spread) @ parts
    spread = shares * (1 - shares)
    spread = np.where((spread > _NO_SPREAD).all(axis=1, keepdims=True), spread, pooled_spread)
    covariance = np.empty((len(shares), len(estimates), len(estimates)))
    for first, estimate in enumerate(estimates):
        for second in range(first, len(estimates)):
            covariance[:, first, second] = covariance[:, second, first] = estimate.covariance(estimates[second])
    covariance /= spread[:, :, None] * spread[:, None, :]
    information = (parts * spread)[:, :, None]
    centring = np.eye(len(parts)) - information.transpose(0, 2, 1) / information.sum(axis=1, keepdims=True)
    product = (information * centring) @ covariance
    mean = np.trace(product, axis1=1, axis2=2)
    mean = np.where((mean > _TINY) & (pooled_spread[:, 0] > _NO_SPREAD) & (design_df > 0), mean, np.nan)
    df1 = mean**2 / np.maximum(np.einsum("cij,cji->c", product, product), _TINY**2)
    return np.asarray(fdtrc(df1, df1 * design_df, statistic / mean))
