"""Four surveys on concerns and wishes, under one codebook, from github.com/bixiou/robustness_global_redistr."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Code, Codebook
from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.responses import Question, Response
from coding.samples.anes import CodedSurvey

NAMES = ("US", "DE", "FR", "PL")

_FIRST_CODE_COLUMN = 2  # after the id and the text
_TEST_ROW_INTERVAL = 5  # every fifth row is held out for testing


def find(folder: Path, name: str) -> Path | None:
    """Return the path of a survey's file, in `folder` or in a `global_concerns` within or beside it, or else None."""
    for candidate in (folder, folder / "global_concerns", folder.parent / "global_concerns"):
        path = candidate / f"{name}.csv"
        if path.is_file():
            return path
    return None


def read_survey(folder: Path, name: str) -> tuple[CodedSurvey, NDArray[np.bool_]]:
    """Return a survey, and whether each response is a test row, as an array of shape (responses,)."""
    path = find(folder, name)
    if path is None:
        raise NotFoundError(
            f"There is no global_concerns/{name}.csv in or beside “{folder}”. Name its folder.", argument="data"
        )
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    try:
        labels = np.array([row[_FIRST_CODE_COLUMN:] for row in rows], dtype=np.int8)
        labels = labels.reshape(len(rows), len(header) - _FIRST_CODE_COLUMN)
    except ValueError:
        raise InvalidInputError(
            f"{path.name} must have the columns id and text, then a 0 or 1 for each code."
        ) from None
    survey = CodedSurvey(
        name=name,
        codebook=Codebook(tuple(map(Code, header[_FIRST_CODE_COLUMN:]))),
        responses=tuple(Response(text=row[1], question=Question("text"), id=row[0]) for row in rows),
        labels=labels,
        marker=labels[:, :0],
    )
    is_test = np.arange(1, len(rows) + 1) % _TEST_ROW_INTERVAL == 0
    return survey, is_test
