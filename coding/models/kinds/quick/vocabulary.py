"""What both of the quick model's scorers read a text with, and how both explain it."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from coding.models.kinds.quick.ngrams import NgramFeatures
from coding.models.text.embeddings import Embeddings


class Vocabulary(NamedTuple):
    """The n-grams and the questions that a model knows, and its encoder's embeddings."""

    ngrams: NgramFeatures
    questions: list[str]
    embeddings: Embeddings | None
    """None if the model reads n-grams alone."""
    embeds_whole_answers: bool = False
    """True only for models of version 1.0. Later ones join the embeddings of an answer's clauses."""


class Parts(NamedTuple):
    """One response's log-odds for each code, and what its words and its question add to them."""

    log_odds: NDArray[np.float64]
    by_word: NDArray[np.float64]
    """Words x codes."""
    question: NDArray[np.float64]
