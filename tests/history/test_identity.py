"""Who a respondent is: across files, groups and waves."""

import shutil

import pytest

from coding import InvalidInputError, NotFoundError, Project
from tests.history.conftest import texts_of
from tests.respondents.test_respondents import files_with
from tests.surveys import command, exported, read_csv


@pytest.fixture
def namesakes(empty, csv_file):
    """Two different files without ids, both called data.csv, in the groups a and b."""
    empty.in_group("a").import_file(csv_file("text", "apples", "pears"), "text")
    empty.in_group("b").import_file(csv_file("text", "cats", "dogs"), "text")
    return empty


def test_a_row_number_never_identifies_somebody_across_files(namesakes):
    with pytest.raises(InvalidInputError, match=r"“data.csv:1”, “data.csv \(2\):1”"):
        namesakes.respondents.purge("1")
    namesakes.respondents.purge("data.csv (2):1")
    assert texts_of(namesakes.in_group("a")) == ["apples", "pears"]
    assert texts_of(namesakes.in_group("b")) == ["dogs"]
    assert files_with(namesakes.folder, "cats") == []


def test_people_of_different_files_have_their_own_rows_and_exclusions(namesakes, tmp_path):
    namesakes.in_group("b").respondents.exclude("2")
    namesakes.export(tmp_path / "out.csv", what="respondents")
    rows = [
        (row["id"], row["numbered in"], row["excluded"], row["a text: text"], row["b text: text"])
        for row in read_csv(tmp_path / "out.csv")
    ]
    assert rows == [
        ("1", "data.csv", "0", "apples", ""),
        ("2", "data.csv", "0", "pears", ""),
        ("1", "data.csv (2)", "0", "", "cats"),
        ("2", "data.csv (2)", "1", "", "dogs"),
    ]
    assert namesakes.respondents.excluded() == {("data.csv (2):2", ""): ""}
    assert "1 respondent brought back" in namesakes.respondents.include("data.csv (2):2")


@pytest.mark.parametrize("id_column", ["id", None])
@pytest.mark.parametrize("excluded_in", ["a", None])
def test_an_exclusion_reaches_a_question_that_is_imported_later(empty, csv_file, id_column, excluded_in):
    lines = ["id,like,dislike", "1,parks,noise", "2,shops,dirt"]
    empty.in_group("a").import_file(csv_file(*lines), "like", id=id_column)
    Project(empty.folder, excluded_in).respondents.exclude("1")
    empty.in_group("b").import_file(csv_file(*lines, name="renamed.csv"), "dislike", id=id_column)
    assert [record["excluded"] for record in exported(empty.in_group("b"))] == [True, False]
    empty.in_group("b").respondents.include("1")
    assert [exported(empty.in_group(name))[0]["excluded"] for name in "ab"] == [True, False]


def test_all_groups_share_variables_and_weights(empty, csv_file):
    file = csv_file("id,like,dislike,age,wt", "1,parks,noise,30,3", "2,shops,dirt,40,1")
    empty.in_group("a").import_file(file, "like", id="id", keep="age", weight="wt")
    summary = empty.in_group("b").import_file(file, "dislike", id="id")
    assert "“b” is weighted by “wt”" in str(summary)
    assert [record["kept"] for record in exported(empty.in_group("b"))] == [
        {"age": "30", "wt": "3"},
        {"age": "40", "wt": "1"},
    ]


def test_a_value_that_contradicts_another_groups_replaces_nothing(empty, csv_file):
    empty.in_group("a").import_file(csv_file("id,text,wt", "1,parks,3"), "text", id="id", weight="wt")
    summary = empty.in_group("b").import_file(csv_file("id,text,wt", "1,noise,5"), "text", id="id", weight="wt")
    assert "Both values are kept" in str(summary)
    empty.in_group("a").respondents.join(csv_file("id,wt", "1,4"), "id", weight="wt")
    assert [exported(empty.in_group(name))[0]["kept"] for name in "ab"] == [{"wt": "4"}, {"wt": "5"}]
    empty.respondents.join(csv_file("id,wt", "1,9"), "id", weight="wt")
    assert [exported(empty.in_group(name))[0]["kept"] for name in "ab"] == [{"wt": "9"}, {"wt": "9"}]


def test_a_column_that_differs_within_a_respondent_stays_with_its_response(empty, csv_file):
    file = csv_file("id,q,text,seconds,age", "1,like,parks,12,30", "1,dislike,noise,7,30")
    empty.import_file(file, "text", id="id", question="q", keep=["seconds", "age"])
    assert [record["kept"] for record in exported(empty)] == [
        {"seconds": "12", "age": "30"},
        {"seconds": "7", "age": "30"},
    ]


def test_the_next_wave_of_a_sparse_question_is_refused_without_a_name(empty, csv_file):
    first = [f"{number},{'taxes are too high' * (number < 30)},{'Tax' * (number < 30)}" for number in range(100)]
    empty.import_file(csv_file("id,text,codes", *first), "text", id="id", codes="codes")
    second = [f"{number},{'we need buses' * (15 <= number < 45)}" for number in range(100)]
    with pytest.raises(InvalidInputError, match="later wave"):
        empty.import_file(csv_file("id,text", *second), "text", id="id")
    assert sum(entry.standing.decided for entry in empty.responses()) == 30


def test_a_join_changes_only_the_people_in_its_file(empty, csv_file):
    for wave in "12":
        file = csv_file("id,text,codes,wt", f"a{wave},x,A,1", f"b{wave},y,B,20")
        empty.import_file(file, "text", id="id", codes="codes", weight="wt", wave=wave)
    empty.import_file(csv_file("id,text,codes", "c,x,A"), "text", id="id", codes="codes", wave="3")
    summary = empty.respondents.join(csv_file("id,w3", "c,2"), "id", weight="w3")
    assert not summary.changes_existing
    assert empty.shares().codes["A"].estimate == pytest.approx(4 / 44)


@pytest.fixture
def panel(empty, csv_file):
    for wave, text in (("1", "quillfeather"), ("2", "zanzibar")):
        empty.import_file(csv_file("id,text", f"7,{text}", "8,stays"), "text", id="id", wave=wave)
    return empty


def test_erasing_takes_the_whole_person_even_from_what_is_deleted(panel, csv_file):
    panel.in_group("other").import_file(csv_file("id,text", "7,ulaanbaatar"), "text", id="id")
    panel.in_group("other").delete_group()
    assert "3 responses erased" in panel.respondents.purge("7")
    assert [files_with(panel.folder, word) for word in ("quillfeather", "zanzibar", "ulaanbaatar")] == [[], [], []]


def test_erasing_one_wave_says_what_is_left(panel):
    assert "Not erased: 1 response of theirs in “main, wave 2”" in panel.respondents.purge("7", wave="1")


@pytest.mark.parametrize("imported_again", [False, True])
def test_erasing_reaches_the_backups_of_an_import_that_was_taken_back(empty, csv_file, imported_again):
    file = csv_file("text", "quillfeather", "stays")
    empty.import_file(file, "text")
    empty.imports.undo()
    if imported_again:
        empty.import_file(file, "text")
    empty.respondents.purge("1")
    assert files_with(empty.folder, "quillfeather") == []
    assert files_with(empty.folder, "stays")


def test_a_sync_tools_copy_is_named_on_opening_and_on_erasing(panel):
    shutil.copy(panel.folder / "project.sqlite", panel.folder / "project (conflicted copy).sqlite")
    assert "project (conflicted copy).sqlite" in command("imports", "list", panel.folder).stderr
    assert "Not erased: whatever is in “project (conflicted copy).sqlite”" in panel.respondents.purge("7")


@pytest.mark.parametrize("group", [None, "other"])
def test_a_project_that_was_moved_is_not_made_again(panel, csv_file, tmp_path, group):
    panel.folder.rename(tmp_path / "moved")
    with pytest.raises(NotFoundError, match="has been moved"):
        (panel.in_group(group) if group else panel).import_file(csv_file("text", "x"), "text")
    assert not panel.folder.exists()
