"""Every button that writes acts once when it is double-clicked, quickly or slowly."""

import ast
import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from coding import Accounts, Project
from coding.store import jobs
from coding.store.database import Database
from tests.browser.test_server import PASSWORD
from tests.surveys import ROOT, exported, read_csv, write_csv

QUICKLY_AND_SLOWLY = pytest.mark.parametrize("pause", [20, 450], ids=["quickly", "slowly"])


def acted_once(app):
    """A second press would either show in the project, which each test checks, or be refused with an error."""
    expect(app.main.locator(".sc-error")).to_have_count(0)


def press(app, name, said=None, pause=150):
    app.double_click(re.compile(f"^{name}"), pause)
    if said:
        app.sees(said)
    acted_once(app)


def count_jobs(project):
    with Database(project.folder).read() as db:
        return jobs.latest(db, project.group().id).id


def test_every_button_that_writes_is_double_clicked_by_some_test():
    tests = "".join(path.read_text(encoding="utf-8") for path in Path(__file__).parent.glob("test_*.py"))
    pressed = re.findall(r'(?:press\(app, |double_click\()"([^"]+)"', tests)
    labels = [
        re.split(r"[{…]", ast.unparse(call.args[0]).removeprefix("label or ").lstrip("f").strip("'\""))[0]
        for path in (ROOT / "coding" / "ui").rglob("*.py")
        for call in ast.walk(ast.parse(path.read_bytes()))
        if isinstance(call, ast.Call) and re.search(r"(action|import)_button$", ast.unparse(call.func))
        if not isinstance(call.args[0], ast.Name)
    ]
    assert len(labels) > 30
    assert [label for label in labels if not any(each.startswith(label) for each in pressed)] == []


@QUICKLY_AND_SLOWLY
def test_the_codebook(open_app, toy, tmp_path, pause):
    app = open_app(toy, path="codebook")
    app.main.get_by_role("textbox", name="Type codes").fill("War\nPeace")
    press(app, "Add codes", "2 codes added", pause)
    app.upload(write_csv(tmp_path / "codes.csv", [["name", "definition"], ["Schools", "Any school"]]))
    press(app, "Add the file's codes", "1 code added", pause)
    app.tick_in_tree("Peace")
    app.fill("Name of the merged code", "War")
    press(app, "Merge them", "Merged", pause)
    app.tick_in_tree("War")
    app.choose("Before the code", "Jobs")
    press(app, "Move them", "Moved", pause)
    app.open_code("War")
    app.fill("Number", "7")
    press(app, "Save the code", "is saved", pause)
    app.open_code("Schools", "Split")
    app.fill("New codes, one a line", "One\nTwo", confirm="Tab")
    press(app, "Split it", "into “One”, “Two”", pause)
    app.tick_in_tree("Jobs")
    press(app, "Retire them", "Retired", pause)
    assert len(toy.group().changes) == 8
    for expected in (1, 2):
        press(app, "Undo", "Undone:", pause)
        assert sum(change.undone for change in toy.group().changes) == expected
    press(app, "Redo", "Redone: Split", pause)
    assert sum(change.undone for change in toy.group().changes) == 1


@QUICKLY_AND_SLOWLY
def test_imports_and_backups(open_app, tmp_path, pause):
    app = open_app(path="data")
    app.upload(write_csv(tmp_path / "town.csv", [["id", "text"], ["1", "more buses"], ["2", "fewer cars"]]))
    press(app, "Import", "2 responses added", pause)
    [folder] = (tmp_path / "home").glob("town*")
    project = Project(folder)
    app.go("Respondents")
    for weight in (1, 2):
        app.upload(write_csv(tmp_path / f"{weight}.csv", [["id", "weight"], ["1", weight], ["2", 1]]))
        press(app, "Join them", "joined to 2", pause)
        app.keys("Escape")  # a slow second click may have opened the list that has moved under it
    press(app, "Make these changes", pause=pause)
    assert len(project.imports.all()) == 3
    app.go("Imports")
    press(app, "Take back", "would happen", pause)
    press(app, "Take it back", "(taken back)", pause)
    assert [record.undone for record in project.imports.all()] == [True, False, False]
    app.go("Backups")
    press(app, "Restore", "Restored", pause)
    assert not any(record.undone for record in project.imports.all())
    app.go("Backups")
    press(app, "Back up now", "Backed up", pause)
    assert [backup.occasion for backup in project.backups()[:3]] == ["request", "restore", "undo"]


def test_projects_and_respondents(open_app, tmp_path):
    home = tmp_path / "home"
    app = open_app()
    press(app, "Try the sample", "model-written")
    [folder] = home.glob("Sample*")
    project = Project(folder)
    first_id = project.responses()[0].response.id
    app.go("Respondents")
    app.click("Exclude from results")
    app.fill("Ids, one a line", first_id, confirm="Tab")
    press(app, "Exclude them", "1 respondent excluded from")
    press(app, "Bring them back", "1 respondent brought back")
    app.click("Erase for good")
    app.fill("Ids to erase", first_id, confirm="Tab")
    app.click("I understand that this cannot be undone")
    press(app, "Erase them for good", "erased from the project")

    app.go("Rename or delete")
    app.fill("Name of the question", "likes")
    press(app, "Rename the question", "“like” is now called “likes”")
    press(app, "Delete the question", "is deleted")
    press(app, "Delete the group", "is deleted")
    assert len(project.deleted.all()) == 2
    press(app, "Recover", "is back")
    assert len(project.deleted.all()) == 1
    project.write_archive(tmp_path / "copy.scproject")
    app.fill("Name of the project", "Town")
    press(app, "Rename the project", "now called “Town”")
    press(app, "Delete the project", "“Town” is deleted")
    app.click("Deleted projects")
    press(app, "Recover", "“Town” is back")
    app.click("Open a project from elsewhere")
    app.upload(tmp_path / "copy.scproject")
    press(app, "Open the archive", "The archive is open")
    app.go("Add responses")
    app.click("The sample")
    press(app, "Load", "there already")
    assert sorted(path.parent.name for path in home.glob("*/project.sqlite")) == ["Town", "copy"]
    assert len(Project(home / "copy").imports.all()) == 2


def test_coders_the_card_and_the_audit(open_app, trained, tmp_path, without_encoder):
    app = open_app(trained, path="coders")
    for size in (2, 3):
        app.fill("Coders, separated by commas", "ann, lee")
        app.main.get_by_role("spinbutton", name="Responses for all of them").fill(str(size))
        press(app, "Assign", f"{size} in common")
    press(app, "Withdraw the rest", "2 responses withdrawn from “ann”")
    assert [len(trained.queue("blind", coder=coder)) for coder in ("ann", "lee")] == [3, 5]
    trained.coders.write_sheet(sheet := tmp_path / "sheet.csv", "lee")
    rows = [row | {"(no code)": "x"} for row in read_csv(sheet)]
    app.click("A coder on another computer")
    app.fill("That coder's name", "lee")
    app.upload(write_csv(sheet, [list(rows[0]), *(row.values() for row in rows)]))
    press(app, "Import the sheet", "5 coded")

    app.go("Audit")
    app.click("A round of another size, or of whole respondents")
    app.main.get_by_role("spinbutton", name="Size of the round").fill("20")
    press(app, "Draw this round")
    app.on_card()
    for name, coded in (
        ("No code applies", 1),
        ("No code applies", 2),
        ("Undo", 1),
        ("Undo", 0),
        ("Redo", 1),
        ("Skip", 1),
    ):
        app.double_click(name)
        app.saved()
        assert sum(record["source"] == "blind" for record in exported(trained)) == 5 + coded
    assert [record["status"] for record in exported(trained)].count("skipped") == 1
    app.go("Audit")
    app.click("Abandon this round")
    press(app, "Abandon it", "You need not read every response")

    names_of = trained.group().codebook.names_of
    suggested = {entry.response.key: names_of(entry.suggestion.codes) for entry in trained.responses()}
    for key in trained.audit.draw(tmp_path / "round.csv", 24).sample:
        trained.decide(key, suggested[key], "kim")
    app.page.reload()
    app.main.get_by_role("spinbutton", name="Least kappa").fill("0.4")
    app.keys("Enter")
    press(app, "Accept them", "Accepted unread:")
    trained.export(history := tmp_path / "history.csv", what="history")
    assert {row["undone"] for row in read_csv(history) if row["source"] == "automatic"} == {"0"}
    press(app, "Undo", "Undone: the acceptance")


def test_models(open_app, trained, tmp_path):
    trained.models.save(tmp_path / "own.scmodel")
    app = open_app(trained, path="models")
    app.click("Load a model file")
    app.upload(tmp_path / "own.scmodel")
    press(app, "Load model", "#2 is loaded")
    press(app, "Make active")
    assert (len(trained.models.all()), trained.group().active_model) == (2, 1)
    app.click("Train a model")
    app.click("Other kinds of model, settings and search")
    app.click("Unigram baseline")
    press(app, "Train", "Training has finished")
    assert count_jobs(trained) == 1


def test_the_download_of_the_language_model(open_app, toy, offline, monkeypatch):
    for name, value in offline.items():
        monkeypatch.setenv(name, value)
    app = open_app(toy, path="review")
    app.on_card()
    before = count_jobs(toy)
    press(app, "Download the language model from huggingface.co")
    assert count_jobs(toy) == before + 1


def test_accounts(open_app):
    Accounts().add("kim", PASSWORD, lead=True)
    Accounts().add("ann", PASSWORD)
    app = open_app(login=("kim", PASSWORD))
    app.click("Accounts")
    app.fill("Name", "bea")
    app.fill("Password", PASSWORD)
    press(app, "Save the account", "“bea” is now a coder")
    press(app, "Remove", "“ann” can no longer log in")
    assert [account.name for account in Accounts().all()] == ["bea", "kim"]
