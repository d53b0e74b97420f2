import psutil
import pytest
from playwright.sync_api import expect

from coding import Project
from tests.surveys import toy_rows, write_csv

PAGES = [
    "Load data",
    "Themes",
    "Codebook",
    "Models",
    "Inspect",
    "What-if",
    "Review",
    "Many at once",
    "Responses",
    "Coders",
    "Audit",
    "Results",
    "Export",
    "Benchmark",
    "Projects",
]


def visit_all(app):
    for title in PAGES:
        app.go(title)
        expect(app.main.locator('[data-testid="stException"], .sc-error')).to_have_count(0)
        yield title


def test_a_first_visit_then_the_sample(open_app):
    app = open_app(path="review")  # a link straight into a cold server
    app.sees("Start or open a project")
    sockets = psutil.Process(app.server.process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets} <= {"127.0.0.1"}
    assert list(visit_all(app))
    app.press_button("Try the sample")
    app.sees("model-written")
    assert list(visit_all(app))


def test_users_text_stays_text(open_app, tmp_path, encoder):
    markup = "![x](http://127.0.0.1:9/x) *again* :red[x] <img src=//127.0.0.1:9/y> $5 vs US$"
    project = Project(tmp_path / "_again_ __x__", create=True)
    rows = [
        [f"{markup}{i}", f"💩 {markup} {text}", markup, markup if "Jobs" in codes else "Other"]
        for i, (text, codes) in enumerate(toy_rows(60))
    ]
    rows.append(["last", f"🤦🏼‍♂️ {markup} 🤦🏼‍♂️ wages", markup, ""])
    file = write_csv(tmp_path / "in.csv", [["id", "text", "q", "codes"], *rows])
    project.import_file(file, "text", id="id", question="q", codes="codes", group=markup, coder=markup)
    project.add_codes({markup: markup})
    project.train("linear")
    app = open_app(project)
    for title in visit_all(app):
        expect(app.main.locator("img, em, .katex, a[href*=':9/']")).to_have_count(0)
        if title == "Review":
            expect(app.card.locator("#text")).to_have_text(rows[-1][1])
            assert app.ticked() == [markup] and app.card.locator("mark").all_text_contents() == ["wages"]
        if title == "Themes":
            app.choose("Among", "All responses")
            app.press_button("Find themes")
            app.sees("Name them")
            expect(app.main.locator("img, em, .katex, a[href*=':9/']")).to_have_count(0)
        if title == "What-if":
            expect(app.main.get_by_test_id("stButtonGroup").last).to_contain_text("💩![x](http:127.0.0.1:9x)*again*")


def test_a_search_is_drawn_cancelled_and_resumed(open_app, trained):
    pytest.importorskip("gensim")
    app = open_app(trained, path="models")
    app.click("Other kinds of model, settings and search")
    app.click("Averaged word vectors")
    app.click("Search for the best settings (Bayesian optimisation)")
    app.page.get_by_role("spinbutton", name="Trials").fill("1000")
    app.keys("Enter")
    app.press_button("Train")
    try:
        app.sees("Best: trial")
        expect(
            app.main.get_by_test_id("stVegaLiteChart").locator("text", has_text="Validation sample F1")
        ).to_be_visible()
        app.press_button("Cancel")
        app.sees("Training was cancelled")
        app.press_button("Resume the search")
        app.sees("Best: trial")
    finally:
        app.press_button("Cancel")
    app.sees("Training was cancelled")
    assert trained.group().active_model == 1


def test_a_model_is_downloaded_loaded_and_switched(open_app, trained, tmp_path):
    trained.add_codes({"Climate": ""})
    app = open_app(trained, path="models")
    content = app.download()
    app.click("Load a model file")
    for name, part, message in (("torn", content[:300], "is damaged"), ("whole", content, "#2 is loaded and active")):
        (tmp_path / f"{name}.scmodel").write_bytes(part)
        app.upload(tmp_path / f"{name}.scmodel")
        app.press_button("Load model")
        app.sees(message)
    app.sees("never suggests: “Climate”")
    app.press_button("Make active")
    expect(app.main.locator(".st-key-activate-2")).to_be_visible()
    assert trained.group().active_model == 1
