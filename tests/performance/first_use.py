"""How soon a newcomer gets help, the first page, and the sample's first explained suggestion, with no weights on disk.

    python -m tests.performance.first_use

It exits with 1 if a target is missed.
"""

import os
import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import Server
from tests.performance.measuring import measured

RUNS = 5


def first_visit(browser, folder):
    """Of a cold server, by a browser that has nothing cached."""
    os.environ["HF_HUB_CACHE"] = str(folder / "no weights")
    server, page = Server(folder / "home"), browser.new_page()
    try:
        started = time.monotonic()
        page.goto(server.url)
        (button := page.get_by_role("button", name="Try the sample")).wait_for()
        painted = time.monotonic() - started
        button.click()
        expect(page.locator("#card mark").first).to_be_visible()
        return painted, time.monotonic() - started
    finally:
        page.close()
        server.kill(with_workers=True)


def main():
    with sync_playwright() as playwright, tempfile.TemporaryDirectory() as scratch:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        painted, suggested = zip(
            *(first_visit(browser, Path(tempfile.mkdtemp(dir=scratch))) for _ in range(RUNS)), strict=True
        )
    found = {
        ("`--help`", 0.5): [measured("--help").seconds for _ in range(RUNS)],
        ("The first page painted", 3): painted,
        ("The first explained suggestion, one click later", 15): suggested,
    }
    print("| Until | Median, s | Slowest, s | Target, s |\n|---|---|---|---|")
    for (what, target), seconds in found.items():
        print(f"| {what} | {statistics.median(seconds):.2f} | {max(seconds):.2f} | {target} |")
    return all(max(seconds) <= target for (_, target), seconds in found.items())


if __name__ == "__main__":
    sys.exit(not main())
