"""Studies of how well the product spends a coder's attention: its queue, its second look, and its themes."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from coding.benchmark.audits.study import study_audits
from coding.benchmark.audits.workflow_study import study_workflow
from coding.benchmark.calibration import CALIBRATION_STUDIES, study_calibration
from coding.benchmark.replay import replay
from coding.benchmark.results import Cell, Result
from coding.benchmark.surveys import Rows, scratch_project
from coding.domain.labels import NO, YES, Labels
from coding.domain.tokens import normalize_text
from coding.models.base.cache import Cache
from coding.models.base.training_set import TrainingSet
from coding.samples.anes import CodedSurvey
from coding.workflows.codebook.themes import find_themes
from coding.workflows.review.second_look import find_doubts

PLANTED_MISTAKES = {
    "second-look": "The codes of another response",
    "second-look-swap": "One code swapped for any other",
    "second-look-subtle": "One code lost, gained or swapped; common ones gained more often",
}
"""The mistake that each study of the second look plants, by the study's name."""
_ALTERED_SHARE = 0.05  # the share of the responses that get a planted mistake
_SUBTLE_MISTAKES = ("swap", "lose", "gain")
_PEER_KMEANS_STARTS = 4  # as many as the product's own clustering has


def _study_queue(survey: CodedSurvey, test_rows: Rows, cell: Cell, cache: Cache) -> Result:
    """Measure how fast the quick model learns from the teaching queue, or from a random one."""
    all_rows = TrainingSet(survey.responses, survey.labels, survey.codebook, cache=cache)
    training = all_rows.take(np.flatnonzero(~test_rows))
    test = all_rows.take(np.flatnonzero(test_rows))
    curve = replay(training, test, teach=cell.model == "replay-teach", seed=cell.seed)
    _, sample_f1, macro_f1 = curve[-1]
    return Result(cell, {"sample_f1": sample_f1, "macro_f1": macro_f1}, curve=curve)


def _plant_mistake(truth: Labels, row: int, study: str, random: np.random.Generator) -> Labels:
    """Return the labels of one row of `truth` (responses x codes), with the study's kind of mistake."""
    labels = truth[row].copy()
    if study == "second-look":
        differing_rows = np.flatnonzero((truth != labels).any(axis=1))
        return np.asarray(truth[random.choice(differing_rows)])
    if study == "second-look-subtle":
        mistake = _SUBTLE_MISTAKES[random.integers(len(_SUBTLE_MISTAKES))]
        gain_weights = (truth == YES).mean(axis=0) * (labels == NO)
    else:
        mistake = "swap"
        gain_weights = (labels == NO).astype(int)
    given = np.flatnonzero(labels == YES)
    if mistake != "gain" and len(given):
        labels[random.choice(given)] = NO
    if mistake != "lose" or not len(given):
        labels[random.choice(len(gain_weights), p=gain_weights / gain_weights.sum())] = YES
    return np.asarray(labels)


def _study_second_look(survey: CodedSurvey, test_rows: Rows, cell: Cell, cache: Cache) -> Result:
    """Plant mistakes, and measure the share of them that the second look ranks among as many first places."""
    random = np.random.default_rng(cell.seed)
    labels = survey.labels.copy()
    altered_rows = random.permutation(len(labels))[: round(_ALTERED_SHARE * len(labels))]
    labels[altered_rows] = [_plant_mistake(survey.labels, row, cell.model, random) for row in altered_rows]
    with scratch_project(replace(survey, labels=labels), np.ones(len(labels), dtype=bool)) as project:
        doubts = find_doubts(project.database, project.group)
    caught = np.isin(altered_rows, [doubt.key - 1 for doubt in doubts[: len(altered_rows)]])
    return Result(cell, {"caught": float(caught.mean()), "altered": len(altered_rows)})


def _study_themes(survey: CodedSurvey, test_rows: Rows, cell: Cell, cache: Cache) -> Result:
    """Measure how well the themes match the codes of responses with one code, beside k-means on TF-IDF.

    That peer is fitted once to every response and once to each distinct one, and its better score counts.
    """
    from sklearn.cluster import KMeans
    from sklearn.feature_extraction.text import TfidfVectorizer
    from sklearn.metrics import adjusted_mutual_info_score

    with scratch_project(survey, np.zeros(len(test_rows), dtype=bool)) as project:
        grouping = find_themes(project.database, project.group, with_map=False)
    texts = [normalize_text(response.text) for response in survey.responses]
    one_code_rows = np.flatnonzero((survey.labels == YES).sum(axis=1) == 1)
    scored_rows = [row for row in one_code_rows if texts[row] in grouping.theme_of]
    scored_texts = [texts[row] for row in scored_rows]
    true_codes = survey.labels[scored_rows].argmax(axis=1)

    peer_scores = []
    for peer_texts in (texts, sorted(set(texts))):
        vectorizer = TfidfVectorizer(stop_words="english", sublinear_tf=True).fit(peer_texts)
        kmeans = KMeans(len(grouping.themes), n_init=_PEER_KMEANS_STARTS, random_state=cell.seed)
        kmeans.fit(vectorizer.transform(peer_texts))
        peer_scores.append(adjusted_mutual_info_score(true_codes, kmeans.predict(vectorizer.transform(scored_texts))))
    scores = {
        "ours": adjusted_mutual_info_score(true_codes, [grouping.theme_of[text] for text in scored_texts]),
        "peer": max(peer_scores),
        "themes": len(grouping.themes),
        "responses": len(scored_rows),
    }
    return Result(cell, scores)


STUDIES: dict[str, Callable[[CodedSurvey, Rows, Cell, Cache], Result]] = {
    "replay-teach": _study_queue,
    "replay-random": _study_queue,
    **dict.fromkeys(PLANTED_MISTAKES, _study_second_look),
    "themes": _study_themes,
    **dict.fromkeys(CALIBRATION_STUDIES, study_calibration),
    "audits": study_audits,
    "workflow": study_workflow,
}
"""The function that runs each study, by its name. Each takes a survey, its test rows, the cell and a cache."""
