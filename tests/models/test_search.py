from dataclasses import replace

import numpy as np
import pytest
from hyperopt import hp

from coding import Search, SurveyCoderError
from coding.domain.errors import TaskCancelledError
from coding.models.kinds.registry import KINDS
from coding.models.search import run
from coding.models.search.optimiser import propose
from coding.models.search.plan import Trial, best_trial, read_journal
from coding.models.search.run import run_search
from coding.models.search.spaces import search_space
from coding.models.search.trial import run_trial
from tests.surveys import toy_set

QUICK = {"entities": "off", "dimensions": 8, "hidden": 4, "epochs": 1, "batch_size": 16}

SEARCHED = [kind for kind in KINDS if KINDS[kind].can_be_searched]


def noisy_set():
    """So that settings differ in score."""
    data = toy_set(60)
    flipped = np.random.default_rng(0).random(data.labels.shape) < [0.15, 0.15, 0.15, 0, 0]
    return replace(data, labels=data.labels ^ flipped.astype(np.int8))


def search(kinds=("linear",), plan=None, fixed=QUICK, processes=1, **more):
    return run_search(noisy_set(), kinds, fixed, plan or Search(6), processes=processes, **more)


def without_times(trials):
    return [replace(trial, seconds=0) for trial in trials]


@pytest.fixture(scope="module")
def finished_trials():
    return search(plan=Search(24))[1]


def test_after_its_random_trials_tpe_homes_in_on_what_it_was_told():
    def tried(best):
        space = [{"kind": "linear"}, {"x": hp.uniform("x", 0, 1)}]
        history = []
        for number in range(1, 61):
            trial = propose(space, history, number, seed=0)
            history.append(replace(trial, seen=-abs(trial.settings["x"] - best), validation=0.5))
        return [trial.settings["x"] for trial in history]

    low = tried(0.1)
    high = tried(0.9)
    assert low[:20] == high[:20]
    assert np.median(low[20:]) < 0.3
    assert np.median(high[20:]) > 0.7


@pytest.mark.parametrize("kind", SEARCHED)
def test_every_draw_is_a_valid_setting(kind):
    trials = [propose(search_space([kind], {"corpus": "a.txt"}), [], 1, seed) for seed in range(30)]
    settings = [KINDS[kind].defaults.changed(**trial.settings) for trial in trials]
    assert len(set(settings)) == 30
    if kind in ("rnn", "lstm"):
        varied = {
            name for name in type(settings[0]).model_fields if len({getattr(drawn, name) for drawn in settings}) > 1
        }
        assert len(varied) == 19  # Table 3's 22 rows: two are per cell, and the noise is one setting here


def test_a_stopped_search_resumes_without_repeating_a_trial(finished_trials, tmp_path, monkeypatch):
    ran = []
    journal = tmp_path / "journal.jsonl"

    def record_trial(splits, trial, plan):
        ran.append(trial.number)
        return run_trial(splits, trial, plan)

    monkeypatch.setattr(run, "run_trial", record_trial)

    def stop(done, message):
        if len(ran) == 22:
            raise TaskCancelledError

    with pytest.raises(TaskCancelledError):
        search(plan=Search(24), journal=journal, progress=stop)
    with journal.open("a") as file:
        file.write('\n{"number": 23, "ki')
    resumed = search(plan=Search(24), journal=journal)[1]
    assert ran == list(range(1, 25))
    assert without_times(resumed) == without_times(finished_trials) == without_times(read_journal(journal).values())
    assert len({str(trial.draws) for trial in resumed}) == 24


def test_two_processes_find_what_one_does(finished_trials):
    assert without_times(search(plan=Search(24), processes=2)[1]) == without_times(finished_trials)


def test_the_optimiser_sees_noise_but_the_true_score_picks_the_winner(finished_trials):
    assert all(trial.seen != trial.validation for trial in finished_trials if trial.training != trial.validation)
    assert all(trial.seen == trial.validation for trial in search(plan=Search(3, reusable_holdout=False))[1])
    lucky = Trial(1, "linear", {}, validation=0.6, seen=0.9)
    good = Trial(2, "linear", {}, validation=0.7, seen=0.5)
    assert best_trial([lucky, good, Trial(3, "linear", {}, failure="diverged")]) == good


def test_a_diverged_trial_fails_and_the_search_goes_on():
    fixed = QUICK | {"learning_rate": 1e38, "clip": False, "batch_size": 1}
    winner, trials = search(["linear", "rnn"], Search(8), fixed)
    assert {trial.failure for trial in trials if trial.kind == "rnn"} == {"diverged"}
    assert winner.kind == "linear"
    assert len(trials) == 8


def test_across_kinds(tiny_encoder):
    winner, trials = search(SEARCHED, Search(14), QUICK | {"encoder": tiny_encoder()})
    assert {trial.kind for trial in trials} == set(SEARCHED)
    assert winner.validation == max(trial.validation for trial in trials)


def test_linear_trials_get_five_folds_and_recurrent_ones_one(monkeypatch):
    folds = []

    def count_folds(splits, trial, plan):
        folds.append(len(splits))
        return replace(trial, training=1, validation=1)

    monkeypatch.setattr(run, "run_trial", count_folds)
    for kinds in (["linear"], ["lstm"], ["linear", "lstm"]):
        search(kinds, Search(1))
    assert folds == [5, 1, 1]


def test_a_trial_out_of_time_fails_unless_it_has_a_best_epoch():
    with pytest.raises(SurveyCoderError, match="more time"):
        search(plan=Search(2, trial_seconds=1e-9))
    winner, _ = search(["lstm"], Search(1, trial_seconds=1e-9, as_published=True), QUICK | {"epochs": 30})
    assert winner.settings["epochs"] == 1


def test_the_overall_budget_ends_a_search(monkeypatch):
    minutes = []
    monkeypatch.setattr(run, "run_trial", lambda *arguments: minutes.append(1) or run_trial(*arguments))
    monkeypatch.setattr(run, "monotonic", lambda: 60 * len(minutes))
    assert len(search(plan=Search(40, minutes=2.5))[1]) == 3
