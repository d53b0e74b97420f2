"""The linear model: its solver, its feature families and the paper's presets."""

from collections import Counter
from dataclasses import replace
from itertools import combinations, pairwise

import numpy as np
import pytest
from scipy import sparse
from scipy.special import logit
from sklearn.linear_model import LogisticRegression

from coding.domain.codebook import Code, Codebook
from coding.domain.errors import UnavailableError
from coding.domain.responses import Question, Response
from coding.models.base.cache import Cache
from coding.models.base.settings import ENTITY_TAGGER, FAMILIES, LinearSettings
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.linear import solver, taggers
from coding.models.kinds.linear.brown import brown_clusters
from coding.models.kinds.linear.model import LinearModel
from coding.models.kinds.presets import PRESETS
from coding.models.kinds.registry import KINDS
from coding.models.text.downloads import download_if_missing
from tests.conftest import missing
from tests.surveys import DISLIKE, LIKE, toy_set

NO_FEATURES = LinearSettings(penalty=0.1).changed(**dict.fromkeys(FAMILIES, "off"))


def survey(yes, no):
    responses = tuple(item if isinstance(item, Response) else Response(item, LIKE) for item in (yes + no) * 5)
    labels = np.array(([[1]] * len(yes) + [[0]] * len(no)) * 5, dtype=np.int8)
    return TrainingSet(responses, labels, Codebook((Code("Code"),)))


def credited_words(model, text, question=LIKE):
    explanation = model.explain(Response(text, question))
    return [word.text for word, value in zip(explanation.words, explanation.values[0], strict=True) if value > 0.1]


@pytest.fixture(scope="module")
def entity_tagger():
    try:
        download_if_missing(ENTITY_TAGGER)
    except UnavailableError:
        missing("needs the named-entity tagger from huggingface.co")


def test_fitting_on_a_working_set_finds_the_optimum_of_the_full_problem(monkeypatch):
    monkeypatch.setattr(solver, "TOLERANCE", 1e-6)
    random = np.random.default_rng(0)
    features = sparse.csc_array((random.random((400, 300)) < random.random(300) ** 4 / 3).astype(float))
    given = features @ (random.normal(size=300) * (random.random(300) < 0.2) * 3) + random.logistic(size=400) > 1
    weights = random.integers(1, 4, 400).astype(float)

    def objective(coefficients, bias, penalty):
        log_odds = features @ coefficients + bias
        size = np.abs(coefficients).sum() + abs(bias) / solver.INTERCEPT_SCALING
        return weights @ (np.logaddexp(0, log_odds) - given * log_odds) + penalty * size

    for penalty, fitted in zip([3, 0.5], solver.l1_path(features, given, weights, [3, 0.5], 0), strict=True):
        full = LogisticRegression(
            C=1 / penalty, l1_ratio=1, solver="liblinear", intercept_scaling=10, tol=1e-6, max_iter=999
        )
        full.fit(features, given, sample_weight=weights)
        assert objective(*fitted, penalty) == pytest.approx(
            objective(full.coef_[0], full.intercept_[0], penalty), rel=1e-3
        )


def test_a_bigram_is_shared_between_its_words():
    model = LinearModel.fit(
        survey(["gay rights", "for gay rights"], ["rights gay", "for"]), NO_FEATURES.changed(bigrams="binary")
    )
    values = model.explain(Response("on gay rights today")).values[0]
    assert values[0] == values[3] == 0
    assert values[1] == values[2] > 1


def test_conjoined_words_count_only_under_their_attribute():
    data = survey(
        [Response("taxes", LIKE), Response("war", DISLIKE)], [Response("taxes", DISLIKE), Response("war", LIKE)]
    )
    model = LinearModel.fit(data, NO_FEATURES.changed(conjoined="binary"))
    assert credited_words(model, "taxes war", Question("another", attributes=("like",))) == ["taxes"]
    assert credited_words(model, "taxes war", DISLIKE) == ["war"]


def test_the_question_has_its_own_part_and_a_new_one_counts_as_average():
    data = survey([Response("a", LIKE)], [Response("a", DISLIKE)])
    model = LinearModel.fit(data, NO_FEATURES.changed(question="binary"))
    like, dislike, new = (model.explain(Response("a", question)) for question in (LIKE, DISLIKE, Question("new")))
    assert like.question[0] == pytest.approx(-dislike.question[0])
    assert like.question[0] > 2
    assert new.probabilities[0] == pytest.approx(0.5, abs=0.05)


def test_parts_of_speech_land_on_their_words():
    model = LinearModel.fit(survey(["it runs quickly"], ["it runs"]), NO_FEATURES.changed(tags="binary"))
    assert credited_words(model, "SHE SPOKE SOFTLY") == ["SOFTLY"]


def test_named_entities_land_on_their_words(entity_tagger):
    data = survey(["I like Barack Obama"], ["I like Chicago", "I like it"])
    model = LinearModel.fit(data, NO_FEATURES.changed(entities="binary"))
    assert credited_words(model, "in Texas they say John McCain is old") == ["John", "McCain"]
    assert taggers.named_entities(["and so on , " * 80 + "said John McCain", ""], Cache())[0][-2:] == ["PER", "PER"]


def test_clusters_carry_a_weight_to_a_word_seen_only_uncoded(monkeypatch):
    monkeypatch.setattr(brown_clusters, "__defaults__", (5, brown_clusters.__defaults__[1]))
    corpus = [f"{verb} {noun}" for verb in ("cut", "raise") for noun in ("taxes", "taxs")]
    corpus += [f"{noun} {verb}" for verb in ("kills", "hurts") for noun in ("war", "crime")]
    data = replace(survey(["taxes"], ["war", "cut"]), corpus=tuple(corpus * 3))
    assert credited_words(LinearModel.fit(data, NO_FEATURES.changed(clusters="binary")), "crime taxs") == ["taxs"]


def test_counting_binarising_and_the_minimum_count():
    data = survey(["tax", "tax", "levy"], ["war"])
    once = Response("tax")
    twice = Response("tax tax")
    binary, counted = (LinearModel.fit(data, NO_FEATURES.changed(unigrams=use)) for use in ("binary", "count"))
    assert binary.explain(twice).values.sum() == pytest.approx(binary.explain(once).values.sum())
    assert counted.explain(twice).values.sum() == pytest.approx(2 * counted.explain(once).values.sum())
    assert LinearModel.fit(data, NO_FEATURES.changed(unigrams="count", unigrams_min=6)).features == {
        "unigrams": ["tax"]
    }


@pytest.mark.parametrize("use", ["binary", "count"])
def test_with_every_family_on_the_parts_add_up_to_the_log_odds(use, entity_tagger, tmp_path):
    settings = NO_FEATURES.changed(**dict.fromkeys(FAMILIES, use), penalty=0.5)
    LinearModel.fit(toy_set(), settings).save(tmp_path)
    model = LinearModel.load(tmp_path)
    response = Response("we think Obama , really really : more wages", DISLIKE)
    explanation = model.explain(response)
    total = explanation.bias + explanation.question + explanation.values.sum(axis=1)
    np.testing.assert_allclose(total, logit(model.probabilities([response])[0]), atol=1e-8)


def test_a_fit_does_not_depend_on_what_the_cache_has_seen():
    data = toy_set()
    settings = LinearSettings(penalty=0.3)
    fresh = LinearModel.fit(replace(data, cache=Cache()), settings)
    LinearModel.fit(replace(toy_set(seed=5), cache=data.cache), settings)
    np.testing.assert_array_equal(LinearModel.fit(data, settings).bias, fresh.bias)


def test_tags_are_read_back_from_disk_even_after_a_torn_write(tmp_path):
    tags = taggers.parts_of_speech(["the dog runs"], Cache(tmp_path))
    with (tmp_path / "parts-of-speech.jsonl").open("a") as file:
        file.write('["cut sh')
    assert tags == [["DT", "NN", "VBZ"]]
    assert Cache(tmp_path).tags("parts-of-speech", ["the dog runs"], lambda texts: pytest.fail("tagged again")) == tags


@pytest.mark.parametrize("seed", range(4))
def test_brown_clusters_equal_those_of_trying_every_merger(seed):
    random = np.random.default_rng(seed)
    follows = random.dirichlet(np.full(14, 0.3), 14)
    sentences = []
    for _ in range(300):
        words = [random.integers(14)]
        words += [random.choice(14, p=follows[words[-1]]) for _ in range(2)]
        sentences.append([f"w{word}" for word in words])
    counts = Counter(word for sentence in sentences for word in ["", *sentence])
    pairs = Counter(pair for sentence in sentences for pair in pairwise(["", *sentence, ""]))

    def information(clusters):
        sizes = [sum(counts[word] for word in cluster) for cluster in clusters]
        return sum(
            together * np.log(together / (size * other_size))
            for cluster, size in zip(clusters, sizes, strict=True)
            for other, other_size in zip(clusters, sizes, strict=True)
            if (together := sum(pairs[left, right] for left in cluster for right in other))
        )

    clusters = []
    for word in sorted(counts, key=lambda word: (-counts[word], word)):
        clusters.append(frozenset([word]))
        if len(clusters) > 4:
            mergers = [[a | b, *(c for c in clusters if c not in (a, b))] for a, b in combinations(clusters, 2)]
            clusters = max(mergers, key=information)
    cluster_of = brown_clusters(sentences, 4)
    ours = {frozenset(word for word in cluster_of if cluster_of[word] == cluster) for cluster in cluster_of.values()}
    assert ours == {cluster - {""} for cluster in clusters} - {frozenset()}


def test_presets_are_valid_and_match_the_papers_own_summary():
    settings = {name: KINDS[kind].defaults.changed(**changes) for name, (kind, changes) in PRESETS.items()}
    linear = [preset for name, preset in settings.items() if name.startswith("table5")]
    recurrent = [preset for name, preset in settings.items() if name.startswith("table6")]
    # Section 4.1 counts these.
    assert [
        sum(getattr(preset, family) != "off" for preset in linear)
        for family in ("clusters", "entities", "tags", "bigrams")
    ] == [7, 6, 5, 4]
    assert (
        sum(preset.cell == "peephole" for preset in recurrent) == sum(preset.bidirectional for preset in recurrent) == 7
    )
    assert sum(preset.batch_size == 1 for preset in recurrent) == sum(preset.clip for preset in recurrent) == 7
