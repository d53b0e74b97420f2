from playwright.sync_api import expect

from coding.store import decisions
from coding.store.database import Database
from coding.workflows.review.queues import Order, Queue, remember_queue
from tests.surveys import exported, write_csv


def made(project):
    with Database(project.folder).read() as db:
        return decisions.latest_undoable(db, project.group().id, "kim", 1000)[::-1]


def review(open_app, project):
    with Database(project.folder).write() as db:
        db.set_fact("place of ", '{"coder": "kim"}')
    remember_queue(Database(project.folder), project.group(), "kim", Queue(Order.FILE))
    app = open_app(project, path="review")
    app.on_card()
    return app


def test_thirty_presses_without_a_pause_store_thirty_decisions(open_app, trained):
    suggested = [record["codes"] for record in exported(trained, suggestions=True)[120:150]]
    app = review(open_app, trained)
    app.keys(*["Enter", "Enter", "0"] * 10)
    app.saved()
    assert [decision.response for decision in made(trained)] == list(range(121, 151))
    assert [record["codes"] for record in exported(trained)[120:150]] == [
        c * (i % 3 < 2) for i, c in enumerate(suggested)
    ]
    expect(app.card.locator("#count")).to_have_text("150 of 160 coded, 10 left")

    app.keys(*["Enter"] * 10)
    app.go("Export")  # at once, with decisions still on their way
    app.sees("160 coded")
    app.go("Review")
    app.sees("Every response is coded")


def test_decisions_wait_out_a_dead_server_and_a_closed_tab(open_app, trained):
    app = review(open_app, trained)
    app.server.kill()
    app.keys("0", "0", "0")
    expect(app.card.locator("#saved")).to_have_text("Saving 3…")
    app.page.close()
    app.server.start()
    app = open_app(path="review")
    app.saved()
    assert [decision.response for decision in made(trained)] == [121, 122, 123]
    assert app.on_card() == 124

    app.server.kill()
    app.keys("0")
    app.server.start()
    app.saved()
    assert made(trained)[-1].response == 124
    assert app.on_card() == 125


def test_skip_back_and_undo(open_app, trained):
    app = review(open_app, trained)
    suggested = app.ticked()
    app.keys("0", "u", "s")
    assert app.on_card() == 123
    app.keys("b", "ArrowLeft")
    assert (app.on_card(), app.ticked()) == (121, [])
    app.keys("1", "Enter")
    assert app.on_card() == 123
    app.saved()
    assert [(row["status"], row["unsure"]) for row in exported(trained)[120:122]] == [
        ("coded", False),
        ("skipped", True),
    ]

    app.page.reload()
    assert app.on_card() == 123
    app.keys("z")
    assert (app.on_card(), app.ticked()) == (121, [])
    app.keys("z")
    app.card.get_by_role("button", name="Undo").click()
    assert (app.on_card(), app.ticked()) == (121, suggested)
    app.saved()
    assert made(trained) == []
    assert {row["status"] for row in exported(trained)[120:]} == {"open"}
    app.keys("Enter")
    assert app.on_card() == 122


def test_the_later_of_two_tabs_is_told(open_app, trained):
    first, second = review(open_app, trained), review(open_app, trained)
    first.keys("0")
    first.saved()
    second.keys("/", *"health", "Enter", "/", *"jobs", "Enter", "/", *"tax", "Enter", "Enter")
    second.sees("was changed elsewhere")
    assert [decision.response for decision in made(trained)] == [121, 121]


def test_all_of_74_codes_can_be_reached_and_one_more_made(open_app, trained):
    trained.codebook.add({f"Code {number}": "" for number in range(71, 0, -1)})
    trained.codebook.edit("Code 50", number="900")
    app = review(open_app, trained)
    app.toggle(*app.ticked())
    app.keys("/", *"nonsense", "Enter", "Escape")
    assert app.ticked() == [], "a slip of the finger must not make a code"
    app.keys("/", *"code 7", "Enter", "/", *"code 1", "ArrowDown", "Enter", "/", *"900", "Enter", "Enter")
    app.toggle(*app.ticked())
    app.keys("/", *"Pets", "ArrowDown", "Enter", "Enter")
    app.saved()
    app.keys("b")
    assert app.ticked() == ["Pets"]
    assert [row["codes"] for row in exported(trained)[120:122]] == [["Code 50", "Code 19", "Code 7"], ["Pets"]]

    app.keys("q", *"Ask", "Enter", *"Pets", "Enter")
    app.sees("” apply? Press Y or N.")
    asked = []
    for answer in "yn":
        asked.append(app.on_card() - 1)
        app.keys(answer)
    app.saved()
    assert [
        ("Pets" in row["codes"], "Pets" in row["unknown"]) for row in map(exported(trained).__getitem__, asked)
    ] == [
        (True, False),
        (False, False),
    ]


def decide_as_told(app):
    """False if the card has not moved on."""
    shown = None
    while not shown:  # the card is looked up each time, since a restart may replace its element
        app.on_card()
        shown = app.card.evaluate(
            """(card) => !card.querySelector("#response").hidden && [
                card.dataset.key,
                card.querySelector("#text").textContent[6],
                [...card.querySelectorAll(".row")].map(({ children: [box, key, name] }) => [
                    key.textContent, name.textContent, box.checked,
                ]),
            ]"""
        )
    key, told, rows = shown
    name = ["One", "Two", "Three"][int(told) - 1]
    app.keys(*(its_key for its_key, code, ticked in rows if ticked != (code == name)), "Enter")
    return app.card.get_attribute("data-key") != key


def test_200_fast_decisions_through_a_reload_and_a_restart(open_app, empty, tmp_path):
    """Each text names the keys that it is to get, so a misplaced decision shows."""
    wanted = [str(1 + number * 7 % 3) for number in range(230)]
    rows = [[f"press {key} for response {number}"] for number, key in enumerate(wanted)]
    empty.import_file(write_csv(tmp_path / "in.csv", [["text"], *rows]), "text")
    empty.codebook.add({"One": "", "Two": "", "Three": ""})
    with Database(empty.folder).write() as db:
        db.set_fact("place of ", '{"coder": "kim"}')
    app = open_app(empty, path="review")
    for number in range(200):
        if number == 60:
            app.page.reload()
        elif number == 119:
            app.saved()  # a busy server sends only five cards ahead, and they must last until the restart
        elif number == 120:
            app.server.kill()
        elif number == 123:
            app.server.start()
        # If the restart is slow, Streamlit covers the card with a dialog, which takes the keys until it is gone.
        while not decide_as_told(app):
            expect(app.page.get_by_role("dialog")).to_have_count(0)
    app.saved()
    coded = [(row["codes"], key) for row, key in zip(exported(empty), wanted, strict=True) if row["codes"] is not None]
    assert len(coded) == len(made(empty)) == 200
    assert all(codes == [["One", "Two", "Three"][int(key) - 1]] for codes, key in coded)
    assert empty.models.all()[0].about.trained_on > 0, "the quick model refreshed meanwhile"


def test_browse_filters_and_opens_a_response_in_the_card(open_app, trained):
    wanted = [entry for entry in trained.responses("levy") if entry.standing.status == "open"]
    app = open_app(trained, path="responses")
    app.fill("Search", "LEVY")
    app.choose("Status or source", "Not coded yet")
    app.choose("Code", "Taxes")
    app.sees(f"{len(wanted)} responses with this code")
    app.main.get_by_role("button", name="Edit").nth(1).click()
    app.press_button("Open in Review")
    assert app.on_card() == wanted[1].response.key


def test_coding_goes_on_beside_a_damaged_model(open_app, trained):
    (trained.models.all()[0].folder / "weights.safetensors").unlink()
    app = review(open_app, trained)
    app.sees("missing or damaged")
    app.keys("1", "Enter")
    app.saved()
    assert [decision.source for decision in made(trained)] == ["blind"]


def test_a_code_keeps_its_key_and_the_coder_can_choose_it(open_app, trained):
    app = review(open_app, trained)
    for _ in range(6):
        assert app.keys_on_card() == dict(zip(trained.group().codebook.names, "123", strict=True))
        app.keys("s")
    first = app.card.locator(".row .name").first.inner_text()
    app.keys("ArrowDown", "k", "s")
    app.sees("That key is taken")
    app.keys("k", "t")
    assert app.keys_on_card()[first] == "T"
    was_ticked = first in app.ticked()
    app.keys(" ")
    assert (first in app.ticked()) is not was_ticked
    app.saved()
    app.settle()
    app.page.reload()
    app.on_card()
    assert app.keys_on_card()[first] == "T"


def test_an_empty_search_ticks_nothing_and_the_end_of_a_queue_is_no_error(open_app, trained):
    app = review(open_app, trained)
    before = app.ticked()
    app.keys("/", "Enter")
    assert app.ticked() == before
    app.card.locator(".row").first.hover()
    app.keys(*"0" * 40)
    app.page.mouse.move(5, 5)
    app.sees("Every response is coded")  # the fixture fails on any error of a script


def test_changing_an_earlier_answer_says_that_its_copies_change(open_app, empty, tmp_path):
    empty.codebook.add({"Rent": "", "Buses": ""})
    empty.import_file(write_csv(tmp_path / "in.csv", [["text"], *[["the rent"]] * 3, ["buses"]]), "text")
    empty.decide(1, "Rent", "kim", propagate=True)
    app = review(open_app, empty)
    app.keys("b")
    app.sees("Saving also changes the codes of 2 identical answers")


def test_a_stopped_app_is_not_blamed_on_the_internet(open_app, trained):
    app = open_app(trained)
    app.server.kill()
    dialog = app.page.locator("[data-app-stopped]")
    expect(dialog).to_be_visible()
    assert "internet" not in dialog.inner_text()
    assert "Start it again" in dialog.evaluate("(dialog) => getComputedStyle(dialog, '::after').content")


def test_a_new_code_takes_two_enters_and_stays_in_view_after_what_if(open_app, trained):
    app = review(open_app, trained)
    app.keys("/")
    app.page.keyboard.type("Poverty")
    app.keys("Enter")
    app.sees("Press Enter to create it")
    app.keys("Enter", "w")
    app.answered()
    app.keys("Escape")
    app.on_card()
    assert "Poverty" in app.ticked()
    app.keys("?")
    expect(app.card.locator("#keys")).to_be_in_viewport(ratio=0.9)


def test_a_finished_queue_leads_on_and_export_names_unchecked_codes(open_app, empty, tmp_path):
    rows = [["text", "codes"], ["the rent", "Rent"], ["buses", ""], ["trams", ""]]
    empty.import_file(write_csv(tmp_path / "in.csv", rows), "text", codes="codes")
    empty.codebook.add({"Noise": ""})
    app = open_app(empty, path="export")
    app.sees("Nobody has checked 1 coded response for “Noise”")
    app.press_button("Check them")
    app.on_card()
    app.keys("n")
    app.press_button("Go on with the 2 not coded yet")
    assert app.on_card() in (2, 3)
