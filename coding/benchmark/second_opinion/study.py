"""How much a language model's stored marks add to the suggestions, and to the worth of a decision.

The survey is cut down to the rows that have marks: all its test rows, and some of its training rows.
"""

import csv
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from coding.benchmark.audits.simulation import Population, Run
from coding.benchmark.results import Cell, Result
from coding.benchmark.second_opinion.replay_server import MODEL, replaying, serve
from coding.benchmark.surveys import Rows, scratch_project
from coding.domain.errors import NotFoundError
from coding.domain.labels import CodeSets, Labels
from coding.models.base.cache import Cache
from coding.models.cross_fitting.stacking import predict_held_out
from coding.samples.anes import CodedSurvey
from coding.stats.metrics import sample_f1
from coding.stats.sampling import planning
from coding.workflows.projects.next_step import WARM_UP
from coding.workflows.second_opinion.connecting import Choice, open_chat
from coding.workflows.second_opinion.running import delete_replies, run_language_model
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.trainer import train

SIZES = (0, 30, 100, 300, 500)
SIZE_WITH_RANDOM_MARKS = 300
DECISIONS = 300
RUNS = 100
SUGGESTION_STUDY = "second-opinion"
WORTH_STUDY = "second-opinion-worth"
STUDIES_WITH_MARKS = (SUGGESTION_STUDY, WORTH_STUDY)


def read_marks(data: Path, survey: CodedSurvey) -> dict[int, list[str]]:
    """Return the stored marks of a survey, by row. They lie in `model_labels`, in or beside the data's folder."""
    paths = [folder / "model_labels" / f"{survey.name}.csv" for folder in (data, data.parent)]
    path = next(filter(Path.is_file, paths), None)
    if path is None:
        raise NotFoundError(f"There is no model_labels/{survey.name}.csv in or beside “{data}”.", argument="data")
    with path.open(encoding="utf-8-sig", newline="") as file:
        marks = {int(row["row"]) - 1: list(filter(None, row["codes"].split(";"))) for row in csv.DictReader(file)}
    return {row: codes for row, codes in marks.items() if survey.responses[row].text.strip()}


def study_second_opinion(
    survey: CodedSurvey, test: Rows, stored: dict[int, list[str]], cell: Cell, cache: Cache
) -> Result:
    """Run either study."""
    rows = list(stored)
    survey = replace(survey, responses=tuple(survey.responses[row] for row in rows), labels=survey.labels[rows])
    marks = np.array([[name in stored[row] for name in survey.codebook.names] for row in rows])
    if cell.model == WORTH_STUDY:
        return Result(cell, _measure_worth(survey, marks, cell.seed, cache))
    test = test[rows]
    scores = {"marks alone": sample_f1(survey.labels[test], marks[test])}
    order = np.random.default_rng(cell.seed).permutation(np.flatnonzero(~test))
    for size in SIZES:
        scores[f"both {size}"], scores[f"alone {size}"] = _score(survey, marks, order[:size], test, cell.seed)
    random_marks = np.random.default_rng(cell.seed).permutation(marks)
    scores["random marks"], _ = _score(survey, random_marks, order[:SIZE_WITH_RANDOM_MARKS], test, cell.seed)
    return Result(cell, scores)


def _score(survey: CodedSurvey, marks: CodeSets, coded: np.ndarray, test: Rows, seed: int) -> tuple[float, float]:
    """Ask the replay server and train the default model. Return its sample F1 with the replies, and without."""
    names = np.array(survey.codebook.names)
    by_text = {response.text: names[row].tolist() for response, row in zip(survey.responses, marks, strict=True)}
    with scratch_project(survey, np.isin(np.arange(len(marks)), coded)) as project:
        with serve(replaying(by_text)) as url:
            run_language_model(project.database, project.group, open_chat(project.database, Choice(url, MODEL), ""))
        train(project.database, project.group, Recipe.of(settings={"seed": seed}))
        with_marks, _, _ = project.export_suggestions(np.flatnonzero(test))
        delete_replies(project.database, project.group)
        alone, _, _ = project.export_suggestions(np.flatnonzero(test))
    return sample_f1(survey.labels[test], with_marks), sample_f1(survey.labels[test], alone)


def _measure_worth(survey: CodedSurvey, marks: CodeSets, seed: int, cache: Cache) -> dict[str, float]:
    """Replay a warm-up and two rounds many times: without marks, with them, and with random ones."""
    population = Population.of(survey, cache)
    by_answer: Labels = marks[np.unique(population.answers, return_index=True)[1]].astype(np.int8)
    truth = population.truth.mean(axis=0)
    everyone = np.ones(len(marks))
    scores = {}
    for name, evidence in (
        ("alone", None),
        ("both", by_answer),
        ("random", np.random.default_rng(seed).permutation(by_answer)),
    ):
        margins = []
        held = []
        for number in range(RUNS):
            random = np.random.default_rng([seed, number])
            run = Run.start(population, partial(predict_held_out, population.features, marks=evidence))
            run = run.review(random.permutation(len(marks))[:WARM_UP])
            run = run.code_round((DECISIONS - run.decisions) // 2, random)
            estimate = run.code_round(DECISIONS - run.decisions, random).sample.share(everyone)
            low, high = estimate.bounds()
            margins.append(estimate.margin)
            held.append(((low <= truth + 1e-9) & (truth - 1e-9 <= high))[truth >= planning.COMMON_SHARE])
        scores[f"worth {name}"] = planning.worth_against_hand(truth, np.mean(margins, axis=0), DECISIONS, everyone)
        scores[f"held {name}"] = float(np.mean(held))
    return scores
