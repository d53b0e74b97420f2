"""Ordinary slips on the screens lose nothing: a reload, a visit to another page, a second thought."""

import re
import shutil

from playwright.sync_api import expect

from coding import Accounts
from tests.browser.test_server import PASSWORD
from tests.surveys import exported, write_csv


def grid_with(app, heading):
    return app.main.get_by_test_id("stDataFrame").filter(has_text=heading).locator(".dvn-scroller")


def type_in_cell(app, grid, x, y, text):
    grid.scroll_into_view_if_needed()
    grid.dblclick(position={"x": x, "y": y})
    app.page.locator("#portal textarea").fill(text)
    app.keys("Enter")
    app.settle()


def count_coded(project):
    return sum(entry.standing.decided for entry in project.responses())


def test_a_tab_keeps_its_coder_through_a_reload(open_app, trained):
    trained.coders.assign(["Kim", "Lee"], 3)
    kim = open_app(trained)
    kim.fill("Your name", "kim")
    kim.go("Review")
    lee = open_app(path="review")
    lee.fill("Your name", "Lee")
    kim.page.reload()
    key = kim.on_card()
    expect(kim.page.get_by_role("textbox", name="Your name")).to_have_value("kim")
    kim.keys("0")
    kim.saved()
    assert (exported(trained)[key - 1]["coder"], exported(trained)[key - 1]["source"]) == ("Kim", "blind")


def test_the_only_lead_stays_a_lead(open_app):
    Accounts().add("kim", PASSWORD, lead=True)
    app = open_app(login=("kim", PASSWORD))
    app.click("Accounts")
    app.fill("Name", "Kim")
    app.fill("Password", "a new password")
    app.choose("Role", "Coder")
    app.press_button("Save the account")
    app.sees("is the only lead")
    expect(app.main.get_by_role("button", name="Remove")).to_have_count(0)
    app.main.get_by_role("button", name="Clear value").click()
    app.settle()
    app.press_button("Save the account")
    app.sees("You are logged out")
    assert Accounts().all() == [("kim", True)]


def test_erasing_takes_the_whole_person_whatever_was_chosen_before(open_app, empty, tmp_path):
    for wave in ("first", "second"):
        file = write_csv(tmp_path / "in.csv", [["id", "text"], ["7", wave], ["8", "stays"]])
        empty.import_file(file, "text", id="id", wave=wave)
    shutil.copy(empty.folder / "project.sqlite", empty.folder / "project (conflicted copy).sqlite")
    app = open_app(empty, path="respondents")
    app.sees("also holds “project (conflicted copy).sqlite”")
    app.click("Exclude from results")
    app.choose("Wave", "first")
    app.click("Erase for good")
    app.fill("Ids to erase", "7", confirm="Tab")
    app.click("I understand that this cannot be undone")
    app.press_button("Erase them for good")
    app.sees(re.compile("2 responses erased.*Not erased: whatever is in"))
    assert [record["id"] for record in exported(empty)] == ["8", "8"]


def test_an_import_that_overwrites_shows_what_first(open_app, toy, tmp_path):
    before = exported(toy)
    app = open_app(toy, path="data")
    app.upload(write_csv(tmp_path / "fix.csv", [["id", "text"], ["r0", before[0]["text"] + " indeed"]]))
    app.press_button("Import")
    app.sees("The text of 1 response changed")
    app.press_button("Cancel")
    assert exported(toy) == before
    app.press_button("Import")
    app.press_button("Make these changes")
    app.is_on("Overview")
    toy.decide(1, "Jobs", "kim")
    app.go("Imports")
    app.press_button("Take back…")
    app.sees("1 later decision removed too")
    app.press_button("Take it back")
    app.sees("(taken back)")
    assert exported(toy) == before


def test_a_split_waits_to_be_asked_and_quick_edits_of_questions_are_saved(open_app, toy):
    app = open_app(toy, path="codebook")
    app.click("Questions")
    grid = grid_with(app, "Attributes")
    width = grid.bounding_box()["width"]
    type_in_cell(app, grid, width / 2, 50, "What matters?")
    type_in_cell(app, grid, width - 40, 50, "like")
    [question] = toy.group().questions
    assert (question.wording, question.attributes) == ("What matters?", ("like",))

    only_jobs = next(record for record in exported(toy) if record["codes"] == ["Jobs"])
    toy.codebook.split("Jobs", ["Pay", "Work"])
    app.go("Browse")
    app.fill("Search", only_jobs["id"])
    expect(app.main.locator(".sc-code").first).to_have_text("Waiting to be asked")


def test_typed_work_survives_a_visit_to_another_page(open_app, toy, encoder):
    app = open_app(toy, path="codebook")
    app.main.get_by_role("textbox", name="Type codes").fill("Climate = Any mention of it")
    app.go("Find themes")
    app.choose("Among", "All responses")
    app.press_button("Find themes")
    type_in_cell(app, grid_with(app, "Telling words"), 220, 50, "My own name")
    app.go("Browse")
    app.go("Codes")
    expect(app.main.get_by_role("textbox", name="Type codes")).to_have_value("Climate = Any mention of it")
    app.go("Find themes")
    app.double_click("Add them to the codebook")
    app.is_on("Codes")
    assert "My own name" in toy.group().codebook.names
    assert len(toy.group().changes) == 2


def test_a_batch_keeps_its_ticks_and_is_undone_and_redone_with_a_word(open_app, trained):
    app = open_app(trained, path="batch")
    ticks = app.main.locator(".st-key-screenful").get_by_role("checkbox")
    labels = app.main.locator(".st-key-screenful label")
    for row in (0, 2):
        labels.nth(row).click()
        app.settle()
    app.click("With their other suggested codes")
    assert [ticks.nth(row).is_checked() for row in range(4)] == [False, True, False, True]
    app.double_click("Confirm the ticked")
    app.sees("Saved: 10 responses")
    assert count_coded(trained) == 130
    app.double_click("Confirm the ticked")
    app.sees("Left uncoded here: 2 responses that you unticked")
    assert count_coded(trained) > 130
    app.double_click("Undo the last batch")
    app.sees("Undone:")
    assert count_coded(trained) == 130
    ticks.first.focus()
    app.keys("z")
    app.sees("Undone: 10 decisions")
    app.settle()
    app.double_click("Redo")
    assert count_coded(trained) == 130

    app.go("One at a time")
    app.on_card()
    app.keys("z")
    app.sees(re.compile("Undone: the decision on response .*, and 9 more that were decided with it"))
    app.saved()
    assert count_coded(trained) == 120
    app.keys("Shift+Z")
    app.sees("Redone:")
    app.saved()
    assert count_coded(trained) == 130
