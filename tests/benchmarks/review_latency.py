"""From a key press to the next response painted, on 100,000 responses and 74 codes while a model trains, beside a
plain Streamlit page of buttons. Then how soon What-if answers, idle.

    python -m tests.benchmarks.review_latency DATA_FOLDER

It exits with 1 if a target is missed.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from coding import Project
from coding.formats import anes
from coding.store.database import Database
from coding.workflows import jobs
from coding.workflows.recipe import Recipe
from tests.browser.driver import App, Server
from tests.surveys import write_csv

RESPONSES, CODES, CODED, PRESSES, PAUSE = 100_000, 74, 1000, 100, 0.3

PLAIN = """
import sqlite3, sys
import streamlit as st
st.title("Plain")
at = st.session_state.setdefault("at", 2000)
with sqlite3.connect(sys.argv[1]) as db:
    [text] = db.execute("SELECT text FROM responses WHERE id = ?", [at]).fetchone()
    names = [name for [name] in db.execute("SELECT name FROM codes")]
st.text(f"{at}: {text}")
st.button("Accept", shortcut="Enter", on_click=lambda: st.session_state.update(at=at + 1))
with st.container(horizontal=True):
    for name in names:
        st.button(name)
"""

# Resolves two frames after the element shows something else: the first frame paints it.
WATCH = """([root, selector, read]) => {
    const now = () => { const found = root.querySelector(selector); return found && eval(read)(found); };
    const before = now();
    window.painted = new Promise((done) => window.addEventListener("keydown", (event) => {
        const look = () => requestAnimationFrame(() =>
            now() && now() !== before ? setTimeout(() => done(performance.now() - event.timeStamp)) : look());
        look();
    }, { capture: true, once: true }));
}"""


def large_project(data, folder):
    """The real answers to `issues`, repeated in other questions and waves as a long panel would have them."""
    survey = anes.read_group(Path(data), "issues")
    order, names = np.random.default_rng(0).permutation(len(survey.labels)), np.array(survey.codebook.names)
    rows = [["question", "text", "codes"]]
    for number in range(RESPONSES):
        row, copy = order[number % len(order)], number // len(order)
        codes = ";".join(names[survey.labels[row] == 1]) * (number < CODED)
        rows.append([f"{survey.responses[row].question.name} {copy}", survey.responses[row].text, codes])
    project = Project(folder / "project", create=True)
    project.add_codes(dict.fromkeys([*names, *(f"Spare {n}" for n in range(CODES - len(names)))], ""))
    project.import_file(write_csv(folder / "in.csv", rows), "text", question="question", codes="codes")
    project.train(effort="quick")
    return project


def latencies(app, root, selector, read, count, key="Enter", prepare=lambda turn: None):
    found = []
    for turn in range(count):
        prepare(turn)
        app.page.evaluate(WATCH, [root.element_handle(), selector, read])
        app.keys(key)
        found.append(app.page.evaluate("window.painted"))
        time.sleep(PAUSE)
    return np.percentile(found, [50, 95])


def while_training(browser, project, folder):
    database = Database(project.folder)
    job = jobs.start_training(database, project.group(), Recipe.of("tuned", settings={"epochs": 1000}))
    (folder / "plain.py").write_text(PLAIN)
    ours, plain = (
        Server(folder / "home", project.folder),
        Server(folder / "home", script=[folder / "plain.py", database.path]),
    )
    try:
        while "Epoch" not in jobs.latest_job(database, project.group()).message:
            time.sleep(1)
        app = App(browser.new_page(), ours, "review")
        app.on_card()
        time.sleep(5)  # reading the first response
        card = latencies(app, app.card, "#about", "(e) => !e.closest('[hidden]') && e.textContent", PRESSES)
        app.saved()
        app = App(browser.new_page(), plain)
        buttons = latencies(app, app.main, '[data-testid="stText"]', "(e) => e.textContent", PRESSES // 2)
        assert jobs.latest_job(database, project.group()).state == "running"
        return card, buttons
    finally:
        jobs.cancel(database, job.id)
        ours.kill(with_workers=True)
        plain.kill()


def what_if(browser, folder):
    """On the sample, from Ctrl+Enter until the edited text's suggestions and words are on screen."""
    project = Project(folder / "sample", create=True)
    project.load_sample()
    assert project.train("tuned", epochs=1).about.kind == "tuned"
    server = Server(folder / "home", project.folder)
    try:
        app = App(browser.new_page(), server, "what_if")
        box = app.page.get_by_role("textbox", name="Edit the text")
        texts = [entry.response.text for entry in project.responses()[1:22]]

        def edit(turn):
            app.settle()
            box.fill(texts[turn])

        read = "(e) => [...e.querySelectorAll('.sc-quote')].at(-1)?.textContent ?? 'unchanged'"
        return latencies(app, app.page.locator("body"), '[data-testid="stMain"]', read, 21, "Control+Enter", edit)
    finally:
        server.kill()


def main(data):
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser, folder = playwright.chromium.launch(executable_path=shutil.which("chromium")), Path(name)
        card, buttons = while_training(browser, large_project(data, folder), folder)
        edits = what_if(browser, folder)
    met = [card[1] <= 100, buttons[1] >= 5 * card[1] and buttons[0] >= 5 * card[0], edits[1] <= 300]
    rows = [
        ("The review card, while a model trains", card, "95th percentile at most 100 ms"),
        ("A plain page of buttons, likewise", buttons, f"5 times the card's (is {buttons[1] / card[1]:.0f})"),
        ("What-if with the fine-tuned model, idle", edits, "at most 300 ms"),
    ]
    print("| Key press to answer painted | Median, ms | 95th percentile, ms | Target |\n|---|---|---|---|")
    for (what, (median, high), target), good in zip(rows, met, strict=True):
        print(f"| {what} | {median:.0f} | {high:.0f} | {target}: {'met' if good else 'MISSED'} |")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
