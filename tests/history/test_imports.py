"""Seeing what an import would change, and taking it back."""

import pytest

from coding import NotFoundError, NotReadyError
from tests.history.conftest import codes_of, texts_of
from tests.surveys import command, exported


def test_a_dry_run_shows_every_kind_of_change_and_makes_none(three, csv_file):
    three.respondents.join(csv_file("id,wt", "1,1", "2,1", "3,1"), "id", weight="wt")
    before = (three.folder / "project.sqlite").read_bytes(), three.backups()
    file = csv_file("id,text,codes,wt", "1,tax is higher,,1", "2,fees are high,Parks,1", "3,potholes,,")
    options = ["--text=text", "--id=id", "--codes=codes", "--weight=wt", "--dry-run"]
    said = command("import", three.folder, file, *options).stdout
    assert said.splitlines() == [
        "Nothing has been changed yet. This is what would happen:",
        "0 responses added, 3 there already, 1 coded.",
        "Codes in the file, with their counts: “Parks” 1.",
        "Results are weighted by “wt”.",
        "1 new code: “Parks”.",
        "The final codes of 1 response changed.",
        "The text of 1 response changed; earlier codes no longer count:",
        "  1: “tax is high” is now “tax is higher”",
        "“wt” is replaced for 1 respondent.",
        "Weights lost: 1 respondent will count for nothing in weighted results.",
        "The codes of 1 response are now empty in the file. An empty cell means “not coded yet”, so the earlier "
        "codes stay. To remove them, write (no code) or 0.",
    ]
    assert ((three.folder / "project.sqlite").read_bytes(), three.backups()) == before


def test_a_dry_run_makes_no_project(empty, csv_file):
    assert empty.import_file(csv_file("text", "x"), "text", dry_run=True).added == 1
    assert not empty.folder.exists()


def test_a_first_weight_for_some_says_that_the_others_lose_theirs(three, csv_file):
    assert three.respondents.join(csv_file("id,wt", "1,2"), "id", weight="wt", dry_run=True).lost_weights == 2
    assert not three.group().weight


def test_a_wrong_column_of_codes_is_taken_back_and_later_work_stays(three, csv_file):
    file = csv_file("id,text,region", "1,tax is high,North", "2,fees are high,South", "3,potholes,East")
    three.import_file(file, "text", id="id", codes="region")
    for number in range(10):
        three.codebook.edit("Tax", definition=f"Taxes {number}")
    three.decide(3, "East", "kim")
    removal = three.imports.undo()
    assert (removal.removed_codes, removal.kept_codes, removal.later_decisions) == (["North", "South"], ["East"], 0)
    assert codes_of(three) == ["Tax", "Fees", "East"]
    assert three.group().codebook.names == ("Tax", "Fees", "Roads", "East")
    assert three.group().code("Tax").definition == "Taxes 9"
    assert all(entry.standing.judged <= set(three.group().codebook.ids) for entry in three.responses())


def test_the_codes_alone_can_be_taken_back(three):
    three.decide(1, "Fees", "kim")
    three.imports.undo(codes_only=True)
    assert codes_of(three) == ["Fees", None, None]
    assert three.imports.undo().responses == 3


def test_a_wrong_first_import_and_a_mistyped_group_leave_nothing(three, csv_file):
    three.in_group("mian").codebook.import_file(csv_file("name,definition", "War,Any war"))
    assert three.imports.undo().removed_groups == ["mian"]
    assert three.imports.undo().removed_groups == ["main"]
    assert three.groups() == []
    with pytest.raises(NotReadyError, match="no import to take back"):
        three.imports.undo()


def test_the_command_says_how_many_decisions_depend_on_an_import_before_it_asks(three, csv_file):
    three.import_file(csv_file("id,text", "4,buses", "5,trams"), "text", id="id")
    three.decide([1, 4, 5], "Roads", "kim")
    declined = command("imports", "undo", three.folder, typed="n\n", check=False)
    assert declined.stderr.index("2 later decisions") < declined.stderr.index("Go on?")
    assert len(three.responses()) == 5
    command("imports", "undo", three.folder, "2", typed="y\n")
    assert codes_of(three) == ["Roads", "Fees", "Roads"]
    assert "(taken back)" in command("imports", "list", three.folder).stdout
    with pytest.raises(NotFoundError, match="taken back already"):
        three.imports.undo(2)


@pytest.mark.parametrize("order", [(2, 3), (3, 2)])
def test_replaced_texts_come_back_with_their_codes_in_any_order(three, csv_file, order):
    for text in ("tax is higher", "tax is highest"):
        three.import_file(csv_file("id,text", f"1,{text}"), "text", id="id")
        three.decide(1, "Roads", "kim")
    assert [three.imports.undo(number).later_decisions for number in order] == [1, 1]
    assert (texts_of(three)[0], codes_of(three)[0]) == ("tax is high", "Tax")


def test_joins_are_taken_back_in_any_order(three, csv_file):
    for name, value in (("wt", 1), ("wt", 2), ("w3", 3)):
        three.respondents.join(csv_file(f"id,{name}", *(f"{row},{value}" for row in "123")), "id", weight=name)
    states = []
    for number in (3, 4, 2):
        three.imports.undo(number)
        states.append((three.group().weight, exported(three)[0]["kept"]))
    assert states == [("w3", {"wt": "1", "w3": "3"}), ("wt", {"wt": "1"}), ("", {})]


def test_a_codebooks_definitions_come_back_unless_edited_since(three, csv_file):
    three.codebook.add({"Tax": "mine", "Fees": "mine"})
    three.codebook.retire("Roads")
    file = csv_file("name,definition", "Tax,theirs", "Fees,theirs", "Roads,", "War,")
    assert "replaced for “Tax”, “Fees”" in three.codebook.import_file(file, dry_run=True)
    three.codebook.import_file(file)
    three.codebook.edit("Fees", definition="edited")
    three.codebook.require_one_code()
    three.imports.undo()
    codebook = three.group().codebook
    assert [(code.name, code.definition) for code in codebook] == [("Tax", "mine"), ("Fees", "edited")]
    assert codebook.one_code


def test_a_copy_goes_with_the_response_that_it_was_copied_from(empty, csv_file):
    empty.import_file(csv_file("id,text", "1,same"), "text", id="id")
    empty.import_file(csv_file("id,text", "2,same"), "text", id="id")
    empty.codebook.add({"A": ""})
    empty.decide(2, "A", "kim", propagate=True)
    empty.imports.undo()
    assert codes_of(empty) == [None]


def test_taking_back_an_audits_sheet_reopens_what_was_accepted_on_it(trained, csv_file, tmp_path, without_encoder):
    sample = trained.audit.draw(tmp_path / "round.csv", 30).sample
    names_of = trained.group().codebook.names_of
    lines = [
        f"{response.id},{response.text},{';'.join(names_of(suggestion.codes)) or '(no code)'}"
        for response, _, suggestion, _ in trained.responses()
        if response.key in sample
    ]
    trained.import_file(csv_file("id,text,codes", *lines), "text", id="id", codes="codes", coder="kim")
    accepted = trained.audit.auto_accept(0.5).accepted
    assert trained.imports.undo().accepted_unread == accepted > 0
    assert codes_of(trained)[120:] == [None] * 40


def test_an_import_that_changes_nothing_is_not_on_record(three, csv_file):
    three.import_file(csv_file("id,text,codes", "1,tax is high,Tax"), "text", id="id", codes="codes")
    assert len(three.imports.all()) == 1
