"""From the last key press in What-if to the new probabilities painted, beside the form of version 1.0.0.

    python -m tests.performance.what_if_latency CHECKOUT_OF_055c1a7

Each version fine-tunes the same encoder on the sample, and predicts in 32 bits. In ours, an answer's last word is typed
at eight keys a second. In the form, the whole answer is filled in, and the key is Ctrl+Enter. It exits with 1 if a
target is missed.
"""

import shutil
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from coding import Project
from coding.models.base.settings import DEEPER_ENCODER
from tests.browser.driver import App, Server
from tests.performance.against_release import succeeded
from tests.performance.review_latency import latencies, new_page
from tests.surveys import ROOT

EDITS = 40
MOST_MILLISECONDS = 200
LEAST_SPEED_UP = 2
TRAINING = ["--model=tuned", f"--encoder={DEEPER_ENCODER}", "--set=epochs=1", "--set=precision=full"]


def time_edits(browser, folder, checkout, texts):
    succeeded("sample", folder, checkout=checkout)
    succeeded("train", folder, *TRAINING, checkout=checkout)
    server = Server(folder.parent / "home", folder, checkout=checkout)
    try:
        app = App(new_page(browser), server, "what_if")
        box = app.page.get_by_role("textbox", name="Edit the text")

        def fill(turn):
            app.settle()
            box.fill(texts[turn])

        def type_up_to_the_last_key(turn):
            start, _, last_word = texts[turn].rpartition(" ")
            box.fill(f"{start} ")
            box.press_sequentially(last_word, delay=125)

        if checkout == ROOT:
            app.answered()
            read = """(columns) => {
                const text = columns.parentNode.dataset.answered;
                return text.endsWith("s") && text === columns.querySelector("#text").value && text;
            }"""
            return latencies(app, app.main.locator("#what-if"), ".columns", read, EDITS, "s", type_up_to_the_last_key)
        read = "(e) => [...e.querySelectorAll('.sc-quote')].at(-1)?.textContent ?? 'unchanged'"
        watched = app, app.page.locator("body"), '[data-testid="stMain"]', read
        latencies(*watched, 1, "Control+Enter", lambda _: fill(-1))  # the first loads Vega
        return latencies(*watched, EDITS, "Control+Enter", fill)
    finally:
        server.kill()


def main(release):
    with tempfile.TemporaryDirectory() as name, sync_playwright() as playwright:
        folder = Path(name)
        sample = Project(folder / "texts", create=True)
        sample.load_sample()
        texts = [" ".join(entry.response.text.split()).rstrip(".s") for entry in sample.responses()[1:]]
        texts = [text for text in dict.fromkeys(texts) if text.count(" ") > 3]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        ours = time_edits(browser, folder / "now", ROOT, texts)
        form = time_edits(browser, folder / "release", Path(release), texts)
    print(f"Median and 95th percentile in ms: {ours.round()} as one types, and {form.round()} for the form.")
    return int(ours[1] > MOST_MILLISECONDS or (form < LEAST_SPEED_UP * ours).any())


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
