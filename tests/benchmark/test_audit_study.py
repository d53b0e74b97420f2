"""The study that replays the audit's whole sequence."""

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from coding.benchmark.audits import study
from coding.benchmark.cell import BenchmarkData, run_cell
from coding.benchmark.report import Report
from coding.benchmark.results import Cell, Result
from coding.samples.anes import CodedSurvey
from tests.surveys import toy_set


def test_a_model_that_can_learn_the_codes_is_worth_more_than_a_useless_one(monkeypatch, encoder):
    monkeypatch.setattr(study, "RUNS", 2)
    data = toy_set(400)
    survey = CodedSurvey("toy", data.codebook, data.responses, data.labels, data.labels[:, :0])
    result = run_cell(BenchmarkData({"toy": (survey, np.zeros(400, bool))}, (), None), Cell("toy", "audits"))
    scores = result.scores
    assert scores["plain worth"] > 2 * scores["useless worth"] > 1
    assert scores["budget"] / 400 <= scores["decided"] < 0.7
    report = Report([Result(Cell("party", "audits"), scores)])  # the tables list known groups only
    assert f"| party | 200 | {scores['plain worth']:.2f} |" in report.markdown()


def test_pooled_kappa_of_one_code_is_cohens():
    first, second = np.random.default_rng(0).random((2, 200, 1)) < 0.3
    second[:100] = first[:100]
    assert study.pooled_kappa(first, second) == pytest.approx(cohen_kappa_score(first[:, 0], second[:, 0]))
