"""The wheel with pip, and the checkout's last commit by a git URL with pipx, each with all its libraries, in a new
environment outside the checkout. Each then does the main job.

    python -m tests.performance.installs
"""

import os
import shutil
import subprocess
import tempfile
import time
import venv
from pathlib import Path

from playwright.sync_api import sync_playwright

from tests.browser.installed import does_the_main_job
from tests.surveys import ROOT

TORCH = next(line for line in (ROOT / "requirements.txt").read_text().splitlines() if line.startswith("torch=="))
"""Named, so that a source of its small build is used where pip has one."""


def run(*command, **variables):
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, env=os.environ | variables)


def by_wheel(folder):
    venv.create(folder / "env", with_pip=True)
    run(pip := folder / "env/bin/pip", "wheel", "--no-deps", "--wheel-dir", folder, ROOT)
    run(pip, "install", TORCH, *folder.glob("*.whl"))
    return folder / "env/bin/survey-coder"


def by_git_url(folder):
    venv.create(folder / "tools", with_pip=True)
    run(folder / "tools/bin/pip", "install", "pipx")
    places = {"PIPX_HOME": str(folder / "pipx"), "PIPX_BIN_DIR": str(folder), "PIPX_MAN_DIR": str(folder)}
    run(folder / "tools/bin/pipx", "install", "--preinstall", TORCH, f"git+{ROOT.as_uri()}", **places)
    return folder / "survey-coder"


if __name__ == "__main__":
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for install in (by_wheel, by_git_url):
            with tempfile.TemporaryDirectory(" é") as scratch:
                started = time.monotonic()
                command = install(Path(scratch))
                print(f"{install.__name__}: installed in {time.monotonic() - started:.0f} s", flush=True)
                does_the_main_job(command, Path(scratch), browser.new_page())
    print("Both did the main job.")
