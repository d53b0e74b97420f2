"""The ANES 2008 open-ended responses, as prepared by Meidinger and Aßenmacher (2021)."""

import csv
import json
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from platformdirs import user_cache_path

from coding.domain.codebook import Code, Codebook
from coding.domain.errors import SurveyCoderError
from coding.domain.labels import Labels
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress
from coding.domain.responses import Question, Response

COMMIT = "dc8b348d5c06b3d2e48b6c9d5a65c1b8bff09d98"
SOURCE = f"https://raw.githubusercontent.com/mxli417/co_benchmark/{COMMIT}/"
CREDIT = (
    "ANES 2008 Time Series Study, coded by the professional coders of the Open Ended Coding Project (Krosnick, "
    "Berent and Lupia) and prepared by Meidinger and Aßenmacher (2021)."
)
INFERRED = "This name is not from the published code list: a language model inferred it from the responses."
PAPER_SENTENCES = (
    "I disapprove of the stance on gay rights issues, energy policy, religion permeates the rep. party.",
    "I disapprove of the stance on gay issues, energy policy, religion permeates the party.",
)
"""Card and Smith's example of section 4.3, before and after their edit."""
PAPER_QUESTION = "republicans-dislike"


@dataclass(frozen=True, eq=False)
class CodedSurvey:
    name: str
    codebook: Codebook
    responses: tuple[Response, ...]
    labels: Labels
    marker: Labels
    """Columns that are no codes but that the poster scores: in `issues`, one that is set on all rows but one."""


@cache
def _facts() -> dict[str, Any]:
    facts: dict[str, Any] = json.loads(files("coding.samples").joinpath("anes.json").read_text(encoding="utf-8"))
    return facts


def group_names() -> list[str]:
    return list(_facts())


def questions(group: str) -> list[Question]:
    return [Question(q["name"], q["wording"], tuple(q["attributes"])) for q in _about(group)["questions"]]


def download(
    groups: list[str], progress: Progress = no_progress, source: str = SOURCE, folder: Path | None = None
) -> Path:
    """Fetch what is missing of these groups, check it against the pinned checksums, and return its folder."""
    import pooch

    pooch.get_logger().setLevel("ERROR")
    folder = folder or user_cache_path("survey-coder", appauthor=False) / "anes2008"
    wanted = {name: checksum for group in groups for name, checksum in _about(group)["sha256"].items()}
    fetcher = pooch.create(folder, source, registry=wanted)
    for done, name in enumerate(wanted):
        progress(done / len(wanted), f"Downloading {name}")
        try:
            fetcher.fetch(name)
        except ValueError:
            raise SurveyCoderError(
                f"The downloaded {name} does not match its checksum, and was thrown away. Try again, or get the "
                "files from github.com/mxli417/co_benchmark and name their folder."
            ) from None
        except OSError:
            raise SurveyCoderError(
                f"{name} could not be downloaded. Check the internet connection, or get the files from "
                "github.com/mxli417/co_benchmark and name their folder."
            ) from None
    return folder


def read_group(folder: Path, group: str) -> CodedSurvey:
    about = _about(group)
    path = f"clean_data/dataset{about['number']}.csv"
    header, *rows = _rows(folder, path)
    asked = questions(group)
    try:
        values = np.array([row[2:] for row in rows], dtype=np.int8).reshape(len(rows), len(header) - 2)
        # The files do not name the question: they are stacked, and a new one starts where the id stops rising.
        which = np.cumsum(np.diff([int(row[0]) for row in rows], prepend=-1) <= 0)
        columns = [header.index(column) - 2 for column in about["codes"]]
        intact = np.bincount(which).tolist() == [question["rows"] for question in about["questions"]]
    except (ValueError, IndexError):
        intact = False
    if not intact:
        raise SurveyCoderError(f"{path} is not the published file: its rows or columns differ. Download it again.")
    codes = [Code(name, INFERRED if column in about["inferred"] else "") for column, name in about["codes"].items()]
    responses = tuple(Response(row[1], asked[i], row[0]) for row, i in zip(rows, which, strict=True))
    return CodedSurvey(group, Codebook(tuple(codes)), responses, values[:, columns], np.delete(values, columns, axis=1))


def fixed_test_rows(folder: Path, group: str) -> NDArray[np.bool_]:
    """Which responses are in the poster's test split. Its rows are a subsequence of the clean file."""
    stem = f"dataset{_about(group)['number']}"
    texts, labels = (_rows(folder, f"traintest_data/{stem}_{side}test.csv")[1:] for side in "Xy")
    pending: Iterator[list[str]] = (text + codes for text, codes in zip(texts, labels, strict=False))
    wanted = next(pending, None)
    test = []
    for row in _rows(folder, f"clean_data/{stem}.csv")[1:]:
        test.append(row == wanted)
        if test[-1]:
            wanted = next(pending, None)
    if wanted is not None or len(texts) != len(labels):
        raise SurveyCoderError(f"The test rows of {stem} do not match its clean file. Download both again.")
    return np.array(test)


def _about(group: str) -> dict[str, Any]:
    if group not in _facts():
        raise SurveyCoderError(f"ANES 2008 has no group “{group}”. Choose from {format_names(_facts(), most=10)}.")
    about: dict[str, Any] = _facts()[group]
    return about


def _rows(folder: Path, name: str) -> list[list[str]]:
    # People pick the folder above, the folder itself, or the one that holds the file.
    places = [folder / name, folder / "anes2008" / name, folder.parent / name, folder / Path(name).name]
    path = next((place for place in places if place.is_file()), None)
    if path is None:
        raise SurveyCoderError(
            f"The folder “{folder}” has no {name}. Name one with all of “clean_data” and “traintest_data”."
        )
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.reader(file)) or [[]]
