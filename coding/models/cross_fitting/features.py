"""What the cross-fitted model knows of each distinct answer. None of it depends on anybody's codes."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from coding.domain.codebook import Codebook
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_terms
from coding.models.kinds.quick.code_similarity import CodeSimilarity, all_descriptions
from coding.models.kinds.quick.ngrams import NgramFeatures
from coding.models.text.embeddings import Embeddings, Vectors

FOLDS = 10
_MAX_ANSWERS_FOR_VOCABULARY = 5000  # more would add only rare n-grams, and take time
_CHUNK = 5000  # answers whose features are worked out at once
_WORD_WEIGHT = 0.7  # the length of the word n-grams' vector, beside 1 for the character n-grams'
_STEM_LENGTH = 5  # characters; a crude stem that needs no knowledge of the language
_COMMON_NGRAM_SHARE = 1 / 30  # n-grams that are commoner than this are multiplied faster as a dense block


@dataclass(frozen=True, eq=False)
class AnswerFeatures:
    """Each array has a row for every distinct answer."""

    ngrams: sparse.csr_array
    vectors: Vectors
    """The centred embeddings. They have no columns where the encoder is not on this computer."""
    stems: sparse.csr_array
    """Which stems and pairs of stems an answer has. Every answer also has one empty stem."""
    code_scores: Vectors
    """Answers x codes: the similarity to each code's name, definition and examples."""
    questions: NDArray[np.intp]
    lengths: Vectors
    """In words."""
    folds: NDArray[np.intp]
    """Fixed by the answer's text, so that an answer stays in its fold from round to round."""

    @classmethod
    def of(
        cls,
        answers: Sequence[Response],
        codebook: Codebook,
        embeddings: Embeddings | None,
        progress: Progress = no_progress,
    ) -> Self:
        """Work out the features of one response for each distinct answer."""
        from sklearn.feature_extraction.text import CountVectorizer

        texts = [answer.text for answer in answers]
        vectors = np.zeros((len(texts), 0), dtype=np.float32)
        if embeddings:
            vectors = embeddings.vectors(texts, sub_progress(progress, 0, 0.6))
        centre = vectors.mean(axis=0)
        questions = np.unique([answer.question.name for answer in answers], return_inverse=True)[1]
        examples = answers[:: 1 + len(answers) // _MAX_ANSWERS_FOR_VOCABULARY]
        descriptions = [Response(text) for text in all_descriptions(codebook)]
        vocabulary = NgramFeatures.learn([*examples, *descriptions], with_question=bool(questions.any()))
        similarity = CodeSimilarity.from_codebook(codebook, vocabulary, embeddings, centre)

        ngrams = []
        code_scores = []
        for start in range(0, len(answers), _CHUNK):
            progress(0.6 + 0.4 * start / len(answers), "Reading the answers")
            chunk = slice(start, start + _CHUNK)
            words, characters = vocabulary.features(answers[chunk])
            ngrams.append(sparse.hstack([_WORD_WEIGHT * words, characters], format="csr", dtype=np.float32))
            code_scores.append(similarity.scores(vectors[chunk], characters))
        counter = CountVectorizer(analyzer=_stems, binary=True, dtype=np.float32)
        return cls(
            ngrams=sparse.vstack(ngrams, format="csr"),
            vectors=vectors - centre,
            stems=sparse.csr_array(counter.fit_transform(texts)),
            code_scores=np.vstack(code_scores).astype(np.float32),
            questions=questions,
            lengths=np.array([len(text.split()) for text in texts], dtype=np.float32),
            folds=np.array([answer.answer_hash % FOLDS for answer in answers], dtype=np.intp),
        )

    def similarities(self, rows: NDArray[np.intp], columns: NDArray[np.intp]) -> tuple[Vectors, Vectors]:
        """Return the inner products of two sets of answers, by their n-grams and by their embeddings."""
        left = self.ngrams[rows]
        right = self.ngrams[columns]
        common = np.bincount(right.indices, minlength=right.shape[1]) > len(columns) * _COMMON_NGRAM_SHARE
        lexical = left[:, common].toarray() @ right[:, common].toarray().T
        lexical += (left[:, ~common] @ right[:, ~common].T).toarray()
        return lexical, self.vectors[rows] @ self.vectors[columns].T


def _stems(text: str) -> list[str]:
    stems = [term[:_STEM_LENGTH] for term in split_terms(text) if term[0].isalnum()]
    return ["", *stems, *map(" ".join, pairwise(stems))]
