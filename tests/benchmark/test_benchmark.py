from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from coding import SurveyCoderError, benchmark_anes
from coding.benchmark import cell, effort, runner
from coding.benchmark.cell import BenchmarkData, run_cell
from coding.benchmark.columns import COLUMNS, Column
from coding.benchmark.report import Report
from coding.benchmark.results import Cell, Result, read_results
from coding.models.search.plan import Search
from coding.samples import anes
from tests.surveys import command, toy_set


@pytest.mark.parametrize(
    "column",
    [
        COLUMNS["linear"],
        Column("", "linear", {"entities": "off"}, search=Search(as_published=True)),
        Column("", "lstm", {"epochs": 2, "hidden": 4, "dimensions": 8, "early_stopping": True}),
        Column("", "vectors", {"dimensions": 8}),
        COLUMNS["quick"],
    ],
    ids=["linear", "search", "lstm", "vectors", "auto"],
)
def test_no_test_label_reaches_training_a_search_or_a_threshold(column, monkeypatch, encoder):
    """With the test labels turned upside down, only the score may change."""
    monkeypatch.setitem(COLUMNS, "tried", column)
    data = toy_set(80)
    test = np.arange(80) % 5 == 0
    predicted = []
    train_and_predict = cell._train_and_predict

    def record_prediction(*arguments):
        predicted.append(train_and_predict(*arguments))
        return predicted[-1]

    monkeypatch.setattr(cell, "_train_and_predict", record_prediction)
    results = []
    for labels in (data.labels, np.where(test[:, None], 1 - data.labels, data.labels)):
        group = anes.CodedSurvey("toy", data.codebook, data.responses, labels, labels[:, :0])
        results.append(run_cell(BenchmarkData({"toy": (group, test)}, (), None), Cell("toy", "tried", trials=3)))
    np.testing.assert_equal(*(run[:2] for run in predicted))
    assert (results[0].settings, results[0].trial_scores) == (results[1].settings, results[1].trial_scores)
    assert results[0].scores["sample_f1"] > results[1].scores["sample_f1"]


def test_the_command_writes_ours_beside_theirs_and_resumes(shared, tmp_path, monkeypatch):
    data = shared / "anes2008"
    done = command("benchmark", "--data", data, "--out", tmp_path, "--groups", "cheney", "--models", "unigram")
    [first] = read_results(tmp_path / "results.jsonl")
    assert f"{first.scores['sample_f1']:.3f} (0.947)" in (tmp_path / "benchmark.md").read_text(encoding="utf-8")
    assert "Unigram" in done.stdout
    assert first.versions["scikit-learn"]
    assert first.scores["unseen_f1"] < first.scores["sample_f1"]

    ran = []

    def record_cell(benchmark, cell):
        ran.append(cell)
        survey, test_rows = benchmark.groups[cell.group]
        training_only = {survey.responses[row].text for row in np.flatnonzero(~test_rows)}
        held_out = {response.text for response in survey.responses} - training_only
        assert training_only <= set(benchmark.corpus)
        assert len(held_out - set(benchmark.corpus)) > 0.9 * len(held_out)
        return replace(first, cell=cell, scores=first.scores | {"spread": 0.1})

    monkeypatch.setattr(runner, "run_cell", record_cell)
    monkeypatch.setattr(runner, "cores", lambda: 1)
    benchmark_anes(tmp_path, data=data, groups=["cheney", "general-election"], models=["unigram"])
    assert ran == [Cell("general-election", "unigram"), Cell("general-election", "unigram", cross_validation=True)]


def test_the_report_compares_like_with_like():
    def result(group, model, f1, seed=0, poster=None):
        scores = dict.fromkeys(["sample_f1", "micro_f1", "macro_f1", "lrap", "subset_accuracy", "unseen_f1"], f1)
        return Result(Cell(group, model, seed), scores, dict.fromkeys(list(scores)[:5], poster) if poster else {})

    report = Report(
        [
            result("party", "lstm", 0.6),
            result("party", "lstm", 0.8, seed=1),
            result("issues", "lstm", 0.9, poster=0.99),
            result("issues", "vectors", 0.7, poster=0.85),
            Result(Cell("brown", "table6"), {}),
        ]
    )
    assert report.means("lstm") == pytest.approx((2, 0.8, (0.712 + 0.826) / 2))
    assert report.means("vectors") == pytest.approx((1, 0.85, 0.88))
    assert "diverged" in report.markdown()
    assert "`survey-coder benchmark --models bert`" in report.markdown()


@pytest.mark.parametrize("names", [{"groups": ["parti"]}, {"models": ["gpt"]}])
def test_unknown_names_are_refused_before_any_work(names, tmp_path):
    with pytest.raises(SurveyCoderError, match="Choose from"):
        benchmark_anes(tmp_path / "out", data=tmp_path, **names)
    assert not (tmp_path / "out").exists()


def test_the_studies_of_effort_run_and_are_plotted(shared, tmp_path, monkeypatch, encoder):
    monkeypatch.setattr(runner, "cores", lambda: 1)
    monkeypatch.setattr(effort, "replay", partial(effort.replay, stops=(0, 30, 350)))
    report = benchmark_anes(
        tmp_path,
        data=shared / "anes2008",
        groups=["cheney"],
        models=["replay-teach", "replay-random", "second-look", "themes"],
    )
    scores = {result.cell.model: result for result in report.results}
    assert scores["second-look"].scores["caught"] > 0.5
    assert scores["themes"].scores["ours"] > 0.2
    (_, blind, _), *_, (_, taught, _) = scores["replay-teach"].curve
    assert taught > 0.9 > blind
    assert "Default queue" in (tmp_path / "replay.svg").read_text(encoding="utf-8")
    assert "Second look" in report.markdown()
