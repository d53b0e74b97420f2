"""Import, linear suggestions and export at 10,000, 100,000 and 1,000,000 responses; then every page at 100,000.

    python -m tests.performance.scale [pages]

It exits with 1 if a target is missed.
"""

import shutil
import sys
import tempfile
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from coding import Project
from tests.browser.driver import PAGES, App, Server
from tests.performance.measuring import large_file, measured

SIZES, MOST_RATIO, MOST_GIGABYTES, MOST_SECONDS = (10_000, 100_000, 1_000_000), 12, 4, 2


def steps(folder, rows):
    project, file = folder / str(rows), large_file(folder / "in.csv", rows)
    commands = {
        "Import": ["import", project, file, "--text=text", "--id=id", "--codes=codes", "--keep=age"],
        "Linear model and suggestions": ["train", project, "--model=linear"],
        "Export, CSV": ["export", project, folder / "out.csv", "--suggestions"],
        "Export, JSON Lines": ["export", project, folder / "out.jsonl", "--suggestions"],
    }
    runs = {step: measured(*arguments) for step, arguments in commands.items()}
    assert not [run.said for run in runs.values() if run.status]
    print(rows, {step: (round(run.seconds, 1), round(run.gigabytes, 2)) for step, run in runs.items()}, file=sys.stderr)
    return runs


def commands(folder):
    runs, met = [steps(folder, rows) for rows in SIZES], True
    print(
        "| Step | "
        + " | ".join(f"{rows:,}, s" for rows in SIZES)
        + " | Worst ratio | Memory, GB |"
        + "\n|---"
        + "|---" * 5
        + "|"
    )
    for step in runs[0]:
        seconds, memory = [each[step].seconds for each in runs], runs[-1][step].gigabytes
        ratio = max(seconds[1] / seconds[0], seconds[2] / seconds[1])
        met &= ratio <= MOST_RATIO and memory < MOST_GIGABYTES
        print(f"| {step} | " + " | ".join(f"{each:.1f}" for each in seconds) + f" | {ratio:.1f} | {memory:.1f} |")
    return met


def pages(folder):
    """From the click until the page's script has run, at its first visit since the server started."""
    server, found = Server(folder / "home", Project(folder / str(SIZES[1])).folder), {}
    try:
        with sync_playwright() as playwright:
            page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
            app = App(page, server)
            for title in [*PAGES[1:], PAGES[0]]:
                started = time.monotonic()
                app.go(title)
                found[title] = time.monotonic() - started - app.SETTLING
    finally:
        server.kill(with_workers=True)
    print("\n" + ", ".join(f"{title} {seconds:.1f} s" for title, seconds in found.items()))
    return max(found.values()) <= MOST_SECONDS


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        met = bool(steps(Path(scratch), SIZES[1])) if sys.argv[1:] == ["pages"] else commands(Path(scratch))
        sys.exit(not (pages(Path(scratch)) and met))
