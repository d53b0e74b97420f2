"""From the last decision of a round until the new margin is on screen, on 10,000 responses, while coding goes on.

    python -m tests.performance.round_latency DATA_FOLDER

It exits with 1 if that takes over 30 seconds.
"""

import re
import shutil
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from playwright.sync_api import sync_playwright

from coding import Project
from coding.samples import anes
from tests.browser.driver import App, Server
from tests.surveys import write_csv

RESPONSES = 10_000
EARLIER_DECISIONS = 800
ROUND = 100
LIMIT_SECONDS = 30
PAUSE_SECONDS = 1


def project_one_decision_short(data, folder):
    """The long answers to `party`, repeated under other question names, with all but one of the last round coded."""
    survey = anes.read_group(Path(data), "party")
    names = np.array(survey.codebook.names)
    rows = [["question", "text"]]
    for number in range(RESPONSES):
        copy, row = divmod(number, len(survey.labels))
        rows.append([f"{survey.responses[row].question.name} {copy}", survey.responses[row].text])
    project = Project(folder / "project", create=True)
    project.codebook.add(dict.fromkeys(names.tolist(), ""))
    project.import_file(write_csv(folder / "in.csv", rows), "text", question="question")
    project.train(effort="quick")
    for size, left in ((EARLIER_DECISIONS, 0), (ROUND, 1)):
        started = time.monotonic()
        sample = project.audit.draw(folder / "round.csv", size).sample
        print(f"Drawing {size} took {time.monotonic() - started:.1f} s.", flush=True)
        for key in sample[left:]:
            project.decide(key, names[survey.labels[(key - 1) % len(survey.labels)] == 1].tolist(), "kim")
    return project


def seconds_until_new_margin(app):
    """Finish the round, and go on deciding. Return the seconds, and the number of decisions made meanwhile."""
    app.sees(f"you made {EARLIER_DECISIONS + ROUND - 1}")
    app.sees("1 left to code blind")
    finished = app.main.get_by_text(re.compile(r"you made 9\d\d decisions"))
    started = time.monotonic()
    app.keys("0")
    app.saved()
    app.card.get_by_role("combobox", name="Queue").first.select_option("Random order")
    decided = 0
    while not finished.count():
        app.on_card()
        app.keys("0")
        app.saved()
        decided += 1
        time.sleep(PAUSE_SECONDS)
    return time.monotonic() - started, decided


def main(data):
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        project = project_one_decision_short(data, folder)
        server = Server(folder / "home", project.folder)
        try:
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            seconds, decided = seconds_until_new_margin(App(browser.new_page(), server, "review"))
        finally:
            server.kill(with_workers=True)
    print(f"The new margin appeared after {seconds:.1f} s. Meanwhile {decided} more decisions were saved.")
    return int(seconds > LIMIT_SECONDS)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))
