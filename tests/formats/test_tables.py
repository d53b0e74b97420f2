"""Files as people and spreadsheets save them."""

import io
import os

import pytest
import xlsxwriter

from coding import Reading, SurveyCoderError
from coding.formats.isolated import read_isolated
from coding.formats.reading import read_table
from coding.workflows.importing.guessing import guess_columns
from tests.surveys import zipped

CLEAN = [["id", "answer"], ["007", "café – don’t"], ["7", 'a, "b"\nc; d']]


def read_cells(content, **options):
    table = read_table("survey.csv", content.encode() if isinstance(content, str) else content, Reading(**options))
    return [table.columns, *(row for _, row in table.rows)]


def csv_text(separator=",", end="\n", after=""):
    rows = [["id", "answer"], ["007", "café – don’t"], ["7", '"a, ""b""\nc; d"']]
    return "".join(separator.join(row) + after + end for row in rows)


def workbook(**sheets):
    with xlsxwriter.Workbook(out := io.BytesIO(), {"strings_to_formulas": False}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return out.getvalue()


@pytest.mark.parametrize(
    "content",
    [
        csv_text(),
        csv_text().encode("utf-8-sig"),
        csv_text().encode("cp1252"),
        csv_text("\t").encode("utf-16"),
        csv_text("\t").encode("utf-16-le"),
        csv_text(";", "\r\n"),
        csv_text("|", "\r"),
        csv_text(after=","),
        "sep=;\n" + csv_text(";"),
        "My survey\n\n" + csv_text(),
        "My survey,\n,\n" + csv_text() + ",\n,\n",
        "Survey, wave 2\n\n" + csv_text(";"),
        csv_text(end="\n\n"),
        csv_text(", "),
        csv_text().replace("don’t", "don’t\0"),
        csv_text().replace("answer", " answer "),
        workbook(Data=CLEAN),
        workbook(Notes=[["Read me"]], Data=[["My survey"], [], *CLEAN]),
    ],
    ids=range(18),
)
def test_one_table_however_it_is_csv_text(content):
    assert read_cells(content) == CLEAN


def test_words_that_mean_missing_elsewhere_stay_as_typed():
    texts = ["NA", "None", "null", "n/a", "0", ""]
    assert [row[1] for row in read_cells("id,text\n" + "".join(f"{i},{t}\n" for i, t in enumerate(texts)))[1:]] == texts


def test_a_single_column_keeps_its_commas_and_its_blank_rows():
    rows = ["answer", "taxes, jobs", "", "war; peace", "health"]
    assert read_cells("\n".join(rows) + "\n\n") == [[row] for row in rows]
    assert read_cells('answer\n"a, b"\n"c\nd"\n') == [["answer"], ["a, b"], ["c\nd"]]


def test_commas_in_a_title_or_in_every_sentence():
    assert read_cells("Survey 2024, wave 1\n\nid,text,age\n1,a,30\n") == [["id", "text", "age"], ["1", "a", "30"]]
    assert read_cells("name\nTaxes, spending\nJobs, wages\nWar, peace\n")[1] == ["Taxes, spending"]


def test_quotes_in_a_file_that_never_quotes():
    assert read_cells('id\ttext\n1\t"Freedom" is all\n2\tsay "no')[1:] == [["1", '"Freedom" is all'], ["2", 'say "no']]


def test_unnamed_and_repeated_columns():
    assert read_cells(",text,text\n0,a,b\n1,c\n") == [["Column 1", "text", "text (2)"], ["0", "a", "b"], ["1", "c", ""]]


def test_excel_cells_read_as_they_look():
    rows = [["id", "text"], ["9007199254740993", 12], [7, 0.1 + 0.2], ["1e5", "=1+1"]]
    assert read_cells(workbook(Data=rows))[1:] == [["9007199254740993", "12"], ["7", "0.3"], ["1e5", "=1+1"]]


def test_a_sheet_or_an_encoding_can_be_named():
    assert read_cells(workbook(A=CLEAN, B=[["x"], ["y"]]), sheet="B") == [["x"], ["y"]]
    assert read_cells("text\nżółć".encode("cp1250"), encoding="cp1250")[1] == ["żółć"]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n", "is empty"),
        (b"id,text\n", "no rows"),
        (b"%PDF-1.7 ...", "a PDF"),
        (workbook(Data=CLEAN)[:900], "cut short"),
        (b"id,text\n1,taxes, jobs\n2,war\n", "Row 2 .* more cells"),
        (b'id,text\n1,"a, b"\n2,"cut sho', "Row 3 .* quotation mark"),
        (b'text\n"Obama" is good\n"two\nlines"\n', "quotation mark"),
        (bytes(range(256)), "not text"),
    ],
    ids=range(9),
)
def test_one_message_names_the_cause(content, cause):
    with pytest.raises(SurveyCoderError, match=cause):
        read_cells(content)


def test_guessing_columns():
    table = read_table(
        "a.csv",
        b"Case ID,age,party,why,what else,Weight\n"
        b"1,30,Green Party,too many cars in town,more trees would be nice,1.2\n"
        b"2,41,Green Party,the rent is far too high,nothing comes to mind,0.8\n"
        b"3,52,Green Party,nobody listens to us,a later bus home,1\n",
    )
    guess = guess_columns(table)
    assert (guess.id, guess.text, guess.weight, guess.codes) == ("Case ID", ["why", "what else"], "Weight", [])
    guess = guess_columns(read_table("c.csv", b"zip_code,Q1,comments\n10001,too many cars,\n94110,no work here,\n"))
    assert (guess.text, guess.codes) == (["Q1"], [])
    guess = guess_columns(read_table("b.csv", b"id,question,verbatim,A,B\n1,q1,yes,1,0\n1,q2,no,0,1\n"))
    assert (guess.id, guess.question, guess.text, guess.code_columns) == ("id", "question", ["verbatim"], ("A", "B"))


@pytest.mark.parametrize(
    "footer",
    ["Total,2\n", ",\nSource: our own panel,\nN = 2,\n", "Exported on 1 May by the panel\n", "Note:,two left early\n"],
)
def test_notes_and_totals_below_the_data_are_passed_over_and_named(footer):
    table = read_table("a.csv", (csv_text() + footer).encode())
    assert len(table.rows) == 2
    assert "notes or totals" in table.notes[0]
    assert len(read_cells(csv_text() + footer, last_row=9)) > 3


@pytest.mark.parametrize(
    "content",
    [
        "id,text,age,sex\n1,a,30,f\n2,b,40,m\n3,,,\n4,,,\n",
        "text,codes\ntaxes,T\njobs,J\nTotal mess,\n",
        "id,text,age,sex\n1,a,30,f\n2,b,40,m\n,no id,,\n",
        "name,text\nAnn Lee,a\nBo Yu,b\nCy Ng,\n",
    ],
)
def test_respondents_who_said_little_are_no_notes(content):
    assert len(read_cells(content)) == content.count("\n")


def test_the_header_row_can_be_named():
    assert read_cells("Town survey,2024\n" + csv_text(), header_row=2) == CLEAN
    with pytest.raises(SurveyCoderError, match=r"Row 9 .* no column names"):
        read_cells(csv_text(), header_row=9)


def test_the_sheet_that_has_the_column_is_read():
    content = workbook(Long=[["x"], *[["y"]] * 9], Data=CLEAN)
    assert read_table("a.xlsx", content, expected_columns=["Answer"]).columns == CLEAN[0]


def test_a_zip_of_one_table_is_read_and_one_of_two_refused():
    assert read_cells(zipped({"Town/survey.csv": csv_text(), "readme.md": ""})) == CLEAN
    with pytest.raises(SurveyCoderError, match="several tables"):
        read_cells(zipped({"a.csv": csv_text(), "b.csv": csv_text()}))


def test_json_lines_keep_numbers_as_written_and_name_a_broken_line():
    content = '{"id": 9007199254740993, "w": 1.50}\r\n\n{"id": "007", "text": "a\\ud83d", "codes": ["a;b", "c"]}\n'
    assert read_cells(content) == [
        ["id", "w", "text", "codes"],
        ["9007199254740993", "1.50", "", ""],
        ["007", "", "a\ufffd", '"a;b"; c'],
    ]
    assert read_cells('[\n {"text": "a"},\n {"text": null}\n]') == [["text"], ["a"], [""]]
    with pytest.raises(SurveyCoderError, match="Line 4"):
        read_cells(content + '{"id": "8", "te')


def test_what_may_have_been_lost_before_it_reached_us_is_named():
    assert "row 2 seems to hold" in read_table("a.tsv", b'id\ttext\n1\t"great\n2\tok\n3\ta 5"\n4\tfine\n').notes[0]
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        (sheet := book.add_worksheet()).write_column(0, 0, ["text", "a"])
        sheet.write_formula(2, 0, "=-rent", value="#NAME?")
    assert "“A3”" in read_table("a.xlsx", out.getvalue()).notes[0]


def test_a_first_line_that_is_the_wanted_column_is_not_split():
    question = "Was gefällt Ihnen, und warum?"
    assert read_table("a.csv", f"{question}\nParks, Ruhe\n".encode(), expected_columns=[question]).values(question) == [
        "Parks, Ruhe"
    ]


def test_a_reader_that_crashes_takes_nothing_with_it():
    assert read_isolated(lambda content: os.abort(), b"") is None
    assert read_cells(workbook(Data=CLEAN)) == CLEAN
