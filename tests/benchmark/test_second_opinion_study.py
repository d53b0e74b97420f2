"""The studies of a second opinion, at a small size."""

from coding.benchmark.report import Report
from coding.benchmark.results import Cell
from coding.benchmark.second_opinion import study
from coding.benchmark.surveys import read_survey
from coding.models.base.cache import Cache


def test_with_nothing_coded_the_replayed_marks_are_suggested_and_they_raise_the_worth(shared, encoder, monkeypatch):
    monkeypatch.setattr(study, "SIZES", (0,))
    monkeypatch.setattr(study, "SIZE_WITH_RANDOM_MARKS", 0)
    monkeypatch.setattr(study, "DECISIONS", 100)
    monkeypatch.setattr(study, "RUNS", 2)
    survey, test = read_survey(shared / "anes2008", "US")
    marks = dict(list(study.read_marks(shared / "anes2008", survey).items())[:300])
    results = [
        study.study_second_opinion(survey, test, marks, Cell("US", name), Cache()) for name in study.STUDIES_WITH_MARKS
    ]
    scores = results[0].scores | results[1].scores
    assert abs(scores["both 0"] - scores["marks alone"]) < 0.01
    assert scores["both 0"] > scores["alone 0"] + 0.1 > scores["random marks"]
    assert scores["worth both"] > scores["worth alone"]
    assert Report(results).markdown().count("an upper guide") == 2
