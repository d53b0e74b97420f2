"""From an uncoded file and no codebook to a coded export."""

from playwright.sync_api import expect

from tests.surveys import write_csv

TOPICS = [
    ["rent", "house prices", "mortgages", "landlords", "cost of flats", "housing costs"],
    ["buses", "trains", "trams", "bus stops", "railway", "public transport"],
    ["doctors", "nurses", "hospitals", "clinics", "dentists", "health care"],
]
TEXTS = [f"{start} {thing}" for things in TOPICS for thing in things for start in ("the", "local", "our")]


def test_through_themes_to_a_coded_export(open_app, tmp_path, encoder):
    app = open_app()
    app.press_button("Upload my own file")
    app.upload(write_csv(tmp_path / "town.csv", [["answer"], *zip(TEXTS * 2)]))
    app.press_button("Import")
    app.press_button("Next: find themes, for a first codebook")
    app.main.get_by_role("spinbutton", name="Themes").fill("3")
    app.keys("Enter")
    app.press_button("Find themes")
    app.sees("36 responses. Telling words")
    app.press_button("Add them to the codebook")
    app.sees("3 codes added")

    app.press_button("Next: code some responses")
    app.sees("The percentages are rough")
    app.sees("Also decides 1 identical answer")
    first = app.on_card()
    app.keys("Enter", "Enter", "z", "z")
    assert app.on_card() == first
    app.keys("i")
    app.sees("1 identical answer left")
    app.keys("i", *["Enter"] * 3)
    expect(app.card.locator("#count")).to_have_text("6 of 108 coded, 102 left")
    app.sees("3 of your last 3 suggestions accepted unchanged")

    app.go("Many at once")
    app.main.locator(".st-key-screenful label").first.click()
    app.keys("Control+Enter")
    app.sees("Saved: 22 responses coded")
    app.main.get_by_role("button", name="Undo the last batch").click()
    app.sees("Undone: 11 decisions")
    app.settle()
    app.main.locator(".st-key-screenful label:has(input:not(:checked))").click()
    app.settle()
    app.main.get_by_role("button", name="Confirm the ticked").click()
    app.sees("Saved: 24 responses coded")

    app.go("One at a time")
    app.sees("30 of 108 coded")
    for _ in range(39):
        app.on_card()
        app.keys("Enter")
    app.sees("Every response is coded")
    app.go("Export")
    app.click("CSV, one column of code names")
    rows = app.download_rows()
    assert sorted(row["source"] for row in rows) == ["accepted"] * 54 + ["propagated"] * 54
    by_topic = [[row["codes"] for row in rows[start : start + 18]] for start in (0, 18, 36)]
    usual = [max(codes, key=codes.count) for codes in by_topic]
    assert len(set(usual)) == 3
    assert all(codes.count(code) >= 16 for codes, code in zip(by_topic, usual, strict=True))

    app.go("Codebook")
    app.tick_in_tree(*usual[:2])
    app.press_button("Merge them")
    app.sees("Merged “")
    app.press_button("Undo")
    app.sees("Undone: Merged")
