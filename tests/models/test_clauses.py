"""The quick model's reading by clauses, and the fine-tuned model's reading without padding."""

from dataclasses import replace

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse

from coding.domain.codebook import Code, Codebook
from coding.domain.progress import with_time_left
from coding.domain.responses import Response
from coding.models.base.settings import QuickSettings, TunedSettings
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import DecodingRules
from coding.models.kinds.quick import model as quick
from coding.models.kinds.quick.catch_all import with_usual_answers
from coding.models.kinds.quick.reading import Texts
from coding.models.kinds.quick.ridge import Kernel, RidgeProblem
from coding.models.kinds.tuned.model import TunedModel
from coding.models.text.clauses import split_clauses
from coding.models.text.embeddings import to_unit_length
from coding.models.text.encoder import TextEncoder, split_into_windows
from coding.stats.metrics import sample_f1
from tests.surveys import tiny_encoder_in, toy_set


@pytest.mark.parametrize(
    ("text", "clauses"),
    [
        ("Taxes, jobs and the war//no", ["taxes", "jobs", "the war", "no"]),
        ("The U.S economy is 2.5 times worse.", ["The U.S economy is 2.5 times worse."]),
        ("Miete und Löhne", ["miete", "löhne"]),
        ("房价太高，工资太低", ["房价太高", "工资太低"]),
        ("//", ["//"]),
        ("word " * 13, ["word " * 6 + "word", "word " * 5 + "word"]),
    ],
)
def test_an_answer_is_cut_into_clauses(text, clauses):
    assert [clause.text for clause in split_clauses(text)] == clauses


@given(st.text())
def test_any_text_has_clauses_in_order(text):
    edges = [edge for clause in split_clauses(text) for edge in (clause.start, clause.end)]
    assert edges
    assert edges == sorted(edges)


@pytest.mark.parametrize(
    ("name", "has_examples"),
    [("DK/NA", True), ("Nothing further", True), ("Weiß nicht", True), ("Does nothing for the poor", False)],
)
def test_only_codes_for_no_answer_get_the_usual_answers(name, has_examples):
    assert bool(with_usual_answers(Code(name)).examples) is has_examples


def test_with_nothing_coded_each_clause_gets_its_code(encoder):
    expected = {
        "the cost of medical care; there are too few homes": {"Health care", "Housing"},
        "idk": {"Don't know"},
        "my neighbour's trombone": {"Other"},
        "burglaries": {"Crime"},
    }
    codebook = Codebook(tuple(map(Code, ["Health care", "Housing", "Crime", "Other", "Don't know"])))
    responses = tuple(map(Response, expected))
    data = TrainingSet((), np.zeros((0, 5), dtype=np.int8), codebook, uncoded=responses)
    sets = DecodingRules(at_least_one=True).decode(
        quick.QuickModel.fit(data, QuickSettings(encoder=encoder)).probabilities(responses)
    )
    assert [set(np.array(codebook.names)[row]) for row in sets] == list(expected.values())


def test_held_out_predictions_equal_those_of_a_fit_without_the_answer():
    random = np.random.default_rng(0)
    ngrams = sparse.random_array((12, 30), density=0.3, rng=random, dtype=np.float32).tocsr()
    texts = Texts(to_unit_length(random.normal(size=(12, 6))), ngrams, ngrams, random.integers(2, size=12))
    kernel = Kernel(0.5, 0.5, 0.4, 0.1, 0.1, 0.1, penalty=0.3)
    centre = texts.vectors.mean(axis=0)
    answers = np.array([0, 0, 1, 2, 2, 2, 3, 4, 5, 5, 6, 7])
    weights = np.array([[1, 1, 2], [1, 0, 1], [3, 1, 0]] * 4, dtype=np.float32)
    targets = random.random((12, 3), dtype=np.float32)
    _, held_out = RidgeProblem(kernel, texts, centre, weights, answers).solve(targets)
    for answer in set(answers):
        own = answers == answer
        ridge, _ = RidgeProblem(kernel, texts, centre, weights * ~own[:, None], answers).solve(targets)
        known = weights[own] > 0
        np.testing.assert_allclose(ridge.predict(kernel, texts, centre)[own][known], held_out[own][known], atol=1e-4)


def test_many_coded_responses_are_learnt_by_regression(tiny_encoder, monkeypatch, tmp_path):
    monkeypatch.setattr(quick, "MAX_CLAUSES", 50)
    model = quick.QuickModel.fit(toy_set(), QuickSettings(encoder=tiny_encoder()))
    assert not model.reads_clauses
    fresh = toy_set(40, seed=1)
    assert sample_f1(fresh.labels, model.probabilities(fresh.responses) >= 0.5) > 0.9
    model.save(tmp_path)
    long_answer = [replace(fresh.responses[0], text="jobs, and taxes")]
    np.testing.assert_allclose(
        quick.QuickModel.load(tmp_path).probabilities(long_answer), model.probabilities(long_answer)
    )


@pytest.mark.parametrize("architecture", ["bert", "roberta"])
@torch.no_grad()
def test_reading_without_padding_equals_the_librarys(tmp_path, architecture):
    encoder = TextEncoder.open(tiny_encoder_in(tmp_path, architecture, layers=3))
    embedded, mask = encoder.embed(split_into_windows(encoder.tokenise(["jobs", "we need more doctors now"])))
    expected = encoder.network(inputs_embeds=embedded, attention_mask=mask.long())[0]
    in_two_steps = encoder.read_above(1, encoder.read_below(1, embedded, mask), mask)
    torch.testing.assert_close(in_two_steps[mask], expected[mask], atol=1e-5, rtol=0)


def test_frozen_layers_stay_and_a_prefix_is_stored(tmp_path):
    name = tiny_encoder_in(tmp_path / "e5-tiny", layers=4)
    model = TunedModel.fit(toy_set(60), TunedSettings(encoder=name, epochs=2))
    before, after = (each.network.encoder.layer for each in (TextEncoder.open(name), model.network.reader))
    is_same = [
        torch.equal(old.output.dense.weight, new.output.dense.weight) for old, new in zip(before, after, strict=True)
    ]
    assert is_same == [True, False, False, False]
    model.save(tmp_path)
    loaded = TunedModel.load(tmp_path)
    assert loaded.network.reader.prefix == "query: "
    responses = toy_set(10, seed=1).responses
    np.testing.assert_allclose(loaded.probabilities(responses), model.probabilities(responses), atol=1e-6)


def test_the_time_left_follows_the_pace_so_far():
    said = []
    times = iter([0, 1, 60, 61, 230])
    report = with_time_left(lambda _, message: said.append(message), lambda: next(times))
    for done, message in [(0.01, "Epoch 1"), (0.25, "Epoch 1"), (0.25, "It is ready."), (0.95, "Epoch 4")]:
        report(done, message)
    assert said == ["Epoch 1", "Epoch 1 (about 3 minutes left)", "It is ready.", "Epoch 4 (under a minute left)"]
