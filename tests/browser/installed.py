"""The main job, done by a copy that is installed outside the checkout."""

import os
import subprocess

import docx

from tests.browser.driver import App, Server
from tests.surveys import read_csv, toy_file


def does_the_main_job(command, folder, page):
    """`folder` should have a space and an accent in its name."""

    def run(*arguments):
        plain = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        done = subprocess.run([command, *arguments], cwd=folder, env=plain, capture_output=True, encoding="utf-8")
        assert done.returncode == 0, done.stderr
        return done.stdout

    assert run("--version").startswith("survey-coder 1.")
    run("import", "town é", toy_file(folder / "my survey é.csv"), "--text", "text", "--id", "id", "--codes", "codes")
    run("train", "town é", "--model", "linear")
    run("export", "town é", "codes é.csv", "--suggestions")
    assert read_csv(folder / "codes é.csv")[-1]["source"] == "suggested"
    run("tables", "town é", "tables é.docx")
    assert docx.Document(folder / "tables é.docx").tables

    server = Server(folder / "home", folder / "town é", installed=command)
    try:
        app = App(page, server, "review")  # a link straight into a cold server
        key = app.on_card()
        app.keys("0")
        app.saved()
        app.go("Train")
        app.click("Quick")
        app.press_button("Train")  # in a worker process
        app.sees("Quick model #")
        app.go("Export")
        assert app.download_rows()[key - 1]["status"] == "coded"
        assert not app.errors
        assert page.locator("html").evaluate("root => getComputedStyle(root).fontSize") == "15px"  # our theme
    finally:
        server.kill(with_workers=True)
