"""Drawing and abandoning audits, and accepting predictions on their strength."""

import pytest

from tests.audit.weighted_survey import CODED, ROWS, complete_audit
from tests.surveys import exported, read_csv, write_csv

pytestmark = pytest.mark.usefixtures("without_encoder")


def test_nothing_qualifies_says_what_would_change_it(surveyed):
    complete_audit(surveyed, 20)
    acceptance = surveyed.audit.auto_accept(0.05)
    assert acceptance.accepted == 0
    assert "the sample supports an error of" in str(acceptance)
    assert "another round would show it" in str(acceptance)


def test_each_audit_is_accepted_in_turn_and_a_failure_takes_nothing_back(surveyed, tmp_path):
    complete_audit(surveyed, 200)
    surveyed.import_file(
        write_csv(tmp_path / "in.csv", [["id", "text"], ["-x", "jobs"], ["=y", "wages"]]), "text", id="id"
    )
    surveyed.audit.draw(tmp_path / "audit.csv", 2)
    back = [["id", "question", "text", "c"], *([*row.values(), "Jobs"] for row in read_csv(tmp_path / "audit.csv"))]
    surveyed.import_file(
        write_csv(tmp_path / "back.csv", back), "text", id="id", question="question", codes="c", coder="kim"
    )
    contested = next(entry.response.key for entry in surveyed.queue("most-sure"))
    surveyed.decide(contested, "Jobs", "kim")
    surveyed.decide(contested, "Taxes", "lee")
    accepted = surveyed.audit.auto_accept(0.2).accepted
    assert surveyed.audit.auto_accept(0.0001).accepted == 0
    assert sum(row["source"] == "automatic" for row in exported(surveyed)) == accepted > ROWS - CODED - 250


def test_each_group_keeps_its_own_weight_and_an_audit_can_be_abandoned(surveyed, tmp_path):
    before = surveyed.shares().codes
    other = write_csv(tmp_path / "b.csv", [["text", "w2"], ["x", 3]])
    surveyed.in_group("b").import_file(other, "text", weight="w2")
    surveyed = surveyed.in_group("main")
    assert surveyed.shares().codes == before != surveyed.shares(weighted=False).codes
    surveyed.decide(surveyed.audit.draw(tmp_path / "a.csv", 5).sample[0], [], "kim")
    surveyed.audit.abandon()
    assert surveyed.audit.all() == []
