"""Training a named kind of model, and what training refuses."""

import pytest

from coding import Search, SurveyCoderError
from coding.domain.errors import UnavailableError
from coding.models.kinds.linear.model import LinearModel
from coding.store.database import Database
from coding.workflows.training import fitting, trainer
from tests.surveys import exported, toy_file, write_csv


def test_a_model_comes_with_its_held_out_scores(trained):
    [model] = trained.models.all()
    about = model.about
    low, high = about.evaluation.intervals["sample_f1"]
    assert trained.group().active_model == model.id
    assert about.trained_on == 120
    assert 20 <= about.evaluation.held_out <= 28
    assert 0.9 < low <= about.evaluation.scores["sample_f1"] <= high
    given = [code for record in exported(trained) for code in record["codes"] or ()]
    for code in about.codes:
        assert code.coded == given.count(code.name) > code.held_out > 0
        assert code.recall > 0.8


def test_held_out_responses_reach_neither_the_search_nor_the_scored_model(toy, monkeypatch):
    from coding.models.search import run

    fitted = []
    scored = []
    fit = LinearModel.fit
    evaluate = fitting.evaluate

    def record_fit(data, *arguments):
        fitted.append({response.answer for response in data.responses})
        return fit(data, *arguments)

    def record_evaluation(raw, held_out, *arguments):
        scored.append({response.answer for response in held_out.responses})
        return evaluate(raw, held_out, *arguments)

    monkeypatch.setattr(run, "cores", lambda: 1)
    monkeypatch.setattr(LinearModel, "fit", record_fit)
    monkeypatch.setattr(fitting, "evaluate", record_evaluation)
    model = toy.train("linear", search=2, entities="off")
    [held_out] = scored
    assert len(fitted) == 2 * 5 + 2
    assert len(model.about.trials) == 2
    assert not any(held_out & seen for seen in fitted[:-1])
    assert held_out < fitted[-1]


def test_retraining_learns_from_corrections_and_changes_no_decision(trained, tmp_path):
    texts = [[f"n{i}", f"{word} tariffs"] for i, word in enumerate(["no", "more", "our", "the", "all", "less"])]
    trained.import_file(write_csv(tmp_path / "more.csv", [["id", "text"], *texts]), "text", id="id")
    assert trained.explain("tariffs").suggested == ()
    for entry in trained.responses("tariffs"):
        trained.decide(entry.response.key, "Taxes", "kim")
    before = [(record["codes"], record["source"]) for record in exported(trained)]
    assert trained.train("linear").about.trained_on == 126, "suggestions never train a model"
    assert trained.explain("tariffs").suggested == ("Taxes",)
    assert [(record["codes"], record["source"]) for record in exported(trained)] == before


@pytest.mark.parametrize("kind", ["linear", "lstm", "vectors"])
def test_ten_responses_are_enough_even_with_odd_codes(empty, tmp_path, kind):
    rows = [[f"answer {word}", "Always;Once" if word == "a" else "Always"] for word in "abcdefghij"]
    empty.codebook.add({"Never": ""})
    empty.import_file(write_csv(tmp_path / "in.csv", [["text", "codes"], *rows]), "text", codes="codes")
    empty.train(kind)
    assert empty.explain("answer c").suggested == ("Always",)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"model": "forest"}, "no kind of model"),
        ({"effort": "more"}, "no effort"),
        ({"model": "linear", "effort": "quick"}, "for “auto” alone"),
        ({"hidden": 5}, "no setting “hidden”"),
        ({"model": "lstm", "hidden": "many"}, "“many” will not do for “hidden”"),
        ({"model": "lstm", "preset": "unigram"}, "is for the “linear” model"),
        ({"preset": "unigram", "unigrams": "off"}, "Every feature family"),
        ({"model": "rnn", "optimiser": "sgd", "learning_rate": 1e38, "clip": False}, "diverged"),
    ],
)
def test_a_failed_training_changes_nothing(trained, options, message):
    before = exported(trained)
    with pytest.raises(SurveyCoderError, match=message):
        trained.train(**options)
    assert exported(trained) == before
    assert len(trained.models.all()) == len(list((trained.folder / "models").iterdir())) == 1


def test_a_folder_that_holds_no_encoder_is_named(toy, tmp_path):
    with pytest.raises(SurveyCoderError, match="could not be loaded"):
        toy.train(encoder=str(tmp_path))


def test_too_few_coded_responses(empty, tmp_path):
    empty.import_file(toy_file(tmp_path / "few.csv", coded=5), "text", id="id", codes="codes")
    with pytest.raises(SurveyCoderError, match=r"at least 10 .* has 5\. Code 5 more"):
        empty.train("linear")
    assert empty.models.all() == []


def test_a_search_without_a_network_leaves_out_entities_and_resumes(toy, monkeypatch):
    def offline(*arguments):
        raise UnavailableError

    monkeypatch.setattr(trainer, "named_entities", offline)
    first = toy.train("linear", search=Search(1)).about
    second = toy.train("linear", search=Search(2)).about
    assert "left named entities out" in first.notes[0]
    assert second.trials[0] == first.trials[0]
    assert trainer.latest_trials(Database(toy.folder), toy.group()) == second.trials


def test_a_new_code_is_not_suggested_for_everything(trained):
    trained.codebook.add({"Crime": "", "War": ""})
    for key in (1, 2):
        trained.decide(key, "Crime", "kim")
    trained.decide(3, [], "kim")
    [note] = trained.train("linear").about.notes
    assert "“Crime”, “War”" in note
    assert trained.explain("we need more").suggested == ()
    assert trained.explain("our wages").suggested == ("Jobs",)


def test_responses_judged_on_few_codes_are_not_scored(empty, tmp_path):
    whole = [[f"text {i}", i % 2, i % 3 == 0, i % 5 == 0] for i in range(30)]
    rows = [["text", "A", "B", "C"], *whole, *([f"other {i}", "", "", 0] for i in range(90))]
    empty.import_file(write_csv(tmp_path / "in.csv", rows), "text", code_columns=("A", "C"))
    about = empty.train("linear").about
    assert about.trained_on == 120
    assert about.evaluation.held_out < 12
