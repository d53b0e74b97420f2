"""Studies of whether the intervals and the error bound hold, and of how much people must read.

The survey's own codes are taken as the truth.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from coding.benchmark.results import Cell, Result
from coding.benchmark.surveys import Rows, ScratchProject, scratch_project
from coding.domain.decisions import Action, Decision
from coding.domain.labels import YES
from coding.models.base.cache import Cache
from coding.samples.anes import CodedSurvey
from coding.stats.acceptance import confidence_bands, error_bounds_by_band, first_band_to_test, last_passing_step
from coding.stats.shares import Estimate, Frame
from coding.store import responses
from coding.workflows.audit import auto_accept, sampling
from coding.workflows.projects.next_step import REPEATED_ANSWERS_FIRST, advised_audit_size, advised_training_size
from coding.workflows.review.blind_view import BlindView
from coding.workflows.review.queues import Order, Queue, next_in_queue
from coding.workflows.review.recording import DecisionRequest, record_decisions
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.trainer import train

DRAWS = 1000
"""The number of audits that are simulated."""
CODED = 500
"""The number of responses that the model is trained on."""
SIZE = 400
"""The number of responses in each audit."""
MAX_ERROR = 0.05
"""The error rate that automatic acceptance may not exceed."""
VIEWS = ("unweighted", "weighted", "subgroup")
_QUICK = Recipe.of(effort="quick")


def _with_text(survey: CodedSurvey) -> CodedSurvey:
    rows = [row for row, response in enumerate(survey.responses) if response.text.strip()]
    return replace(survey, responses=tuple(survey.responses[row] for row in rows), labels=survey.labels[rows])


def audit_draws(survey: CodedSurvey, test: Rows, cell: Cell, cache: Cache) -> Result:
    """Simulate many audits, and measure the intervals' coverage and width, and how often the error bound fails.

    Each draw is followed by what a user might do: decide some easy responses, accept what qualifies, and review the
    rest from the least sure up, for as long as patience lasts.
    """
    survey, random = _with_text(survey), np.random.default_rng(cell.seed)
    truth, coded = survey.labels == YES, random.permutation(len(survey.labels)) < CODED
    with scratch_project(survey, coded) as project:
        train(project.database, project.group, _QUICK)
        predicted, _, confidence = project.export_suggestions(np.flatnonzero(~coded))
    weights = {
        "unweighted": np.ones(len(truth)),
        "weighted": random.exponential(size=len(truth)),  # a design effect of 2
        "subgroup": (random.random(len(truth)) < 1 / 3).astype(np.float64),
    }
    bands, units, wrong = (
        confidence_bands(confidence),
        np.arange(len(predicted)),
        (predicted != truth[~coded]).any(axis=1),
    )
    held, widths, plain = (np.zeros((DRAWS, len(VIEWS), truth.shape[1])) for _ in range(3))
    accepted, exceeded = np.zeros(DRAWS), np.zeros(DRAWS)
    for draw in range(DRAWS):
        sampled = random.permutation(len(units)) < SIZE
        decided = sampled | ((bands < 5) & (random.random(len(units)) < random.choice([0, 0.3])))
        chosen = last_passing_step(
            error_bounds_by_band(bands, sampled, decided, wrong)[first_band_to_test(bands, SIZE, MAX_ERROR) :],
            MAX_ERROR,
        )
        marked = ~decided & (bands <= (chosen.band if chosen else -1))
        accepted[draw], exceeded[draw] = marked.sum() / (~decided).sum(), wrong[marked].sum() > MAX_ERROR * marked.sum()
        decided |= ~marked & (confidence <= np.quantile(confidence, random.uniform(0, 0.5)))
        frame = Frame(predicted, truth[~coded], sampled, ~np.isin(bands, bands[~decided]), units)
        # The comparison is of the audit alone, with and without a model.
        audit_alone = replace(frame, reviewed=np.zeros_like(sampled))
        no_model = replace(audit_alone, predicted=np.zeros_like(predicted))
        for view, each in enumerate(weights.values()):
            true, (low, high) = each @ truth / each.sum(), _interval(frame, each, coded, truth)
            held[draw, view] = (low <= true + 1e-9) & (true - 1e-9 <= high)
            for found, design in ((widths, audit_alone), (plain, no_model)) if draw < DRAWS / 10 else ():
                found[draw, view] = np.diff(_interval(design, each, coded, truth), axis=0)
    common, scores = truth.mean(axis=0) >= 0.01, {"accepted": accepted.mean(), "exceeded": exceeded.mean()}
    for view, name in enumerate(VIEWS):
        coverage, some = held[:, view, common].mean(axis=0), slice(DRAWS // 10)
        scores |= {f"{name} held": coverage.mean(), f"{name} least": coverage.min()}
        scores |= {
            f"{name} width": np.median(widths[some, view, common]),
            f"{name} plain": np.median(plain[some, view, common]),
        }
    return Result(cell, {name: float(value) for name, value in scores.items()})


def _interval(frame: Frame, weights: NDArray[np.float64], coded: Rows, truth: Rows) -> tuple[NDArray[np.float64], ...]:
    total = Estimate.exact(weights[coded] @ truth[coded]).plus(frame.total(weights[~coded]))
    return total.over(weights.sum()).bounds()[1:]


def whole_workflow(survey: CodedSurvey, test: Rows, cell: Cell, cache: Cache) -> Result:
    """Code a survey from nothing, as the first page advises, and measure the share that a person has to decide."""
    survey = _with_text(survey)
    with scratch_project(survey, np.zeros(len(survey.labels), dtype=bool)) as project:
        database, taught = project.database, 0
        with database.read() as db:
            nobody = BlindView.of(db, project.group, "")
        for stop in (
            REPEATED_ANSWERS_FIRST,
            *np.linspace(REPEATED_ANSWERS_FIRST, advised_training_size(len(survey.labels)), 7)[1:].astype(int).tolist(),
        ):
            queue = Queue(Order.TEACH if taught else Order.REPEATED, propagate=False)
            entries = next_in_queue(database, project.group, queue, stop - taught, nobody)
            taught += _decide(project, survey, [entry.response.key for entry in entries])
            train(database, project.group, _QUICK)
        train(database, project.group, Recipe.of(settings={"seed": cell.seed}))
        audited = _decide(
            project,
            survey,
            sampling.draw_audit(database, project.group, advised_audit_size(len(survey.labels)), cell.seed).sample,
        )
        found = auto_accept.accept_automatically(database, project.group, MAX_ERROR)
        with database.read() as db:
            entries = list(responses.entries(db, project.group.id))
        truth = [frozenset(np.array(project.group.codebook.ids)[labels == YES].tolist()) for labels in survey.labels]
    rest = len({entry.response.answer for entry in entries if not entry.standing.decided})
    wrong = sum(
        e.standing.codes != codes for e, codes in zip(entries, truth, strict=True) if e.standing.source == "automatic"
    )
    scores = {
        "decided": (taught + audited + rest) / len(entries),
        "distinct": len({response.answer for response in survey.responses}) / len(entries),
        "accepted": found.accepted / len(entries),
        "error": wrong / max(found.accepted, 1),
    }
    return Result(cell, scores)


def _decide(project: ScratchProject, survey: CodedSurvey, keys: Sequence[int]) -> int:
    ids = np.array(project.group.codebook.ids)
    given = {key: frozenset(ids[survey.labels[key - 1] == YES].tolist()) for key in keys}
    made = [
        DecisionRequest(Decision(key, Action.CODE, codes, frozenset(ids.tolist()), "replay"))
        for key, codes in given.items()
    ]
    record_decisions(project.database, project.group, made)
    return len(made)
