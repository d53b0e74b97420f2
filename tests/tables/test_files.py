"""The files to hand in: Excel, Word, the web page and the figures."""

import zipfile

import docx
import pytest
from lxml import etree, html
from python_calamine import CalamineWorkbook

from coding import Project
from tests.audit.weighted_survey import complete_audit
from tests.surveys import command, read_csv
from tests.tables.studies import HOSTILE, import_counts, import_rows, only_table, row_of, word_text


def sheets_of(path):
    workbook = CalamineWorkbook.from_path(path)
    return {name: workbook.get_sheet_by_name(name).to_python() for name in workbook.sheet_names}


def test_four_countries_give_a_table_and_a_figure_in_word_and_excel(shared, tmp_path):
    project = Project(tmp_path / "concerns", create=True)
    by_hand = {}
    for country in ("DE", "FR", "PL", "US"):
        file = shared / "global_concerns" / f"{country}.csv"
        rows = [row for row in read_csv(file) if row["text"].strip()]
        codes = list(rows[0])[2:]
        project.import_file(file, "text", id="id", code_columns=(codes[0], codes[-1]), constants={"country": country})
        by_hand[country] = sum(row["War / Peace"] == "1" for row in rows) / len(rows)
    for suffix in ("xlsx", "docx"):
        command("tables", project.folder, tmp_path / f"tables.{suffix}", "--by", "country")

    sheets = sheets_of(tmp_path / "tables.xlsx")
    assert list(sheets) == ["Contents", "Table 1", "Together"]
    cells = next(row for row in sheets["Table 1"] if row[0] == "War / Peace")
    assert cells[2:6] == pytest.approx(list(by_hand.values()))
    assert "xl/charts/chart1.xml" in zipfile.ZipFile(tmp_path / "tables.xlsx").namelist()

    document = docx.Document(tmp_path / "tables.docx")
    header, *rows = ([cell.text for cell in row.cells] for row in document.tables[0].rows)
    assert header == ["Code", "All", "DE (A)", "FR (B)", "PL (C)", "US (D)", "p"]
    assert next(row for row in rows if row[0] == "War / Peace")[2].startswith(f"{100 * by_hand['DE']:.1f} BD")
    assert len(document.inline_shapes) == 1
    text = word_text(tmp_path / "tables.docx")
    for part in ("We analysed 5,346", "Figure 1.", "Biometrics", "Appendix: codebook"):
        assert part in text
    assert "Angelopoulos" not in text


def test_users_text_stays_text_in_every_format(empty, tmp_path):
    rows = [[f"{text} \x0b\x01 {row}", text, text] for text in HOSTILE for row in range(3)]
    import_rows(empty, [["text", "codes", "=place"], *rows])
    for key, code in zip((1, 4, 7), empty.group().codebook.names, strict=True):
        empty.quotations.add(key, code)
    for suffix in ("xlsx", "docx", "html", "svg", "csv"):
        empty.tables.make(tmp_path / f"out.{suffix}", by="=place", quote_with="=place")

    assert set(HOSTILE) <= {
        cell for sheet in sheets_of(tmp_path / "out.xlsx").values() for row in sheet for cell in row
    }
    with zipfile.ZipFile(tmp_path / "out.xlsx") as workbook:
        parts = b"".join(workbook.read(name) for name in workbook.namelist() if "worksheets" in name)
    assert b"<f>" not in parts
    assert b"External" not in parts
    page = html.parse(tmp_path / "out.html").getroot()
    assert not page.xpath("//script")
    figure = etree.parse(tmp_path / "out.svg")
    assert not figure.xpath("//*[local-name() = 'script']")
    for text in (word_text(tmp_path / "out.docx"), page.text_content(), " ".join(figure.getroot().itertext())):
        assert [each for each in HOSTILE if each not in text] == []
    assert not [cell for row in read_csv(tmp_path / "out.csv") for cell in row.values() if cell.startswith("=")]


def test_each_table_gets_a_figure_with_one_legend_and_a_trend_leaves_out_what_was_not_asked(empty, tmp_path):
    import_counts(empty, 50, {"Price": 10}, wave="Jan", constants={"shop": "North"})
    import_counts(empty, 50, {"Price": 20, "Strike": 5}, wave="Feb", constants={"shop": "South"})
    by_shop, by_wave = empty.tables.make(tmp_path / "figure.svg", by=["shop", "wave"]).files
    assert (by_shop.name, by_wave.name) == ("figure-1.svg", "figure-2.svg")
    labels = list(etree.parse(by_shop).getroot().itertext())
    assert (labels.count("North"), labels.count("undefined")) == (1, 0)
    assert len(etree.parse(by_wave).xpath("//*[@aria-roledescription = 'point']")) == 3
    [picture] = empty.tables.make(tmp_path / "figure.png").files
    assert picture.read_bytes().startswith(b"\x89PNG")
    for suffix in ("docx", "xlsx"):
        empty.tables.make(tmp_path / f"waves.{suffix}", by="wave")
    assert "not asked" in word_text(tmp_path / "waves.docx")
    sheet = sheets_of(tmp_path / "waves.xlsx")["Table 1"]
    assert next(row for row in sheet if row[0] == "Strike")[2:4] == ["not asked", pytest.approx(0.1)]


def test_tables_use_the_corrected_shares_and_letter_nothing_before_an_audit(surveyed, tmp_path, without_encoder):
    before = only_table(surveyed, by="party")
    assert before.test is None
    assert {(cell.low, cell.above) for row in before.rows for cell in row.cells} == {(None, ())}
    surveyed.tables.make(tmp_path / "before.docx", by="party")
    assert "uncorrected" in word_text(tmp_path / "before.docx")
    complete_audit(surveyed, 150)
    after = only_table(surveyed, by="party")
    assert row_of(after, "Health").cells[0][:3] == pytest.approx(surveyed.shares("party").levels["A"]["Health"][:3])
    assert after.test.p > 0.01


def test_a_study_of_several_groups_passes_over_one_without_codes(toy, tmp_path):
    import_counts(toy.in_group("shops"), 20, {"Price": 5})
    made = toy.tables.make(tmp_path / "study.docx")
    assert [table.group for table in made.tables] == ["shops"]
    assert "has no tables" in word_text(tmp_path / "study.docx")
