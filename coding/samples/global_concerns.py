"""Four surveys on concerns and wishes, under one codebook, from github.com/bixiou/robustness_global_redistr."""

import csv
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from coding.domain.codebook import Code, Codebook
from coding.domain.errors import SurveyCoderError
from coding.domain.responses import Question, Response
from coding.samples.anes import CodedSurvey

NAMES = ("US", "DE", "FR", "PL")


def find(folder: Path, name: str) -> Path | None:
    """In `folder`, or in a `global_concerns` within or beside it."""
    places = (folder, folder / "global_concerns", folder.parent / "global_concerns")
    return next((path for place in places if (path := place / f"{name}.csv").is_file()), None)


def read_survey(folder: Path, name: str) -> tuple[CodedSurvey, NDArray[np.bool_]]:
    """With its test rows: every fifth."""
    if (path := find(folder, name)) is None:
        raise SurveyCoderError(
            f"There is no global_concerns/{name}.csv in or beside “{folder}”. Name its folder with --data."
        )
    with path.open(encoding="utf-8-sig", newline="") as file:
        header, *rows = csv.reader(file)
    try:
        labels = np.array([row[2:] for row in rows], dtype=np.int8).reshape(len(rows), len(header) - 2)
    except ValueError:
        raise SurveyCoderError(f"{path.name} must have the columns id and text, then a 0 or 1 for each code.") from None
    responses = tuple(Response(row[1], Question("text"), row[0]) for row in rows)
    survey = CodedSurvey(name, Codebook(tuple(map(Code, header[2:]))), responses, labels, labels[:, :0])
    return survey, np.arange(len(rows)) % 5 == 4
