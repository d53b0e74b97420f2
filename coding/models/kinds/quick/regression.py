"""The quick model: similarity to the codebook, corrected by logistic regression on n-grams and frozen embeddings."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import NamedTuple, Self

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
from coding.models.kinds.quick.code_similarity import CodeSimilarity, all_descriptions
from coding.models.kinds.quick.ngrams import NgramFamily, NgramFeatures
from coding.models.kinds.quick.solver import make_kernel, solve
from coding.models.text.downloads import download_if_missing
from coding.models.text.embeddings import Embeddings, Vectors
from coding.models.text.language import encoder_for

MAX_ROWS = 20_000
"""The most distinct coded responses to fit on. Of more, a random sample is used."""
_FEW_ROWS = 1000  # below this, uncoded responses have something to add
_MAX_UNCODED = 2000  # how many of them are used
_PREDICTION_CHUNK = 2000  # responses whose features are in memory at once

# The length of each block of features, beside the embedding's length of 1.
_WORD_SCALE = 0.6
_CHARACTER_SCALE = 0.7
_QUESTION_SCALE = 0.5
_BIAS_SCALE = 0.45


class _Features(NamedTuple):
    """What the model reads. Each array has a row for each response."""

    vectors: Vectors
    """The embeddings, for the similarity to the codes."""
    characters: sparse.csr_array
    """The character n-grams, for the similarity to the codes."""
    ngrams: sparse.csr_array
    """The regression's sparse features: word and character n-grams."""
    dense: Vectors
    """The regression's dense features: the centred embedding, the question and the bias."""


@dataclass(eq=False)
class QuickModel:
    """A model that starts from the codebook's words, and learns corrections from the coded responses."""

    codes: tuple[str, ...]
    settings: QuickSettings
    questions: list[str]
    ngrams: NgramFeatures
    similarity: CodeSimilarity
    weights: NDArray[np.float32]
    """Features x codes: words, characters, the embedding, the questions, and the bias."""
    embeddings: Embeddings | None
    """None if the model reads n-grams alone."""

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: QuickSettings, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        """Fit the model. It always starts afresh, so `previous` is ignored."""
        rows, repeats = _sample_distinct_rows(data, settings.seed)
        responses = list(rows.responses)
        if len(rows) < _FEW_ROWS:
            responses += data.uncoded[:: 1 + len(data.uncoded) // _MAX_UNCODED]
        embeddings = None
        if settings.embeddings:
            encoder = settings.encoder or encoder_for([response.text for response in responses])
            settings = settings.changed(encoder=encoder)
            download_if_missing(settings.encoder, sub_progress(progress, 0, 0.1))
            embeddings = Embeddings.of(settings.encoder, data.cache)
        vectors = _embed(embeddings, responses, sub_progress(progress, 0.1, 0.7), keep=True)
        questions = sorted({response.question.name for response in responses})
        descriptions = [Response(text) for text in all_descriptions(data.codebook)]
        ngrams = NgramFeatures.learn([*responses, *descriptions], with_question=len(questions) > 1)
        model = cls(
            codes=data.codebook.names,
            settings=settings,
            questions=questions,
            ngrams=ngrams,
            similarity=CodeSimilarity.from_codebook(data.codebook, ngrams, embeddings, vectors.mean(axis=0)),
            weights=np.empty(0, np.float32),
            embeddings=embeddings,
        )
        model._train(model._features(responses, vectors), rows, repeats, progress)
        return model

    def _train(self, features: _Features, rows: TrainingSet, repeats: NDArray[np.float64], progress: Progress) -> None:
        """Fit `weights`. With few coded rows, then move `similarity` toward the predictions, and fit again.

        `features` holds the coded `rows` first, and then any uncoded responses.
        """
        coded = slice(len(rows))
        kernel = make_kernel(features.ngrams[coded], features.dense[coded])
        targets, label_weights = rows.targets()
        label_weights = label_weights * np.sqrt(repeats, dtype=np.float32)[:, None]

        def regress(step: Progress) -> None:
            start = self._starting_log_odds(features.vectors[coded], features.characters[coded])
            dual = solve(kernel, targets, label_weights, start, self.settings.penalty, step)
            self.weights = np.vstack([features.ngrams[coded].T @ dual, features.dense[coded].T @ dual])

        regress(sub_progress(progress, 0.7, 0.9))
        if self.embeddings and len(rows) < _FEW_ROWS:
            probabilities = expit(self._log_odds_from(features))
            probabilities[coded] = np.where(label_weights >= 1, targets, probabilities[coded])
            self.similarity = self.similarity.with_feedback(features.vectors, probabilities)
            regress(sub_progress(progress, 0.9, 1))

    def _features(self, responses: Sequence[Response], vectors: Vectors) -> _Features:
        words, characters = self.ngrams.features(responses)
        is_question = np.array([[response.question.name] for response in responses]) == np.array(self.questions)
        question_scale = _QUESTION_SCALE if self.ngrams.with_question else 0.0
        bias = np.full((len(responses), 1), _BIAS_SCALE)
        dense = np.hstack([vectors - self.similarity.centre, question_scale * is_question, bias])
        return _Features(
            vectors=vectors,
            characters=characters,
            ngrams=_join_ngrams(words, characters),
            dense=dense.astype(np.float32),
        )

    def _starting_log_odds(self, vectors: Vectors, characters: sparse.csr_array) -> Vectors:
        return np.asarray(log_softmax(self.similarity.scores(vectors, characters), axis=1), dtype=np.float32)

    def _log_odds_from(self, features: _Features) -> Vectors:
        start = self._starting_log_odds(features.vectors, features.characters)
        split = features.ngrams.shape[1]
        return np.asarray(start + features.ngrams @ self.weights[:split] + features.dense @ self.weights[split:])

    def log_odds(self, responses: Sequence[Response]) -> NDArray[np.float64]:
        """Return the log-odds, as responses x codes. Embeddings are saved only if every response has a key."""
        log_odds = np.zeros((len(responses), len(self.codes)))
        vectors = _embed(self.embeddings, responses, no_progress, keep=all(response.key for response in responses))
        for start in range(0, len(responses), _PREDICTION_CHUNK):
            chunk = slice(start, start + _PREDICTION_CHUNK)
            log_odds[chunk] = self._log_odds_from(self._features(responses[chunk], vectors[chunk]))
        return log_odds

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Return the probability of each code, as responses x codes."""
        return np.asarray(expit(self.log_odds(responses)))

    def explain(self, response: Response) -> Explanation:
        """Return each word's part of each code's log-odds.

        N-grams belong to their words. What the embedding adds is shared out by how much each word, read alone,
        would add, because within a sentence every word's vector carries the meaning of the whole.
        """
        words = split_words(response.text)
        [vector] = _embed(self.embeddings, [response], no_progress, keep=False)
        word_ngrams, characters = self.ngrams.features_by_word(response)
        ngrams = _join_ngrams(word_ngrams, characters)
        block_ends = [ngrams.shape[1], ngrams.shape[1] + len(vector), -1]
        ngram_weights, embedding_weights, question_weights, _ = np.split(self.weights, block_ends)
        similarity_weights, spelling_weights = self.similarity.linear_weights(vector)
        values = np.asarray(ngrams @ ngram_weights + characters @ spelling_weights, dtype=np.float64)
        if self.embeddings and words:
            vector_weights = embedding_weights + similarity_weights
            whole_text = (vector - self.similarity.centre) @ vector_weights
            each_word = self.embeddings.vectors(split_terms(response.text), keep=False) @ vector_weights
            values += whole_text * np.where(whole_text > 0, softmax(each_word, axis=0), 1 / len(words))
        is_question = np.array(self.questions) == response.question.name
        question = _QUESTION_SCALE * question_weights[is_question].sum(axis=0, dtype=np.float64)
        [log_odds] = self._log_odds_from(self._features([response], vector[None])).astype(np.float64)
        return Explanation(
            text=response.text,
            words=words,
            codes=self.codes,
            probabilities=expit(log_odds),
            values=values.T,
            unit=Unit.LOG_ODDS,
            bias=log_odds - question - values.sum(axis=0),
            question=question,
        )

    def save(self, folder: Path, prefix: str = "") -> None:
        """Write the model's files to a folder."""
        facts = {
            "codes": self.codes,
            "settings": self.settings.model_dump(),
            "questions": self.questions,
            "words": self.ngrams.words.names,
            "characters": self.ngrams.characters.names,
        }
        arrays = asdict(self.similarity) | {
            "weights": self.weights,
            "words": self.ngrams.words.rarity,
            "characters": self.ngrams.characters.rarity,
        }
        save_parts(folder, facts, arrays, prefix)

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None, prefix: str = "") -> Self:
        """Read a model that `save` wrote."""
        facts, arrays = load_parts(folder, prefix)
        settings = QuickSettings(**facts["settings"])
        ngrams = NgramFeatures(
            words=NgramFamily(facts["words"], arrays["words"]),
            characters=NgramFamily(facts["characters"], arrays["characters"]),
            with_question=len(facts["questions"]) > 1,
        )
        return cls(
            codes=tuple(facts["codes"]),
            settings=settings,
            questions=facts["questions"],
            ngrams=ngrams,
            similarity=CodeSimilarity(**{field.name: arrays[field.name] for field in fields(CodeSimilarity)}),
            weights=arrays["weights"],
            embeddings=Embeddings.of(settings.encoder, cache or Cache()) if settings.embeddings else None,
        )


def _sample_distinct_rows(data: TrainingSet, seed: int) -> tuple[TrainingSet, NDArray[np.float64]]:
    """Return at most `MAX_ROWS` distinct rows, and how many responses each stands for."""
    rows, repeats = data.distinct()
    if len(rows) <= MAX_ROWS:
        return rows, repeats
    chosen = np.random.default_rng(seed).permutation(len(rows))[:MAX_ROWS]
    return rows.take(chosen), repeats[chosen]


def _join_ngrams(words: sparse.csr_array, characters: sparse.csr_array) -> sparse.csr_array:
    return sparse.hstack([_WORD_SCALE * words, _CHARACTER_SCALE * characters], format="csr", dtype=np.float32)


def _embed(embeddings: Embeddings | None, responses: Sequence[Response], progress: Progress, *, keep: bool) -> Vectors:
    """Return responses x width. Without embeddings, the width is 0."""
    if embeddings is None:
        return np.zeros((len(responses), 0), dtype=np.float32)
    return embeddings.vectors([response.text for response in responses], progress, keep)
