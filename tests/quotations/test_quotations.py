"""Quotations and memos, and how they follow merges, blinding, masking and erasing."""

import pytest

from coding import Project, SurveyCoderError
from coding.store.database import Database
from coding.workflows.quotations.marking import list_memos, list_quotations
from coding.workflows.review.blind_view import load_blind_view
from tests.surveys import command
from tests.tables.studies import import_rows, word_text

ANSWER = "The rent is zanily high, write to kim@example.org about it. Buses are fine."


@pytest.fixture
def quoted(empty):
    rows = [["1", ANSWER, "Rent", "North"], ["2", "Food costs more", "Food", "South"], ["3", "Buses", "", "South"]]
    import_rows(empty, [["id", "text", "codes", "region"], *rows])
    empty.decide(3, [], "lead")
    empty.quotations.add(1, "Rent", "rent is zanily high, write to kim@exa", coder="ann")
    empty.memos.add("Zanily angry", key=1, coder="ann")
    empty.memos.add("Includes mortgages", code="Rent", coder="ann")
    return empty


def codes_of(project):
    return [each.code for each in project.quotations.all()], [memo.code for memo in project.memos.all() if memo.code]


def test_a_quotation_is_the_answers_own_words(quoted):
    with pytest.raises(SurveyCoderError, match="own words"):
        quoted.quotations.add(1, "Rent", "rent is low")
    command("quotation", "add", quoted.folder, 2, "Food")
    assert [each.text for each in quoted.quotations.all()] == [
        "… rent is zanily high, write to kim@exa …",
        "Food costs more",
    ]
    command("quotation", "remove", quoted.folder, quoted.quotations.all()[0].number)
    assert "Food costs more" in (listed := command("quotation", "list", quoted.folder).stdout)
    assert "rent" not in listed


def test_they_follow_a_merge_its_undoing_and_a_split(quoted):
    quoted.codebook.merge(["Rent", "Food"], "Costs")
    assert codes_of(quoted) == (["Costs"], ["Costs"])
    quoted.codebook.undo()
    assert codes_of(quoted) == (["Rent"], ["Rent"])
    quoted.codebook.split("Rent", ["Flats", "Houses"])
    quoted.decide(1, ["Flats"], "kim")
    assert codes_of(quoted) == (["Flats"], ["Flats", "Houses"])


def test_a_blind_coder_sees_nothing_of_what_others_marked_on_a_waiting_response(quoted):
    import_rows(quoted, [["id", "text"], ["4", "Rent again"]])
    quoted.quotations.add(4, "Rent", coder="ann")
    quoted.memos.add("Surely rent", key=4, coder="ann")
    quoted.coders.assign(["bob", "cy"], 1)
    database = Database(quoted.folder)
    view = load_blind_view(database, quoted.group(), "bob")
    assert [each.response.id for each in list_quotations(database, quoted.group(), view)] == ["1"]
    assert [memo.text for memo in list_memos(database, quoted.group(), view)] == ["Zanily angry", "Includes mortgages"]


def test_documents_mask_an_address_that_the_passage_cuts_through_and_leave_out_the_excluded(quoted, tmp_path):
    quoted.tables.make(tmp_path / "masked.docx", mask=True, quote_with="region")
    text = word_text(tmp_path / "masked.docx")
    assert "rent is zanily high" in text
    assert "(region: North)" in text
    assert "kim@" not in text
    quoted.respondents.exclude(["1"])
    quoted.tables.make(tmp_path / "without.docx")
    assert "zanily" not in word_text(tmp_path / "without.docx")


def test_erasing_a_respondent_erases_their_quotations_and_memos(quoted):
    quoted.respondents.purge(["1"])
    assert (quoted.quotations.all(), [memo.text for memo in quoted.memos.all()]) == ([], ["Includes mortgages"])
    assert not [path for path in quoted.folder.rglob("*") if path.is_file() and b"anily" in path.read_bytes()]


def test_they_travel_in_an_archive(quoted, tmp_path):
    quoted.write_archive(tmp_path / "copy.scproject")
    copy = Project.open_archive(tmp_path / "copy.scproject", tmp_path / "copy")
    assert (copy.quotations.all(), copy.memos.all()) == (quoted.quotations.all(), quoted.memos.all())


def test_proposals_begin_with_a_typical_answer_and_then_vary(empty, without_encoder):
    typical = [f"the rent for our flat is far too high {ending}" for ending in ("now", "here", "today", "again")]
    other = "landlords demand enormous deposits"
    rows = [[text, "Rent"] for text in (*typical, typical[0], other)] + [["the buses never come on time", "Buses"]]
    import_rows(empty, [["text", "codes"], *rows])
    proposed = [entry.response.text for entry in empty.quotations.propose("Rent", 3)]
    assert proposed[0] in typical
    assert other in proposed
    assert len(set(proposed)) == 3
