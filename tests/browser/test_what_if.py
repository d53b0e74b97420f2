"""What-if answers as one types, and Inspect sets two models side by side."""

import re

from playwright.sync_api import expect

from tests.browser.test_card import review
from tests.browser.test_double_clicks import press


def editor(app):
    return app.page.get_by_role("textbox", name="Edit the text")


def row_of(app, code):
    return app.main.locator("#codes button").filter(has_text=code)


def test_no_key_is_lost_and_a_slow_answer_replaces_no_newer_one(open_app, trained):
    app = open_app(trained, path="what_if")
    app.answered()
    app.page.evaluate(
        """() => {
            const realFetch = window.fetch;
            let delay = 900;
            window.fetch = async (...request) => {
                const reply = await realFetch(...request);
                await new Promise((done) => setTimeout(done, (delay /= 3)));
                return reply;
            };
        }"""
    )
    editor(app).fill("taxes")
    app.keys(*["Backspace"] * 5)
    text = "😀 we really need more doctors, can't wait"
    editor(app).press_sequentially(text)
    expect(editor(app)).to_have_value(text)
    app.answered()
    app.page.wait_for_timeout(1000)
    expect(app.main.locator("#codes .suggested .name")).to_have_text(["Health"])
    expect(row_of(app, "Health").locator(".probability")).to_have_text(re.compile(r">?9\d%"))
    read = "(marks) => marks.map((mark) => [Number(mark.style.getPropertyValue('--strength')), mark.textContent])"
    assert max(app.main.locator("#colours mark").evaluate_all(read))[1] == "doctors"


def test_dropping_pinning_and_the_smallest_deletion(open_app, trained, axe):
    app = open_app(trained, path="what_if")
    app.choose("Start from", "A text of my own")
    editor(app).fill("we need jobs and doctors")
    app.keys("Control+Enter")
    app.answered()
    app.sees(re.compile("Without “(jobs|doctors)”, the model no longer suggests"))
    app.keys("Tab", "ArrowRight", "ArrowRight", "Enter")
    expect(editor(app)).to_have_value("we need and doctors")
    app.sees(re.compile(r"No longer suggested: “Jobs” \(>?\d+% → <?\d+%\)"))
    expect(row_of(app, "Jobs").locator(".change")).to_have_text(re.compile(r"−\d\d"))
    app.keys("Control+Enter")
    expect(app.main.locator("#pins del")).to_have_text(["jobs"])
    expect(app.main.locator("#pins")).to_be_in_viewport(ratio=1)
    assert b"Variant 1" in app.download("Download as SVG")
    assert not axe(app.page)

    app.go("Inspect")
    app.go("What-if")
    app.choose("Start from", "A text of my own")
    expect(editor(app)).to_have_value("we need and doctors")


def test_a_code_that_is_only_left_over_is_not_said_to_have_changed(open_app, empty):
    empty.load_sample()
    empty.train("linear", penalty=0.05)
    app = open_app(empty, path="what_if")
    app.answered()
    editor(app).fill("zzz")
    app.sees("For want of a better code")
    assert "Now suggested" not in app.main.locator("#summary").inner_text()


def test_it_opens_from_a_card_in_its_colours_and_goes_back_with_its_ticks(open_app, trained):
    app = review(open_app, trained)
    app.keys("s", "1", "2")
    key, ticked = app.on_card(), app.ticked()
    colour = "(element) => element.style.getPropertyValue('--colour')"
    on_card = app.main.locator("label").filter(has_text=ticked[0]).first.evaluate(colour)
    app.keys("w")
    app.is_on("What-if")
    app.answered()
    assert row_of(app, ticked[0]).evaluate(colour) == on_card != ""
    app.keys("Escape")
    app.is_on("Review")
    assert (app.on_card(), app.ticked()) == (key, ticked)


def test_a_text_that_waits_to_be_coded_blind_gets_no_answer(open_app, trained):
    trained.coders.assign(["Coder 1", "lee"], 3)
    app = open_app(trained, path="what_if")
    editor(app).fill(trained.queue("blind", coder="Coder 1")[0].response.text.upper())
    app.sees("waits to be coded blind")
    expect(app.main.locator("#codes button, #colours mark")).to_have_count(0)


def test_inspect_trains_the_missing_model_and_steps_by_key(open_app, trained):
    slip = trained.responses()[40].response
    trained.decide(slip.key, {"Taxes", "Jobs", "Health"} - set(trained.explain(slip.text).suggested), "kim")
    app = open_app(trained, path="inspect")
    app.sees("Respondent r0 ")
    app.keys("ArrowRight")
    app.sees("Respondent r1 ")
    app.choose("Step through", "Where a model and a person disagree")
    app.sees(f"Respondent {slip.id} ")

    press(app, "Train the LSTM")
    titles = app.main.locator("th[scope=colgroup]")
    expect(titles).to_contain_text(["Linear model #1", "LSTM #2"])
    assert trained.group().active_model == 1
    left, right = (title.bounding_box() for title in titles.all())
    assert left["y"] == right["y"]
    expect(app.main.locator("tbody th")).to_contain_text(slip.text.split())
    figure = app.download("Download as SVG")
    assert b"Linear model #1" in figure
    assert b"Probability here" in figure
