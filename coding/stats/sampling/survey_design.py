"""The survey's own sampling error, for speaking of the population and not only of these responses."""

from typing import NamedTuple

import numpy as np

from coding.stats.sampling.estimator import Sample
from coding.stats.sampling.intervals import Estimate, Floats, Influence, Numbers, wilson_interval

_MORE_THAN_ANY_UNIT = 2**31


class SurveyDesign(NamedTuple):
    """Each row's stratum and cluster, both numbered from 0. Clusters count as drawn with replacement."""

    strata: Numbers
    clusters: Numbers
    """No number occurs in two strata."""
    stratum_sizes: Numbers
    """The number of clusters in each stratum of the whole survey."""

    @classmethod
    def nested(cls, strata: Numbers, clusters: Numbers) -> "SurveyDesign":
        """Return the design in which a cluster's name counts only within its stratum."""
        pairs = strata * (clusters.max() + 1) + clusters
        strata = np.unique(strata, return_inverse=True)[1]
        _, first_rows, clusters = np.unique(pairs, return_index=True, return_inverse=True)
        return cls(strata, clusters, np.bincount(strata[first_rows]))

    @property
    def degrees_of_freedom(self) -> int:
        """The number of clusters less the number of strata."""
        return int(self.stratum_sizes.sum()) - len(self.stratum_sizes)

    def take(self, rows: Numbers) -> "SurveyDesign":
        """Return the design of some rows, as a subgroup of the whole survey."""
        return SurveyDesign(self.strata[rows], self.clusters[rows], self.stratum_sizes)

    def influences(self, values: Floats, weights: Floats) -> dict[str, Influence]:
        """Linearise the weighted mean of each column of `values`, which has the rows with a weight only.

        A stratum with one cluster is measured against the overall mean, like `survey.lonely.psu = "adjust"` in R.
        """
        rows = weights > 0
        shares = weights[rows] / weights.sum()
        scores = values - shares @ values
        scores *= shares[:, None]
        counts = self.stratum_sizes[self.strata[rows], None]
        others = np.maximum(counts - 1, 1)
        strata = Influence.summed(self.strata[rows], scores, sign=-1)
        sizes = self.stratum_sizes[strata.units, None]
        strata = strata._replace(values=strata.values * ((sizes > 1) / np.sqrt(np.maximum(sizes - 1, 1))))
        scores *= np.sqrt(counts / others)
        return {"clusters": Influence.summed(self.clusters[rows], scores), "strata": strata}


def add_sampling_error(estimate: Estimate, sample: Sample, weights: Floats, survey: SurveyDesign) -> Estimate:
    """Widen a share's interval by the variance that the survey would have if people had coded every response.

    That variance is estimated from each row's prediction plus its weighted residual. The weighting inflates it by a
    known amount, which is taken off again.
    """
    design = sample.design
    fit = sample.fit(weights)
    rows = weights > 0
    expected = sample.outcomes[rows].astype(np.float64)
    expected[fit.rows[rows]] = fit.predictions
    corrected = expected.copy() if fit.rows.any() else expected
    corrected[fit.rows[rows]] += design.corrections[fit.rows, None] * fit.residuals

    influences = survey.influences(corrected, weights)
    pairs = survey.clusters[fit.rows] * _MORE_THAN_ANY_UNIT + design.units[fit.rows]
    scales = (design.error_scales * weights / weights.sum())[fit.rows, None]
    influences["inflation"] = Influence.summed(pairs, scales * fit.residuals, sign=-1)
    variance = _variance(influences)
    if fit.rows.any():
        variance = np.maximum(variance, _variance(survey.influences(expected, weights)))

    # The variance gives an effective sample size. For a code that nobody or everybody has, Kish's is used.
    share = estimate.value
    spread = share * (1 - share)
    usable = (variance > 1e-18) & (spread > 0)
    kish = weights.sum() ** 2 / np.square(weights).sum()
    sampling = wilson_interval(share, np.where(usable, spread / np.maximum(variance, 1e-18), kish))
    below = np.hypot(estimate.below, sampling.below)
    above = np.hypot(estimate.above, sampling.above)
    return Estimate(share, below, above, {**estimate.influences, **influences}).limited_to(0, 1)


def _variance(influences: dict[str, Influence]) -> Floats:
    return np.asarray(sum(influence.covariance(influence) for influence in influences.values()))
