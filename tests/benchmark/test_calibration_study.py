"""The study of confidence with few coded responses."""

import numpy as np
import pytest

from coding import SurveyCoderError
from coding.benchmark import calibration
from coding.benchmark.cell import BenchmarkData, run_cell
from coding.benchmark.report import Report
from coding.benchmark.results import Cell, Result
from coding.samples.anes import CodedSurvey
from tests.surveys import toy_set


def run_on_toy_survey():
    data = toy_set(100)
    survey = CodedSurvey("toy", data.codebook, data.responses, data.labels, data.labels[:, :0])
    return run_cell(BenchmarkData({"toy": (survey, np.zeros(100, bool))}, (), None), Cell("toy", "calibration-quick"))


def test_every_uncoded_response_is_scored(monkeypatch, encoder):
    monkeypatch.setattr(calibration, "CODED", 60)
    result = run_on_toy_survey()
    assert sum(count for _, _, count in result.reliability) == result.scores["uncoded"] == 40
    assert result.scores["sample_f1"] > 0.8


def test_a_group_that_is_too_small_is_refused():
    with pytest.raises(SurveyCoderError, match="needs more than 500 responses"):
        run_on_toy_survey()


def test_each_group_counts_once_in_the_mean():
    def result(group, error, seed=0):
        scores = {"uncoded": 900, "confidence": 0.5, "right": 0.5, "calibration_error": error, "sample_f1": 0.8}
        return Result(Cell(group, "calibration", seed), scores)

    report = Report([result("party", 0.01), result("party", 0.03, seed=1), result("US", 0.06)])
    assert "| Default | Mean of 2 |  | 0.500 | 0.500 | 0.040 | 0.800 |" in report.markdown()
