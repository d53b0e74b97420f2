"""Two coders, adjudication, an audit, acceptance, results and the report."""

import re

from playwright.sync_api import expect

from tests.surveys import CUES, exported, toy_file

NAMES = list(CUES)


def listen(app):
    """Everything that the server sends this tab from now on."""
    frames = []
    app.page.on("websocket", lambda socket: socket.on("framereceived", lambda frame: frames.append(frame)))
    app.page.reload()
    app.settle()
    return frames


def code_blind(app, count, slip=None):
    """By the cue words, with a slip on one response."""
    for _ in range(count):
        key, words = app.on_card(), set(app.card.locator("#text").inner_text().split())
        codes = {name for name in NAMES if words & set(CUES[name])} ^ ({"Jobs"} if key == slip else set())
        app.toggle(*codes)
        app.keys("Enter" if codes else "0")
    app.saved()


def test_from_blind_coding_to_the_report(open_app, empty, tmp_path):
    empty.import_file(toy_file(tmp_path / "toy.csv", coded=150, uncoded=300), "text", id="id", codes="codes")
    empty.train("linear")
    kim = open_app(empty, path="coders")
    kim.fill("Your name", "kim")
    kim.fill("Coders, separated by commas", "kim, lee", confirm="Tab")
    kim.main.get_by_role("spinbutton", name="Responses for all").fill("12")
    kim.press_button("Assign")
    assigned = [entry.response for entry in empty.queue("blind", coder="kim")]

    for name, slip in (("kim", None), ("lee", assigned[0].key)):
        app = kim if name == "kim" else open_app(path="coders")
        app.fill("Your name", name)
        frames = listen(app)
        app.go("Inspect")
        app.fill("Find a response", assigned[0].id)
        expect(app.main.get_by_text(f"Respondent {assigned[0].id} ")).to_have_count(0)
        app.go("Export")
        app.click("CSV, one column of code names")
        rows = app.download_rows()
        assert {rows[r.key - 1][field] for r in assigned for field in ("codes", "confidence")} == {""}
        app.go("Review")
        app.sees("12 left to code blind")
        code_blind(app, 12, slip)
        sent = b"".join(frames).decode(errors="replace")
        assert '"suggestion": null' in sent
        assert not re.search(r'"(suggestion|likely|similar|views)": \[[^\]]', sent)
        assert not re.search(r'"probabilities": \{"', sent)
        assert '"who": "kim"' not in sent * (name == "lee")

    app.go("Agreement")
    app.sees("Over all codes, alpha is 0.9")
    app.press_button("Settle 1 disagreement")
    expect(app.card.locator("#similar div span")).to_have_text(["kim", "lee"])
    app.keys("/", *"health", "Enter", "Enter" if "Health" not in app.ticked() or len(app.ticked()) > 1 else "0")
    app.saved()
    assert exported(empty)[assigned[0].key - 1]["source"] == "adjudicated"

    app.go("Inspect")  # which shows a suggestion, and that is no bar to an audit
    app.fill("Find a response", next(e.response.id for e in empty.responses()[::-1] if not e.standing.decided))
    app.go("Audit")
    app.click("A round of another size, or of whole respondents")
    app.main.get_by_role("spinbutton", name="Size of the round").fill("60")
    app.keys("Enter")
    app.sees("Coding 60 of the")
    app.press_button("Draw this round")
    app.is_on("Review")
    code_blind(app, 60)
    app.go("Audit")
    expect(app.main.get_by_test_id("stVegaLiteChart").locator("text", has_text="Kappa with a person")).to_be_visible()
    app.press_button("Accept them")
    app.sees("Accepted unread: ")
    accepted = sum(record["source"] == "automatic" for record in exported(empty))
    assert accepted > 100
    app.sees(f"Accepted unread: {accepted} responses")

    app.go("Results")
    app.sees("The 95% intervals cover")
    expect(app.main.get_by_test_id("stVegaLiteChart").locator("text", has_text="Taxes")).to_be_visible()
    (report := tmp_path / "report.html").write_bytes(app.download("Download the methods report"))
    page = app.page.context.new_page()
    page.goto(report.as_uri())
    expect(page.locator("blockquote")).to_contain_text(f"{accepted} were coded by a model and not read")
