"""Running R, to check our figures and files against its packages."""

import os
import shutil
import subprocess

from tests.conftest import missing


def run_in_r(script, folder):
    """Run a script in `folder`, and return the lines that it prints."""
    load_packages = ["Rscript", "-e", "library(survey); library(haven)"]
    if not shutil.which("Rscript") or subprocess.run(load_packages, capture_output=True).returncode:
        missing("needs R with survey and haven")
    done = subprocess.run(
        ["Rscript", "-e", script],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"LC_ALL": "C.UTF-8"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()
