"""From an audit to corrected shares, accepted codes and the methods report."""

import json

import numpy as np
import pytest

from coding import SurveyCoderError
from tests.audit.weighted_survey import CODED, code_blind, true_codes, true_share
from tests.surveys import command, exported, read_csv

pytestmark = pytest.mark.usefixtures("without_encoder")


def test_by_the_command_line_from_the_draw_to_the_report(surveyed, tmp_path):
    def shares():
        return json.loads(command("shares", surveyed.folder, "--json").stdout)["codes"]["Health"]

    assert shares()["low"] is None
    assert "±" in str(surveyed.audit.plan(400))
    command("audit", "draw", surveyed.folder, tmp_path / "audit.csv", "--size", 400, "--seed", 1)
    sample = surveyed.audit.all()[0].sample
    assert list(read_csv(tmp_path / "audit.csv")[0]) == ["id", "question", "text"]
    assert min(sample) > CODED
    code_blind(surveyed, sample[1:])
    assert "1 of its 400" in command("auto-accept", surveyed.folder, "--max-error", 0.05, check=False).stderr
    with pytest.raises(SurveyCoderError, match="under way"):
        surveyed.audit.draw(tmp_path / "other.csv", 10)
    code_blind(surveyed, sample[:1])
    corrected = shares()
    assert corrected["uncorrected"] < corrected["estimate"]
    assert corrected["low"] <= true_share("Health") <= corrected["high"]

    surveyed.train("linear")
    assert shares()["estimate"] == corrected["estimate"], "retraining must not spoil an audit"
    acceptance = json.loads(command("auto-accept", surveyed.folder, "--max-error", 0.05, "--json").stdout)
    marked = [(row["codes"], true_codes(i)) for i, row in enumerate(exported(surveyed)) if row["source"] == "automatic"]
    assert len(marked) == acceptance["accepted"] > 200
    assert np.mean([sorted(codes) != truth for codes, truth in marked]) <= acceptance["error_bound"] <= 0.05
    assert shares()["estimate"] == corrected["estimate"]
    assert surveyed.train("linear").about.trained_on == CODED + 400

    surveyed.codebook.edit("Jobs", definition="<script>alert(1)</script>")
    command("report", surveyed.folder, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"{acceptance['accepted']} were coded by a model and not read" in report
    assert f"{corrected['estimate']:.1%}" in report
    assert "<script" not in report
    assert "http://" not in report
    assert "https://" not in report
    assert surveyed.audit.undo_auto_accept() == acceptance["accepted"]
    assert "automatic" not in {row["source"] for row in exported(surveyed)}
