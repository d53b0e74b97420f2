"""The study of whether `confidence` is right when few responses are coded, and its table."""

from statistics import fmean

import numpy as np

from coding.benchmark.results import Cell, Result
from coding.benchmark.surveys import Rows, scratch_project
from coding.benchmark.tables import ResultIndex, Section, format_mean_and_range, format_score, groups_with_runs
from coding.domain.errors import InvalidInputError
from coding.models.base.cache import Cache
from coding.samples.anes import CodedSurvey
from coding.stats.metrics import calibration_error, compare, reliability, sample_f1
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.trainer import train

CALIBRATION_STUDIES = {"calibration": "standard", "calibration-quick": "quick"}
"""The effort with which each study trains, by the study's name."""
CODED = 500
"""How many random responses have their codes. It is about what a coder decides before relying on a model."""
_MODEL_TITLES = {"calibration": "Default", "calibration-quick": "Quick"}
_MEASURES = ("confidence", "right", "calibration_error", "sample_f1")


def study_calibration(survey: CodedSurvey, test_rows: Rows, cell: Cell, cache: Cache) -> Result:
    """Code random responses, train, and compare the exported confidence of all the others with their true codes.

    The fixed test rows play no part: on so few rows, the calibration error is mostly noise.
    """
    with_text = np.flatnonzero([bool(response.text.strip()) for response in survey.responses])
    if len(with_text) <= CODED:
        raise InvalidInputError(
            f"The study “{cell.model}” needs more than {CODED} responses, and “{cell.group}” has {len(with_text)}. "
            "Choose a larger group."
        )
    coded_rows, uncoded_rows = np.split(np.random.default_rng(cell.seed).permutation(with_text), [CODED])
    with scratch_project(survey, np.isin(np.arange(len(survey.responses)), coded_rows)) as project:
        recipe = Recipe.of(settings={"seed": cell.seed}, effort=CALIBRATION_STUDIES[cell.model])
        stored = train(project.database, project.group, recipe)
        suggested, _, confidence = project.export_suggestions(uncoded_rows)
    labels = survey.labels[uncoded_rows]
    right = compare(labels, suggested).exact
    bands = reliability(confidence, right)
    scores = {
        "uncoded": len(uncoded_rows),
        "confidence": float(confidence.mean()),
        "right": float(right.mean()),
        "calibration_error": calibration_error(bands),
        "sample_f1": sample_f1(labels, suggested),
    }
    return Result(cell, scores, settings={"kind": stored.about.kind} | stored.about.settings, reliability=bands)


def calibration_section(index: ResultIndex) -> Section:
    """Return the table of both studies: a row for each group, and the mean over the groups."""
    rows = [["Model", "Group", "Uncoded", "Mean confidence", "Share right", "Calibration error", "Sample F1"]]
    for study, title in _MODEL_TITLES.items():
        group_means = []
        for group in groups_with_runs(index, study):
            runs = index.runs(group, study)
            means = {measure: fmean(run.scores[measure] for run in runs) for measure in _MEASURES}
            group_means.append(means)
            cells = {measure: format_score(mean) for measure, mean in means.items()}
            errors = [run.scores["calibration_error"] for run in runs]
            cells["calibration_error"] = format_mean_and_range(errors, ".3f")
            rows.append([title, group, f"{runs[0].scores['uncoded']:,.0f}", *cells.values()])
        if len(group_means) > 1:
            overall = [format_score(fmean(means[measure] for means in group_means)) for measure in _MEASURES]
            rows.append([title, f"Mean of {len(group_means)}", "", *overall])
    note = (
        f"{CODED} random responses have their codes. The model is trained, and scored on the exported suggestions of "
        "all the other responses. Calibration error is the mean gap between `confidence` and the share of suggested "
        "sets that are wholly right, in ten bins. The seed chooses which responses are coded."
    )
    return Section(f"Confidence with {CODED} coded", note, rows)
