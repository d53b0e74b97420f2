"""Learning curves: how good the suggestions are after a few hundred random decisions. Also their tables."""

import csv
from dataclasses import replace
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

import numpy as np

from coding.benchmark.results import Cell, Result
from coding.benchmark.surveys import Rows, scratch_project
from coding.benchmark.tables import ResultIndex, Section, format_score, groups_with_runs
from coding.domain.codebook import Codebook
from coding.domain.errors import NotFoundError
from coding.models.base.cache import Cache
from coding.samples import anes
from coding.samples.anes import CodedSurvey
from coding.stats.metrics import sample_f1
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.trainer import train

STOPS = (0, 100, 300, 1000)
"""The numbers of decisions. A survey with fewer training rows has all of them coded at the last stop."""
_MAX_UNCODED_TRAINING_ROWS = 1000  # more would change little, and only take time to predict
_DEFINITIONS_FILE = "code_definitions.csv"


class CurveStudy(NamedTuple):
    """One way of drawing the curve."""

    title: str
    effort: str
    with_definitions: bool


CURVE_STUDIES = {
    "curve-quick": CurveStudy("Quick", "quick", with_definitions=False),
    "curve-quick-defined": CurveStudy("Quick, with definitions", "quick", with_definitions=True),
    "curve": CurveStudy("Default", "standard", with_definitions=False),
    "curve-defined": CurveStudy("Default, with definitions", "standard", with_definitions=True),
}


def read_definitions(folder: Path, group: str) -> dict[str, str]:
    """Return the definitions of an ANES group's codes by name, from a file of `dataset`, `column` and `definition`."""
    path = folder / _DEFINITIONS_FILE
    if group not in anes.group_names() or not path.is_file():
        raise NotFoundError(
            f"A curve with definitions needs an ANES group, and {_DEFINITIONS_FILE} in the data folder. Choose "
            "curve or curve-quick instead."
        )
    number, names = anes.code_columns(group)
    with path.open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["dataset"] == str(number)]
    return {names[row["column"]]: row["definition"] for row in rows if row["column"] in names}


def rows_of_curve(test_rows: Rows, seed: int) -> tuple[Rows, np.ndarray]:
    """Return which rows the project holds, and the order in which its training rows are coded, as positions in it."""
    order = np.random.default_rng(seed).permutation(np.flatnonzero(~test_rows))
    order = order[: STOPS[-1] + _MAX_UNCODED_TRAINING_ROWS]
    in_project = test_rows | np.isin(np.arange(len(test_rows)), order)
    return in_project, (in_project.cumsum() - 1)[order]


def study_curve(survey: CodedSurvey, test_rows: Rows, definitions: dict[str, str], cell: Cell, cache: Cache) -> Result:
    """At each stop, make a project with that many random rows coded, train, and score the exported suggestions."""
    study = CURVE_STUDIES[cell.model]
    in_project, order = rows_of_curve(test_rows, cell.seed)
    codes = [replace(code, definition=definitions.get(code.name, "")) for code in survey.codebook]
    responses = tuple(survey.responses[row] for row in np.flatnonzero(in_project))
    survey = replace(survey, codebook=Codebook(tuple(codes)), responses=responses, labels=survey.labels[in_project])
    scored = np.flatnonzero(test_rows[in_project])
    scores = {}
    for stop in STOPS:
        coded = np.isin(np.arange(len(responses)), order[:stop])
        with scratch_project(survey, coded, cache, with_definitions=study.with_definitions) as project:
            train(project.database, project.group, Recipe.of(settings={"seed": cell.seed}, effort=study.effort))
            suggested, _, _ = project.export_suggestions(scored)
        scores[str(stop)] = sample_f1(survey.labels[scored], suggested)
    return Result(cell, scores)


def curves_section(index: ResultIndex) -> Section:
    """Return the table of all curves. Results of version 1.0.0, stored as `NAME@1.0.0`, stand in brackets."""
    rows = [["Model", "Group", "Seeds", *(f"{stop:,} coded" for stop in STOPS)]]

    def format_cell(study: str, groups: list[str], stop: int) -> str:
        now, before = (
            [run.scores[str(stop)] for group in groups for run in index.runs(group, name) if str(stop) in run.scores]
            for name in (study, f"{study}@1.0.0")
        )
        return format_score(fmean(now)) + (f" ({format_score(fmean(before))})" if len(before) == len(now) else "")

    for study, (title, _, _) in CURVE_STUDIES.items():
        groups = groups_with_runs(index, study)
        for group in groups:
            seeds = str(len(index.runs(group, study)))
            rows.append([title, group, seeds, *(format_cell(study, [group], stop) for stop in STOPS)])
        if len(groups) > 1:
            rows.append([title, f"Mean of {len(groups)}", "", *(format_cell(study, groups, stop) for stop in STOPS)])
    note = (
        "Each cell is the sample F1 on the test rows, after that many random training rows were coded. In brackets is "
        "version 1.0.0 on the same rows. A project holds the test rows and up to 2,000 training rows. `DE` has only "
        "839 training rows, and only the ANES codes have definitions."
    )
    return Section("Learning curves", note, rows)
