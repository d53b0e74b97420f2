"""Word vectors: trained here with gensim, or read from a word2vec, GloVe or fastText file."""

import gzip
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding.domain.errors import SurveyCoderError, UnavailableError
from coding.domain.progress import Progress
from coding.domain.tokens import split_terms
from coding.models.base.cache import Arrays, fingerprint
from coding.models.base.settings import HAS_GENSIM, RecurrentSettings, WordVectorSettings
from coding.models.base.storage import pack_words, unpack_words
from coding.models.base.training_set import TrainingSet
from coding.runtime.environment import on_server

MOST_READ = 500_000
"""Files list their words from common to rare; this many fit a laptop's memory."""
MOST_KEPT = 30_000
"""Of the words that the project does not use, and of sub-words, the commonest are kept for later responses."""
_TOKENS_TO_TRAIN_ON = 1_500_000
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


@dataclass(frozen=True, eq=False)
class WordVectors:
    keys: list[str]
    """Words and, from fastText, sub-words. A sub-word starts with a space, which no word does."""
    matrix: NDArray[np.float32]

    @cached_property
    def row(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    def vector(self, term: str) -> NDArray[np.float32] | None:
        """The word's own vector, or else the mean of its known sub-words."""
        rows = [self.row[term]] if term in self.row else [self.row[s] for s in _subwords(term) if s in self.row]
        return self.matrix[rows].mean(axis=0) if rows else None


def _subwords(term: str) -> list[str]:
    marked = f"<{term}>"
    return [" " + marked[start : start + size] for size in range(3, 7) for start in range(len(marked) - size + 1)]


def word_vectors(data: TrainingSet, settings: WordVectorSettings, fasttext: bool, progress: Progress) -> WordVectors:
    """The vectors that the settings ask for. They learn from text alone, never from labels."""
    if isinstance(settings, RecurrentSettings) and not settings.pretrained:
        return WordVectors([], np.zeros((0, settings.dimensions), dtype=np.float32))
    if not HAS_GENSIM:
        raise UnavailableError(
            "Word vectors need gensim, which has no build for this Python. Use Python 3.11, 3.12 or 3.13."
        )
    path = _named_file(settings)
    stamp = (path, path.stat().st_size, path.stat().st_mtime_ns) if path else ()

    def compute() -> Arrays:
        sentences = [split_terms(text) for text in data.texts]
        if path and settings.vectors == "file":
            progress(0, "Reading word vectors")
            keyed = _read(path)
        else:
            corpus = _Corpus(sentences if settings.vectors != "corpus" else [], path)
            keyed = _train(corpus, settings.dimensions, fasttext, progress)
        return _select(keyed, {term for sentence in sentences for term in sentence})

    name = fingerprint([settings.vectors, settings.dimensions, fasttext, *stamp, *data.texts])
    arrays = data.cache.arrays(f"vectors-{name}", compute)
    return WordVectors(unpack_words(arrays["keys"]), arrays["matrix"])


def _named_file(settings: WordVectorSettings) -> Path | None:
    if settings.vectors == "responses":
        return None
    setting = "vector_file" if settings.vectors == "file" else "corpus"
    if on_server():
        raise SurveyCoderError("A server reads no file by its path. Train the word vectors on the responses.")
    path = Path(getattr(settings, setting)).expanduser()
    if not path.is_file():
        raise SurveyCoderError(
            f"The word vectors need a file, and “{path}” is none. Name one in the setting “{setting}”."
        )
    return path.resolve()


@dataclass
class _Corpus:
    """Can be read many times, as gensim needs, without holding the file in memory."""

    sentences: Sequence[list[str]]
    path: Path | None

    def __iter__(self) -> Iterator[list[str]]:
        yield from self.sentences
        if self.path:
            with self.path.open(encoding="utf-8-sig", errors="replace") as file:
                yield from map(split_terms, file)


def _train(corpus: _Corpus, dimensions: int, fasttext: bool, progress: Progress) -> Any:
    from gensim.models import FastText, Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class Report(CallbackAny2Vec):  # type: ignore[misc]
        done = 0

        def on_epoch_begin(self, model: Any) -> None:
            progress(self.done / model.epochs, "Training word vectors")
            self.done += 1

    # One worker, because with more the result depends on how their threads interleave.
    options = {"vector_size": dimensions, "min_count": 1, "sg": 1, "negative": 10, "workers": 1, "seed": 0}
    model = FastText(bucket=100_000, **options) if fasttext else Word2Vec(**options)
    model.build_vocab(corpus)
    if not model.corpus_total_words:
        raise SurveyCoderError("There are no words to train word vectors on. Name a text file that holds some.")
    epochs = min(max(_TOKENS_TO_TRAIN_ON // model.corpus_total_words, 5), 30)
    model.train(corpus, total_examples=model.corpus_count, epochs=epochs, callbacks=[Report()])
    return model.wv


def _read(path: Path) -> Any:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            first, second = file.readline(100_000), file.readline(100_000)
        if first.startswith(_FASTTEXT_MAGIC):
            return load_facebook_vectors(str(path))
        header = len(first.split()) == 2 and all(field.isdigit() for field in first.split())
        binary = header and not _is_numbers(second.split()[1:], int(first.split()[1]))
        keyed = KeyedVectors.load_word2vec_format(
            str(path), binary=binary, no_header=not header, limit=MOST_READ, unicode_errors="replace"
        )
        if not keyed.vectors.size:
            raise EOFError
    except (OSError, EOFError, ValueError, TypeError, AssertionError):
        raise SurveyCoderError(
            f"“{path.name}” could not be read as word vectors. Use a whole word2vec (text or binary), GloVe or "
            "fastText (.vec or .bin) file."
        ) from None
    return keyed


def _is_numbers(fields: list[bytes], count: int) -> bool:
    return len(fields) == count and all(not field.strip(b"0123456789+-.eE") for field in fields)


def _select(keyed: Any, used: set[str]) -> Arrays:
    """The project's words, the commonest others, and the sub-words that several of the project's words share."""
    from gensim.models.fasttext import ft_hash_bytes

    vectors: dict[str, NDArray[np.float32]] = {}
    for rank, key in enumerate(keyed.index_to_key):
        if key and (key.lower() in used or rank < MOST_KEPT):
            vectors.setdefault(key.lower(), keyed.vectors[rank])
    if getattr(keyed, "bucket", 0):
        vectors |= {term: keyed[term] for term in sorted(used - set(vectors))}
        shared = Counter(piece for term in sorted(used) for piece in _subwords(term))
        for piece, count in shared.most_common(MOST_KEPT):
            if count > 1 and keyed.min_n <= len(piece) - 1 <= keyed.max_n:
                vectors[piece] = keyed.vectors_ngrams[ft_hash_bytes(piece[1:].encode()) % keyed.bucket]
    if not used & set(vectors):
        raise SurveyCoderError(
            "The word vectors hold none of the responses' words. Use vectors in the survey's language."
        )
    return {"keys": pack_words(list(vectors)), "matrix": np.array(list(vectors.values()), dtype=np.float32)}
