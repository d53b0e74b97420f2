"""Several files, sheets and coded questions in one import."""

import pytest

from coding import Project, SurveyCoderError
from coding.formats.reading import read_table
from coding.workflows.importing.guessing import guess_coded_questions, guess_codes_after
from tests.surveys import command, exported, write_csv

HEADER = ["id", "likes", "like code", "dislikes", "dislike code"]
FRANCE = [HEADER, [1, "the quiet parks", "Parks", "the high rent", "Don’t know"], [2, "good buses", "Buses", "", ""]]
POLAND = [
    HEADER,
    [1, "many fast trams", "Buses,Parks", "no idea at all", "Don't know"],
    [2, "old trees", "Parks", "", ""],
]


@pytest.fixture
def plan(tmp_path):
    rows = [["file", "text", "id", "codes", "group", "constant country"]]
    for country, content in {"France": FRANCE, "Poland": POLAND}.items():
        write_csv(tmp_path / f"{country}.csv", content)
        rows += [[f"{country}.csv", f"{kind}s", "id", f"{kind} code", kind, country] for kind in ("like", "dislike")]
    return write_csv(tmp_path / "plan.csv", rows)


def test_two_questions_of_two_countries_are_one_import(empty, plan):
    command("import-study", empty.folder, plan)
    likes, dislikes = (exported(Project(empty.folder, group)) for group in ("like", "dislike"))
    assert [(each["id"], each["kept"]["country"], each["codes"]) for each in likes] == [
        ("1", "France", ["Parks"]),
        ("2", "France", ["Buses"]),
        ("Poland-1", "Poland", ["Parks", "Buses"]),
        ("Poland-2", "Poland", ["Parks"]),
    ]
    assert [(each["id"], each["codes"]) for each in dislikes][::2] == [
        ("1", ["Don’t know"]),
        ("Poland-1", ["Don’t know"]),
    ]
    [only] = empty.imports.all()
    empty.imports.undo(only.number)
    assert empty.groups() == []


def test_a_fault_in_the_last_part_names_it_and_imports_nothing(toy, plan, tmp_path):
    write_csv(tmp_path / "Poland.csv", [row[:-1] for row in POLAND])
    with pytest.raises(SurveyCoderError, match=r"“Poland.csv”, “dislikes”: .* no column “dislike code”"):
        toy.import_study(plan)
    assert len(toy.imports.all()) == 1


def test_several_coders_files_are_compared(empty, tmp_path):
    for coder, code in {"A": "Parks", "B": "Buses"}.items():
        write_csv(tmp_path / f"{coder}.csv", [["text", "codes"], ["green space", "Parks"], ["park and ride", code]])
    rows = [["File", "Text", "Codes", "Coder"], *([f"{coder}.csv", "text", "codes", coder] for coder in "AB")]
    empty.import_study(write_csv(tmp_path / "plan.csv", rows))
    assert [record["status"] for record in exported(empty)] == ["coded", "disputed"]


def test_a_plan_with_an_unknown_column_is_refused(empty, tmp_path):
    with pytest.raises(SurveyCoderError, match="call it “constant country”"):
        empty.import_study(write_csv(tmp_path / "plan.csv", [["file", "text", "country"], ["a.csv", "text", "France"]]))


def test_each_question_is_guessed_with_the_codes_that_follow_it(tmp_path):
    table = read_table("a.csv", write_csv(tmp_path / "a.csv", POLAND).read_bytes())
    questions = guess_coded_questions(table)
    assert {text: guess_codes_after(table, text, questions).codes for text in questions} == {
        "likes": ["like code"],
        "dislikes": ["dislike code"],
    }


def test_parts_that_clash_leave_no_project_behind(empty, plan, tmp_path):
    write_csv(tmp_path / "Poland.csv", [["id", "likes"], [1, "my job"], [2, "family nearby"]])
    rows = [["file", "text", "id"], ["France.csv", "likes", "id"], ["Poland.csv", "likes", "id"]]
    with pytest.raises(SurveyCoderError, match="give the file a constant"):
        empty.import_study(write_csv(tmp_path / "plan.csv", rows))
    assert not empty.folder.exists()
