"""One L1 logistic regression per code."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit

from coding.domain.errors import SurveyCoderError
from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import UNKNOWN, YES, Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_words
from coding.models.base.cache import Cache
from coding.models.base.settings import ENTITY_TAGGER, FAMILIES, LinearSettings
from coding.models.base.storage import load_parts, save_parts
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.linear.features import Extractor, FeatureIndex
from coding.models.kinds.linear.solver import l1_path
from coding.models.kinds.penalty import choose_penalty
from coding.models.text.downloads import download_if_missing

PENALTIES = (2.0, 1.0, 0.4, 0.1, 0.02)


@dataclass(eq=False)
class LinearModel:
    codes: tuple[str, ...]
    settings: LinearSettings
    features: dict[str, list[str]]
    """By family, the features that have a weight for some code."""
    weights: dict[str, NDArray[np.float64]]
    """By family: features x codes."""
    bias: NDArray[np.float64]
    extractor: Extractor
    indexes: dict[str, FeatureIndex] = field(default_factory=dict)
    """Those of the fit, which have read the responses already. A loaded model keeps none, and so never grows."""

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: LinearSettings, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        settings = previous.settings if previous else settings
        if all(getattr(settings, family) == "off" for family in FAMILIES):
            raise SurveyCoderError("Every feature family is switched off. Switch on one at least, such as unigrams.")
        if settings.entities != "off":
            download_if_missing(ENTITY_TAGGER, sub_progress(progress, 0, 0))
        extractor = Extractor.prepare(data, settings, sub_progress(progress, 0, 0.1))
        fit_each = partial(cls._fit_each, settings, extractor)
        penalty = settings.penalty or choose_penalty(
            data,
            PENALTIES,
            lambda training, held_out, step: [
                model.probabilities(held_out.responses) for model in fit_each(training, PENALTIES, step)
            ],
            settings.seed,
            sub_progress(progress, 0.1, 0.95),
        )
        return fit_each(data, [penalty], sub_progress(progress, 0.1 if settings.penalty else 0.95, 1))[0]

    @classmethod
    def _fit_each(
        cls,
        settings: LinearSettings,
        extractor: Extractor,
        data: TrainingSet,
        penalties: Sequence[float],
        progress: Progress,
    ) -> list[Self]:
        rows, repeats = data.distinct()
        # With one question, these two families would only repeat the words and the bias.
        idle = ("conjoined", "question") if len(data.questions) == 1 else ()
        indexes = {
            family: data.cache.memo(("features", family), partial(FeatureIndex, family, extractor))
            for family in FAMILIES
            if getattr(settings, family) != "off" and family not in idle
        }
        blocks = {family: _design(index, rows, repeats, settings) for family, index in indexes.items()}
        design = sparse.hstack([sparse.csc_array((len(rows), 0)), *(b for _, b in blocks.values())], format="csc")

        weights = np.zeros((len(penalties), design.shape[1], len(data.codebook)))
        bias = np.tile(data.prior, (len(penalties), 1))
        for code in np.flatnonzero(data.learnable):
            progress(code / len(data.codebook), "Fitting each code")
            known = rows.labels[:, code] != UNKNOWN
            path = l1_path(
                design if known.all() else design[known],
                rows.labels[known, code] == YES,
                repeats[known],
                penalties,
                settings.seed,
            )
            for i, fitted in enumerate(path):
                weights[i, :, code], bias[i, code] = fitted

        if "question" in blocks and len(blocks["question"][0]) == len(data.questions):
            # Every response has one question, so their mean weight is really bias. Moved there, it leaves each
            # question's own effect, and a question that is new to the model counts as an average one.
            shares = repeats @ blocks["question"][1] / repeats.sum()
            mean = shares @ weights[:, -len(shares) :]  # penalties x codes; this family comes last
            weights[:, -len(shares) :] -= mean[:, None]
            bias += mean

        models = []
        for i, penalty in enumerate(penalties):
            model = cls(data.codebook.names, settings.changed(penalty=penalty), {}, {}, bias[i], extractor, indexes)
            start = 0
            for family, (names, _) in blocks.items():
                block = weights[i, start : start + len(names)]
                used = np.flatnonzero(block.any(axis=1))
                model.features[family], model.weights[family] = [names[row] for row in used], block[used]
                start += len(names)
            models.append(model)
        return models

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        log_odds = np.tile(self.bias, (len(responses), 1))
        for family, names in self.features.items():
            index = self.indexes.get(family) or FeatureIndex(family, self.extractor)
            counts = _valued(index.counts(responses), getattr(self.settings, family))
            seen = [row for row, name in enumerate(names) if name in index.column]
            log_odds += counts[:, [index.column[names[row]] for row in seen]] @ self.weights[family][seen]
        return np.asarray(expit(log_odds))

    def explain(self, response: Response) -> Explanation:
        """Each feature's weight, shared equally among the words that caused it."""
        words = split_words(response.text)
        values, question = np.zeros((len(self.codes), len(words))), np.zeros(len(self.codes))
        for family, row_of in self._rows.items():
            found = self.extractor.occurrences(family, [response])[0]
            times = Counter(name for name, _ in found)
            for name, positions in found:
                if name not in row_of:
                    continue
                weight = self.weights[family][row_of[name]]
                if getattr(self.settings, family) == "binary":
                    weight = weight / times[name]
                if positions:
                    values[:, positions] += weight[:, None] / len(positions)
                else:
                    question += weight
        probabilities = expit(self.bias + question + values.sum(axis=1))
        return Explanation(response.text, words, self.codes, probabilities, values, Unit.LOG_ODDS, self.bias, question)

    @cached_property
    def _rows(self) -> dict[str, dict[str, int]]:
        return {family: {name: row for row, name in enumerate(names)} for family, names in self.features.items()}

    def save(self, folder: Path) -> None:
        facts = {
            "codes": self.codes,
            "settings": self.settings.model_dump(),
            "features": self.features,
            "clusters": self.extractor.clusters,
        }
        save_parts(folder, facts, self.weights | {"bias": self.bias})

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        facts, arrays = load_parts(folder)
        bias = arrays.pop("bias")
        if {family: len(names) for family, names in facts["features"].items()} != {
            f: len(w) for f, w in arrays.items()
        }:
            raise ValueError("the features and their weights differ in number")
        extractor = Extractor(cache or Cache(), facts["clusters"])
        return cls(
            tuple(facts["codes"]), LinearSettings(**facts["settings"]), facts["features"], arrays, bias, extractor
        )


def _design(
    index: FeatureIndex, rows: TrainingSet, repeats: NDArray[np.float64], settings: LinearSettings
) -> tuple[list[str], sparse.csc_array]:
    """One family's features that are common enough in these rows, and their values."""
    counts = index.counts(rows.responses)
    names = list(index.column)
    common = np.flatnonzero(repeats @ counts >= getattr(settings, f"{index.family}_min"))
    # By name, since the index's own order depends on what it was asked before, and the solver's path on the order.
    columns = sorted(common.tolist(), key=names.__getitem__)
    return [names[column] for column in columns], _valued(counts, getattr(settings, index.family)).tocsc()[:, columns]


def _valued(counts: sparse.csr_array, use: str) -> sparse.csr_array:
    return counts.sign() if use == "binary" else counts
