"""The cells against the paper's equations, and each row of Table 3."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy.special import expit, logit, softmax

from coding.domain.explanation import Unit
from coding.domain.responses import Response
from coding.models.base.protocol import DivergedError, OutOfTimeError
from coding.models.base.settings import RecurrentSettings
from coding.models.kinds.presets import PAPER_RECURRENT
from coding.models.kinds.recurrent.model import RecurrentModel
from coding.models.kinds.recurrent.network import OOV, Batch, Network
from coding.models.kinds.recurrent.training import EarlyStopping
from tests.surveys import DISLIKE, LIKE, toy_set

BASE = RecurrentSettings().changed(
    **PAPER_RECURRENT | {"dimensions": 6, "early_stopping": False},
    cell="basic",
    hidden=4,
    epochs=1,
    oov_noise=0,
    clip=False,
    learning_rate=0.1,
)
DATA = toy_set(40)


def random_network(**changes):
    torch.manual_seed(0)
    network = Network(BASE.changed(**changes), torch.randn(9, 6), trait_count=2, code_count=3).eval()
    with torch.no_grad():
        for parameter in network.parameters():
            if parameter.requires_grad:
                parameter.normal_(0, 0.5)
    return network


def fit(data=DATA, **changes):
    return RecurrentModel.fit(data, BASE.changed(**changes))


def by_the_equations(network, words, traits):
    """Compute one response's log-odds word by word, in NumPy, with the paper's letters."""
    settings = network.settings
    weights = {name: value.numpy() for name, value in network.state_dict().items()}

    def recur(inputs, cell):
        wx, wh, b = (weights[f"cells.{cell}.{name}_l0"] for name in ("weight_ih", "weight_hh", "bias_ih"))
        h = c = np.zeros(settings.hidden)
        for x in inputs:
            if settings.cell == "basic":
                h = np.tanh(wx @ x + wh @ h + b)  # equation 5
            else:
                (xi, xf, xo, xg), (hi, hf, ho, hg), (bi, bf, bo, bg) = (np.split(part, 4) for part in (wx, wh, b))
                ci, cf, co = np.split(weights[f"cells.{cell}.weight_ch_l0"], 3)
                i = expit(xi @ x + hi @ h + ci @ c + bi)  # 8
                f = expit(xf @ x + hf @ h + cf @ c + bf)  # 9
                o = expit(xo @ x + ho @ h + co @ c + bo)  # 10
                g = np.tanh(xg @ x + hg @ h + bg)  # 11
                c = f * c + i * g  # 12
                h = o * c  # 13
            yield h

    vectors = list(weights["embedding.weight"][words])
    if settings.window == 3:
        padded = [np.zeros(6), *vectors, np.zeros(6)]
        vectors = [np.concatenate(padded[j : j + 3]) for j in range(len(words))]
    inputs = [np.concatenate([vector, traits]) for vector in vectors]
    hidden = np.array(list(recur(inputs, 0)))
    if settings.bidirectional:
        back = np.array(list(recur(inputs[::-1], 0 if settings.tied else 1)))[::-1]
        both = {"concatenate": np.hstack([hidden, back]), "max": np.maximum(hidden, back), "mean": (hidden + back) / 2}
        hidden = both[settings.combine]
    positions = hidden @ weights["head.weight"].T + weights["head.bias"]
    if settings.pooling == "learned":  # equation 6
        shares = softmax(hidden @ weights["attention.weight"].T + weights["attention.bias"], axis=0)
        return (shares * positions).sum(axis=0), positions
    return positions.max(axis=0) if settings.pooling == "max" else positions[-1], positions


SHAPES = [
    {"bidirectional": False},
    {"bidirectional": False, "pooling": "last"},
    {"combine": "concatenate", "pooling": "learned"},
    {"combine": "max", "window": 3},
    {"combine": "mean", "pooling": "last", "window": 3},
    {"tied": False},
]


@pytest.mark.parametrize("cell", ["basic", "peephole"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_a_padded_batch_follows_the_equations(cell, shape):
    network = random_network(cell=cell, **shape)
    words = [[1, 5, 2, 7, 3], [4, 6, 8, 8, 8]]
    lengths = [5, 2]
    traits = [[1.0, 0], [0, 1.0]]
    with torch.no_grad():
        pooled, positions = network(Batch(*map(torch.tensor, (words, lengths, traits))))
    for row, length in enumerate(lengths):
        expected_pooled, expected_positions = by_the_equations(network, words[row][:length], traits[row])
        np.testing.assert_allclose(pooled[row], expected_pooled, atol=1e-4)
        np.testing.assert_allclose(positions[row, :length], expected_positions, atol=1e-4)


@pytest.mark.parametrize("cell", ["basic", "lstm", "peephole"])
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_padding_changes_neither_result_nor_gradient(cell, shape):
    outcomes = []
    for words in ([4, 6], [4, 6, 8, 1, 1, 2]):
        network = random_network(cell=cell, optimiser="adam", **shape)
        pooled = network(Batch(torch.tensor([words]), torch.tensor([2]), torch.ones(1, 2)))[0]
        pooled.sum().backward()
        outcomes.append([pooled, *(parameter.grad for parameter in network.parameters() if parameter.requires_grad)])
    torch.testing.assert_close(*outcomes, atol=1e-5, rtol=1e-4)


def test_word_threshold():
    data = replace(DATA, responses=(Response("hapax", LIKE), *DATA.responses[1:]))
    rare = set(fit(data).vocabulary.words) - set(fit(data, word_threshold=2).vocabulary.words)
    words = [word for response in data.responses for word in response.text.split()]
    assert "hapax" in rare
    assert rare == {word for word in words if words.count(word) == 1}


def test_extra_dimension_makes_unknown_words_orthogonal_to_all_others():
    vectors = fit(oov_dimension=True, train_embeddings=False).network.embedding.weight
    assert vectors.shape[1] == 7
    assert vectors[OOV].norm() == 1
    assert (vectors[1:] @ vectors[OOV]).abs().max() == 0


def test_initialisation():
    def start(**changes):
        return Network(BASE.changed(cell="peephole", hidden=50, **changes), torch.zeros(3, 6), 0, 3).cells[0]

    assert start(xavier=False, init_scale=0.7).weight_hh_l0.abs().max().item() == pytest.approx(0.7, abs=0.01)
    assert start(xavier=True).weight_hh_l0.abs().max().item() == pytest.approx((6 / 100) ** 0.5, abs=0.01)
    input_gate, forget, output_gate, candidate = start().bias_ih_l0.chunk(4)
    assert not any(bias.any() for bias in (input_gate, output_gate, candidate))
    assert 0.8 <= forget.min() < forget.max() <= 1


@pytest.mark.parametrize("attributes", [True, False])
def test_the_question_matters_only_with_attributes(attributes):
    like, dislike = fit(attributes=attributes).probabilities([Response("jobs", LIKE), Response("jobs", DISLIKE)])
    assert np.allclose(like, dislike) != attributes


def test_hidden_size():
    assert fit(hidden=7).network.head.in_features == 14


def one_step(**changes):
    """How far a single step over the whole survey moves the word vectors and the head."""
    settings = {"batch_size": 40, "xavier": False, "init_scale": 1} | changes
    start, end = (fit(**settings | rate).network for rate in ({"learning_rate": 1e-30}, {}))
    return (end.embedding.weight - start.embedding.weight).detach(), (end.head.weight - start.head.weight).detach()


def test_learning_rate_and_its_factor_for_word_vectors():
    vectors, head = one_step()
    assert vectors.abs().max() > 1e-3
    torch.testing.assert_close(one_step(learning_rate=0.2), (2 * vectors, 2 * head), atol=1e-5, rtol=0)
    torch.testing.assert_close(one_step(embedding_factor=0.5), (vectors / 2, head), atol=1e-5, rtol=0)
    torch.testing.assert_close(one_step(train_embeddings=False), (0 * vectors, head), atol=1e-5, rtol=0)


def test_clipping_bounds_each_element():
    free, clipped = (
        one_step(clip=clip, init_scale=3, hidden=20, learning_rate=1)[0].abs().max() for clip in (False, True)
    )
    assert clipped <= 1 < free


def test_only_noise_trains_the_unknown_word():
    assert not one_step()[0][OOV].any()
    assert one_step(oov_noise=0.3)[0][OOV].any()


@pytest.mark.parametrize(("size", "steps"), [(1, 40), (4, 10), (16, 3)])
def test_minibatch_size(size, steps):
    messages = []
    RecurrentModel.fit(DATA, BASE.changed(batch_size=size), lambda done, message: messages.append(message))
    assert messages.count("Epoch 1 of 1") == steps


def test_reset_decay_and_stop():
    network = random_network(decay_delay=2, decay_factor=0.25)
    optimiser = torch.optim.SGD(network.parameters(), lr=1)
    stopping = EarlyStopping(network, optimiser)
    history = []
    for epoch, score in enumerate([0.5, 0.4, 0.4, 0.6, *[0.1] * 6]):
        network.head.bias.data.fill_(epoch)
        history.append((stopping.record_epoch(score), network.head.bias[0].item(), optimiser.param_groups[0]["lr"]))
    assert history[:4] == [(True, 0, 1), (True, 1, 1), (True, 0, 0.25), (True, 3, 0.25)]
    assert history[-2:] == [(True, 8, 0.25**3), (False, 3, 0.25**4)]


def test_early_stopping_ends_training_and_keeps_the_best_epoch(monkeypatch):
    biases = []

    def falling(model, validation):
        biases.append(model.network.head.bias[:3].clone())
        return -len(biases)

    monkeypatch.setattr(RecurrentModel, "_validate", falling)
    model = fit(early_stopping=True, decay_delay=2, epochs=30)
    assert len(biases) == 7
    assert not torch.equal(biases[0], biases[1])
    assert torch.equal(model.network.head.bias[:3], biases[0])


def test_out_of_time_keeps_what_has_been_learnt():
    def two_epochs(done, message):
        if message.startswith("Epoch 3"):
            raise OutOfTimeError

    assert RecurrentModel.fit(DATA, BASE.changed(early_stopping=True, epochs=30), two_epochs).settings.epochs == 3


def test_divergence_is_named():
    with pytest.raises(DivergedError):
        fit(learning_rate=1e38, batch_size=1)


def test_the_seed_decides_the_model():
    first, again, other = (fit(seed=seed, dropout=0.3).probabilities(DATA.responses) for seed in (1, 1, 2))
    assert np.array_equal(first, again)
    assert not np.allclose(first, other)


def test_integrated_gradients_add_up_and_leave_other_threads_alone():
    model = fit(toy_set(), cell="lstm", optimiser="adam", learning_rate=0.03, epochs=20, hidden=12)
    response = Response("we need jobs now", LIKE)
    expected = model.probabilities([response])
    with ThreadPoolExecutor() as pool:
        running = pool.submit(model.attribute, response, ["Jobs", "Taxes"])
        while not running.done():
            np.testing.assert_allclose(model.probabilities([response]), expected, atol=1e-6)
    attribution = running.result()
    batch = model.vocabulary.encode([response]).batch([0])
    baseline = model.network.read(torch.zeros(1, 4, 6), batch.lengths, batch.traits)[0][0, 1].item()
    assert attribution.unit is Unit.ATTRIBUTION
    assert attribution.values_for("Jobs").argmax() == 2
    assert attribution.values_for("Jobs").sum() == pytest.approx(logit(expected[0, 1]) - baseline, abs=0.1)
