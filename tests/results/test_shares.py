"""Shares: their correction by audits, their subgroups and their sampling error."""

import numpy as np
import pytest

from coding import SurveyCoderError
from coding.stats.sampling.intervals import wilson_interval
from tests.audit.weighted_survey import CODED, ROWS, code_blind, complete_audit, true_codes, true_share, weight_of
from tests.r_scripts import run_in_r
from tests.surveys import read_csv, write_csv

pytestmark = pytest.mark.usefixtures("without_encoder")


def test_decisions_after_the_sample_get_no_weight_and_a_census_is_exact(surveyed):
    rest = sorted(set(range(CODED + 1, ROWS + 1)) - set(complete_audit(surveyed, 100).sample))
    code_blind(surveyed, [key for key in rest if key % 100 == 1])
    surveyed.export(surveyed.folder / "rows.csv", what="regression")
    labelled = sum(row["labelled"] == "1" for row in read_csv(surveyed.folder / "rows.csv"))
    assert labelled <= CODED + 100 + 2, "errors put right one by one must not count twice"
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
    assert surveyed.shares("wave", weighted=False).levels["2"]["Jobs"].estimate == pytest.approx(1)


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
    assert surveyed.shares(categories=True, weighted=False).codes["Economy"].estimate == pytest.approx(either, abs=0.01)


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
        assert share[:3] == pytest.approx([mean, *wilson_interval(np.array(mean), count).bounds()], abs=1e-9)


def test_open_disputes_are_named_and_bias_nothing(empty, tmp_path):
    for coder, given in (("ann", 20), ("bob", 11)):
        rows = [[f"answer {row}", "Price" if row < given else "(no code)"] for row in range(40)]
        empty.import_file(
            write_csv(tmp_path / "in.csv", [["text", "codes"], *rows]), "text", codes="codes", coder=coder
        )
    results = empty.shares()
    assert results.codes["Price"][:3] == pytest.approx([15.5 / 40, 11 / 40, 20 / 40])
    assert "Coders still disagree on 9 responses" in " ".join(results.notes)
    assert "exact" not in " ".join(results.notes)


def test_one_cluster_gives_a_message_and_never_an_interval_of_no_width(surveyed, tmp_path):
    code_blind(surveyed, range(ROWS + 1))
    with pytest.raises(SurveyCoderError, match="One cluster gives no variance"):
        surveyed.shares("stratum", clusters="stratum")
    places = [["id", "place"], *([f"r{person}", "small" if person < 10 else "large"] for person in range(ROWS // 2))]
    surveyed.respondents.join(write_csv(tmp_path / "places.csv", places), "id", keep="place")
    results = surveyed.shares("place", clusters="psu")
    assert results.levels["small"]["Jobs"][1:3] == pytest.approx([0, 1])
    assert results.levels["large"]["Jobs"].low > 0.3
    assert "One cluster gives no variance" in results.notes[-1]
