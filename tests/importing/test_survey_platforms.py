"""Files as survey platforms and statistics programs write them."""

import pandas as pd
import pyreadstat
import pytest
import xlwt
from odf.opendocument import OpenDocumentSpreadsheet
from odf.table import Table, TableCell, TableRow
from odf.text import P

from coding import SurveyCoderError
from coding.cli.main import cli
from coding.formats.reading import read_table
from coding.workflows.importing.guessing import guess_columns
from tests.surveys import EXPORTS, exported, write_csv


def fields(project, *names):
    return [tuple(record[name] for name in names) for record in exported(project)]


@pytest.mark.parametrize(("name", "column", "rows", "with_text"), EXPORTS, ids=[export[0] for export in EXPORTS])
def test_real_exports_by_command(shared, empty, name, column, rows, with_text):
    cli(["import", str(empty.folder), str(shared / "exports" / name), "--text", column], standalone_mode=False)
    texts = [text for [text] in fields(empty, "text")]
    assert (len(texts), sum(bool(text.strip()) for text in texts)) == (rows, with_text)
    assert not any(text.startswith("b'") or text == "nan" for text in texts)


@pytest.mark.parametrize(
    ("name", "column", "wording"),
    [("qualtrics_legacy.csv", "Q2", "This is a free text question."), ("stata_strl.dta", "model", "Car model")],
)
def test_the_wording_comes_from_the_file(shared, empty, name, column, wording):
    empty.import_file(shared / "exports" / name, wording)
    assert [(q.name, q.wording) for q in empty.group().questions] == [(column, wording)]


def test_google_forms():
    why = "Why did you move here? Please explain, in your own words."
    table = read_table(
        "Form (Responses).csv",
        f'Timestamp,"{why}",How old are you?\n'
        "2024/03/01 9:15:02 AM GMT+1,my job moved and so did I,41\n"
        "2024/03/01 9:15:02 AM GMT+1,to be near family,\n"
        "2024/03/02 1:07:40 PM GMT+1,,29\n".encode(),
    )
    guess = guess_columns(table)
    assert (guess.text, guess.id, len(table.rows)) == ([why], None, 3)


def test_qualtrics_in_another_language_and_surveymonkey_with_several_boxes():
    table = read_table("q.csv", b"StartDate,ResponseId,Q1\nStartdatum,Antwort-ID,Warum?\n2024,R_1a,darum\n")
    assert (table.values("Q1"), table.wordings["Q1"]) == (["darum"], "Warum?")
    table = read_table("m.csv", b"Respondent ID,Name two things,,Party,\n,First,Second,Response,Other\n11,a,b,Green,\n")
    assert [table.values(f"Name two things: {box}") for box in ("First", "Second")] == [["a"], ["b"]]


def test_redcap_events_and_repeats_are_waves_and_checkboxes_no_codes(empty, tmp_path):
    header = ["record_id", "redcap_event_name", "redcap_repeat_instrument", "redcap_repeat_instance", "notes"]
    rows = [["1", "baseline", "", "", "feels fine now"], *(["1", "week_2", "visit", n, f"a bit {n}"] for n in "12")]
    file = write_csv(tmp_path / "r.csv", [[*header, "race___1", "race___2"], *([*row, "1", "1"] for row in rows)])
    guess = guess_columns(read_table("r.csv", file.read_bytes()))
    assert (guess.id, guess.text, guess.code_columns) == ("record_id", ["notes"], None)
    empty.import_file(file, "notes", id="record_id")
    assert fields(empty, "wave") == [("baseline",), ("week_2 visit 1",), ("week_2 visit 2",)]


@pytest.mark.parametrize("suffix", [".xls", ".ods"])
def test_older_workbooks_with_a_title_and_two_sheets(empty, tmp_path, suffix):
    sheets = {"About": [["Read me"]] * 9, "Data": [["Town survey"], [], ["id", "text"], ["007", "café – don’t"]]}
    book = xlwt.Workbook() if suffix == ".xls" else OpenDocumentSpreadsheet()
    for title, rows in sheets.items():
        if suffix == ".xls":
            sheet = book.add_sheet(title)
            for row, cells in enumerate(rows):
                for column, text in enumerate(cells):
                    sheet.write(row, column, text)
            continue
        book.spreadsheet.addElement(sheet := Table(name=title))
        for cells in rows:
            sheet.addElement(row := TableRow())
            for text in cells or [""]:
                row.addElement(cell := TableCell(valuetype="string"))
                cell.addElement(P(text=text))
    book.save(file := str(tmp_path / f"survey{suffix}"))
    empty.import_file(file, "text", id="id")
    assert fields(empty, "id", "text") == [("007", "café – don’t")]


@pytest.fixture(params=[".sav", ".dta"])
def labelled(request, tmp_path):
    """-9 is declared missing, in the way of each program."""
    missing_value = -9 if request.param == ".sav" else "a"
    frame = pd.DataFrame(
        {
            "id": [1001, 1002, 1003],
            "q5": ["taxes and jobs", "work", ""],
            "c1": [1, 2, missing_value],
            "c2": [2, missing_value, missing_value],
            "m1": [1, 2, missing_value],
            "m2": [1, 1, missing_value],
            "party": [1, missing_value, 2],
        }
    )
    topics = {1: "Taxes", 2: "Jobs"}
    yes_no = {1: "Yes", 2: "No"}
    options = {
        "column_labels": {"q5": "What matters most?", "m1": "Mentions: Taxes", "m2": "Mentions: Jobs"},
        "variable_value_labels": {"c1": topics, "c2": topics, "m1": yes_no, "m2": yes_no, "party": {1: "Green"}},
    }
    missing = {name: [missing_value] for name in frame.columns[2:]}
    path = tmp_path / f"survey{request.param}"
    if request.param == ".sav":
        pyreadstat.write_sav(frame, path, missing_ranges=missing, **options)
    else:
        pyreadstat.write_dta(frame, path, missing_user_values=missing, **options)
    return path


@pytest.mark.parametrize("codes", [{"codes": ["c1", "c2"]}, {"code_columns": ("m1", "m2")}])
def test_labels_name_the_codes_and_missing_values_are_empty(empty, labelled, codes):
    empty.import_file(labelled, "q5", id="id", keep="party", **codes)
    assert fields(empty, "id", "codes", "kept") == [
        ("1001", ["Taxes", "Jobs"], {"party": "Green"}),
        ("1002", ["Jobs"], {"party": ""}),
        ("1003", None, {"party": "2"}),
    ]
    assert empty.group().questions[0].wording == "What matters most?"


def test_a_labelled_file_that_is_cut_short_is_refused(empty, labelled):
    labelled.write_bytes(labelled.read_bytes()[:400])
    with pytest.raises(SurveyCoderError, match="cut short"):
        empty.import_file(labelled, "q5")


@pytest.mark.parametrize("codebook_first", [True, False])
def test_numbers_take_their_names_from_the_codebook(empty, tmp_path, codebook_first):
    book = write_csv(tmp_path / "book.csv", [["code", "label"], ["01", "Taxes"], ["12", "Jobs, wages"]])
    rows = [["text", "codes"], ["a", "1"], ["b", "12; 1.0"], ["c", "1, 12"], ["d", "99"]]
    if codebook_first:
        empty.codebook.import_file(book)
    message = str(empty.import_file(write_csv(tmp_path / "in.csv", rows), "text", codes="codes"))
    empty.codebook.import_file(book)
    both = ["Taxes", "Jobs, wages"]
    assert fields(empty, "codes") == [(["Taxes"],), (both,), (both,), (["99"],)]
    assert "No code had these numbers" in message
    assert "“99”" in message
    empty.codebook.merge(both, "Money")
    assert not empty.import_file(tmp_path / "in.csv", "text", codes="codes").new_codes


def test_the_first_guesses_for_real_exports(shared):
    def guess(name):
        return guess_columns(read_table(name, (shared / "exports" / name).read_bytes()))

    assert [column[:17] for column in guess("surveymonkey.csv").text] == ["In your own words"]
    assert guess("redcap_simple.csv").weight is None


def test_surveymonkey_with_only_boxes_for_other():
    table = read_table(
        "m.csv", b"respondent_id,Your party?,\n,Response,Other (please specify)\n11,Other,The pirate party\n"
    )
    assert (len(table.rows), guess_columns(table).text) == (1, ["Your party?: Other (please specify)"])


def test_the_first_field_of_redcap_is_its_id():
    content = b"pnum,redcap_event_name,notes\n1,baseline,feels fine now\n1,week_2,a bit worse\n"
    assert guess_columns(read_table("r.csv", content)).id == "pnum"


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Transport,Transport/Bus,Transport/Car", ["Bus Car,1,1", "Car,0,1"]),
        ("Q2[SQ001],Q2[SQ002]", ["1,1", "0,1"]),
        ("why - Topics,why - Parent Topics", ["Cost of living,Money", "Public transport,Services"]),
        ("Name", ["First Middle Last", "Given Family Other"]),
        ("Zeitstempel", ["2024/03/01 9:15:02 AM MEZ", "2024/03/02 9:17:02 PM MEZ"]),
    ],
)
def test_a_platforms_own_columns_are_neither_codes_nor_responses(headings, cells):
    content = f"{headings},why\n{cells[0]},the rent is high\n{cells[1]},too few buses\n"
    guess = guess_columns(read_table("a.csv", content.encode()))
    assert (guess.text, guess.codes, guess.code_columns) == (["why"], [], None)
