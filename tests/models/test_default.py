"""The parts of the quick and the fine-tuned model."""

import csv
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.linear_model import LogisticRegression

from coding.domain.codebook import Code, Codebook
from coding.domain.progress import no_progress
from coding.domain.responses import Response
from coding.models.base.cache import Cache
from coding.models.base.settings import DEFAULT_ENCODER, MULTILINGUAL_ENCODER, QuickSettings, TunedSettings
from coding.models.kinds.quick import solver
from coding.models.kinds.quick.model import QuickModel
from coding.models.kinds.quick.ngrams import NgramFeatures
from coding.models.kinds.tuned.model import TunedModel
from coding.models.text.embeddings import Embeddings
from coding.models.text.encoder import WINDOW, TextEncoder, split_into_windows
from coding.models.text.language import encoder_for
from tests.surveys import DISLIKE, LIKE, toy_set


@pytest.fixture(scope="module")
def settings(tiny_encoder):
    return TunedSettings(encoder=tiny_encoder(), epochs=12, learning_rate=0.002)


@pytest.fixture(scope="module")
def tuned(settings):
    return TunedModel.fit(toy_set(), settings)


@pytest.mark.parametrize("max_stored_rows", [5000, 0])
def test_the_solver_equals_scikit_learns(monkeypatch, max_stored_rows):
    monkeypatch.setattr(solver, "_MAX_STORED_ROWS", max_stored_rows)
    random = np.random.default_rng(0)
    ngrams = sparse.random_array((200, 80), density=0.04, rng=random).tocsr()
    dense = random.normal(0, 0.4, (200, 5))
    features = np.hstack([ngrams.toarray(), dense])
    weights = random.uniform(0.5, 2, (200, 1))
    given = (features[:, -1:] + random.normal(0, 0.3, (200, 1)) > 0).astype(float)
    dual = solver.solve(solver.make_kernel(ngrams, dense), given, weights, np.zeros((200, 1)), 0.5, no_progress)
    reference = LogisticRegression(C=2, fit_intercept=False, tol=1e-9).fit(features, given[:, 0], weights[:, 0])
    np.testing.assert_allclose((features.T @ dual).T, reference.coef_, atol=2e-3)


@given(st.lists(st.sampled_from(["jobs", "Jobs", "more", "unheard", ",", "税"]), max_size=8).map(" ".join))
def test_the_words_shares_add_up_to_a_texts_features(text):
    ngrams = NgramFeatures.learn(toy_set(30).responses, with_question=True)
    response = Response(text, LIKE)
    for whole, shares in zip(ngrams.features([response]), ngrams.features_by_word(response), strict=True):
        np.testing.assert_allclose(shares.sum(axis=0), whole.toarray()[0], atol=1e-5)


@given(st.integers(0, 2000))
def test_windows_cover_a_text_and_fit(length):
    windows = split_into_windows([range(length)])
    assert {token for window in windows for token in window.tokens} == set(range(length))
    assert windows
    assert all(len(window.tokens) <= WINDOW for window in windows)
    assert all(list(window.tokens[:1]) in ([window.start], []) for window in windows)


def test_the_last_word_of_a_long_answer_is_read(tuned):
    filler = "we really need more " * 400
    before, after = (tuned.explain(Response(filler + end, LIKE)) for end in ("now", "doctors"))
    assert after.values_for("Health").argmax() == 1600
    assert after.probability("Health") > before.probability("Health")


def test_integrated_gradients_point_to_the_cue(tuned):
    attribution = tuned.attribute(Response("we need wages now", LIKE), ["Jobs"])
    assert attribution.unit == "attribution"
    assert attribution.values_for("Jobs").argmax() == 2
    assert not attribution.values_for("Taxes").any()


def test_bf16_gives_nearly_the_same_answers(tuned):
    responses = toy_set(40, seed=4).responses
    np.testing.assert_allclose(
        tuned.log_odds(responses, in_bf16=True), tuned.log_odds(responses, in_bf16=False), atol=0.2
    )


@pytest.mark.parametrize("kind", [QuickModel, TunedModel])
def test_the_question_counts(kind, settings):
    data = toy_set(200)
    labels = data.labels.copy()
    labels[1::2, 0] = 0  # taxes are a code only when people say what they like
    model = kind.fit(replace(data, labels=labels), settings if kind is TunedModel else QuickSettings(embeddings=False))
    liked, disliked = model.probabilities([Response("we need taxes", question) for question in (LIKE, DISLIKE)])[:, 0]
    assert liked > 0.5 > disliked


def test_a_definition_finds_a_code_that_nobody_has_used(encoder):
    data = toy_set(60)
    codebook = Codebook((*data.codebook.codes[:3], Code("Z9", "Dogs, cats and other pets")))
    labels = np.hstack([data.labels[:, :3], np.full((60, 1), -1, dtype=np.int8)])
    model = QuickModel.fit(replace(data, codebook=codebook, labels=labels), QuickSettings(encoder=encoder))
    about, not_about = model.probabilities([Response("my puppy", LIKE), Response("we need jobs", LIKE)])[:, 3]
    assert about > 0.05 > 10 * not_about


def test_a_text_is_embedded_once_for_every_process(tiny_encoder, tmp_path, monkeypatch):
    name = tiny_encoder()
    read = []
    summed_states = TextEncoder.summed_states

    def record_texts(self, texts, *more):
        read.append(texts)
        return summed_states(self, texts, *more)

    monkeypatch.setattr(TextEncoder, "summed_states", record_texts)
    first = Embeddings(name, Cache(tmp_path)).vectors(["jobs", "taxes", "jobs"])
    (tmp_path / next(tmp_path.iterdir()).name.replace(".safe", "0.safe")).write_bytes(b"damaged")
    second = Embeddings(name, Cache(tmp_path)).vectors(["taxes", "wages"])
    assert read == [["jobs", "taxes"], ["wages"]]
    assert np.array_equal(first[1], second[0])


@pytest.fixture
def texts_from(shared):
    def read(country):
        with (shared / "global_concerns" / f"{country}.csv").open(encoding="utf-8", newline="") as file:
            return [row["text"] for row in csv.DictReader(file)]

    return read


@pytest.mark.parametrize(
    ("survey", "expected"),
    [
        pytest.param(lambda texts: texts("US"), DEFAULT_ENCODER, id="English"),
        pytest.param(lambda texts: [text.upper() for text in texts("US")], DEFAULT_ENCODER, id="capitals"),
        pytest.param(lambda texts: texts("US")[:25], DEFAULT_ENCODER, id="little English"),
        pytest.param(lambda texts: ["1", "?"], DEFAULT_ENCODER, id="no letters"),
        pytest.param(lambda texts: [], DEFAULT_ENCODER, id="empty"),
        pytest.param(lambda texts: texts("DE"), MULTILINGUAL_ENCODER, id="German"),
        pytest.param(lambda texts: texts("FR")[:25], MULTILINGUAL_ENCODER, id="little French"),
        pytest.param(lambda texts: texts("PL"), MULTILINGUAL_ENCODER, id="Polish"),
        pytest.param(lambda texts: texts("US")[:900] + texts("DE")[:250], MULTILINGUAL_ENCODER, id="mixed"),
        pytest.param(lambda texts: ["房价太高"] * 30, MULTILINGUAL_ENCODER, id="Chinese"),
    ],
)
def test_the_encoder_follows_the_language(texts_from, survey, expected):
    assert encoder_for(survey(texts_from)) == expected
