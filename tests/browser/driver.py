"""A real server and a real Chromium, for the browser tests."""

import csv
import io
import os
import re
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import suppress
from pathlib import Path

import psutil
from playwright.sync_api import expect

ROOT = Path(__file__).parents[2]
PATIENCE = 120_000 if os.environ.get("CI") else 60_000
STEPS = {
    "Overview": [],
    "Data": ["Add responses", "Browse", "Respondents", "Imports", "Rename or delete", "Backups"],
    "Codebook": ["Codes", "Find themes"],
    "Models": ["Train", "Inspect", "What-if", "Second opinion", "Benchmark"],
    "Review": ["One at a time", "Many at once"],
    "Reliability": ["Agreement", "Audit"],
    "Results": [],
    "Export": [],
}
FOLDED = ("Imports", "Rename or delete", "Backups", "Second opinion", "Benchmark")
PAGES = [tab for step, tabs in STEPS.items() for tab in tabs or [step]]
STREAMLITS_OWN = []
PLACES_OF_WORK = '[data-testid="stMain"], [data-testid="stDialog"], [data-testid="stPopoverBody"]'

expect.set_options(timeout=PATIENCE)


class Server:
    def __init__(self, home, *project, streamlit=False, script=("app.py",), installed=None, checkout=ROOT):
        """`installed` is the command of an installed copy, to run in place of the checkout."""
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            self.port = probe.getsockname()[1]
        self.home, self.url = Path(home), f"http://127.0.0.1:{self.port}"
        ours = ["coding", *map(str, project), "--no-browser", f"--port={self.port}"]
        plain = ["streamlit", "run", "--server.headless=true", f"--server.port={self.port}", *map(str, script)]
        self.command = [sys.executable, "-m", *(plain if streamlit or script[1:] else ours)]
        if installed:
            self.command[:3] = [str(installed)]
        self.place = self.home.parent if installed else checkout
        self.log = self.home.parent / f"server-{self.port}.log"
        self.start()

    def start(self):
        with self.log.open("ab") as log:
            environment = os.environ | {"SURVEY_CODER_HOME": str(self.home), "PYTHONPATH": str(self.place)}
            self.process = subprocess.Popen(self.command, cwd=self.place, env=environment, stdout=log, stderr=log)
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        for _ in range(600):
            try:
                direct.open(f"{self.url}/login", timeout=5).close()
                return
            except OSError:
                assert self.process.poll() is None, self.log.read_text()
                time.sleep(0.1)
        raise TimeoutError(self.log.read_text())

    def kill(self, with_workers=False):
        with suppress(psutil.Error):
            for worker in psutil.Process(self.process.pid).children(recursive=True) if with_workers else ():
                worker.kill()
        self.process.kill()
        self.process.wait()


class App:
    """One tab, used as a person would: by what is written on the screen."""

    SETTLING = 0.3  # seconds that `settle` waits, at least, once the script is idle

    def __init__(self, page, server, path="", login=None):
        self.page, self.server = page, server
        self.requests, self.errors = [], []
        page.set_default_timeout(PATIENCE)
        page.on("request", lambda request: self.requests.append(request.url))
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("console", lambda said: "Content Security Policy" in said.text and self.errors.append(said.text))
        page.goto(f"{server.url}/{path}")
        if login:
            page.get_by_label("Name").fill(login[0])
            page.get_by_label("Password").fill(login[1])
            page.get_by_role("button", name="Log in").click()
        self.main = page.get_by_test_id("stMain")
        self.card = page.locator("#card")
        expect(self.main.locator("h1")).to_be_visible()
        self.settle()

    def settle(self):
        """Until the script has been idle for a moment, and nothing is unfolding: a click would miss what moves."""
        self.page.evaluate(
            """() => new Promise((done) => {
                let idle = 0;
                const timer = setInterval(() => {
                    const state = document.querySelector('[data-testid="stApp"]').dataset.testScriptState;
                    idle = state === "notRunning" ? idle + 1 : 0;
                    const unfolding = [...document.querySelectorAll("details")].some((panel) =>
                        panel.getAnimations().some(({ playState }) => playState === "running"));
                    if (idle > 6 && !unfolding) done(clearInterval(timer));
                }, 50);
            })"""
        )

    def go(self, title):
        """To a step, or to a tab of one."""
        step = next(step for step, tabs in STEPS.items() if title in (step, *tabs))
        if self.main.locator("h1").inner_text() != step:
            self.page.locator(".st-key-steps").get_by_role("link", name=step).click()
            self.is_on(step)
        if title != step:
            if title in FOLDED and self.main.locator(".st-key-tab-here").inner_text() != title:
                self.page.locator(".st-key-tabs").get_by_role("button", name="More").click()
            self.page.locator('.st-key-tabs, [data-testid="stPopoverBody"]').get_by_role("link", name=title).click()
            self.is_on(title)

    def is_on(self, title):
        expect(self.main.locator("h1" if title in STEPS else ".st-key-tab-here")).to_have_text(title)
        self.settle()

    def press_button(self, name):
        self.main.get_by_role("button", name=name, exact=True).first.click()
        self.settle()

    def double_click(self, name, pause=150):
        """As a hand does it: two clicks at one place, whatever the page has put there by the second."""
        button = self.page.locator(PLACES_OF_WORK).get_by_role("button", name=name).first
        expect(button).to_be_enabled()
        button.hover()
        for click_count in (1, 2):
            self.page.mouse.down(click_count=click_count)
            self.page.mouse.up(click_count=click_count)
            self.page.wait_for_timeout(pause)
        self.settle()

    def click(self, text):
        self.main.get_by_text(text, exact=True).first.click()
        self.settle()

    def fill(self, label, text, confirm="Enter"):
        field = self.page.get_by_role("textbox", name=re.compile(f"^{re.escape(label)}"))
        field.fill(text)
        field.press(confirm)
        self.settle()

    def choose(self, label, option):
        box = self.main.get_by_role("combobox", name=label).first
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.settle()

    def upload(self, path):
        self.main.locator("input[type=file]").first.set_input_files(path)
        expect(self.main.get_by_test_id("stFileChip")).to_be_visible()
        self.settle()

    def sees(self, text):
        expect(self.main.get_by_text(text).first).to_be_visible()

    def keys(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def on_card(self):
        """The key of the response on the review card."""
        expect(self.card.locator("#text")).to_be_visible()
        return int(self.card.get_attribute("data-key"))

    def ticked(self):
        return self.card.locator(".row:has(:checked) .name").all_text_contents()

    def keys_on_card(self):
        """The key of each code that the review card lists, by the code's name."""
        read = "(rows) => rows.map(({ children: [, key, name] }) => [name.textContent, key.textContent])"
        return dict(self.card.locator(".row").evaluate_all(read))

    def toggle(self, *names):
        """Press the keys of these codes on the review card."""
        keys = self.keys_on_card()
        self.keys(*(keys[name].lower() for name in names))

    def in_tree(self, name):
        return self.main.get_by_role("treeitem").filter(has=self.page.get_by_text(name, exact=True))

    def tick_in_tree(self, *names):
        for name in names:
            self.in_tree(name).locator(".tick").click()
        self.settle()

    def open_code(self, name, view="Definition"):
        self.in_tree(name).click()
        self.settle()
        self.main.get_by_role("tab", name=view).click()
        self.settle()

    def answered(self):
        """Until What-if shows the answer for the text as it is now."""
        text = self.page.get_by_role("textbox", name="Edit the text").input_value()
        expect(self.page.locator("#what-if")).to_have_attribute("data-answered", text)

    def saved(self):
        expect(self.card.locator("#saved")).to_have_text("✓ All saved")

    def download(self, name="Download"):
        with self.page.expect_download() as started:
            self.main.get_by_role("button", name=name).first.click()
        return Path(started.value.path()).read_bytes()

    def download_rows(self):
        return list(csv.DictReader(io.StringIO(self.download().decode("utf-8-sig"), newline="")))


def serious_faults(page, script):
    page.evaluate(script)
    found = page.evaluate("exclude => axe.run({exclude}, {resultTypes: ['violations']})", STREAMLITS_OWN)
    serious = (fault for fault in found["violations"] if fault["impact"] in ("serious", "critical"))
    return [(fault["id"], node["html"][:200], node["failureSummary"]) for fault in serious for node in fault["nodes"]]
