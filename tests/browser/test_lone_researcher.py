"""One person, from an uncoded file to shares at a chosen margin, doing only what the screens advise."""

import re

import numpy as np
from playwright.sync_api import expect

from coding import Project
from tests.surveys import CUES, toy_rows, write_csv

ROWS = toy_rows(700)
MARGIN = 5  # percentage points
MOST_ROUNDS = 3


def code_by_cues(app, count):
    """Tick exactly the codes whose cue words stand in each response, whatever is suggested."""
    for _ in range(count):
        app.on_card()
        words = set(app.card.locator("#text").inner_text().split())
        codes = {name for name, cues in CUES.items() if words & set(cues)}
        app.toggle(*codes ^ set(app.ticked()))
        app.keys("Enter" if codes else "0")
    app.saved()


def test_from_an_uncoded_file_to_intervals_at_a_chosen_margin(open_app, tmp_path, without_encoder):
    app = open_app()
    app.press_button("Upload my own file")
    app.upload(write_csv(tmp_path / "town.csv", [["answer"], *([text] for text, _ in ROWS)]))
    app.press_button("Import")
    app.press_button("Next: find themes, for a first codebook")
    app.go("Codes")  # this researcher has a codebook in mind already
    app.fill("Type codes, one a line", "\n".join(CUES), confirm="Tab")
    app.press_button("Add codes")

    app.press_button("Next: code some responses")
    app.sees("Warm-up: 0 of 30 decided")
    code_by_cues(app, 30)
    app.main.get_by_role("link", name="Draw a random sample").click()
    app.is_on("Audit")
    app.main.get_by_role("spinbutton", name="The margin that you need").fill(str(MARGIN))
    app.keys("Enter")
    app.sees(f"A margin of ±{MARGIN}.0 points should need at most")

    draw = app.main.get_by_role("button", name=re.compile(r"Draw \d+ and code them blind"))
    decisions = 30
    for _ in range(MOST_ROUNDS):
        size = int(re.search(r"\d+", draw.inner_text())[0])
        draw.click()
        app.is_on("Review")
        app.sees(f"{size} left to code blind")
        code_by_cues(app, size)
        decisions += size
        app.sees(f"you made {decisions} decisions")
        if app.main.get_by_text("so you can stop here").count():
            break
    app.main.get_by_role("link", name="See the results").click()
    app.is_on("Results")
    app.sees(f"That meets the margin of ±{MARGIN}.0 points")
    expect(app.main.get_by_test_id("stVegaLiteChart").locator("text", has_text="Taxes")).to_be_visible()

    [database] = app.server.home.rglob("project.sqlite")
    results = Project(database.parent).shares()
    for name, share in results.codes.items():
        assert share.high - share.low <= 2 * MARGIN / 100
        # The app draws with a seed of its own, so the test allows twice the margin, which chance does not reach.
        assert abs(share.estimate - np.mean([name in codes for _, codes in ROWS])) < 2 * MARGIN / 100
    assert results.precision.decisions == decisions < results.precision.by_hand
