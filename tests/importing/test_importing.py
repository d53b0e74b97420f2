"""Importing responses and their codes into a project."""

import sqlite3
from contextlib import closing

import pytest
import xlsxwriter

from coding import Project, SurveyCoderError
from coding.formats.reading import read_table
from coding.store.database import Database
from coding.workflows.codebook.files import read_codes_from_text
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.importer import import_table
from tests.surveys import command, exported


@pytest.fixture
def load(empty, tmp_path):
    def load(content, text="text", **options):
        (tmp_path / "file.csv").write_text(content, encoding="utf-8")
        return empty.import_file(tmp_path / "file.csv", text, **options)

    return load


def fields(project, *names):
    return [tuple(record[name] for name in names) for record in exported(project)]


def test_ids_and_texts_come_out_as_they_went_in(load, empty):
    summary = load("ID,Text \n007,NA\n7, spaced \n1e5,\n9007199254740993,0\n", id="id")
    assert (summary.added, summary.blank) == (4, 1)
    assert fields(empty, "id", "text") == [("007", "NA"), ("7", " spaced "), ("1e5", ""), ("9007199254740993", "0")]


def test_spellings_of_one_code_are_joined_and_named(load, empty):
    summary = load("text,codes\na,Taxes\nb,taxes ;1\nc,TAXES; 1.0\nd,01\ne,\nf,(no code)\ng,NA\n", codes="codes")
    assert [codes for [codes] in fields(empty, "codes")] == [
        ["Taxes"],
        ["Taxes", "1"],
        ["Taxes", "1"],
        ["1"],
        None,
        [],
        None,
    ]
    assert "“Taxes”, “taxes”, “TAXES” were read as one code" in str(summary)
    assert "“NA” was read as not coded" in str(summary)


def test_slot_columns(load, empty):
    load("text,c1,c2\na,Jobs,War\nb,,Jobs\n", codes=["c1", "c2"])
    assert fields(empty, "codes") == [(["Jobs", "War"],), (["Jobs"],)]


def test_among_zeros_a_blank_is_unknown(load, empty):
    load("text,A,B\na,1,\nb,0,0\nc,,\n", code_columns=("A", "B"))
    assert fields(empty, "codes", "unknown") == [(["A"], ["B"]), ([], []), (None, [])]


def test_among_marks_alone_a_blank_is_no(load, empty):
    load("text,A,B\na,x,\nb,,\n", code_columns=("A", "B"))
    assert fields(empty, "codes", "unknown") == [(["A"], []), (None, [])]


def test_a_new_code_is_unknown_on_earlier_decisions_even_after_a_reimport(load, empty):
    load("text,codes\na,Jobs\n", codes="codes")
    empty.codebook.add({"War": "Any war"})
    assert load("text,codes\na,Jobs\n", codes="codes").coded == 0
    assert fields(empty, "codes", "unknown") == [(["Jobs"], ["War"])]


def test_text_columns_join_their_groups(empty):
    table = read_table("a.csv", b"id,like,dislike,job,w\n1,a,b,c,1.5\n")
    groups = {"like": "town", "dislike": "town", "job": "work"}
    import_table(Database(empty.folder, create=True), table, Columns(list(groups), "id", weight="w", groups=groups))
    assert [(record["question"], record["kept"]) for record in exported(empty.in_group("town"))] == [
        ("like", {"w": "1.5"}),
        ("dislike", {"w": "1.5"}),
    ]
    with pytest.raises(SurveyCoderError, match="several groups") as refusal:
        empty.train()
    assert refusal.value.argument == "group"


def test_reimport(load, empty):
    first = "id,text,codes\n1,jobs,Jobs\n2,war,War\n3,tax,Tax\n"
    load(first, id="id", codes="codes")
    empty.decide(1, ["Jobs", "War"], "kim")
    before = exported(empty)
    again = load(first, id="id", codes="codes")
    assert (again.added, again.known, again.coded) == (0, 3, 0)
    assert exported(empty) == before

    summary = load("id,text,codes\n2,war,Jobs\n3,taxes now,\n4,new,\n", id="id", codes="codes")
    assert summary.changed == [("3", "tax", "taxes now")]
    assert "“tax” is now “taxes now”" in str(summary)
    assert fields(empty, "text", "codes", "status")[1:] == [
        ("war", ["Jobs"], "coded"),
        ("taxes now", None, "open"),
        ("new", None, "open"),
    ]


def test_a_later_wave_never_overwrites_an_earlier_one(load, empty):
    load("id,text\n1,old\n", id="id", wave="2024")
    load("id,text\n1,new\n", id="id", wave="2025")
    assert fields(empty, "id", "wave", "text") == [("1", "2024", "old"), ("1", "2025", "new")]


def test_two_coders_agree_or_dispute(load, empty):
    load("id,text,codes\n1,a,Jobs\n2,b,Jobs;War\n", id="id", codes="codes", coder="kim")
    assert load("id,text,codes\n1,a,Jobs\n2,b,Jobs\n", id="id", codes="codes", coder="lee").disputed == 1
    assert fields(empty, "codes", "source", "coder", "status") == [
        (["Jobs"], "blind", "kim; lee", "coded"),
        (None, None, "kim; lee", "disputed"),
    ]


BAD_FILES = [
    ("id,txet\n1,a\n", {}, "no column “text”. Did you mean “txet”"),
    ("id,text\n1,a\n", {"keep": "age"}, "no column “age”"),
    ("", {}, "is empty"),
    ("id,text\n8,a\n9,b\n8,c\n", {"id": "id"}, "id “8” occurs twice.* rows 2 and 4"),
    ("id,text\n8,a\n,b\n", {"id": "id"}, "Row 3 .* no id"),
    ("text,w\na,1\nb,heavy\n", {"weight": "w"}, "weight “heavy” in row 3"),
    ('text,w\na,950\nb,"1,204"\n', {"weight": "w"}, "“1,204” in row 3 .* thousands"),
    ("text,A,B\na,1,2\n", {"code_columns": ("A", "B")}, "“2” in the code column “B”"),
    ("text,A,a\na,1,0\n", {"code_columns": ("A", "a")}, "same code"),
    ("text,more,codes\na,b,c\n", {"text": ["text", "more"], "codes": "codes"}, "several text columns"),
]


@pytest.mark.parametrize(("content", "options", "message"), BAD_FILES)
def test_a_bad_file_creates_nothing(load, empty, content, options, message):
    with pytest.raises(SurveyCoderError, match=message):
        load(content, **options)
    assert not empty.folder.exists()


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [*BAD_FILES, ("text,codes\nfirst,New\nother,New\n", {"codes": "codes"}, "no id column to tell them apart")],
)
def test_a_bad_file_changes_nothing(load, empty, content, options, message):
    load("text\nfirst\nsecond\n")
    before = (empty.folder / "project.sqlite").read_bytes()
    with pytest.raises(SurveyCoderError, match=message):
        load(content, **options)
    assert (empty.folder / "project.sqlite").read_bytes() == before


def test_codebooks(empty, tmp_path):
    (tmp_path / "codes.csv").write_text("Name;Definition\nTaxes;Any tax\nJobs;\n")
    assert empty.codebook.import_file(tmp_path / "codes.csv") == "2 codes added, 0 updated."
    assert empty.codebook.add({"jobs": "Work", "taxes": ""}) == "0 codes added, 1 updated."
    assert [(code.name, code.definition) for code in empty.group().codebook] == [("Taxes", "Any tax"), ("Jobs", "Work")]
    assert [(code.name, code.definition) for code in read_codes_from_text("a=b = x = y\n\nWar=Any")] == [
        ("a=b", "x = y"),
        ("War", "Any"),
    ]
    with pytest.raises(SurveyCoderError, match="merge “Jobs” into it"):
        empty.codebook.edit("Jobs", name="TAXES")


def test_the_sample(empty):
    summary = empty.load_sample()
    records = exported(empty)
    group = empty.group()
    assert summary.added >= 400
    assert summary.coded * 3 == summary.added * 2
    assert not summary.notes
    assert len(group.codebook) == 12
    assert all(code.definition for code in group.codebook)
    assert len(group.questions) == 2
    assert len({record["text"] for record in records}) > 0.95 * len(records)
    assert "model-written" in group.about
    assert "model-labelled" in group.about


def test_what_is_no_project_is_refused_by_name(toy, tmp_path):
    with pytest.raises(SurveyCoderError, match="not a Survey Coder project"):
        Project(tmp_path)
    with closing(sqlite3.connect(toy.folder / "project.sqlite")) as db:
        db.execute("PRAGMA user_version = 99")
    with pytest.raises(SurveyCoderError, match="format 99"):
        Project(toy.folder)
    (toy.folder / "project.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(SurveyCoderError, match="damaged"):
        Project(toy.folder)


def test_a_later_wave_without_a_name_is_refused_but_corrections_are_not(load, empty):
    load("id,text,codes\n1,more jobs,Jobs\n2,end the war,War\n", id="id", codes="codes")
    with pytest.raises(SurveyCoderError, match="name the wave") as refusal:
        load("id,text\n1,climate\n2,housing\n", id="id")
    assert refusal.value.argument == "wave"
    assert fields(empty, "codes") == [(["Jobs"],), (["War"],)]
    assert len(load("id,text\n1,More jobs!\n2,end the wars\n", id="id").changed) == 2


def test_an_empty_row_among_nothing_but_answers_is_a_respondent(load, empty):
    load("text,codes\ntaxes,T\n,\njobs,J\n,\n", codes="codes")
    assert fields(empty, "id", "text") == [("1", "taxes"), ("2", ""), ("3", "jobs")]
    assert "row 3, were passed over" in str(load("age,text\n30,a\n,\n40,b\n", wave="2"))


@pytest.fixture
def two_sheets_and_a_total(tmp_path):
    path = tmp_path / "survey.xlsx"
    with xlsxwriter.Workbook(path) as workbook:
        workbook.add_worksheet("About").write(0, 0, "Read me")
        sheet = workbook.add_worksheet("Data")
        for number, row in enumerate([["id", "text"], [1, "jobs"], [2, "war"], ["Total", 2]]):
            sheet.write_row(number, 0, row)
    return path


def test_notes_on_a_guess_name_an_argument_and_no_option(empty, two_sheets_and_a_total):
    summary = empty.import_file(two_sheets_and_a_total, "text", id="id")
    assert summary.note_arguments == ["sheet", "last_row"]
    assert "You can name another." in str(summary)
    assert "name its last row." in str(summary)
    assert "--" not in str(summary)


@pytest.mark.parametrize(
    ("options", "last_line"),
    [
        ([], "Use the option --sheet or --last-row."),
        (["--sheet=Data"], "Use the option --last-row."),
        (["--last-row=3"], "Use the option --sheet."),
        (["--sheet=Data", "--last-row=3"], "2 responses added, 0 coded."),
    ],
)
def test_the_command_names_the_options_that_correct_a_guess(empty, two_sheets_and_a_total, options, last_line):
    result = command("import", empty.folder, two_sheets_and_a_total, "--text=text", *options)
    assert result.stdout.splitlines()[-1] == last_line


@pytest.mark.parametrize(
    ("content", "options", "argument"),
    [
        ("id,text\n1,taxes, jobs\n2,war\n", {}, "header_row"),
        ("id,text\n8,a\n,b\n", {"id": "id"}, "last_row"),
        ("text\n\0\1", {}, "encoding"),
    ],
)
def test_a_refusal_names_the_argument_that_may_help(load, content, options, argument):
    with pytest.raises(SurveyCoderError) as refusal:
        load(content, **options)
    assert refusal.value.argument == argument
