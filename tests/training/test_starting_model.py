"""Fine-tuning from another group's model, or from a model file."""

import pytest
import torch

from coding import InvalidInputError, NotFoundError
from coding.models.base.settings import DEFAULT_ENCODER
from coding.models.kinds.tuned.model import TunedModel
from coding.workflows.audit.predictions import describe_model
from coding.workflows.training import auto
from tests.surveys import command, exported, toy_rows, write_csv


@pytest.fixture
def first(toy, tiny_encoder):
    return toy.train("tuned", encoder=tiny_encoder(), epochs=2, learning_rate=0.01)


@pytest.fixture
def second(toy, first, tmp_path):
    """Another group, with other words and other codes."""
    rows = [[f"well {text}", ";".join(f"On {code}" for code in codes)] for text, codes in toy_rows(60)]
    group = toy.in_group("second")
    group.import_file(write_csv(tmp_path / "second.csv", [["answer", "codes"], *rows]), "answer", codes="codes")
    return group


def last_weights(model):
    return TunedModel.load(model.folder).network.reader.network.encoder.layer[-1].output.dense.weight


def test_the_encoder_is_taken_over_and_the_codes_are_the_groups_own(first, second):
    before = last_weights(first)
    started = second.train("tuned", start_from=first, epochs=1, learning_rate=1e-7)
    plain = second.train("tuned", encoder=first.about.settings["encoder"], epochs=1, learning_rate=1e-7)
    assert torch.allclose(last_weights(started), before, atol=1e-4)
    assert not torch.allclose(last_weights(plain), before, atol=1e-3)
    assert [code.name for code in started.about.codes] == list(second.group().codebook.names)
    assert started.about.notes == plain.about.notes
    assert started.about.describe()["Started from"].startswith(f"{first.title} of the group")
    assert f"starting from {first.title}" in describe_model(started)
    assert "starting from" not in describe_model(plain)


def test_the_default_training_starts_from_it(first, second, encoder, monkeypatch):
    monkeypatch.setattr(auto, "_is_better", lambda *_: True)
    started = second.train(start_from=first.id, epochs=1)
    assert (started.about.kind, started.about.settings["encoder"]) == ("tuned", first.about.settings["encoder"])
    assert started.about.started_from
    assert not second.models.all()[-1].about.started_from


def test_held_out_answers_that_it_has_learnt_are_counted_in_a_note(toy, first, tmp_path):
    rows = [[record["text"], ";".join(record["codes"] or ())] for record in exported(toy)]
    copy = toy.in_group("copy")
    copy.import_file(write_csv(tmp_path / "copy.csv", [["renamed", "codes"], *rows]), "renamed", codes="codes")
    started = copy.train("tuned", start_from=first, epochs=1)
    held_out = started.about.evaluation.held_out
    assert f"had learnt {held_out} of the {held_out} held-out answers" in started.about.notes[0]


def test_what_a_starting_model_had_learnt_is_remembered_by_its_successor(toy, first, second):
    successor = second.train("tuned", start_from=first, epochs=1)
    assert "had learnt" in toy.in_group("main").train("tuned", start_from=successor, epochs=1).about.notes[0]


def test_a_model_from_a_file_serves_and_one_trained_in_the_group_does_not(toy, first, tmp_path):
    with pytest.raises(NotFoundError, match="not a fine-tuned model of another group"):
        toy.train(start_from=first)
    toy.models.save(tmp_path / "last year.scmodel")
    loaded = toy.models.load(tmp_path / "last year.scmodel")
    said = command("train", toy.folder, "--model=tuned", f"--start-from={loaded.id}", "--set=epochs=1", "--keep-active")
    assert "It is stored, and not active." in said.stdout
    assert toy.models.all()[0].about.started_from == f"{loaded.title} of the file “last year.scmodel”"


@pytest.mark.parametrize("choice", [{"model": "linear"}, {"effort": "quick"}, {"search": 2}, {"encoder": "other"}])
def test_only_fine_tuning_of_its_own_encoder_can_start_from_it(toy, choice):
    with pytest.raises(InvalidInputError, match="Only fine-tuning can start from another model"):
        toy.train(start_from=1, **choice)


def test_an_english_model_is_refused_for_another_language(toy, encoder, tmp_path):
    english = toy.train("tuned", encoder=DEFAULT_ENCODER, epochs=1)
    rows = [[f"Die Mieten sind seit {years} Jahren viel zu hoch für unsere Familie"] for years in range(40)]
    german = toy.in_group("german")
    german.import_file(write_csv(tmp_path / "german.csv", [["text"], *rows]), "text")
    german.codebook.add({"Wohnen": ""})
    with pytest.raises(InvalidInputError, match="reads only English"):
        german.train(start_from=english)
