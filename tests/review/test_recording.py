"""Recording decisions: their sources, repeated requests, and conflicts between coders."""

import uuid

import pytest

from coding import SurveyCoderError
from coding.domain.decisions import Action, Decision
from coding.store import decisions
from coding.store.database import Database
from coding.workflows.review import recording
from tests.surveys import exported, write_csv

OPEN = 121  # the key of the first uncoded response of the toy survey


def on_screen(project, key, codes=None, coder="kim", **more):
    """A decision as the card makes it, having seen the response as it stands now. No codes is a skip."""
    fields = {"after": project.responses()[key - 1].standing.last_request, "request": uuid.uuid4().hex} | more
    if codes is None:
        return Decision(key, Action.SKIP, coder=coder, **fields)
    return Decision(key, Action.CODE, frozenset(codes), frozenset(project.group().codebook.ids), coder, **fields)


def record(project, *new_decisions):
    """Record the decisions, and return the notices as the coder reads them."""
    requests = [recording.DecisionRequest(decision) for decision in new_decisions]
    return [str(notice) for notice in recording.record_decisions(Database(project.folder), project.group(), requests)]


def log(project, key):
    with Database(project.folder).read() as db:
        return decisions.log(db, key)


def test_accept_correct_and_skip_are_three_sources(trained):
    shown = {"suggestion": frozenset([1]), "model": 1}
    record(
        trained,
        on_screen(trained, OPEN, [1], **shown),
        on_screen(trained, OPEN + 1, [2], **shown),
        on_screen(trained, OPEN + 2, unsure=True, reason="ask Lee", **shown),
    )
    rows = exported(trained, suggestions=True)[OPEN - 1 : OPEN + 2]
    assert [(row["source"], row["coder"], row["unsure"], row["reason"]) for row in rows] == [
        ("accepted", "kim", False, None),
        ("corrected", "kim", False, None),
        ("suggested", None, True, "ask Lee"),
    ]
    assert log(trained, OPEN + 1)[0].suggestion == {1}


def test_a_repeated_request_writes_once(toy):
    decision = on_screen(toy, OPEN, [1])
    assert record(toy, decision, decision) == record(toy, decision) == []
    assert len(log(toy, OPEN)) == 1


def test_two_tabs_both_stay_in_the_history_and_the_later_is_told(toy):
    first = on_screen(toy, OPEN, [1])
    second = on_screen(toy, OPEN, [2])
    assert record(toy, first) == []
    assert "changed elsewhere" in record(toy, second)[0]
    assert record(toy, second), "the notice must survive a lost answer"
    assert [decision.codes for decision in log(toy, OPEN)] == [{1}, {2}]


def test_a_dispute_stays_open_until_someone_decides_in_view_of_it(toy):
    record(toy, on_screen(toy, OPEN, [1, 2]), on_screen(toy, OPEN, [1], coder="lee"))
    disputed = toy.responses()[OPEN - 1].standing
    assert (disputed.status, disputed.codes, disputed.judged) == ("disputed", {1}, {1, 3})
    record(toy, on_screen(toy, OPEN, [3], coder="ash"))
    settled = toy.responses()[OPEN - 1].standing
    assert (settled.source, settled.coder, settled.codes) == ("adjudicated", "ash", {3})


def test_a_script_can_settle_a_dispute(toy):
    for coder, code in (("kim", "Jobs"), ("lee", "Taxes"), ("ash", "Jobs")):
        toy.decide(OPEN, code, coder)
    assert toy.responses()[OPEN - 1].standing.status == "disputed"
    toy.coders.settle(OPEN, "Taxes", "ash")
    settled = toy.responses()[OPEN - 1].standing
    assert (settled.source, settled.codes) == ("adjudicated", {toy.group().code_id("Taxes")})
    with pytest.raises(SurveyCoderError, match="in dispute"):
        toy.coders.settle(OPEN, "Jobs", "ash")


def test_reviewing_replaces_codes_imported_without_a_name(toy):
    record(toy, on_screen(toy, 1, [1, 2, 3]))
    standing = toy.responses()[0].standing
    assert (standing.source, standing.codes) == ("corrected", {1, 2, 3})


def test_a_decision_on_a_text_since_replaced_does_not_count(toy, tmp_path):
    stale = on_screen(toy, OPEN, [1])
    toy.import_file(write_csv(tmp_path / "new.csv", [["id", "text"], ["r120", "another text"]]), "text", id="id")
    assert "changed elsewhere" in record(toy, stale)[0]
    assert toy.responses()[OPEN - 1].standing.status == "open"


def test_skipped_responses_come_back_last_and_blank_ones_never(empty, tmp_path):
    empty.import_file(write_csv(tmp_path / "in.csv", [["text", "x"], *([text, 1] for text in "ab cd")]), "text")
    record(empty, on_screen(empty, 2), on_screen(empty, 1))
    assert [entry.response.text for entry in empty.queue("file")] == ["c", "d", "b", "a"]


def test_a_batch_with_an_impossible_decision_writes_nothing(toy):
    with pytest.raises(SurveyCoderError, match="not in the group"):
        record(toy, on_screen(toy, OPEN, [1]), on_screen(toy, OPEN + 1, [99]))
    assert log(toy, OPEN) == []


def test_a_doubt_outlives_another_coders_agreement_and_comes_with_a_skip(toy):
    toy.decide(OPEN, "Jobs", "kim", unsure=True, reason="or taxes?")
    toy.decide(OPEN, "Jobs", "lee")
    record(toy, on_screen(toy, 1, unsure=True, reason="check"))
    rows = exported(toy)
    assert (rows[OPEN - 1]["unsure"], rows[OPEN - 1]["reason"]) == (True, "or taxes?")
    assert (rows[0]["source"], rows[0]["unsure"], rows[0]["reason"]) == ("imported", True, "check")
