"""Checking an installation. Whatever may be broken is loaded in another process, so that this one can report it."""

import platform
import re
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from importlib import metadata
from pathlib import Path
from typing import Literal, NamedTuple

from coding import __version__
from coding.runtime.environment import HOME_VARIABLE, projects_folder
from coding.runtime.paths import APP_FOLDER, ASSETS

_REINSTALL = "Install Survey Coder again; if you use start.py, delete the folder {environment} first."
_VISUAL_CPP = "PyTorch needs Microsoft's Visual C++ runtime. Install https://aka.ms/vs/17/release/vc_redist.x64.exe"
_TRIALS = {
    "PyTorch computes": "import torch; torch.ones(2, 2) @ torch.ones(2, 2)",
    "The models' libraries load": "import sklearn.linear_model, transformers, tokenizers, captum, hyperopt",
    "The app's libraries load": "import streamlit, altair, pandas, pyarrow",
    "The file libraries load": "import chardet, docx, openpyxl, pyreadstat, python_calamine, vl_convert, xlsxwriter",
    "The database works": "import sqlite3; sqlite3.connect(':memory:').execute(\"SELECT json_patch('{}', '{}')\")",
}
_TRIAL_SECONDS = 600  # a virus scanner can make a first import very slow
_MIN_FREE_GIGABYTES = 2
_SYNCED_FOLDER = re.compile(
    r"onedrive|dropbox|google ?drive|icloud|mobile documents|cloudstorage|nextcloud", re.IGNORECASE
)


class Finding(NamedTuple):
    """The outcome of one check."""

    verdict: Literal["ok", "note", "FAULT"]
    text: str
    """What was found and, unless all is well, the remedy."""

    def __str__(self) -> str:
        return f"{self.verdict:5}  {self.text}"


def check_everything() -> Iterator[Finding]:
    """Check the libraries, the app's files, the projects folder and the pretrained models. Nothing goes online."""
    yield Finding("ok", f"Survey Coder {__version__}, Python {platform.python_version()}, {platform.platform()}")
    libraries = []
    for finding in check_libraries():
        libraries.append(finding)
        yield finding
    yield _check_versions()
    if (APP_FOLDER / "app.py").is_file() and ASSETS.is_dir():
        yield Finding("ok", "The app's files are in place")
    else:
        yield Finding("FAULT", f"The app's files are missing from {APP_FOLDER}. {_reinstall()}")
    yield from _check_projects_folder()
    if all(finding.verdict == "ok" for finding in libraries):
        yield from _check_weights()


def check_libraries() -> Iterator[Finding]:
    """Load each group of libraries in a process of its own."""
    for claim, program in _TRIALS.items():
        try:
            run = subprocess.run([sys.executable, "-P", "-c", program], capture_output=True, timeout=_TRIAL_SECONDS)
        except (OSError, subprocess.TimeoutExpired) as error:
            yield Finding("FAULT", f"Python could not run in the background ({error}). Ask for it to be allowed.")
            return
        if run.returncode == 0:
            yield Finding("ok", claim)
            continue
        *_, cause = run.stderr.decode(errors="replace").strip().splitlines() or [f"exit status {run.returncode}"]
        lacks_runtime = platform.system() == "Windows" and re.search("dll", cause, re.IGNORECASE)
        yield Finding("FAULT", f"Failed: {claim} ({cause}). {_VISUAL_CPP if lacks_runtime else _reinstall()}")


def _reinstall() -> str:
    return _REINSTALL.format(environment=sys.prefix)


def _check_versions() -> Finding:
    from packaging.requirements import Requirement

    wrong = []
    for requirement in map(Requirement, metadata.requires("survey-coder") or []):
        if requirement.marker and not requirement.marker.evaluate({"extra": ""}):
            continue
        found = next((each.version for each in metadata.distributions(name=requirement.name)), None)
        if found is None or not requirement.specifier.contains(found, prereleases=True):
            wrong.append(f"{requirement.name} is {found or 'missing'}, and must be {requirement.specifier}")
    if wrong:
        return Finding("FAULT", f"{'; '.join(wrong)}. {_reinstall()}")
    return Finding("ok", "Every library has a version that fits")


def _check_projects_folder() -> Iterator[Finding]:
    folder = projects_folder()
    move = f"Name another folder in the environment variable {HOME_VARIABLE}."
    try:
        nearest = next(each for each in (folder, *folder.parents) if each.exists())
        with tempfile.TemporaryFile(dir=nearest):
            free_gigabytes = shutil.disk_usage(nearest).free / 1e9
    except (OSError, StopIteration):
        yield Finding("FAULT", f"Projects cannot be saved in {folder}. {move}")
        return
    yield Finding("ok", f"Projects can be saved in {folder}")
    if free_gigabytes < _MIN_FREE_GIGABYTES:
        yield Finding("note", f"Its disk has only {free_gigabytes:.1f} GB free, and models need room. Free some space.")
    if _SYNCED_FOLDER.search(str(folder)):
        yield Finding("note", f"That folder seems to be copied to a cloud, with your respondents' answers. {move}")


def _check_weights() -> Iterator[Finding]:
    from coding.models.text.downloads import PINNED_REVISIONS, find_local_weights, revision_of

    for name in PINNED_REVISIONS:
        folder: Path | None = find_local_weights(name)
        if folder:
            yield Finding("ok", f"{name} is on this computer, at revision {revision_of(name) or 'unknown'}")
        else:
            yield Finding(
                "note", f"{name} is downloaded when needed. To have it now: survey-coder fetch-weights {name}"
            )
