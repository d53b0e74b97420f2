"""From a key press to the next response painted, on 100,000 responses and 74 codes while a model trains, beside a
plain Streamlit page of buttons.

    python -m tests.performance.review_latency DATA_FOLDER [second-opinion]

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
from coding.benchmark.second_opinion.replay_server import MODEL, completion, replaying, serve
from coding.samples import anes
from coding.store.database import Database
from coding.workflows.jobs import control
from coding.workflows.jobs.task_types import SECOND_OPINION
from coding.workflows.second_opinion import running
from coding.workflows.second_opinion.connecting import Choice
from coding.workflows.training import background
from coding.workflows.training.recipe import Recipe
from tests.browser.driver import App, Server
from tests.surveys import write_csv

RESPONSES, CODES, CODED, PRESSES, PAUSE = 100_000, 74, 1000, 100, 0.25
MAX_CARD_MILLISECONDS = 100

# The same job as the card's, in the obvious way, with Streamlit's default collection of garbage after each run.
PLAIN = """
import sys
import streamlit as st
from coding import Project
project = Project(sys.argv[1])
waiting = st.session_state.setdefault("waiting", st.session_state.get("waiting") or project.queue("file", 100))
response = waiting[0].response
why = project.explain(response.text, question=response.question.name)
st.title("Plain")
st.text(f"{response.key}: {response.text}")
st.write(", ".join(f"{code} {why.probability(code):.0%}" for code in why.likeliest(6)))
st.button("Accept", shortcut="Enter", on_click=lambda: project.decide(waiting.pop(0).response.key, why.suggested, "b"))
with st.container(horizontal=True):
    for name in why.codes:
        st.button(name)
"""

# Before the page's own listeners, since the card lets no key go further.
LISTEN = """window.addEventListener("keydown", (event) => (window.pressed = event.timeStamp), true);"""

# Resolves after the first frame in which the element shows something else.
WATCH = """([root, selector, read]) => {
    const shown = eval(read);  // here, as the app's security policy forbids it in a later frame
    const now = () => { const found = root.querySelector(selector); return found && shown(found); };
    const [before, started] = [now(), performance.now()];
    window.painted = new Promise((done, fail) => {
        const look = () => requestAnimationFrame(() => {
            if (now() && now() !== before) setTimeout(() => done(performance.now() - window.pressed));
            else if (performance.now() - started > 15000) fail("nothing was painted");
            else look();
        });
        look();
    });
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
    project.codebook.add(dict.fromkeys([*names, *(f"Spare {n}" for n in range(CODES - len(names)))], ""))
    project.import_file(write_csv(folder / "in.csv", rows), "text", question="question", codes="codes")
    project.train(effort="quick")
    return project


def new_page(browser):
    page = browser.new_page(viewport={"width": 1366, "height": 768})
    page.add_init_script(LISTEN)
    return page


def latencies(app, root, selector, read, count, key="Enter", prepare=lambda turn: None):
    found = []
    for turn in range(count):
        prepare(turn)
        app.page.evaluate(WATCH, [root.element_handle(), selector, read])
        app.keys(key)
        found.append(app.page.evaluate("window.painted"))
        time.sleep(PAUSE)
    print(np.round(found).tolist(), file=sys.stderr, flush=True)
    return np.percentile(found, [50, 95])


def while_training(browser, project, folder):
    database = Database(project.folder)
    job = background.start_training(database, project.group(), Recipe.of("tuned", settings={"epochs": 1000}))
    (folder / "plain.py").write_text(PLAIN)
    ours, plain = (
        Server(folder / "home", project.folder),
        Server(folder / "home", script=["--runner.postScriptGC=true", folder / "plain.py", database.folder]),
    )
    try:
        while "Epoch" not in control.latest_job(database, project.group()).message:
            time.sleep(1)
        app = App(new_page(browser), ours, "review")
        app.on_card()
        time.sleep(5)  # reading the first response
        card = latencies(app, app.card, "#about", "(e) => !e.closest('[hidden]') && e.textContent", PRESSES)
        app.saved()
        app = App(new_page(browser), plain)
        # It loses a key that is pressed while it is still running, so each press waits for it.
        watched = app.main, '[data-testid="stText"]', "(e) => e.textContent"
        buttons = latencies(app, *watched, PRESSES // 5, prepare=lambda turn: app.settle())
        assert control.latest_job(database, project.group()).state == "running"
        return card, buttons
    finally:
        control.cancel(database, job.id)
        ours.kill(with_workers=True)
        plain.kill()


def while_asking(browser, project, folder):
    """Time the card without a run, and then while a server that answers at once is asked about every answer."""
    database = Database(project.folder)
    server = Server(folder / "home", project.folder)
    reply = completion({"codes": project.group().codebook.names[:1], "reason": "A reason."})
    try:
        with serve(lambda request: reply if request.body else replaying({})(request)) as url:
            app = App(new_page(browser), server, "review")
            app.on_card()
            time.sleep(5)  # reading the first response
            watched = app, app.card, "#about", "(e) => !e.closest('[hidden]') && e.textContent", PRESSES
            before = latencies(*watched)
            running.start_run(database, project.group(), Choice(url, MODEL), "")
            while not project.language_model.coverage().answered:
                time.sleep(1)
            during = latencies(*watched)
            app.saved()
            assert control.latest_job(database, project.group(), SECOND_OPINION).state == "running"
    finally:
        server.kill(with_workers=True)
        control.cancel_all(project.folder)
    print(f"Median and 95th percentile in ms: {before.round()} without a run, and {during.round()} during one.")
    return int(during[1] > MAX_CARD_MILLISECONDS)


def main(data, mode=None):
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        browser, folder = playwright.chromium.launch(executable_path=shutil.which("chromium")), Path(name)
        if mode == "second-opinion":
            return while_asking(browser, large_project(data, folder), folder)
        card, buttons = while_training(browser, large_project(data, folder), folder)
    met = [card[1] <= MAX_CARD_MILLISECONDS, buttons[1] >= 5 * card[1] and buttons[0] >= 5 * card[0]]
    rows = [
        ("The review card, while a model trains", card, "95th percentile at most 100 ms"),
        ("A plain page of buttons, likewise", buttons, f"5 times the card's (is {buttons[1] / card[1]:.0f})"),
    ]
    print("| Key press to answer painted | Median, ms | 95th percentile, ms | Target |\n|---|---|---|---|")
    for (what, (median, high), target), good in zip(rows, met, strict=True):
        print(f"| {what} | {median:.0f} | {high:.0f} | {target}: {'met' if good else 'MISSED'} |")
    return not all(met)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
