"""One sample in rounds, through the API and the command."""

import json
import shutil
from collections import Counter

import numpy as np
import pytest

from coding import InvalidInputError, Project
from coding.models.cross_fitting.fold_predictions import FoldPredictions
from coding.store.database import Database
from coding.workflows.projects.next_step import choose_next_step
from coding.workflows.review.blind_view import record_shown
from tests.audit.weighted_survey import CODED, ROWS, code_blind, complete_audit, true_codes, true_share
from tests.r_scripts import run_in_r
from tests.stored.make import HERE
from tests.surveys import command, exported, read_csv, toy_rows, write_csv

pytestmark = pytest.mark.usefixtures("without_encoder")

REPEATS = 300


@pytest.fixture
def uncoded(empty, tmp_path):
    """A survey with no model and no codes, in which many gave the same answer."""
    texts = [text for text, _ in toy_rows(ROWS)] + ["Don't know"] * REPEATS
    empty.import_file(write_csv(tmp_path / "in.csv", [["text"], *([text] for text in texts)]), "text")
    empty.codebook.add(dict.fromkeys(["Taxes", "Jobs", "Health", "No answer"], ""))
    return empty


def decide_truly(project, keys, coder="kim"):
    truth = toy_rows(ROWS)
    for key in keys:
        project.decide(key, truth[key - 1][1] if key <= ROWS else "No answer", coder)


def paragraph_of(project):
    project.report(project.folder / "report.html")
    return (project.folder / "report.html").read_text(encoding="utf-8").split("blockquote>")[1]


def test_a_round_needs_no_model_and_a_repeated_answer_is_read_once_for_all(uncoded, tmp_path):
    sample = uncoded.audit.draw(tmp_path / "round.csv", 60).sample
    assert len({row["text"] for row in read_csv(tmp_path / "round.csv")}) == len(sample) == 60
    assert sum(key > ROWS for key in sample) == 1

    decide_truly(uncoded, sorted(sample, reverse=True)[:-1])
    assert Counter(row["source"] for row in exported(uncoded)[ROWS:]) == {"blind": 1, None: REPEATS - 1}
    decide_truly(uncoded, [min(sample)])
    assert Counter(row["source"] for row in exported(uncoded)[ROWS:]) == {"blind": 1, "propagated": REPEATS - 1}
    share = uncoded.shares().codes["No answer"]
    assert share.estimate == pytest.approx(REPEATS / (ROWS + REPEATS), abs=0.01)
    assert share.high - share.low < 0.08


def test_undoing_a_sampled_decision_reopens_its_round_and_its_copies(uncoded, tmp_path):
    decide_truly(uncoded, sorted(uncoded.audit.draw(tmp_path / "round.csv", 20).sample))
    uncoded.undo("kim")
    assert {row["source"] for row in exported(uncoded)[ROWS:]} == {None}
    assert len(uncoded.audit.all()[0].unread) == 1


def test_each_round_narrows_the_margin_until_it_is_met(uncoded, tmp_path):
    assert uncoded.audit.plan(margin=0.01).so_far is None
    margins = []
    while (plan := uncoded.audit.plan(margin=0.01)).needed:
        decide_truly(uncoded, uncoded.audit.draw(tmp_path / "round.csv", 100).sample)
        margins.append(uncoded.shares().precision.margin)
    assert len(margins) > 1
    assert margins == sorted(margins, reverse=True)
    assert plan.so_far.decisions == 100 * len(margins)
    assert plan.so_far.by_hand > 2 * plan.so_far.decisions
    assert "you can stop here" in command("audit", "plan", uncoded.folder, "--margin", 0.01).stdout
    with pytest.raises(InvalidInputError, match=r"such as 0\.02"):
        uncoded.audit.plan(margin=2)


def test_a_round_under_way_leaves_the_results_as_they_were(surveyed, tmp_path):
    complete_audit(surveyed, 80)
    before = surveyed.shares().codes["Jobs"]
    code_blind(surveyed, surveyed.audit.draw(tmp_path / "round.csv", 40).sample[:30])
    assert surveyed.shares().codes["Jobs"][:3] == pytest.approx(before[:3])


def test_the_advice_leads_from_a_warm_up_through_rounds_to_what_is_left(uncoded, tmp_path):
    def advised(*, margin_reached=False):
        return choose_next_step(Database(uncoded.folder), uncoded.group(), "kim", margin_reached=margin_reached)

    assert "Warm up" in advised().why
    decide_truly(uncoded, range(1, 31))
    assert advised().step == "draw a random sample"
    sample = uncoded.audit.draw(tmp_path / "round.csv", 100).sample
    assert advised().order == "blind"
    decide_truly(uncoded, sample)
    assert "another round" in advised().step
    assert advised(margin_reached=True).page == "results"
    uncoded.import_file(write_csv(tmp_path / "late.csv", [["text"], ["late"]]), "text", wave="2")
    assert uncoded.audit.auto_accept(min_kappa=0.7).accepted
    assert advised(margin_reached=True).order == "least-sure"


def test_having_seen_every_suggestion_is_disclosed_and_bars_nothing(surveyed, tmp_path):
    record_shown(Database(surveyed.folder), "kim", range(1, ROWS + 1))
    surveyed.audit.draw(tmp_path / "round.csv", 30)
    waiting = surveyed.queue("blind", 100, coder="kim")
    assert len(waiting) == 30
    for entry in waiting:
        surveyed.decide(entry.response.key, true_codes(entry.response.key - 1), "kim")
    assert surveyed.shares().codes["Jobs"].low is not None
    assert "For 30 of these, the coder had been shown a suggestion" in paragraph_of(surveyed)


def test_accepting_at_a_kappa_and_undoing_what_is_still_automatic(surveyed):
    complete_audit(surveyed, 200)
    result = json.loads(command("auto-accept", surveyed.folder, "--min-kappa", 0.8, "--json").stdout)
    automatic = [row for row, record in enumerate(exported(surveyed)) if record["source"] == "automatic"]
    assert len(automatic) == result["accepted"] > 500
    assert result["kappa"] > result["kappa_bound"] >= 0.8
    assert not result["codes"]["Jobs"]["weak"]

    for row in automatic[:5]:
        surveyed.decide(row + 1, true_codes(row), "kim")
    assert f"{len(automatic) - 5} were coded by a model" in paragraph_of(surveyed)
    assert str(len(automatic)) not in paragraph_of(surveyed)
    assert surveyed.audit.undo_auto_accept() == len(automatic) - 5


@pytest.mark.parametrize("standards", [{}, {"max_error": 0.05, "min_kappa": 0.8}, {"min_kappa": 80}])
def test_accepting_takes_exactly_one_sensible_standard(surveyed, standards):
    with pytest.raises(InvalidInputError, match=r"0\.8"):
        surveyed.audit.auto_accept(**standards)


@pytest.mark.parametrize(("codes_are_learnable", "passes"), [(True, True), (False, False)])
def test_the_model_is_compared_with_two_coders(empty, tmp_path, codes_are_learnable, passes):
    rows = toy_rows(150)
    codes = [given for _, given in (rows if codes_are_learnable else toy_rows(150, seed=1))]
    for coder in ("ann", "bob"):
        table = [
            ["text", "codes"],
            *([row[0], ";".join(given) or "(no code)"] for row, given in zip(rows, codes, strict=True)),
        ]
        empty.import_file(write_csv(tmp_path / "in.csv", table), "text", codes="codes", coder=coder)
        assert (empty.coders.compare_with_model() is None) == (coder == "ann")
    comparison = empty.coders.compare_with_model()
    assert comparison.passes == passes
    assert comparison.coder_overlap == 1


def test_point_estimates_equal_rs_survey_on_the_regression_export(surveyed, tmp_path):
    for size in (60, 90):
        complete_audit(surveyed, size)
    surveyed.export(tmp_path / "rows.csv", what="regression")
    script = """library(survey, quietly = TRUE, warn.conflicts = FALSE)
        all <- read.csv("rows.csv", fileEncoding = "UTF-8-BOM")
        all$error <- all$coded.Health - all$probability.Health
        for (d in list(all, subset(all, party == "A"))) {
            frame <- subset(d, inclusion_probability < 1)
            read <- subset(frame, labelled == 1)
            design <- svydesign(~sampling_unit, weights = ~I(w / inclusion_probability), data = read)
            corrected <- frame$probability.Health + coef(svymean(~error, design))
            known <- subset(d, inclusion_probability == 1)
            total <- sum(known$w * known$coded.Health) + sum(frame$w * corrected)
            cat(format(total / sum(d$w), digits = 12), "\\n")
        }
        correction <- ifelse(all$labelled == 1, all$error / all$inclusion_probability, 0)
        cat(mean(all$probability.Health + correction), "\\n")"""
    results = surveyed.shares("party")
    ours = [results.codes["Health"], results.levels["A"]["Health"], surveyed.shares(weighted=False).codes["Health"]]
    assert [share.estimate for share in ours] == pytest.approx(list(map(float, run_in_r(script, tmp_path))), abs=1e-5)


def test_a_released_audit_keeps_its_frozen_predictions_until_a_round_is_added(tmp_path):
    shutil.unpack_archive(HERE / "format-3" / "weights.zip", tmp_path / "home")
    project = Project.open_archive(HERE / "format-3" / "project.scproject", tmp_path / "old")
    [audit] = project.audit.all()
    assert audit.model in paragraph_of(project).replace("&#39;", "'")
    assert project.audit.auto_accept(0.9, dry_run=True).unread > 0
    project.decide(project.audit.draw(tmp_path / "round.csv", 2).sample, "Work", "lee")
    assert "7 responses was drawn in 2 rounds" in paragraph_of(project)
    share = project.shares().codes["Work"]
    assert share.low < share.estimate <= share.high


def test_training_cross_fits_the_fine_tuned_model_for_the_audit(surveyed, tiny_encoder, monkeypatch):
    monkeypatch.setattr("coding.workflows.training.auto._is_better", lambda tuned, quick: True)
    complete_audit(surveyed, 60)
    model = surveyed.train(encoder=str(tiny_encoder()), epochs=1)
    stored = FoldPredictions.load(model.folder)
    assert len(stored.answer_hashes) == len({entry.response.answer for entry in surveyed.responses()})
    assert np.isfinite(stored.log_odds).all()
    assert f"combined with {model.title}" in paragraph_of(surveyed)
    share = surveyed.shares().codes["Jobs"]
    assert share.low <= true_share("Jobs") <= share.high
    assert model.about.trained_on == CODED + 60
