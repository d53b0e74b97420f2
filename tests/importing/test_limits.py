"""With the limits set low. `tests/performance/limits.py` meets the real ones."""

import io

import pytest
import xlsxwriter
from hypothesis import given
from hypothesis import strategies as st

from coding import Project, SurveyCoderError
from coding.domain import limits
from coding.formats import delimited
from tests.surveys import exported, repeating_sheet, write_csv, zipped

ROWS = "".join(f"{i},text {i}\n" for i in range(21))


@pytest.mark.parametrize(
    ("limit", "content", "message"),
    [
        ("RESPONSES", "id,text\n" + ROWS, "more than 20 rows"),
        ("RESPONSES", '{"text": "a"}\n' * 21, "more than 20 rows"),
        ("CELLS", "id,text\n" + ROWS, "limit is 20 cells"),
        ("CHARACTERS", "id,text\n1,a\n2," + "x" * 21, "Row 3 .* 21 characters"),
        ("FILE_BYTES", "id,text\n" + ROWS, "limit is"),
        ("UNPACKED_BYTES", zipped({"a.csv": ROWS}), "unpacks to"),
    ],
    ids=range(6),
)
def test_a_file_past_a_limit_is_refused(empty, tmp_path, monkeypatch, limit, content, message):
    monkeypatch.setattr(limits, limit, 20)
    (file := tmp_path / "in.csv").write_bytes(content.encode() if isinstance(content, str) else content)
    with pytest.raises(SurveyCoderError, match=message):
        empty.import_file(file, "text")
    assert not empty.folder.exists()


def test_a_group_may_be_filled_to_its_limit_and_imported_again(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RESPONSES", 21)
    (file := tmp_path / "in.csv").write_text("id,text\n" + ROWS)
    assert empty.import_file(file, "text").added == empty.import_file(file, "text").known == 21
    with pytest.raises(SurveyCoderError, match="would have 42 responses"):
        empty.import_file(file, "text", wave="2")


def test_line_breaks_and_separators_within_cells_do_not_count(empty, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "RESPONSES", 21)
    monkeypatch.setattr(limits, "CELLS", 42)
    rows = [[i, ['one,\ntwo,\n"three"', "a,b,c,d,e,f"][i % 2]] for i in range(21)]
    assert empty.import_file(write_csv(tmp_path / "in.csv", [["id", "text"], *rows]), "text").added == 21


@given(st.text("a\r\n\x0b\u2028"), st.integers(1, 9))
def test_a_large_text_has_the_same_lines_wherever_it_is_cut(text, piece_length):
    assert list(delimited._split_lines(text, piece_length)) == list(io.StringIO(text, newline=""))


def test_a_stray_cell_in_the_far_corner_is_refused_before_it_takes_all_memory(empty, tmp_path):
    with xlsxwriter.Workbook(out := io.BytesIO()) as book:
        sheet = book.add_worksheet()
        sheet.write_column(0, 0, ["text", "a"])
        sheet.write(1_000_000, 16_000, "x")
    (tmp_path / "in.xlsx").write_bytes(out.getvalue())
    with pytest.raises(SurveyCoderError, match="stray cell"):
        empty.import_file(tmp_path / "in.xlsx", "text")


@pytest.mark.parametrize(("rows", "columns", "message"), [(90_000, 1000, "stray cell"), (2**20, 1, "Save it as CSV")])
def test_repeated_rows_and_cells_count(empty, tmp_path, rows, columns, message):
    assert empty.import_file(repeating_sheet(tmp_path / "in.ods", 3, 1), "text").added == 3
    with pytest.raises(SurveyCoderError, match=message):
        empty.import_file(repeating_sheet(tmp_path / "in.ods", rows, columns), "text")


def test_an_archive_past_its_limit_is_refused(toy, tmp_path, monkeypatch):
    toy.write_archive(tmp_path / "a.scproject")
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1000)
    with pytest.raises(SurveyCoderError, match="unpacks to"):
        Project.open_archive(tmp_path / "a.scproject", tmp_path / "copy")


def test_the_longest_response_and_the_largest_codebook_work(empty, tmp_path):
    longest = ("wages and more " * limits.CHARACTERS)[: limits.CHARACTERS]
    rows = [["text", "codes"], [longest, "c0"], *([f"word{i % 4} {i}", f"c{i % 4}"] for i in range(20))]
    empty.import_file(write_csv(tmp_path / "in.csv", rows), "text", codes="codes")
    empty.codebook.add({f"c{i}": "" for i in range(limits.CODES)})
    empty.train("quick", embeddings=False)
    record = exported(empty)[0]
    assert record["text"] == longest
    assert len(record["probabilities"]) == limits.CODES
    with pytest.raises(SurveyCoderError, match="more than 1,000 codes"):
        empty.codebook.add({"one more": ""})
