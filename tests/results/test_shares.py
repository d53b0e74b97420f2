"""Shares: their correction by audits, their subgroups and their sampling error."""

import numpy as np
import pytest

from coding import SurveyCoderError
from coding.stats.shares import score_bounds
from tests.audit.weighted_survey import CODED, ROWS, code_blind, complete_audit, true_codes, true_share, weight_of
from tests.r_scripts import run_in_r
from tests.surveys import write_csv


def test_later_decisions_count_only_in_whole_bands_and_a_census_is_exact(surveyed):
    rest = sorted(set(range(CODED + 1, ROWS + 1)) - set(complete_audit(surveyed, 100).sample))
    before = surveyed.shares().codes["Health"]
    code_blind(surveyed, [key for key in rest if key % 100 == 1])
    assert surveyed.shares().codes["Health"][:3] == before[:3], "errors put right one by one must not count twice"
    code_blind(surveyed, rest)
    assert surveyed.shares().codes["Health"] == pytest.approx([true_share("Health")] * 4)


def test_added_responses_and_new_codes_are_uncorrected_until_audited(surveyed, tmp_path):
    first = complete_audit(surveyed, 60)
    surveyed.codebook.add({"Pets": ""})
    results = surveyed.shares()
    assert results.codes["Pets"].low is None
    assert results.codes["Jobs"].low is not None
    assert {entry.response.key for entry in surveyed.queue("new-code", 30, code="Pets")} <= set(first.sample)
    surveyed.decide(first.sample, [], "kim", among="Pets")
    assert surveyed.shares(weighted=False).codes["Pets"].high > CODED / ROWS, "the first hundred were never asked"

    surveyed.import_file(
        write_csv(tmp_path / "in.csv", [["text"], *([f"jobs {i}"] for i in range(30))]), "text", wave="2"
    )
    assert surveyed.shares(weighted=False).codes["Jobs"].low is None
    second = surveyed.audit.draw(tmp_path / "audit.csv", 10)
    surveyed.decide(second.sample, "Jobs", "kim")
    assert min(second.sample) > ROWS
    assert surveyed.shares("wave", weighted=False).levels["2"]["Jobs"].estimate == 1


def test_subgroups_categories_and_respondents(surveyed):
    complete_audit(surveyed, 50)
    with pytest.raises(SurveyCoderError, match="whole respondents"):
        surveyed.shares(per_respondent=True)
    assert len(complete_audit(surveyed, 200, by_respondent=True, seed=2).sample) > 330
    people = [("Health" in true_codes(row) + true_codes(row + 1), weight_of(row)) for row in range(0, ROWS, 2)]
    share = surveyed.shares(per_respondent=True).codes["Health"]
    assert share.low <= np.average([has for has, _ in people], weights=[weight for _, weight in people]) <= share.high

    results = surveyed.shares("party")
    true_in_a = true_share("Health", [row for row in range(ROWS) if row // 2 % 2 == 0])
    true_in_b = true_share("Health", [row for row in range(ROWS) if row // 2 % 2 == 1])
    difference = results.differences["A", "B"]["Health"]
    assert results.levels["A"]["Health"].low <= true_in_a <= results.levels["A"]["Health"].high
    assert difference.low <= true_in_a - true_in_b <= difference.high
    for code in ("Taxes", "Jobs"):
        surveyed.codebook.edit(code, parent="Economy")
    either = np.mean([bool({"Taxes", "Jobs"} & set(true_codes(row))) for row in range(ROWS)])
    assert surveyed.shares(categories=True, weighted=False).codes["Economy"].estimate == pytest.approx(either)


def test_weighted_shares_and_their_sampling_error_equal_rs_survey(surveyed, tmp_path):
    code_blind(surveyed, range(ROWS + 1))
    surveyed.export(tmp_path / "codes.csv")
    script = """library(survey, quietly = TRUE, warn.conflicts = FALSE)
        codes <- read.csv("codes.csv", fileEncoding = "UTF-8-BOM")
        design <- svydesign(~psu, strata = ~stratum, weights = ~w, data = codes)
        for (d in list(design, subset(design, party == "A"))) {
            m <- svymean(~Health, d)
            cat(format(c(coef(m), SE(m)), digits = 12), "\\n")
        }"""
    results = surveyed.shares("party", strata="stratum", clusters="psu")
    for line, share in zip(
        run_in_r(script, tmp_path), (results.codes["Health"], results.levels["A"]["Health"]), strict=True
    ):
        mean, error = map(float, line.split())
        count = mean * (1 - mean) / error**2
        assert share[:3] == pytest.approx([mean, *score_bounds(np.array(mean), np.array(count))], abs=1e-9)
