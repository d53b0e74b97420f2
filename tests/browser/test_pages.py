import re

import psutil
import pytest
from playwright.sync_api import expect

from coding import Project
from tests.browser.driver import PAGES
from tests.surveys import toy_rows, write_csv

MARKUP = "img:not([src^='data:']), em, .katex, a[href*=':9/'], #root script, .stMarkdownColoredText"


def visit_all(app):
    for title in [*PAGES[1:], PAGES[0]]:
        app.go(title)
        expect(app.main.locator('[data-testid="stException"], .sc-error')).to_have_count(0)
        yield title


def test_a_first_visit_then_the_sample(open_app):
    app = open_app(path="review")  # a link straight into a cold server
    app.sees("Start or open a project")
    sockets = psutil.Process(app.server.process.pid).net_connections()
    assert {socket.laddr.ip for socket in sockets} <= {"127.0.0.1"}
    for title in ("Backups", "Inspect", "Audit", "Overview"):
        app.go(title)
        app.sees("Start a new project" if title == "Overview" else "Start or open a project")
    app.press_button("Try the sample")
    app.sees("model-written")
    first = app.on_card()
    assert app.ticked()
    assert app.card.locator("mark").count()
    app.fill("Your name", "kim")
    assert app.on_card() == first


def test_every_page_keeps_users_text_as_text_and_is_accessible(open_app, tmp_path, encoder, axe):
    markup = "![x](http://127.0.0.1:9/x) *again* :red[x] <img src=//127.0.0.1:9/y> $5 vs US$ <script>x()</script>"
    project = Project(tmp_path / "_again_ __x__ ![x](x)", markup, create=True)
    rows = [
        [f"{markup}{i}", f"💩 {markup} {text}", markup, markup if "Jobs" in codes else "Other", f"{markup}{i % 2}"]
        for i, (text, codes) in enumerate(toy_rows(60))
    ]
    rows.append(["last", f"🤦🏼‍♂️ {markup} 🤦🏼‍♂️ wages", markup, "", markup])
    file = write_csv(tmp_path / "_again_ ![x](x) $5 $6.csv", [["id", "text", "q", "codes", markup], *rows])
    for coder in (markup, f"{markup}2"):
        project.import_file(file, "text", id="id", question="q", codes="codes", keep=markup, wave=markup, coder=coder)
    project.codebook.edit(markup, definition=markup, number=markup, parent=markup, examples=markup)
    project.describe_question(markup, wording=markup, attributes=markup)
    project.decide(1, markup, markup, unsure=True, reason=markup)
    project.respondents.exclude(f"{markup}5", reason=markup)
    project.train("linear")
    app = open_app(project)
    app.fill("Your name", markup)

    def check(where):
        expect(app.page.locator(MARKUP)).to_have_count(0)
        assert not axe(app.page), where

    for number, title in enumerate(visit_all(app)):
        app.page.emulate_media(color_scheme="dark" if number % 2 else "light")
        if title == "Add responses":
            app.upload(file)
            app.sees("Check the columns")
        if title == "Respondents":
            app.click("Exclude from results")
            app.choose("Or everybody whose", "*again*")
        if title == "Find themes":
            app.choose("Among", "All responses")
            app.press_button("Find themes")
            app.sees("Double-click a name")
        if title == "What-if":
            expect(app.main.locator("#words")).to_contain_text("💩![x](http:127.0.0.1:9x)*again*")
            expect(app.main.locator("#colours")).to_have_text(rows[0][1])
        if title == "Browse":
            app.press_button("Edit")
        if title == "Codes":
            app.main.get_by_role("treeitem").first.click()
            for view in ("Answers", "Words", "Agreement", "Memos and quotations", "Definition"):
                app.click(view)
                check(view)
        if title == "One at a time":
            expect(app.card.locator("#text")).to_have_text(rows[-1][1])
            assert app.ticked() == [markup]
            assert app.card.locator("mark").all_text_contents() == ["wages"]
            expect(app.card.locator("#spoken")).to_contain_text(re.compile(r"wages\. .*Ticked: \w, .*%, for wages"))
        if title == "Results":
            app.choose("Compare by", "*again*")
            app.keys("Escape")
            report = app.download("Download the methods report")
        check(title)
    app.page.route("**/report.html", lambda route: route.fulfill(body=report, content_type="text/html"))
    app.page.goto(f"{app.server.url}/report.html")
    expect(app.page.locator("body")).to_contain_text(markup)
    expect(app.page.locator("script, img")).to_have_count(0)
    check("the report")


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
        app.double_click("Cancel")
        app.sees("Training was cancelled")
        app.double_click("Resume the search")
        app.sees("Best: trial")
    finally:
        app.press_button("Cancel")
    app.sees("Training was cancelled")
    assert trained.group().active_model == 1


def test_a_model_is_downloaded_loaded_and_switched(open_app, trained, tmp_path):
    trained.codebook.add({"Climate": ""})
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
    expect(app.main.get_by_text(re.compile(r"Active$")).last).to_be_visible()
    assert trained.group().active_model == 1
