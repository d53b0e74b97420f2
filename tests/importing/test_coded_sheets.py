"""Sheets that people have coded by hand, in the ways that they save them."""

import io

import pandas as pd
import pyreadstat
import pytest
import xlsxwriter

from coding import Reading, SurveyCoderError
from coding.formats.reading import read_table
from tests.surveys import command, exported, write_csv

BOTH = [["Wages", "Crime"], ["Wages"], ["Crime"]]


@pytest.fixture
def load(empty, tmp_path):
    def load(content, **options):
        file = tmp_path / "file"
        if isinstance(content, list):
            write_csv(file, content)
        else:
            file.write_bytes(content.encode() if isinstance(content, str) else content)
        return empty.import_file(file, "answer", **options)

    return load


@pytest.fixture
def with_codebook(empty, tmp_path):
    rows = [["number", "name"], [1, "Wages"], [2, "Crime"], [3, "Law, order"], [4, "Don't know"]]
    empty.codebook.import_file(write_csv(tmp_path / "codebook.csv", rows))


def codes_of(project):
    return [record["codes"] for record in exported(project)]


def sheet_of(cells):
    return [["answer", "codes"], *([f"answer {number}", cell] for number, cell in enumerate(cells))]


def workbook(fill):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        fill(book, book.add_worksheet("Data"))
    return out.getvalue()


def write_rows(sheet, rows, first=0):
    for number, row in enumerate(rows, first):
        sheet.write_row(number, 0, row)


def spss(tmp_path, columns, **options):
    pyreadstat.write_sav(pd.DataFrame(columns), tmp_path / "made.sav", **options)
    return (tmp_path / "made.sav").read_bytes()


JOINED = [
    *("Wages,Crime", "Wages, Crime,", "Wages\nCrime", "Wages\r\nCrime", "Wages|Crime", "Wages / Crime", "Wages+Crime"),
    *("['Wages', 'Crime']", "['Wages' 'Crime']", '["Wages","Crime"]', "[Wages, Crime]", 'c("Wages", "Crime")'),
    *('{"choices": ["Wages", "Crime"]}', "{'choices': ['Wages', 'Crime']}", "{Wages,Crime}", "('Wages', 'Crime')"),
]


@pytest.mark.parametrize("cell", JOINED)
def test_a_cell_is_split_where_its_parts_stand_alone(load, empty, cell):
    load(sheet_of([cell, "Wages", "Crime"]), codes="codes")
    assert [sorted(codes) for codes in codes_of(empty)] == list(map(sorted, BOTH))


@pytest.mark.parametrize("cell", [*JOINED, "1/2", "1, 2,", "1 2", "[1, 2]", "1\n2", "1 - Wages; 2. Crime", "1|Crime"])
def test_a_cell_is_split_where_its_parts_are_in_the_codebook(load, empty, with_codebook, cell):
    summary = load(sheet_of([cell]), codes="codes")
    assert (codes_of(empty), summary.new_codes) == ([["Wages", "Crime"]], [])


def test_a_name_with_a_separator_stays_whole(load, empty, with_codebook):
    summary = load(sheet_of(["Law, order, Wages", "9/11", "[Refused]", "Rent\ntoo high", "Crime/drugs"]), codes="codes")
    assert codes_of(empty) == [["Wages", "Law, order"], ["9/11"], ["[Refused]"], ["Rent too high"], ["Crime/drugs"]]
    assert "may be several: “Crime/drugs”" in str(summary)


def test_a_code_that_never_stands_alone_is_found_once_commas_are_known_to_separate(load, empty):
    summary = load(sheet_of(["Wages", "Crime", "Wages,Crime", "Wages,Rent"]), codes="codes")
    assert summary.new_codes == ["Wages", "Crime", "Rent"]
    assert "“Wages,Rent”" in str(summary)


@pytest.mark.parametrize("mark", ["#NULL!", ".", ".a", "#N/A", "NaN", "<NA>", "-"])
def test_marks_for_missing_are_no_codes(load, empty, mark):
    summary = load(f"answer,c1,c2\nlow pay,Wages,{mark}\nunread,{mark},{mark}\n", codes=["c1", "c2"])
    assert codes_of(empty) == [["Wages"], None]
    assert f"“{mark}” was read as not coded" in str(summary)


def test_names_that_differ_in_typography_are_one_code(load, empty, with_codebook):
    summary = load(sheet_of(["Don’t know", "Don`t know", "Work–life", "Work - life"]), codes="codes")
    assert codes_of(empty) == [["Don't know"], ["Don't know"], ["Work–life"], ["Work–life"]]
    assert summary.new_codes == ["Work–life"]


@pytest.mark.parametrize(
    ("yes", "no"), [("VRAI", "FAUX"), ("VERDADERO", "FALSO"), ("PRAWDA", "FAŁSZ"), ("✅", ""), ("✔", "✘"), ("✓", "x")]
)
def test_other_marks(load, empty, yes, no):
    rows = [["answer", "Wages", "Crime"], ["both", yes, yes], ["pay", yes, no], ["theft", no, yes]]
    load(rows, code_columns=("Wages", "Crime"))
    assert codes_of(empty) == BOTH


@pytest.mark.parametrize("labels", [("1. Yes", "2. No"), ("Oui", "Non"), ("Yes, mentioned", "Not named")])
def test_a_labelled_two_is_a_no(load, empty, tmp_path, labels):
    columns = {"answer": ["both", "pay", "theft"], "Wages": [1, 1, 2], "Crime": [1, 2, 1]}
    by_value = dict(enumerate(labels, 1))
    content = spss(tmp_path, columns, variable_value_labels={"Wages": by_value, "Crime": by_value})
    load(content, code_columns=("Wages", "Crime"))
    assert codes_of(empty) == BOTH


def test_an_unknown_mark_is_refused_until_it_is_recoded(load, empty):
    content = "answer,Wages,Crime\nboth,1,1\npay,1,2\ntheft,2,1\n"
    with pytest.raises(SurveyCoderError, match="recode that value"):
        load(content, code_columns=("Wages", "Crime"))
    load(content, code_columns=("Wages", "Crime"), recode={"2": "no"})
    assert codes_of(empty) == BOTH


def test_a_value_can_be_renamed_split_or_ignored(load, empty):
    recode = {"pay": "Wages", "pay and theft": "Wages; Crime", "?": "", "absent": "Crime"}
    summary = load(sheet_of(["pay and theft", "Pay; ?", "Crime", "?"]), codes="codes", recode=recode)
    assert codes_of(empty) == [*BOTH, None]
    assert "no value “absent”" in str(summary)


@pytest.mark.parametrize("heading", ["Why/{}", "Why? [{}]", "Why (choice={})", "Q1_{}", "Why: {}"])
def test_columns_that_carry_their_question_are_the_codebooks(load, empty, with_codebook, heading):
    first, last = heading.format("Wages"), heading.format("Crime")
    summary = load(
        [["answer", first, last], ["both", 1, 1], ["pay", 1, 0], ["theft", 0, 1]], code_columns=(first, last)
    )
    assert (codes_of(empty), summary.new_codes) == (BOTH, [])


def test_values_with_one_label_are_two_codes_and_slots_share_their_labels(load, empty, tmp_path):
    columns = {"answer": ["a", "b"], "first": [18, 1], "second": [None, 28]}
    labels = {"first": {1: "Wages", 18: "Misc", 28: "Misc"}}
    load(spss(tmp_path, columns, variable_value_labels=labels), codes=["first", "second"])
    assert codes_of(empty) == [["Misc (18)"], ["Wages", "Misc (28)"]]


def test_a_code_in_single_precision(load, empty):
    pd.DataFrame({"answer": ["a"], "code": pd.Series([2.3], dtype="float32")}).to_stata(out := io.BytesIO())
    assert load(out.getvalue(), codes="code").new_codes == ["2.3"]


def test_a_row_without_marks_is_named_and_can_mean_no_code(load, empty):
    content = "id,answer,Wages,Crime\n1,pay,x,\n2,hello,,\n3,,,\n"
    assert "1 response without any mark" in str(load(content, id="id", code_columns=("Wages", "Crime")))
    load(content, id="id", code_columns=("Wages", "Crime"), blank_means_no_code=True)
    assert codes_of(empty) == [["Wages"], [], None]


def test_an_emptied_cell_is_named(load, empty):
    load("id,answer,codes\n1,pay,Wages\n2,hello,\n", id="id", codes="codes")
    summary = load("id,answer,codes\n1,pay,\n2,hello,\n", id="id", codes="codes")
    assert "The codes of 1 response are now empty" in str(summary)
    assert codes_of(empty) == [["Wages"], None]


@pytest.mark.parametrize("header", ["answer,Code,Code,age", "answer,Code,,age"])
def test_every_column_under_a_heading_is_read(load, empty, header):
    load(f"{header}\nboth,Wages,Crime,30\npay,Wages,,40\ntheft,Crime,,50\n", codes="Code")
    assert codes_of(empty) == BOTH


def test_a_heading_that_returns_for_another_question_is_named_and_not_read(load, empty):
    summary = load("answer,Code,why,Code\npay,Wages,theft,Crime\n", codes="Code")
    assert (codes_of(empty), "not read: “Code (2)”" in str(summary)) == ([["Wages"]], True)


def two_header_rows(book, sheet):
    sheet.merge_range("A1:A2", "id")
    sheet.merge_range("B1:B2", "answer")
    sheet.merge_range("C1:D1", "Themes")
    sheet.write_row(1, 2, ["Wages", "Crime"])
    write_rows(sheet, [[1, "both", "x", "x"], [2, "pay", "x"], [3, "theft", "", "x"]], first=2)


@pytest.mark.parametrize("header_row", [None, 2])
@pytest.mark.parametrize(
    "content",
    [workbook(two_header_rows), "id,answer,Themes,\n,,Wages,Crime\n1,both,x,x\n2,pay,x,\n3,theft,,x\n"],
    ids=["xlsx", "csv"],
)
def test_a_header_of_two_rows(load, empty, content, header_row):
    load(content, id="id", code_columns=("Wages", "Crime"), reading=Reading(header_row=header_row))
    assert codes_of(empty) == BOTH


def test_the_upper_heading_stands_for_its_columns_of_marks(load, empty):
    load(workbook(two_header_rows), id="id", codes="Themes")
    assert codes_of(empty) == BOTH


@pytest.mark.parametrize(
    "content",
    [
        "id,answer,Wages,Crime\n1,both,1,1\n2,pay,1,0\n3,theft,0,1\n,Gesamt,2,2\n",
        "id,answer,Wages,Crime\n1,both,1,1\n2,pay,1,0\n3,theft,0,1\n,,2,2\n,Anteil,67%,67%\n",
        "id,answer,Wages,Crime\n,all,2,2\n1,both,1,1\n2,pay,1,0\n3,theft,0,1\n",
        "answer,Wages,Crime\nboth,x,x\npay,x,\ntheft,,x\nRazem,2,2\n",
        "answer,Wages,Crime\nboth,1,1\npay,1,0\nanswer,Wages,Crime\ntheft,0,1\n",
    ],
)
def test_totals_and_repeated_headers_are_passed_over_with_a_note(load, empty, content):
    summary = load(content, code_columns=("Wages", "Crime"))
    assert (codes_of(empty), len(summary.notes)) == (BOTH, 1)


@pytest.mark.parametrize("content", ["answer,A,B\na,1,0\nb,0,1\nboth,1,1\n", "id,answer,code\n1,a,1\n2,b,1\n3,c,2\n"])
def test_a_response_that_happens_to_equal_the_sums_stays(load, content):
    assert load(content).added == 3


def test_a_hidden_sheet_is_read_only_if_it_is_named(load):
    def fill(book, sheet):
        write_rows(sheet, [["answer"], ["pay"]])
        write_rows(old := book.add_worksheet("Old"), [["answer"], ["pay"], ["test"]])
        old.hide()

    assert load(workbook(fill)).added == 1
    assert load(workbook(fill), reading=Reading(sheet="Old")).added == 1


@pytest.mark.parametrize(
    ("choice", "expected"),
    [
        ("first", [("1", ["Wages"]), ("2", ["Wages"])]),
        ("last", [("2", ["Wages"]), ("1", ["Crime"])]),
        ("both", [("1", ["Wages"]), ("2", ["Wages"]), ("1 (2)", ["Crime"])]),
        ("combine", [("1", ["Wages", "Crime"]), ("2", ["Wages"])]),
    ],
)
def test_an_id_that_occurs_twice(load, empty, choice, expected):
    content = "id,answer,codes\n1,both,Wages\n2,pay,Wages\n1,both,Crime\n"
    with pytest.raises(SurveyCoderError, match=r"rows 2 and 4 .* keep the first"):
        load(content, id="id", codes="codes")
    load(content, id="id", codes="codes", repeated_ids=choice)
    assert [(record["id"], record["codes"]) for record in exported(empty)] == expected


def test_a_sheet_with_one_response_in_each_column(load, empty):
    content = "id,1,2,3\nanswer,both,pay,theft\nWages,1,1,0\nCrime,1,0,1\n"
    assert read_table("a.csv", content.encode()).note_arguments == ["transposed"]
    with pytest.raises(SurveyCoderError, match="turned round"):
        load(content)
    load(content, id="id", code_columns=("Wages", "Crime"), reading=Reading(transposed=True))
    assert codes_of(empty) == BOTH


def test_percentages_and_padded_ids_are_read_as_excel_shows_them(load, empty):
    def fill(book, sheet):
        sheet.write_row(0, 0, ["id", "answer"])
        for row, (share, shown) in enumerate([(0.5, "0%"), (0.125, "0%"), (45546, "d/m")], 1):
            sheet.write(row, 0, row, book.add_format({"num_format": "0000"}))
            sheet.write(row, 1, share, book.add_format({"num_format": shown}))

    summary = load(workbook(fill), id="id")
    assert [(record["id"], record["text"]) for record in exported(empty)][:2] == [("0001", "50%"), ("0002", "12.5%")]
    assert "In row 4, the response is a number or a date" in str(summary)


def test_a_dry_run_lists_the_codes_with_their_counts(load):
    assert "“Wages” 2, “Crime” 1" in str(load(sheet_of(["Wages; Crime", "Wages"]), codes="codes", dry_run=True))


def test_a_codebook_names_the_columns_that_it_does_not_read(empty, tmp_path):
    file = write_csv(tmp_path / "c.csv", [["Nr.", "Name", "Colour"], [7, "Wages", "red"]])
    assert "not read: “Colour”" in empty.codebook.import_file(file)
    assert [code.number for code in empty.group().codebook] == ["7"]


def test_a_codebook_with_merged_categories_on_a_named_sheet(empty, tmp_path):
    def fill(book, sheet):
        write_rows(sheet, [["name"], *([letter] for letter in "abcdef")])
        write_rows(
            codes := book.add_worksheet("Final"), [["Category", "Code"], ["", "Wages"], ["", "Hours"], ["", "DK"]]
        )
        codes.merge_range("A2:A3", "Work")

    (tmp_path / "c.xlsx").write_bytes(workbook(fill))
    command("codebook", "import", empty.folder, tmp_path / "c.xlsx", "--sheet", "Final")
    assert [(code.name, code.parent) for code in empty.group().codebook][:2] == [("Wages", "Work"), ("Hours", "Work")]
    assert empty.group().codebook.find("DK").parent == ""


def test_a_merged_heading_covers_its_columns_and_an_unnamed_column_of_remarks_is_named(load, empty):
    def fill(book, sheet):
        write_rows(sheet, [["answer"], ["both", "Wages", "Crime", "ask again"]])
        sheet.merge_range("B1:C1", "Code")

    assert "not read: “Column 4”" in str(load(workbook(fill), codes="Code"))
    assert codes_of(empty) == BOTH[:1]


@pytest.mark.parametrize(
    ("cells", "names"),
    [
        (["Pay | Low", "Pay | High"], ["Pay | Low", "Pay | High"]),
        (["Pay", "Rent", "Pay,Rent", "Rent, cost of"], ["Pay", "Rent", "Rent, cost of"]),
        (["Pay", "Rent", "Pay,Rent", "Tax,Pay", "Tax,Pay,Rent", "Noise,Dirt"], ["Pay", "Rent", "Tax", "Noise", "Dirt"]),
        (["[Pay, Rent]", "[Pay]", "set()", "[1 2]", "c(2, 3)"], ["Pay", "Rent", "1", "2", "3"]),
    ],
)
def test_which_codes_a_file_has(load, cells, names):
    assert load(sheet_of(cells), codes="codes").new_codes == names


def test_an_option_that_starts_with_no_is_not_a_no(load, empty, tmp_path):
    columns = {"answer": ["both", "pay", "theft"], "Wages": [1, 1, 0], "Crime": [1, 0, 1]}
    labels = {"Wages": {1: "No pay rise"}, "Crime": {1: "Not safe"}}
    load(spss(tmp_path, columns, variable_value_labels=labels), code_columns=("Wages", "Crime"))
    assert codes_of(empty) == BOTH


def test_columns_headed_by_the_numbers_of_subcodes(load, empty, with_codebook, tmp_path):
    empty.codebook.import_file(
        write_csv(tmp_path / "c.csv", [["number", "name"], ["3.1", "Police"], ["3.2", "Courts"]])
    )
    load("answer,3.1,3.2\nmore police,1,0\n", code_columns=("3.1", "3.2"))
    assert codes_of(empty) == [["Police"]]


@pytest.mark.parametrize(
    "content",
    [
        "id,answer,101,102\n,,Wages,Crime\n1,both,1,1\n2,pay,1,0\n3,theft,0,1\n",
        "Person,,Work,Safety\nid,answer,Wages,Crime\n1,both,1,✔\n2,pay,1,✗\n3,theft,✗,1\n",
        "answer,Wages,Crime\nboth,1,1\npay,1,\ntheft,,1\nSumme,7,2\n",
    ],
)
def test_further_layouts(load, empty, content):
    load(content, code_columns=("Wages", "Crime"))
    assert codes_of(empty) == BOTH


@pytest.mark.parametrize(
    "content",
    [
        "answer,Code,Code\n,DK,Blank\npay,Wages,\ntheft,Crime,\n",
        ",,answer,codes\n0,a,first,A\n1,b,second,B\n2,c,third,C\n",
        "answer,a,b\ngreat,2,2\nfine,1,1\ngood,1,1\n",
        "id,answer,a,b\n1,x y,1,1\n2,y z,1,1\n3,z x,2,2\n",
    ],
)
def test_a_response_is_taken_for_neither_a_header_nor_a_total(load, content):
    assert load(content).added == 3


def test_weights_that_are_stored_as_numbers_are_never_in_doubt(load, empty, tmp_path):
    load(spss(tmp_path, {"answer": ["a", "b"], "w": [1.125, 250]}), weight="w")
    assert [record["kept"]["w"] for record in exported(empty)] == ["1.125", "250"]


def test_an_id_that_is_set_apart_never_takes_anothers(load, empty):
    load("id,answer\n1,a\n1,b\n1 (2),c\n", id="id", repeated_ids="both")
    assert [record["id"] for record in exported(empty)] == ["1", "1 (3)", "1 (2)"]


@pytest.mark.parametrize(
    ("rows", "last_code"),
    [
        ([["Code", "Theme"], [1, "Pay"], [2, "Rent"]], ("Rent", "2", "")),
        ([["Code", "Subcode"], ["Cost", "Pay"], ["", "Rent"]], ("Rent", "", "Cost")),
        ([["Code", "No"], ["Pay", "Never for rent"], ["Rent", "Never for pay"]], ("Rent", "", "")),
        ([["parent", "name"], ["Cost", "Pay"], ["", "Other"]], ("Other", "", "")),
    ],
)
def test_a_codebooks_headings_are_read_by_what_stands_below_them(empty, tmp_path, rows, last_code):
    empty.codebook.import_file(write_csv(tmp_path / "c.csv", rows))
    assert [(code.name, code.number, code.parent) for code in empty.group().codebook][-1] == last_code


def test_slots_that_only_ever_hold_code_one_are_no_marks(load):
    assert load("answer,c1,c2\npay,1,.\nunread,.,.\n", codes=["c1", "c2"]).new_codes == ["1"]


def test_wide_headings_above_the_column_names(load, empty):
    load("About,,Coding\nid,answer,codes\n1,pay,Wages\n2,theft,Crime\n", id="id", codes="codes")
    assert codes_of(empty) == BOTH[1:]
