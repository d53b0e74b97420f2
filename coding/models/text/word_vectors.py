"""Word vectors: trained here with gensim, or read from a word2vec, GloVe or fastText file."""

import gzip
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from coding.domain.errors import InvalidInputError, NotFoundError, UnavailableError
from coding.domain.progress import Progress
from coding.domain.tokens import split_terms
from coding.models.base.cache import Arrays, fingerprint
from coding.models.base.settings import HAS_GENSIM, RecurrentSettings, WordVectorSettings
from coding.models.base.storage import pack_words, unpack_words
from coding.models.base.training_set import TrainingSet
from coding.runtime.environment import on_server

MAX_WORDS_READ = 500_000
"""The most words read from a file. Files list their words from common to rare, and this many fit a laptop's memory."""
MAX_EXTRA_KEYS = 30_000
"""How many of the commonest words outside the project, and of the commonest sub-words, are kept for later responses."""
_SUBWORD_SIZES = range(3, 7)  # in characters, as in fastText
_TOKENS_TO_TRAIN_ON = 1_500_000  # sets the number of epochs, within the next two limits
_MIN_EPOCHS = 5
_MAX_EPOCHS = 30
_NEGATIVE_SAMPLES = 10
_FASTTEXT_BUCKETS = 100_000  # rows in the hash table of sub-words
_MAX_LINE_BYTES = 100_000  # when detecting a file's format; a binary file may have no line ends
_FASTTEXT_MAGIC = (793712314).to_bytes(4, "little")


@dataclass(frozen=True, eq=False)
class WordVectors:
    """A vector for each known word and sub-word."""

    keys: list[str]
    """Words and, from fastText, sub-words. A sub-word starts with a space, which no word does."""
    matrix: NDArray[np.float32]
    """Keys x dimensions."""

    @cached_property
    def _row_of(self) -> dict[str, int]:
        return {key: row for row, key in enumerate(self.keys)}

    def vector(self, term: str) -> NDArray[np.float32] | None:
        """Return the word's vector, or else the mean of its known sub-words, or else None."""
        if term in self._row_of:
            rows = [self._row_of[term]]
        else:
            rows = [self._row_of[subword] for subword in _subwords(term) if subword in self._row_of]
        return self.matrix[rows].mean(axis=0) if rows else None


def _subwords(term: str) -> list[str]:
    marked = f"<{term}>"
    subwords = []
    for size in _SUBWORD_SIZES:
        subwords += [" " + marked[start : start + size] for start in range(len(marked) - size + 1)]
    return subwords


def word_vectors(data: TrainingSet, settings: WordVectorSettings, fasttext: bool, progress: Progress) -> WordVectors:
    """Train or read the vectors that the settings ask for, and cache them. They learn from text, never from labels."""
    if isinstance(settings, RecurrentSettings) and not settings.pretrained:
        return WordVectors([], np.zeros((0, settings.dimensions), dtype=np.float32))
    if not HAS_GENSIM:
        raise UnavailableError(
            "Word vectors need gensim, which has no build for this Python. Use Python 3.11, 3.12 or 3.13."
        )
    path = _source_file(settings)
    file_version = (path, path.stat().st_size, path.stat().st_mtime_ns) if path else ()

    def compute() -> Arrays:
        sentences = [split_terms(text) for text in data.texts]
        if path and settings.vectors == "file":
            progress(0, "Reading word vectors")
            keyed_vectors = _read_vector_file(path)
        else:
            corpus = _Corpus(sentences if settings.vectors != "corpus" else [], path)
            keyed_vectors = _train_vectors(corpus, settings.dimensions, fasttext, progress)
        return _select_vectors(keyed_vectors, set(chain.from_iterable(sentences)))

    name = fingerprint([settings.vectors, settings.dimensions, fasttext, *file_version, *data.texts])
    arrays = data.cache.arrays(f"vectors-{name}", compute)
    return WordVectors(unpack_words(arrays["keys"]), arrays["matrix"])


def _source_file(settings: WordVectorSettings) -> Path | None:
    if settings.vectors == "responses":
        return None
    setting = "vector_file" if settings.vectors == "file" else "corpus"
    if on_server():
        raise InvalidInputError("A server reads no file by its path. Train the word vectors on the responses.")
    path = Path(getattr(settings, setting)).expanduser()
    if not path.is_file():
        raise NotFoundError(f"The word vectors need a file, and “{path}” is none. Name one in the setting “{setting}”.")
    return path.resolve()


@dataclass
class _Corpus:
    """Sentences and a text file, which gensim can read many times without the file being held in memory."""

    sentences: Sequence[list[str]]
    path: Path | None

    def __iter__(self) -> Iterator[list[str]]:
        yield from self.sentences
        if self.path:
            with self.path.open(encoding="utf-8-sig", errors="replace") as file:
                yield from map(split_terms, file)


def _train_vectors(corpus: _Corpus, dimensions: int, fasttext: bool, progress: Progress) -> Any:
    from gensim.models import FastText, Word2Vec
    from gensim.models.callbacks import CallbackAny2Vec

    class ReportProgress(CallbackAny2Vec):  # type: ignore[misc]
        done = 0

        def on_epoch_begin(self, model: Any) -> None:
            progress(self.done / model.epochs, "Training word vectors")
            self.done += 1

    # One worker, because with more the result depends on how their threads interleave.
    options = {
        "vector_size": dimensions,
        "min_count": 1,
        "sg": 1,
        "negative": _NEGATIVE_SAMPLES,
        "workers": 1,
        "seed": 0,
    }
    model = FastText(bucket=_FASTTEXT_BUCKETS, **options) if fasttext else Word2Vec(**options)
    model.build_vocab(corpus)
    if not model.corpus_total_words:
        raise InvalidInputError("There are no words to train word vectors on. Name a text file that holds some.")
    epochs = min(max(_TOKENS_TO_TRAIN_ON // model.corpus_total_words, _MIN_EPOCHS), _MAX_EPOCHS)
    model.train(corpus, total_examples=model.corpus_count, epochs=epochs, callbacks=[ReportProgress()])
    return model.wv


def _read_vector_file(path: Path) -> Any:
    from gensim.models import KeyedVectors
    from gensim.models.fasttext import load_facebook_vectors

    try:
        with gzip.open(path) if path.suffix == ".gz" else path.open("rb") as file:
            first_line = file.readline(_MAX_LINE_BYTES)
            second_line = file.readline(_MAX_LINE_BYTES)
        if first_line.startswith(_FASTTEXT_MAGIC):
            return load_facebook_vectors(str(path))
        header = first_line.split()  # word2vec starts with the numbers of words and dimensions; GloVe does not
        has_header = len(header) == 2 and all(field.isdigit() for field in header)
        binary = has_header and not _is_text_vector(second_line.split()[1:], int(header[1]))
        keyed_vectors = KeyedVectors.load_word2vec_format(
            str(path), binary=binary, no_header=not has_header, limit=MAX_WORDS_READ, unicode_errors="replace"
        )
        if not keyed_vectors.vectors.size:
            raise EOFError
    except (OSError, EOFError, ValueError, TypeError, AssertionError):
        raise InvalidInputError(
            f"“{path.name}” could not be read as word vectors. Use a whole word2vec (text or binary), GloVe or "
            "fastText (.vec or .bin) file."
        ) from None
    return keyed_vectors


def _is_text_vector(fields: list[bytes], dimensions: int) -> bool:
    return len(fields) == dimensions and all(not field.strip(b"0123456789+-.eE") for field in fields)


def _select_vectors(keyed_vectors: Any, project_words: set[str]) -> Arrays:
    """Keep the project's words, the commonest other words, and the sub-words that several project words share."""
    from gensim.models.fasttext import ft_hash_bytes

    vectors: dict[str, NDArray[np.float32]] = {}
    for rank, key in enumerate(keyed_vectors.index_to_key):
        if key and (key.lower() in project_words or rank < MAX_EXTRA_KEYS):
            vectors.setdefault(key.lower(), keyed_vectors.vectors[rank])
    if getattr(keyed_vectors, "bucket", 0):
        vectors |= {term: keyed_vectors[term] for term in sorted(project_words - set(vectors))}
        subword_counts = Counter(chain.from_iterable(map(_subwords, sorted(project_words))))
        for subword, count in subword_counts.most_common(MAX_EXTRA_KEYS):
            if count > 1 and keyed_vectors.min_n <= len(subword) - 1 <= keyed_vectors.max_n:
                bucket = ft_hash_bytes(subword[1:].encode()) % keyed_vectors.bucket
                vectors[subword] = keyed_vectors.vectors_ngrams[bucket]
    if not project_words & set(vectors):
        raise InvalidInputError(
            "The word vectors hold none of the responses' words. Use vectors in the survey's language."
        )
    return {"keys": pack_words(list(vectors)), "matrix": np.array(list(vectors.values()), dtype=np.float32)}
