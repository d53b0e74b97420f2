"""The codebook, Browse, Train and Overview, as places to work in on a small screen."""

import json
import re

from playwright.sync_api import expect

from coding.store.database import Database
from tests.browser.test_double_clicks import press
from tests.surveys import exported, toy_file, write_csv

LONG_DEFINITION = "Any mention of work, of pay, or of the fear of losing either. " * 5


def test_the_tree_counts_and_is_rearranged_by_keyboard_and_by_dragging(open_app, toy):
    toy.codebook.add({"Spare": "", "Unused": ""})
    first, second, third, *_ = toy.group().codebook.names
    given = sum(bool({first, second} & set(record["codes"] or ())) for record in exported(toy))
    app = open_app(toy, path="codebook")
    app.main.get_by_role("textbox", name="Find a code").focus()
    app.keys("ArrowDown", " ", "ArrowDown", " ")
    app.sees("2 codes ticked")
    app.fill("Or a new category", "Money", confirm="Tab")
    app.press_button("Move them")
    expect(app.in_tree("Money")).to_contain_text(f"{given} given")

    app.in_tree("Unused").drag_to(app.in_tree(third), target_position={"x": 120, "y": 3})
    app.sees("1 code ticked")
    app.press_button("Move them")
    assert toy.group().codebook.names[2:] == ("Unused", third, "Spare")
    app.tick_in_tree("Unused", "Spare")
    app.press_button("Retire them")
    assert toy.group().codebook.names == (first, second, third)


def test_a_codes_view_is_whole_and_a_name_clash_loses_no_edit(open_app, trained):
    trained.codebook.edit("Jobs", definition=LONG_DEFINITION)
    app = open_app(trained, path="codebook")
    app.open_code("Jobs")
    definition = app.main.get_by_role("textbox", name="Definition")
    assert definition.evaluate("(field) => field.scrollHeight <= field.clientHeight + 1")
    app.click("Answers")
    expect(app.main.locator(".sc-quote").first).to_contain_text(re.compile("jobs|wages"))
    app.click("Agreement")
    app.sees("The model found 100% of those")

    app.click("Definition")
    app.fill("Definition", "Work alone", confirm="Tab")
    app.fill("Name", "TAXES")
    app.sees("Another code is called “Taxes”")
    app.press_button("Save the code")
    assert trained.group().code("Jobs").definition == "Work alone"
    app.fill("Name", "Taxes")
    press(app, "Merge the two", "Merged")
    assert set(trained.group().codebook.names) == {"Taxes", "Health"}


def test_browse_shows_whole_answers_filters_them_and_corrects_in_place(open_app, empty, tmp_path):
    long_text = "the rent has gone up again and " * 20 + "that is the end"
    for wave in ("spring", "autumn"):
        rows = [
            ["1", f"{wave}: {long_text}", "Rent", "old"],
            ["2", f"{wave} buses", "Buses", "young"],
            ["3", "", "", "old"],
        ]
        file = write_csv(tmp_path / "in.csv", [["id", "text", "codes", "age"], *rows])
        empty.import_file(file, "text", id="id", codes="codes", keep="age", wave=wave, coder="ann" * (wave == "spring"))
    empty.respondents.exclude("2", reason="speeder")
    app = open_app(empty)
    app.sees("4 of 4 responses coded")
    app.go("Browse")
    app.sees("4 responses.")
    app.sees("excluded from results: speeder")
    app.choose("Variable", "age")
    app.choose("Value", "old")
    app.choose("Wave", "autumn")
    expect(app.main.locator(".sc-answer p")).to_have_text([f"autumn: {long_text}"])
    app.press_button("Edit")
    app.choose("Codes of this response", "Buses")
    app.keys("Escape")
    press(app, "Save the codes")
    expect(app.main.locator(".sc-code")).to_have_text(["Rent", "Buses"])
    assert [exported(empty)[3][field] for field in ("source", "coder")] == ["corrected", "Coder 1"]
    app.choose("Coder", "ann")
    app.sees("No response matches")


def test_training_reports_in_view_keeps_its_settings_and_spares_a_loaded_model(open_app, trained, tmp_path):
    trained.models.save(tmp_path / "own.scmodel")
    loaded = trained.models.load(tmp_path / "own.scmodel")
    app = open_app(trained, path="models")
    expect(app.main.get_by_text("Keep the loaded model active")).to_be_in_viewport()
    app.click("Other kinds of model, settings and search")
    app.click("Linear model")
    app.fill("Strength of the L1 penalty", "lots")
    app.main.get_by_role("button", name="Train", exact=True).scroll_into_view_if_needed()
    expect(app.main.get_by_text("“lots” will not do")).to_be_in_viewport()
    app.fill("Strength of the L1 penalty", "0.05")
    app.page.set_viewport_size({"width": 1366, "height": 300})  # so that the page stays scrolled while it trains
    app.press_button("Train")
    expect(app.main.get_by_text(re.compile(r"Linear model #3 scores \d\.\d\d"))).to_be_in_viewport()
    assert trained.group().active_model == loaded.id
    app.page.set_viewport_size({"width": 1366, "height": 768})
    app.click("Other kinds of model, settings and search")
    expect(app.main.get_by_role("textbox", name="Strength of the L1 penalty")).to_have_value("0.05")


def test_training_can_start_from_another_groups_model(open_app, toy, tiny_encoder, tmp_path, encoder):
    first = toy.train("tuned", encoder=tiny_encoder(), epochs=1)
    later = toy.in_group("later")
    later.import_file(toy_file(tmp_path / "more.csv", coded=40), "text", id="id", codes="codes")
    app = open_app(toy, path="models")
    expect(app.main.get_by_text("Start from another question's model")).to_have_count(0)
    app.page.get_by_role("combobox", name="Question group").click()
    app.page.get_by_role("option", name="later").click()
    app.settle()
    app.choose("Start from another question's model", f"{first.title} of the group “main”")
    expect(app.main.get_by_role("button", name="Train", exact=True)).to_be_in_viewport()
    app.press_button("Train")
    app.sees("training carries on")
    app.go("Export")
    expect(app.page.get_by_text("The new model is ready.")).to_be_visible()
    app.go("Models")
    app.sees("Training has finished")  # although it ended out of sight
    with Database(toy.folder).read() as db:
        assert json.loads(db.execute("SELECT task FROM jobs").fetchone()[0])["start_from"] == first.id


def test_overview_shows_every_question_and_one_next_step(open_app, trained, tmp_path, without_encoder):
    names_of = trained.group().codebook.names_of
    suggested = {entry.response.key: names_of(entry.suggestion.codes) for entry in trained.responses()}
    for key in trained.audit.draw(tmp_path / "round.csv", 24).sample:
        trained.decide(key, suggested[key], "kim")
    trained.in_group("later").import_file(toy_file(tmp_path / "more.csv", coded=5), "text", id="id", codes="codes")
    app = open_app(trained)
    expect(app.main.locator(".sc-study td")).to_have_text(
        [re.compile(r"14\d of 160"), re.compile(r"±\d\.\d points"), "5 of 45", "Not known yet"]
    )
    expect(app.main.get_by_role("button", name=re.compile("^Next:"))).to_have_count(1)
    assert "Survey Coder is running at http://127.0.0.1:" in app.server.log.read_text()
    app.go("Export")
    with app.page.expect_download() as started:
        app.main.get_by_role("button", name="Download").first.click()
    assert started.value.suggested_filename.startswith(trained.folder.name)


def test_a_codes_answers_lead_to_browse_whose_editor_opens_in_view(open_app, trained):
    app = open_app(trained, path="codebook")
    app.open_code("Jobs", "Answers")
    app.press_button("Read and correct all its answers")
    app.is_on("Browse")
    expect(app.main.get_by_role("combobox", name="Code").first).to_have_value("Jobs")
    app.main.get_by_role("button", name="Edit").nth(5).click()
    expect(app.main.get_by_role("button", name="Save the codes")).to_be_in_viewport()
