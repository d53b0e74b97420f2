"""How well the product spends a coder's attention: its queue, its second look, and its themes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coding.benchmark.replay import replay
from coding.benchmark.results import Cell, Result
from coding.benchmark.surveys import Rows, scratch_project
from coding.benchmark.validity import audit_draws, whole_workflow
from coding.domain.labels import NO, YES, Labels
from coding.domain.tokens import normalize_text
from coding.models.base.cache import Cache
from coding.models.base.training_set import TrainingSet
from coding.samples.anes import CodedSurvey
from coding.workflows.codebook.themes import find_themes
from coding.workflows.review.second_look import find_doubts

ALTERED = 0.05
SLIPS = {
    "second-look": "The codes of another response",
    "second-look-swap": "One code swapped for any other",
    "second-look-subtle": "One code lost, gained or swapped; common ones gained more often",
}


def _replayed(survey: CodedSurvey, test: Rows, cell: Cell, cache: Cache) -> Result:
    everything = TrainingSet(survey.responses, survey.labels, survey.codebook, cache=cache)
    training, held_out = (everything.take(np.flatnonzero(rows)) for rows in (~test, test))
    curve = replay(training, held_out, cell.model == "replay-teach", cell.seed)
    return Result(cell, {"sample_f1": curve[-1][1], "macro_f1": curve[-1][2]}, curve=curve)


def _altered(truth: Labels, row: int, how: str, random: np.random.Generator) -> Labels:
    labels = truth[row].copy()
    if how == "second-look":
        return np.asarray(truth[random.choice(np.flatnonzero((truth != labels).any(axis=1)))])
    subtle, given = how == "second-look-subtle", np.flatnonzero(labels == YES)
    chances = ((truth == YES).mean(axis=0) if subtle else 1) * (labels == NO)
    loses, gains = [(True, True), (True, False), (False, True)][random.integers(3) if subtle else 0]
    if loses and len(given):
        labels[random.choice(given)] = NO
    if gains or not len(given):
        labels[random.choice(len(chances), p=chances / chances.sum())] = YES
    return np.asarray(labels)


def _second_look(survey: CodedSurvey, test: Rows, cell: Cell, cache: Cache) -> Result:
    random, labels = np.random.default_rng(cell.seed), survey.labels.copy()
    altered = random.permutation(len(labels))[: round(ALTERED * len(labels))]
    labels[altered] = [_altered(survey.labels, row, cell.model, random) for row in altered]
    with scratch_project(replace(survey, labels=labels), np.ones(len(labels), dtype=bool)) as project:
        doubts = find_doubts(project.database, project.group)
    caught = np.isin(altered, [doubt.key - 1 for doubt in doubts[: len(altered)]])
    return Result(cell, {"caught": float(caught.mean()), "altered": len(altered)})


def _themes(survey: CodedSurvey, test: Rows, cell: Cell, cache: Cache) -> Result:
    """The peer is fitted to every response and to each distinct one, and the better counts."""
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import adjusted_mutual_info_score

    with scratch_project(survey, np.zeros(len(test), dtype=bool)) as project:
        found = find_themes(project.database, project.group, with_map=False)
    texts = [normalize_text(response.text) for response in survey.responses]
    single = [row for row in np.flatnonzero((survey.labels == YES).sum(axis=1) == 1) if texts[row] in found.theme_of]
    truth, peers = survey.labels[single].argmax(axis=1), []
    for fitted_to in (texts, sorted(set(texts))):
        words = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit(fitted_to)
        means = KMeans(len(found.themes), n_init=4, random_state=cell.seed).fit(words.transform(fitted_to))
        peers.append(adjusted_mutual_info_score(truth, means.predict(words.transform([texts[row] for row in single]))))
    ours = adjusted_mutual_info_score(truth, [found.theme_of[texts[row]] for row in single])
    return Result(cell, {"ours": ours, "peer": max(peers), "themes": len(found.themes), "responses": len(single)})


STUDIES: dict[str, Callable[[CodedSurvey, Rows, Cell, Cache], Result]] = {
    "replay-teach": _replayed,
    "replay-random": _replayed,
    **dict.fromkeys(SLIPS, _second_look),
    "themes": _themes,
    "audits": audit_draws,
    "workflow": whole_workflow,
}
