"""Training goes by what a kind of model declares, and not by its name."""

from dataclasses import replace

import pytest

from coding import Search
from coding.domain.errors import InvalidInputError
from coding.models.base.settings import HAS_GENSIM
from coding.models.kinds.registry import KINDS
from coding.workflows.training.recipe import Recipe


@pytest.fixture
def add_kind(monkeypatch):
    """Register a linear model under the name "new", with other capabilities."""
    return lambda **capabilities: monkeypatch.setitem(
        KINDS, "new", replace(KINDS["linear"], name="new", **capabilities)
    )


@pytest.mark.parametrize("name", KINDS)
def test_a_kind_can_use_entities_if_it_has_the_setting(name):
    assert KINDS[name].can_use_entities == hasattr(KINDS[name].defaults, "entities")


@pytest.mark.parametrize("name", ["auto", *KINDS])
def test_only_auto_and_the_quick_model_need_no_coded_responses(name):
    assert Recipe.of(name).needs_coded_responses == (name not in ("auto", "quick"))


def test_a_new_kind_may_need_no_coded_responses(add_kind):
    add_kind(needs_coded_responses=False)
    assert not Recipe.of("new").needs_coded_responses


@pytest.mark.parametrize("name", ["quick", "tuned", "new"])
def test_a_kind_that_cannot_be_searched_refuses_a_search(add_kind, name):
    add_kind(can_be_searched=False)
    with pytest.raises(InvalidInputError, match="nothing to search for"):
        Recipe.of(name, search=Search())


def test_a_search_across_kinds_takes_those_that_declare_it(add_kind):
    usual = ("linear", "lstm", "rnn", "vectors") if HAS_GENSIM else ("linear", "lstm", "rnn")
    assert Recipe.of(search=Search()).kinds == usual
    add_kind(searched_by_auto=True)
    assert Recipe.of(search=Search()).kinds == (*usual, "new")


def test_a_model_is_replaced_only_by_the_next_of_its_own_kind(trained, add_kind):
    add_kind(replaced_by_next=True)
    trained.train("quick", embeddings=False)
    trained.train("new")
    trained.train("new")
    kept = [(model.id, model.about.kind) for model in trained.models.all()]
    assert kept == [(4, "new"), (2, "quick"), (1, "linear")]


@pytest.mark.parametrize(("reads_codebook", "note"), [(True, "by name and definition"), (False, "Too little is known")])
def test_the_note_on_an_unused_code_depends_on_reading_the_codebook(toy, add_kind, reads_codebook, note):
    add_kind(reads_codebook=reads_codebook)
    toy.codebook.add({"War": ""})
    assert note in toy.train("new").about.notes[0]
