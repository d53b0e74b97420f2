import json
import re

import xlsxwriter
from playwright.sync_api import expect

from coding import Project
from tests.surveys import toy_rows


def charts(app):
    return app.main.get_by_test_id("stVegaLiteChart")


def test_on_anes_party(open_app, shared, offline, monkeypatch):
    """With no network, which also spares minutes of reading by the encoders."""
    for name, value in offline.items():
        monkeypatch.setenv(name, value)
    app = open_app()
    app.press_button("Load ANES 2008")
    app.click("From a folder")
    app.fill("The folder that holds clean_data", str(shared / "anes2008"))
    app.press_button("Load")
    app.sees("4,393 responses added, 3,948 coded")
    app.fill("Your name", "kim")

    app.sees("Next: draw a random sample")
    app.go("Models")
    app.sees("Training will take")
    app.click("Quick")
    app.press_button("Train")
    app.sees("training carries on")
    app.page.reload()
    app.sees("Sample F1 0.")
    app.click("Scores per code, confidence, and settings")
    app.sees("Precision: when the code is suggested")
    app.click("Confidence")
    expect(charts(app).locator("text", has_text="Whole set was right")).to_be_visible()

    app.go("Inspect")
    app.fill("Find a response", "abortion rights")
    app.sees("Coded as: “Policy-Liberty”")
    expect(app.main.get_by_role("rowheader", name="abortion").first).to_be_visible()
    assert b"abortion" in app.download("Download as SVG")
    app.go("Codes")
    app.open_code("Policy-Liberty", "Words")
    expect(charts(app).locator("text", has_text="abortion").first).to_be_visible()

    app.go("What-if")
    app.choose("Start from", "The paper's example")
    app.answered()
    app.main.get_by_role("button", name="gay", exact=True).click()
    expect(app.page.get_by_role("textbox", name="Edit the text")).to_have_value(re.compile("stance on issues"))
    expect(app.main.locator("#summary")).to_contain_text(re.compile(r"No longer suggested:[^\n]*Policy-Liberty"))
    app.main.locator("#pin").click()
    expect(app.main.locator("del")).to_have_text(["gay", "rights", "rep", "."])
    app.page.get_by_role("textbox", name="Edit the text").fill("they raise taxes and wreck the economy")
    app.sees("Now suggested: “Policy-Economic”")

    app.go("Review")
    app.on_card()
    app.keys("i")
    accepted_key, accepted = app.on_card(), app.ticked()
    assert accepted
    assert app.card.locator("mark").count()
    app.card.get_by_role("button", name="Accept").click()
    corrected_key, suggested = app.on_card(), app.ticked()
    app.card.locator(".row input").first.click()
    app.keys("/", *"electab", "Enter", "u", "r", *"odd one", "Enter", "Enter")
    app.saved()
    next_key = app.on_card()

    app.server.kill()
    app.server.start()
    app = open_app()
    app.press_button("Open")
    app.sees("3,950 of 4,393 coded")
    app.go("Export")
    rows = app.download_rows()
    assert len(rows) == 4393
    assert sum(row["source"] == "imported" for row in rows) == 3948

    def outcome(key):
        row = rows[key - 1]
        codes = {name for name in list(row)[3:36] if row[name] == "1"}
        return codes, row["source"], row["coder"], row["unsure"], row["reason"]

    assert outcome(accepted_key) == (set(accepted), "accepted", "kim", "0", "")
    # The finder toggles, and which response comes second depends on the processor's arithmetic.
    assert outcome(corrected_key) == (set(suggested[1:]) ^ {"Electability"}, "corrected", "kim", "1", "odd one")
    assert outcome(next_key) == (set(), "", "", "0", "")


def test_from_an_uploaded_workbook(open_app, tmp_path):
    with xlsxwriter.Workbook(tmp_path / "town survey.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["Respondent ID", "What matters most?", "Codes", "weight"])
        for i, (text, codes) in enumerate(row for row in toy_rows(140) if row[1]):
            sheet.write_row(i + 1, 0, [f"{i:03}", text, "; ".join(codes) * (i < 90), 1.5])
    (tmp_path / "empty.csv").touch()

    app = open_app(streamlit=True)
    app.press_button("Upload my own file")
    app.upload(tmp_path / "empty.csv")
    app.sees("“empty.csv” is empty")
    app.main.get_by_role("button", name="Remove empty.csv").click()
    app.settle()
    app.upload(tmp_path / "town survey.xlsx")
    app.press_button("Import")
    app.sees("90 coded")

    app.go("Codebook")
    app.fill("Type codes", "Jobs = Work and pay\nOther", confirm="Tab")
    app.press_button("Add codes")
    app.sees("1 code added, 1 updated")

    app.go("Models")
    app.click("Other kinds of model, settings and search")
    app.click("Linear model")
    app.press_button("Train")
    app.sees("Linear model #1")
    app.click("Other kinds of model, settings and search")
    app.click("LSTM")
    app.press_button("Train")
    app.go("Browse")
    app.sees("Show suggestions")
    app.go("Models")
    app.sees("LSTM #2")
    app.go("Inspect")
    expect(app.main.locator("th[scope=colgroup]")).to_contain_text(["Linear model #1", "LSTM #2"])
    app.press_button("Show more")
    app.page.get_by_text("Show integrated gradients (Captum)").click()
    app.sees("LSTM #2, integrated gradients")
    app.keys("Escape")

    app.go("Review")
    app.on_card()
    app.card.get_by_role("combobox", name="Queue").first.select_option("File order")
    app.sees("Respondent 090")
    accepted = app.ticked()
    app.keys("Enter")
    key, text = app.on_card(), app.card.locator("#text").inner_text()
    app.keys("w")
    app.is_on("What-if")
    expect(app.page.get_by_role("textbox", name="Edit the text")).to_have_value(text)
    app.main.locator("#back").click()
    app.is_on("Review")
    assert app.on_card() == key
    suggested = app.ticked()
    app.card.get_by_role("combobox", name="Add a code").click()
    app.card.get_by_role("option", name="Other").click()
    app.card.get_by_role("button", name="Save").click()
    app.saved()

    app.server.kill()
    app.server.start()
    app = open_app(path="export")
    app.click("CSV, one column of code names")
    first, second = app.download_rows()[90:92]
    assert (first["id"], set(first["codes"].split("; ")), first["source"], first["weight"]) == (
        "090",
        set(accepted),
        "accepted",
        "1.5",
    )
    assert (set(second["codes"].split("; ")), second["source"]) == ({*suggested, "Other"}, "corrected")
    app.click("JSON Lines")
    app.click("Fill undecided responses with the model's suggestions")
    app.sees("Counting suggested codes")
    assert json.loads(app.download().splitlines()[-1])["source"] == "suggested"
    assert Project(tmp_path / "home" / "town survey").group().active_model == 2
