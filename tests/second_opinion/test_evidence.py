"""Marks are evidence for the models, which learn how far to trust them."""

import numpy as np
import pytest
from scipy.special import expit, logit

from coding.benchmark.second_opinion.replay_server import completion
from coding.domain.labels import UNKNOWN
from coding.models.decoding.trust import Trust
from coding.store.database import Database
from coding.workflows.suggestions.opinions import read_opinions
from tests.audit.weighted_survey import complete_audit
from tests.surveys import exported, toy_rows
from tests.tables.studies import import_rows

pytestmark = pytest.mark.usefixtures("without_encoder")
OWN_WORDS = {"embeddings": False}


def suggested(project):
    return [record["codes"] for record in exported(project, suggestions=True)]


def test_trust_is_learnt_code_by_code_and_leaves_unmarked_responses_alone():
    random = np.random.default_rng(0)
    own = random.normal(-1.5, 1, (400, 6))
    labels = (random.random(own.shape) < expit(own)).astype(np.int8)
    marks = labels.copy()
    marks[:, 0] = random.random(400) < 0.5
    marks[300:] = UNKNOWN
    joined = expit(Trust.fitted(own, marks, labels, coded=400).log_odds(own, marks))
    assert joined[marks[:, 0] == 1, 0].mean() < 0.35
    assert joined[marks[:, 1] == 1, 1].mean() > 0.9
    assert joined[300:] == pytest.approx(expit(own[300:]))
    useless = random.permutation(labels)
    assert (
        np.abs(expit(Trust.fitted(own, useless, labels, coded=400).log_odds(own, useless)) - expit(own)).mean() < 0.03
    )


def test_with_nothing_coded_the_marks_are_suggested_and_their_part_is_shown_apart(mock, empty, tmp_path):
    rows = [(text, codes) for text, codes in toy_rows(40) if codes]
    empty.codebook.add({"Taxes": "", "Jobs": "", "Health": ""})
    import_rows(empty, [["text"], *([text] for text, _ in rows)])
    mock.connect(empty).run()
    mock.requests.clear()
    empty.train("quick", **OWN_WORDS)
    assert (suggested(empty), mock.requests) == ([codes for _, codes in rows], [])
    explanation = empty.explain(rows[0][0])
    parts = explanation.bias + explanation.question + explanation.second_opinion + explanation.values.sum(axis=1)
    assert parts == pytest.approx(logit(explanation.probabilities), abs=1e-4)
    assert "[second opinion]" in explanation.chart().to_json()
    assert empty.explain("a text that it has not read").second_opinion is None

    empty.codebook.merge(["Taxes", "Jobs"], "Money")
    assert [("Money" in codes) for codes in suggested(empty)] == [codes != ["Health"] for _, codes in rows]
    empty.models.save(tmp_path / "own.scmodel")
    empty.language_model.delete_replies()
    assert empty.explain(rows[0][0]).second_opinion is None
    assert empty.models.load(tmp_path / "own.scmodel").about.calibration.trust


def test_marks_that_contradict_the_coders_are_overruled(mock, toy):
    def share_right():
        toy.train("quick", **OWN_WORDS)
        return np.mean([given == codes for given, (_, codes) in zip(suggested(toy), toy_rows(160), strict=True)][120:])

    alone = share_right()
    mock.chat = lambda request: completion({"codes": ["Health"]})
    mock.connect(toy).run()
    assert share_right() >= alone - 0.03
    assert toy.train("linear").about.calibration.trust is None


def test_an_audit_uses_the_marks_of_the_full_run_and_never_those_that_a_trial_picked(mock, surveyed, tmp_path):
    def count_in_turn():
        with Database(surveyed.folder).read() as db:
            return len(read_opinions(db, surveyed.group(), only_in_turn=True))

    complete_audit(surveyed, 60)
    before = surveyed.shares().codes
    language_model = mock.connect(surveyed)
    language_model.trial()
    assert (count_in_turn(), surveyed.shares().codes) == (0, before)
    language_model.run(limit=400)
    assert count_in_turn() == 430, "the run has passed the 30 of the trial"
    answers = language_model.run().answers
    language_model.trial()
    assert count_in_turn() == answers
    assert surveyed.shares().codes != before
    surveyed.report(tmp_path / "report.html")
    assert "with the marks of the language model “replay”" in (tmp_path / "report.html").read_text(encoding="utf-8")
