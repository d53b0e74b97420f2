"""The quick model: it starts from the codebook's own words, and corrects that by logistic regression on n-grams
and a frozen encoder's embeddings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse
from scipy.special import expit, log_softmax, softmax

from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_terms, split_words
from coding.models.base.cache import Cache
from coding.models.base.settings import QuickSettings
from coding.models.base.storage import load_parts, save_parts
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.quick.code_similarity import CodeSimilarity, descriptions_of
from coding.models.kinds.quick.ngrams import NgramFamily, NgramFeatures
from coding.models.kinds.quick.solver import kernel_of, solve
from coding.models.text.downloads import download_if_missing
from coding.models.text.embeddings import Embeddings, Vectors
from coding.models.text.language import encoder_for

MOST_ROWS = 20_000
"""Distinct coded responses; of more, a random sample is used."""
_FEW_ROWS = 1000  # below this, uncoded responses have something to add
_WORDS, _CHARACTERS, _QUESTION, _BIAS = 0.6, 0.7, 0.5, 0.45  # each block's length, beside the embedding's 1
_CHUNK = 2000


@dataclass(eq=False)
class QuickModel:
    codes: tuple[str, ...]
    settings: QuickSettings
    questions: list[str]
    grams: NgramFeatures
    likeness: CodeSimilarity
    weights: NDArray[np.float32]
    """Features x codes: words, characters, the embedding, the questions, and the bias."""
    embeddings: Embeddings | None

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: QuickSettings, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        rows, repeats = data.distinct()
        if len(rows) > MOST_ROWS:
            chosen = np.random.default_rng(settings.seed).permutation(len(rows))[:MOST_ROWS]
            rows, repeats = rows.take(chosen), repeats[chosen]
        seen = [*rows.responses, *(data.uncoded[:: 1 + len(data.uncoded) // 2000] if len(rows) < _FEW_ROWS else ())]
        embeddings = None
        if settings.embeddings:
            settings = settings.changed(encoder=settings.encoder or encoder_for([r.text for r in seen]))
            download_if_missing(settings.encoder, sub_progress(progress, 0, 0.1))
            embeddings = Embeddings.of(settings.encoder, data.cache)
        vectors = _vectors(embeddings, seen, sub_progress(progress, 0.1, 0.7), keep=True)
        questions = sorted({response.question.name for response in seen})
        described = [Response(text) for code in data.codebook for text in descriptions_of(code)]
        grams = NgramFeatures.learn([*seen, *described], with_question=len(questions) > 1)
        likeness = CodeSimilarity.of(data.codebook, grams, embeddings, vectors.mean(axis=0))
        model = cls(data.codebook.names, settings, questions, grams, likeness, np.empty(0, np.float32), embeddings)

        coded, (grams_of, dense, characters) = slice(len(rows)), model._features(seen, vectors)
        kernel, (targets, weights) = kernel_of(grams_of[coded], dense[coded]), rows.targets()
        weights = weights * np.sqrt(repeats, dtype=np.float32)[:, None]

        def regress(step: Progress) -> None:
            start = model._start(vectors[coded], characters[coded])
            dual = solve(kernel, targets, weights, start, settings.penalty, step)
            model.weights = np.vstack([grams_of[coded].T @ dual, dense[coded].T @ dual])

        regress(sub_progress(progress, 0.7, 0.9))
        if embeddings and len(rows) < _FEW_ROWS:
            chances = expit(model._combined(vectors, grams_of, dense, characters))
            chances[coded] = np.where(weights >= 1, targets, chances[coded])
            model.likeness = likeness.drawn_to(vectors, chances)
            regress(sub_progress(progress, 0.9, 1))
        return model

    def _features(
        self, responses: Sequence[Response], vectors: Vectors
    ) -> tuple[sparse.csr_array, Vectors, sparse.csr_array]:
        """The sparse and the dense features, and the character n-grams by themselves."""
        words, characters = self.grams.features(responses)
        asked = np.array([[response.question.name] for response in responses]) == np.array(self.questions)
        bias = np.full((len(responses), 1), _BIAS)
        dense = np.hstack([vectors - self.likeness.centre, _QUESTION * asked * self.grams.with_question, bias])
        return _joined(words, characters), dense.astype(np.float32), characters

    def _start(self, vectors: Vectors, characters: sparse.csr_array) -> Vectors:
        return np.asarray(log_softmax(self.likeness.scores(vectors, characters), axis=1), dtype=np.float32)

    def _combined(
        self, vectors: Vectors, grams: sparse.csr_array, dense: Vectors, characters: sparse.csr_array
    ) -> Vectors:
        split = grams.shape[1]
        return np.asarray(
            self._start(vectors, characters) + grams @ self.weights[:split] + dense @ self.weights[split:]
        )

    def log_odds(self, responses: Sequence[Response]) -> NDArray[np.float64]:
        log_odds = np.zeros((len(responses), len(self.codes)))
        vectors = _vectors(self.embeddings, responses, no_progress, keep=all(response.key for response in responses))
        for start in range(0, len(responses), _CHUNK):
            some = slice(start, start + _CHUNK)
            log_odds[some] = self._combined(vectors[some], *self._features(responses[some], vectors[some]))
        return log_odds

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        return np.asarray(expit(self.log_odds(responses)))

    def explain(self, response: Response) -> Explanation:
        """N-grams belong to their words. What the embedding adds is shared out by how much each word, read alone,
        would add: within a sentence, every word's vector carries the meaning of the whole."""
        words, text = split_words(response.text), split_terms(response.text)
        [vector] = _vectors(self.embeddings, [response], no_progress, keep=False)
        in_context, characters = self.grams.by_word(response)
        grams = _joined(in_context, characters)
        of_grams, of_embedding, of_questions, _ = np.split(
            self.weights, [grams.shape[1], grams.shape[1] + len(vector), -1]
        )
        toward, spelling = self.likeness.weights_for(vector)
        values = np.asarray(grams @ of_grams + characters @ spelling, dtype=np.float64)
        if self.embeddings and words:
            whole = (vector - self.likeness.centre) @ (of_embedding + toward)
            alone = self.embeddings.vectors(text, keep=False) @ (of_embedding + toward)
            values += whole * np.where(whole > 0, softmax(alone, axis=0), 1 / len(words))
        asked = np.array(self.questions) == response.question.name
        question = _QUESTION * of_questions[asked].sum(axis=0, dtype=np.float64)
        [log_odds] = self._combined(vector[None], *self._features([response], vector[None])).astype(np.float64)
        bias = log_odds - question - values.sum(axis=0)
        return Explanation(response.text, words, self.codes, expit(log_odds), values.T, Unit.LOG_ODDS, bias, question)

    def save(self, folder: Path, prefix: str = "") -> None:
        families = {"words": self.grams.words, "characters": self.grams.characters}
        facts = {"codes": self.codes, "settings": self.settings.model_dump(), "questions": self.questions}
        arrays = asdict(self.likeness) | {"weights": self.weights} | {key: f.rarity for key, f in families.items()}
        save_parts(folder, facts | {key: family.names for key, family in families.items()}, arrays, prefix)

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None, prefix: str = "") -> Self:
        facts, arrays = load_parts(folder, prefix)
        settings, questions = QuickSettings(**facts["settings"]), facts["questions"]
        words, characters = (NgramFamily(facts[key], arrays[key]) for key in ("words", "characters"))
        likeness = CodeSimilarity(*(arrays[field.name] for field in fields(CodeSimilarity)))
        embeddings = Embeddings.of(settings.encoder, cache or Cache()) if settings.embeddings else None
        grams = NgramFeatures(words, characters, len(questions) > 1)
        return cls(tuple(facts["codes"]), settings, questions, grams, likeness, arrays["weights"], embeddings)


def _joined(words: sparse.csr_array, characters: sparse.csr_array) -> sparse.csr_array:
    return sparse.hstack([_WORDS * words, _CHARACTERS * characters], format="csr", dtype=np.float32)


def _vectors(embeddings: Embeddings | None, responses: Sequence[Response], progress: Progress, keep: bool) -> Vectors:
    if embeddings is None:
        return np.zeros((len(responses), 0), dtype=np.float32)
    return embeddings.vectors([response.text for response in responses], progress, keep)
