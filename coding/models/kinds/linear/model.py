"""One L1 logistic regression per code."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from coding.domain.errors import InvalidInputError
from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import UNKNOWN, YES, Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_words
from coding.models.base.cache import Cache
from coding.models.base.settings import ENTITY_TAGGER, FAMILIES, LinearSettings
from coding.models.base.storage import load_parts, save_parts
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.linear.features import FeatureExtractor, FeatureIndex
from coding.models.kinds.linear.solver import l1_path
from coding.models.kinds.penalty import choose_penalty
from coding.models.text.downloads import download_if_missing

PENALTIES = (2.0, 1.0, 0.4, 0.1, 0.02)
"""The strengths that cross-validation chooses from."""


class _FeatureBlock(NamedTuple):
    """One family's columns of the design matrix."""

    names: list[str]
    values: sparse.csc_array  # rows x features


@dataclass(eq=False)
class LinearModel:
    """One L1 logistic regression for each code, on the feature families that the settings switch on."""

    codes: tuple[str, ...]
    settings: LinearSettings
    features: dict[str, list[str]]
    """By family, the features that have a weight for some code."""
    weights: dict[str, NDArray[np.float64]]
    """By family: features x codes."""
    bias: NDArray[np.float64]
    extractor: FeatureExtractor
    indexes: dict[str, FeatureIndex] = field(default_factory=dict)
    """The indexes used in fitting, which have read the responses already. A loaded model has none, so never grows."""

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: LinearSettings, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        """Fit the model. Unless the settings or `previous` give the penalty, cross-validation chooses it."""
        settings = previous.settings if previous else settings
        if all(getattr(settings, family) == "off" for family in FAMILIES):
            raise InvalidInputError("Every feature family is switched off. Switch on one at least, such as unigrams.")
        if settings.entities != "off":
            download_if_missing(ENTITY_TAGGER, sub_progress(progress, 0, 0))
        extractor = FeatureExtractor.prepare(data, settings, sub_progress(progress, 0, 0.1))
        fit_at_penalties = partial(cls._fit_at_penalties, settings, extractor)

        def predict(training: TrainingSet, held_out: TrainingSet, step: Progress) -> list[Probabilities]:
            return [model.probabilities(held_out.responses) for model in fit_at_penalties(training, PENALTIES, step)]

        penalty = settings.penalty or choose_penalty(
            data, PENALTIES, predict, settings.seed, sub_progress(progress, 0.1, 0.95)
        )
        return fit_at_penalties(data, [penalty], sub_progress(progress, 0.1 if settings.penalty else 0.95, 1))[0]

    @classmethod
    def _fit_at_penalties(
        cls,
        settings: LinearSettings,
        extractor: FeatureExtractor,
        data: TrainingSet,
        penalties: Sequence[float],
        progress: Progress,
    ) -> list[Self]:
        """Return a model for each penalty."""
        rows, repeats = data.distinct()
        # With one question, these two families would only repeat the words and the bias.
        redundant = ("conjoined", "question") if len(data.questions) == 1 else ()
        indexes = {
            family: data.cache.memo(("features", family), partial(FeatureIndex, family, extractor))
            for family in FAMILIES
            if getattr(settings, family) != "off" and family not in redundant
        }
        blocks = {family: _feature_block(index, rows, repeats, settings) for family, index in indexes.items()}
        no_columns = sparse.csc_array((len(rows), 0))
        design = sparse.hstack([no_columns, *(block.values for block in blocks.values())], format="csc")

        weights = np.zeros((len(penalties), design.shape[1], len(data.codebook)))
        bias = np.tile(data.prior, (len(penalties), 1))
        for code in np.flatnonzero(data.learnable):
            progress(code / len(data.codebook), "Fitting each code")
            known = rows.labels[:, code] != UNKNOWN
            known_design = design if known.all() else design[known]
            path = l1_path(known_design, rows.labels[known, code] == YES, repeats[known], penalties, settings.seed)
            for step, fitted in enumerate(path):
                weights[step, :, code], bias[step, code] = fitted
        if "question" in blocks and len(blocks["question"].names) == len(data.questions):
            _centre_question_weights(weights, bias, blocks["question"], repeats)

        models = []
        for step, penalty in enumerate(penalties):
            features, family_weights = _split_by_family(weights[step], blocks)
            models.append(
                cls(
                    codes=data.codebook.names,
                    settings=settings.changed(penalty=penalty),
                    features=features,
                    weights=family_weights,
                    bias=bias[step],
                    extractor=extractor,
                    indexes=indexes,
                )
            )
        return models

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Return the probability of each code, as responses x codes."""
        log_odds = np.tile(self.bias, (len(responses), 1))
        for family, names in self.features.items():
            index = self.indexes.get(family) or FeatureIndex(family, self.extractor)
            counts = _feature_values(index.counts(responses), getattr(self.settings, family))
            seen = [row for row, name in enumerate(names) if name in index.column]
            log_odds += counts[:, [index.column[names[row]] for row in seen]] @ self.weights[family][seen]
        return np.asarray(expit(log_odds))

    def explain(self, response: Response) -> Explanation:
        """Return each word's part of the log-odds. The words that cause a feature share its weight equally."""
        words = split_words(response.text)
        values = np.zeros((len(self.codes), len(words)))
        question = np.zeros(len(self.codes))
        for family, row_of in self._weight_rows.items():
            occurrences = self.extractor.occurrences(family, [response])[0]
            counts = Counter(name for name, _ in occurrences)
            for name, positions in occurrences:
                if name not in row_of:
                    continue
                weight = self.weights[family][row_of[name]]
                if getattr(self.settings, family) == "binary":
                    weight = weight / counts[name]
                if positions:
                    values[:, positions] += weight[:, None] / len(positions)
                else:
                    question += weight
        probabilities = expit(self.bias + question + values.sum(axis=1))
        return Explanation(
            text=response.text,
            words=words,
            codes=self.codes,
            probabilities=probabilities,
            values=values,
            unit=Unit.LOG_ODDS,
            bias=self.bias,
            question=question,
        )

    @cached_property
    def _weight_rows(self) -> dict[str, dict[str, int]]:
        """By family, each feature's row in `weights`."""
        rows = {}
        for family, names in self.features.items():
            rows[family] = {name: row for row, name in enumerate(names)}
        return rows

    def save(self, folder: Path) -> None:
        """Write the model's files to a folder."""
        facts = {
            "codes": self.codes,
            "settings": self.settings.model_dump(),
            "features": self.features,
            "clusters": self.extractor.clusters,
        }
        save_parts(folder, facts, self.weights | {"bias": self.bias})

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        """Read a model that `save` wrote."""
        facts, arrays = load_parts(folder)
        bias = arrays.pop("bias")
        feature_counts = {family: len(names) for family, names in facts["features"].items()}
        weight_counts = {family: len(weights) for family, weights in arrays.items()}
        if feature_counts != weight_counts:
            raise ValueError("the features and their weights differ in number")
        return cls(
            codes=tuple(facts["codes"]),
            settings=LinearSettings(**facts["settings"]),
            features=facts["features"],
            weights=arrays,
            bias=bias,
            extractor=FeatureExtractor(cache or Cache(), facts["clusters"]),
        )


def _centre_question_weights(
    weights: NDArray[np.float64], bias: NDArray[np.float64], questions: _FeatureBlock, repeats: NDArray[np.float64]
) -> None:
    """Move the questions' mean weight from `weights` (penalties x features x codes) into `bias`, in place.

    Every response has one question, so that mean is really bias. Moving it leaves each question's own effect, and a
    question that is new to the model then counts as an average one.
    """
    shares = repeats @ questions.values / repeats.sum()
    mean = shares @ weights[:, -len(shares) :]  # penalties x codes; this family comes last
    weights[:, -len(shares) :] -= mean[:, None]
    bias += mean


def _split_by_family(
    weights: NDArray[np.float64], blocks: dict[str, _FeatureBlock]
) -> tuple[dict[str, list[str]], dict[str, NDArray[np.float64]]]:
    """Return, by family, the names and the weights of the features that have a weight for some code."""
    names = {}
    family_weights = {}
    start = 0
    for family, block in blocks.items():
        block_weights = weights[start : start + len(block.names)]
        used = np.flatnonzero(block_weights.any(axis=1))
        names[family] = [block.names[row] for row in used]
        family_weights[family] = block_weights[used]
        start += len(block.names)
    return names, family_weights


def _feature_block(
    index: FeatureIndex, rows: TrainingSet, repeats: NDArray[np.float64], settings: LinearSettings
) -> _FeatureBlock:
    """Return those of one family's features that reach its minimum count in these rows."""
    counts = index.counts(rows.responses)
    names = list(index.column)
    common = np.flatnonzero(repeats @ counts >= getattr(settings, f"{index.family}_min"))
    # Sort by name: the solver's result depends on the order, and the index's order on what it has read before.
    columns = sorted(common.tolist(), key=names.__getitem__)
    values = _feature_values(counts, getattr(settings, index.family)).tocsc()[:, columns]
    return _FeatureBlock([names[column] for column in columns], values)


def _feature_values(counts: sparse.csr_array, use: str) -> sparse.csr_array:
    return counts.sign() if use == "binary" else counts
