"""Training, reading and caching word vectors."""

import gzip
from dataclasses import replace

import numpy as np
import pytest

from coding import SurveyCoderError
from coding.domain.progress import no_progress
from coding.models.base.cache import Cache
from coding.models.base.settings import RecurrentSettings, VectorsSettings
from coding.models.kinds.recurrent.model import RecurrentModel
from coding.models.text.word_vectors import word_vectors
from tests.surveys import toy_rows, toy_set

gensim = pytest.importorskip("gensim")


def vectors(fasttext=False, data=None, **changes):
    return word_vectors(data or toy_set(40), VectorsSettings(dimensions=8).changed(**changes), fasttext, no_progress)


@pytest.mark.parametrize("form", ["word2vec.txt", "word2vec.bin", "word2vec.bin.gz", "glove.txt"])
def test_vector_files(form, tmp_path):
    keyed = gensim.models.KeyedVectors(3)
    keyed.add_vectors(["Taxes", "jobs", "café"], np.array([[1, 2, 3], [4, 5, 6.5], [-7, 8e-5, 9]]))
    path = tmp_path / form.removesuffix(".gz")
    keyed.save_word2vec_format(str(path), binary=".bin" in form, write_header="glove" not in form)
    if form.endswith(".gz"):
        (tmp_path / form).write_bytes(gzip.compress(path.read_bytes()))
    loaded = vectors(vectors="file", vector_file=str(tmp_path / form))
    np.testing.assert_allclose([loaded.vector(word) for word in ("taxes", "jobs", "café")], keyed.vectors)
    assert loaded.vector("wages") is None
    settings = RecurrentSettings(vectors="file", vector_file=str(tmp_path / form), epochs=1, train_embeddings=False)
    model = RecurrentModel.fit(toy_set(40), settings)
    taxes, jobs = (model.network.embedding.weight[model.vocabulary.words.index(word) + 1] for word in ("taxes", "jobs"))
    np.testing.assert_allclose((jobs - taxes) / (jobs - taxes)[0], [1, 1, 3.5 / 3], rtol=1e-5)


def test_a_fasttext_file_gives_vectors_to_words_that_it_lacks(tmp_path):
    model = gensim.models.FastText(
        [text.replace("wages", "wage").split() for text, _ in toy_rows()], vector_size=8, bucket=500, min_count=1
    )
    gensim.models.fasttext.save_facebook_model(model, str(tmp_path / "vectors.bin"))
    loaded = vectors(vectors="file", vector_file=str(tmp_path / "vectors.bin"))
    np.testing.assert_allclose(loaded.vector("wages"), model.wv["wages"], atol=1e-6)


def test_only_fasttext_knows_a_misspelling():
    data = replace(toy_set(40), corpus=("hospitals now", "hospital jobs"))
    assert vectors(fasttext=True, data=data).vector("hospitls") is not None
    assert vectors(fasttext=False, data=data).vector("hospitls") is None


def test_a_named_corpus_is_used_alone_or_with_the_responses(tmp_path):
    corpus = tmp_path / "corpus.txt"
    corpus.write_text("taxes and tariffs\n" * 20)
    known = {
        source: set(vectors(vectors=source, corpus=str(corpus)).keys) for source in ("responses", "corpus", "both")
    }
    assert known["corpus"] == {"taxes", "and", "tariffs"}
    assert known["both"] == known["corpus"] | known["responses"] != known["responses"]


@pytest.mark.parametrize(
    "content", [None, b"", b"3 4\ntaxes 1 2", b"just some words\nand more", b"autre 1 2\nmot 3 4\n"]
)
def test_a_bad_file_gets_a_message(content, tmp_path):
    if content is not None:
        (tmp_path / "vectors").write_bytes(content)
    with pytest.raises(SurveyCoderError, match="word vectors"):
        vectors(vectors="file", vector_file=str(tmp_path / "vectors"))


def test_vectors_are_cached_on_disk_and_a_damaged_cache_is_rebuilt(tmp_path):
    def trained():
        messages = []
        word_vectors(
            replace(toy_set(40), cache=Cache(tmp_path)),
            VectorsSettings(),
            fasttext=False,
            progress=lambda *report: messages.append(report),
        )
        return bool(messages)

    assert trained()
    assert not trained()
    next(tmp_path.glob("*.safetensors")).write_bytes(b"torn")
    assert trained()
