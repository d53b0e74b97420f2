"""Files in by upload, and looking after a project."""

from playwright.sync_api import expect

from coding import Project
from tests.surveys import EXPORTS, exported, write_csv


def test_every_real_export_by_upload(open_app, shared):
    app = open_app()
    for name, column, rows, with_text in EXPORTS:
        app.main.get_by_role("button", name="Upload my own file").click()
        expect(app.main.locator(".st-key-tab-here")).to_have_text("Add responses")
        app.upload(shared / "exports" / name)
        chosen = app.main.get_by_test_id("stMultiSelect").first
        expect(chosen.get_by_role("combobox")).to_be_visible()
        if (clear := chosen.get_by_role("button", name="Clear all")).count():
            clear.click()
            app.settle()
        app.choose("Responses to code", column[:40])
        app.keys("Escape")
        app.main.get_by_role("button", name="Import", exact=True).click()
        blank = f" ({rows - with_text} without text)" * (rows > with_text)
        app.sees(f"{rows} response{'s' * (rows > 1)} added{blank},")


def test_joining_excluding_purging_restoring_and_travelling(open_app, toy, tmp_path):
    app = open_app(toy, path="respondents")
    app.upload(write_csv(tmp_path / "weights.csv", [["id", "weight"], *([f"r{i}", 2] for i in range(160))]))
    app.press_button("Join them")
    app.sees("joined to 160 respondents")
    app.click("Exclude from results")
    app.fill("Ids, one a line", "r1\nr2", confirm="Tab")
    app.press_button("Exclude them")
    app.sees("2 respondents excluded")
    app.click("Erase for good")
    app.fill("Ids to erase", "r3", confirm="Tab")
    app.click("I understand that this cannot be undone")
    app.press_button("Erase them for good")
    app.sees("1 respondent with 1 response erased")

    app.go("Backups")
    (archive := tmp_path / "copy.scproject").write_bytes(app.download("Download the archive"))
    before = exported(toy)
    app.press_button("Restore")
    app.sees("Before variables were joined")
    assert len(exported(toy)) == 159
    assert not toy.group().weight

    (toy.folder / "project.sqlite").write_bytes(b"damaged" * 999)
    app.page.reload()
    app.press_button("Restore")
    app.sees("Restored")
    app.click("Open a project from elsewhere")
    app.upload(archive)
    app.press_button("Open the archive")
    app.sees("The archive is open")
    assert exported(toy) == exported(Project(tmp_path / "home" / "copy")) == before


def test_a_study_is_previewed_recoded_and_imported_in_one_go(open_app, tmp_path, axe):
    answers = {"France": ["more buses please", "the rent is high"], "Poland": ["too few trams", "no cheap flats"]}
    files = [
        write_csv(tmp_path / f"{country}.csv", [["id", "answer", "codes"], [1, first, "Bus"], [2, second, "Rent"]])
        for country, (first, second) in answers.items()
    ]
    app = open_app(path="data")
    app.main.locator("input[type=file]").set_input_files(files)
    app.click("Samples, such as countries")
    expect(app.main.locator(".sc-found-codes").first).to_have_text("Bus 1Rent 1")
    expect(app.main.get_by_role("button", name="Import", exact=True)).to_be_in_viewport()
    app.choose("Values to recode", "Bus")
    app.keys("Escape")
    app.fill("Read as", "Transport")
    expect(app.main.locator(".sc-found-codes").first).to_have_text("Transport 1Rent 1")
    assert axe(app.page) == []
    app.press_button("Import")
    app.is_on("Overview")
    records = exported(Project(tmp_path / "home" / "France and Poland"))
    assert [(each["kept"]["country"], each["codes"]) for each in records[::2]] == [
        ("France", ["Transport"]),
        ("Poland", ["Transport"]),
    ]
