"""What every kind of model must do."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit

from coding.domain.explanation import Unit
from coding.domain.labels import UNKNOWN
from coding.domain.responses import Question, Response
from coding.models.kinds.presets import PAPER_RECURRENT
from coding.models.kinds.registry import KINDS
from coding.stats.metrics import sample_f1
from tests.surveys import LIKE, toy_set

SMALL = {"dimensions": 16, "hidden": 16, "epochs": 25, "batch_size": 16, "learning_rate": 0.02}
TINY = {"epochs": 45, "learning_rate": 0.002}
CASES = {
    "linear": ("linear", {}),
    "lstm": ("lstm", SMALL),
    "rnn": ("rnn", SMALL | {"pretrained": False}),
    "paper's lstm": (
        "lstm",
        PAPER_RECURRENT | SMALL | {"cell": "peephole", "learning_rate": 0.3, "batch_size": 8, "early_stopping": False},
    ),
    "vectors": ("vectors", {"dimensions": 40}),
    "quick": ("quick", {}),
    "quick, n-grams alone": ("quick", {"embeddings": False}),
    "tuned": ("tuned", {"epochs": 12, "learning_rate": 0.002}),
    "tuned roberta": ("tuned", {"epochs": 12, "learning_rate": 0.002}),
    "bert": ("encoder", TINY),
    "roberta": ("encoder", TINY),
    "xlnet": ("encoder", TINY),
}
ODD_TEXTS = ["", "  \n", "//", "💩 taxes 🤦🏼‍♂️ jobs", "İstanbul'da   TAXES!", "房价太高", "more wages " * 300]


@pytest.fixture(scope="module", params=CASES)
def fit(request, tiny_encoder):
    kind, changes = CASES[request.param]
    if kind == "encoder":
        changes = changes | {"encoder": tiny_encoder(request.param)}
    elif KINDS[kind].reads_codebook:
        changes = changes | {"encoder": tiny_encoder("roberta" if "roberta" in request.param else "bert")}
    settings = KINDS[kind].defaults.changed(**changes)
    return lambda data, **more: KINDS[kind].model.fit(data, settings, **more)


@pytest.fixture(scope="module")
def model(fit):
    return fit(toy_set())


def f1_on_new_texts(model):
    fresh = toy_set(60, seed=1)
    return sample_f1(fresh.labels[:, :3], model.probabilities(fresh.responses)[:, :3] >= 0.5)


def test_every_kind_is_covered():
    assert {kind for kind, _ in CASES.values()} == set(KINDS)


def test_learns_a_toy_task(model):
    assert f1_on_new_texts(model) > 0.9


def test_reloads_to_the_same_numbers(model, tmp_path):
    model.save(tmp_path)
    assert {path.suffix for path in tmp_path.iterdir()} == {".json", ".safetensors"}
    loaded = type(model).load(tmp_path)
    responses = toy_set(20, seed=2).responses
    assert (loaded.codes, loaded.settings) == (model.codes, model.settings)
    np.testing.assert_allclose(loaded.probabilities(responses), model.probabilities(responses), atol=1e-7)
    np.testing.assert_allclose(loaded.explain(responses[0]).values, model.explain(responses[0]).values, atol=1e-6)


def test_gives_the_same_answer_alone_or_in_a_batch(model):
    responses = [*toy_set(8, seed=3).responses, *(Response(text, LIKE) for text in ODD_TEXTS)]
    alone = np.vstack([model.probabilities([response]) for response in responses])
    np.testing.assert_allclose(model.probabilities(responses), alone, atol=1e-4)
    assert model.probabilities([]).shape == (0, 5)


def test_ignores_unknown_labels(fit):
    """Each yes of one code is repeated thrice as unknown; were that read as no, it would be outvoted."""
    data = toy_set()
    data = data.take(np.concatenate([np.arange(150), *[np.flatnonzero(data.labels[:, 0])] * 3]))
    labels = data.labels.copy()
    labels[150:, 0] = UNKNOWN
    labels[:, 4] = UNKNOWN
    fresh = toy_set(60, seed=1)
    probabilities = fit(replace(data, labels=labels)).probabilities(fresh.responses)
    assert probabilities[fresh.labels[:, 0] == 1, 0].mean() > 0.6
    assert probabilities[:, 4].max() < 0.05


def test_a_code_that_is_always_or_never_used_stays_so(model):
    probabilities = model.probabilities([Response(text, LIKE) for text in ODD_TEXTS])
    assert probabilities[:, 3].min() > 0.95
    assert probabilities[:, 4].max() < 0.05


@pytest.mark.parametrize("text", ODD_TEXTS, ids=range(len(ODD_TEXTS)))
def test_explanations_fit_the_text_and_the_prediction(model, text):
    response = Response(text, Question("never seen"))
    explanation = model.explain(response)
    assert all(text[word.start : word.end] == word.text for word in explanation.words)
    assert explanation.values.shape == (5, len(explanation.words))
    assert np.isfinite(explanation.values).all()
    np.testing.assert_allclose(explanation.probabilities, model.probabilities([response])[0], atol=1e-4)


def test_explanations_keep_the_promise_of_their_unit(model):
    response = Response("we need jobs , more jobs now", LIKE)
    explanation = model.explain(response)
    [probabilities] = model.probabilities([response])
    if explanation.unit is Unit.LOG_ODDS:
        total = explanation.bias + explanation.question + explanation.values.sum(axis=1)
        np.testing.assert_allclose(expit(total), probabilities, rtol=1e-4)  # in 32 bits, log-odds round at 1e-5
    elif explanation.unit is Unit.PROBABILITY:
        np.testing.assert_allclose(explanation.values.max(axis=1), probabilities, rtol=1e-5)
    once = model.explain(Response("we need jobs now", LIKE))
    assert once.words[once.values_for("Jobs").argmax()].text == "jobs"


def test_carries_on_from_a_previous_model_and_reports_progress(fit, model):
    before = model.probabilities(toy_set(5).responses)
    reported = []
    data = toy_set(170)
    blank = replace(data, responses=(Response("", LIKE), *data.responses[1:]))
    later = fit(blank, previous=model, progress=lambda done, message: reported.append(done))
    assert f1_on_new_texts(later) > 0.85
    assert reported == sorted(reported)
    assert 0 <= reported[0] < reported[-1] <= 1
    np.testing.assert_array_equal(model.probabilities(toy_set(5).responses), before)
