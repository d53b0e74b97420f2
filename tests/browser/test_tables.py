"""From a team's disputes to tables, quotations and a Word file, in the app."""

import io
import zipfile

from playwright.sync_api import expect

from tests.browser.test_double_clicks import press
from tests.reliability.test_teams import CODINGS, import_coding, statuses
from tests.surveys import write_csv
from tests.tables.studies import import_counts, import_rows, word_text


def open_tab(app, name):
    app.main.get_by_role("tab", name=name).click()
    app.settle()
    expect(app.main.locator('[data-testid="stException"], .sc-error')).to_have_count(0)


def test_results_from_the_first_chart_to_the_word_file(open_app, empty, axe):
    import_counts(empty, 200, {"cost->rent": 40, "cost->food": 70}, wave="Jan", constants={"shop": "North"})
    import_counts(
        empty, 200, {"cost->rent": 90, "cost->food": 70, "Strike": 30}, wave="Mar", constants={"shop": "South"}
    )
    app = open_app(empty, path="results")
    chart = app.main.get_by_test_id("stVegaLiteChart")
    expect(chart.locator("text", has_text="cost (net)")).to_be_visible()
    app.choose("Compare by", "shop")
    app.keys("Escape")
    expect(chart.locator("text", has_text="South")).to_be_visible()
    assert app.download("Download as SVG").startswith(b"<svg")

    app.main.get_by_role("button", name="Order and bands").click()
    app.page.get_by_role("combobox", name="Its values").fill("South")
    app.page.get_by_role("option", name="South").click()
    app.page.get_by_role("textbox", name="where bands begin").click(force=True)
    app.settle()
    press(app, "Arrange it so", "in your order")

    open_tab(app, "Table")
    expect(app.main.locator("th")).to_have_text(["Code", "All", "South (A)", "North (B)", "p"])
    app.main.get_by_test_id("stDataFrame").click(position={"x": 700, "y": 35 * 3 + 17})
    app.sees("with it, decided or suggested")
    for name in ("Over time", "Codes that go together", "Quotations and memos"):
        open_tab(app, name)
        assert not axe(app.page), name

    press(app, "Quote it")
    app.fill("A memo on this code", "Includes mortgages", confirm="Tab")
    press(app, "Save the memo", "Includes mortgages")
    assert (len(empty.quotations.all()), len(empty.memos.all())) == (1, 1)

    open_tab(app, "Word and Excel")
    text = word_text(io.BytesIO(app.download("Download for Word")))
    assert "South (A)" in text
    assert empty.quotations.all()[0].text in text
    assert "xl/workbook.xml" in zipfile.ZipFile(io.BytesIO(app.download("Download for Excel"))).namelist()
    app.fill("To run these tables again", "by shop")
    press(app, "Save the set", "is saved")
    assert empty.tables.make(saved="by shop").tables[0].by == "shop"

    open_tab(app, "Quotations and memos")
    press(app, "Unmark", "No longer a quotation")
    press(app, "Delete the memo", "Removed the memo")
    assert (empty.quotations.all(), empty.memos.all()) == ([], [])


def test_a_passage_selected_on_the_card_becomes_a_quotation(open_app, empty):
    empty.codebook.add({"Rent": ""})
    import_rows(empty, [["text"], ["😀 the rent is too high"]])
    app = open_app(empty, path="review")
    app.fill("Your name", "kim")
    app.on_card()
    app.card.locator("#text").select_text()
    app.keys("m")
    words = app.page.get_by_role("textbox", name="The words to quote")
    expect(words).to_have_value("😀 the rent is too high")
    words.fill("")
    words.press_sequentially("rent is 10")
    words.fill("rent is")
    press(app, "Mark as a quotation", "Marked as a quotation for “Rent”")
    [quotation] = empty.quotations.all()
    assert (quotation.start, quotation.end, quotation.coder) == (6, 13, "kim")
    assert statuses(empty) == ["open"], "what is typed in the dialog is no key for the card"


def test_disputes_are_settled_at_once(open_app, empty, tmp_path):
    for coder, codes in CODINGS.items():
        import_coding(empty, coder, codes)
    app = open_app(empty, path="coders")
    app.click("The whole study, by question, code and parent")
    assert zipfile.is_zipfile(io.BytesIO(app.download("Download this table")))
    app.click("Settle 2 disagreements at once")
    app.upload(write_csv(tmp_path / "agreed.csv", [["id", "codes"], [2, "Price"]]))
    press(app, "Settle from the file", "1 dispute settled, 1 left")
    app.click("Settle 1 disagreement at once")
    press(app, "Let their codes win", "1 dispute settled, 0 left")
    assert statuses(empty) == ["coded"] * 4
