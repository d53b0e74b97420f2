"""The ANES 2008 open-ended responses, as prepared by Meidinger and Aßenmacher (2021) for their poster."""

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
from coding.domain.errors import InvalidInputError, NotFoundError, UnavailableError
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

_FIRST_CODE_COLUMN = 2  # after the id and the text


@dataclass(frozen=True, eq=False)
class CodedSurvey:
    """A survey's responses, with the codes that people gave them."""

    name: str
    codebook: Codebook
    responses: tuple[Response, ...]
    labels: Labels
    """The codes given, as responses × codes."""
    marker: Labels
    """Columns that are not codes but that the poster scores, as responses × columns.

    The group `issues` has one, which is set on all rows but one.
    """


@cache
def _load_descriptions() -> dict[str, Any]:
    """Return each group's file number, questions, code names and checksums, by the group's name."""
    text = files("coding.samples").joinpath("anes.json").read_text(encoding="utf-8")
    descriptions: dict[str, Any] = json.loads(text)
    return descriptions


def group_names() -> list[str]:
    """Return the names of the ten question groups, in the order of their files."""
    return list(_load_descriptions())


def questions(group: str) -> list[Question]:
    """Return a group's questions, with their wordings and attributes."""
    return [
        Question(question["name"], question["wording"], tuple(question["attributes"]))
        for question in _describe_group(group)["questions"]
    ]


def code_columns(group: str) -> tuple[int, dict[str, str]]:
    """Return the number of a group's file, and the name of the code in each of its columns."""
    description = _describe_group(group)
    return description["number"], description["codes"]


def download(
    groups: list[str], progress: Progress = no_progress, source: str = SOURCE, folder: Path | None = None
) -> Path:
    """Download the missing files of these groups, check them against the pinned checksums, and return their folder."""
    import pooch

    pooch.get_logger().setLevel("ERROR")
    folder = folder or user_cache_path("survey-coder", appauthor=False) / "anes2008"
    checksums: dict[str, str] = {}
    for group in groups:
        checksums.update(_describe_group(group)["sha256"])
    fetcher = pooch.create(folder, source, registry=checksums)
    for done, name in enumerate(checksums):
        progress(done / len(checksums), f"Downloading {name}")
        try:
            fetcher.fetch(name)
        except ValueError:
            raise UnavailableError(
                f"The downloaded {name} does not match its checksum, and was thrown away. Try again, or get the "
                "files from github.com/mxli417/co_benchmark and name their folder."
            ) from None
        except OSError:
            raise UnavailableError(
                f"{name} could not be downloaded. Check the internet connection, or get the files from "
                "github.com/mxli417/co_benchmark and name their folder."
            ) from None
    return folder


def read_group(folder: Path, group: str) -> CodedSurvey:
    """Read a group's responses and codes. Refuse a file whose rows or columns differ from the published ones."""
    description = _describe_group(group)
    path = f"clean_data/dataset{description['number']}.csv"
    header, *rows = _read_rows(folder, path)
    try:
        values = np.array([row[_FIRST_CODE_COLUMN:] for row in rows], dtype=np.int8)
        values = values.reshape(len(rows), len(header) - _FIRST_CODE_COLUMN)
        # The files do not name the question. Questions are stacked, and a new one starts where the id stops rising.
        question_indices = np.cumsum(np.diff([int(row[0]) for row in rows], prepend=-1) <= 0)
        code_columns = [header.index(column) - _FIRST_CODE_COLUMN for column in description["codes"]]
        published_counts = [question["rows"] for question in description["questions"]]
        is_intact = np.bincount(question_indices).tolist() == published_counts
    except (ValueError, IndexError):
        is_intact = False
    if not is_intact:
        raise InvalidInputError(f"{path} is not the published file: its rows or columns differ. Download it again.")

    codes = tuple(
        Code(name, INFERRED if column in description["inferred"] else "")
        for column, name in description["codes"].items()
    )
    group_questions = questions(group)
    responses = tuple(
        Response(text=row[1], question=group_questions[index], id=row[0])
        for row, index in zip(rows, question_indices, strict=True)
    )
    return CodedSurvey(
        name=group,
        codebook=Codebook(codes),
        responses=responses,
        labels=values[:, code_columns],
        marker=np.delete(values, code_columns, axis=1),
    )


def fixed_test_rows(folder: Path, group: str) -> NDArray[np.bool_]:
    """Return whether each response is in the poster's test split, as an array of shape (responses,).

    The rows of the test files are a subsequence of the clean file, so they are matched in order.
    """
    stem = f"dataset{_describe_group(group)['number']}"
    texts = _read_rows(folder, f"traintest_data/{stem}_Xtest.csv")[1:]
    labels = _read_rows(folder, f"traintest_data/{stem}_ytest.csv")[1:]
    test_rows: Iterator[list[str]] = (text + codes for text, codes in zip(texts, labels, strict=False))
    next_test_row = next(test_rows, None)
    is_test = []
    for row in _read_rows(folder, f"clean_data/{stem}.csv")[1:]:
        is_test.append(row == next_test_row)
        if is_test[-1]:
            next_test_row = next(test_rows, None)
    if next_test_row is not None or len(texts) != len(labels):
        raise InvalidInputError(f"The test rows of {stem} do not match its clean file. Download both again.")
    return np.array(is_test)


def _describe_group(group: str) -> dict[str, Any]:
    descriptions = _load_descriptions()
    if group not in descriptions:
        all_names = format_names(descriptions, len(descriptions))
        raise NotFoundError(f"ANES 2008 has no group “{group}”. Choose from {all_names}.")
    description: dict[str, Any] = descriptions[group]
    return description


def _read_rows(folder: Path, name: str) -> list[list[str]]:
    # People pick the folder above, the folder itself, or the one that holds the file.
    candidates = [folder / name, folder / "anes2008" / name, folder.parent / name, folder / Path(name).name]
    path = next((candidate for candidate in candidates if candidate.is_file()), None)
    if path is None:
        raise NotFoundError(
            f"The folder “{folder}” has no {name}. Name one with all of “clean_data” and “traintest_data”."
        )
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        return list(csv.reader(file)) or [[]]
