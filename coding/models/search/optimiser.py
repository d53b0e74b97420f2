"""Ask hyperopt's TPE for one trial at a time. It has no such call, so its history is rebuilt for each."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from hyperopt import JOB_STATE_DONE, STATUS_FAIL, STATUS_OK, Domain, Trials, rand, space_eval, tpe

from coding.models.search.plan import Trial

RANDOM_TRIALS = 20
"""The number of first trials that are drawn at random, and so need not wait for any other."""


def propose(space: Any, history: Sequence[Trial], number: int, seed: int) -> Trial:
    """Return trial `number`, with its settings chosen but not yet run.

    Each trial has a seed of its own, which keeps a resumed search from drawing an earlier trial again.
    """
    domain = Domain(lambda _: 0, space)
    trials = _rebuild_history(domain, history)
    trial_seed = int(np.random.SeedSequence([seed, number]).generate_state(1)[0])
    if number <= RANDOM_TRIALS:
        [document] = rand.suggest([number], domain, trials, trial_seed)
    else:
        [document] = tpe.suggest([number], domain, trials, trial_seed, n_startup_jobs=1, verbose=False)
    draws = {label: np.asarray(values[0]).item() for label, values in document["misc"]["vals"].items() if len(values)}
    settings: dict[str, Any] = {}
    for group in space_eval(space, draws):
        settings.update(group)
    kind = settings.pop("kind")
    return Trial(number=number, kind=kind, settings=settings, draws=draws)


def _rebuild_history(domain: Any, history: Sequence[Trial]) -> Any:
    """Return the finished trials as hyperopt's `Trials`. Any that hyperopt did not propose are left out."""
    trials = Trials()
    for trial in history:
        if not trial.draws:
            continue
        result = {"status": STATUS_FAIL} if trial.seen is None else {"status": STATUS_OK, "loss": -trial.seen}
        misc = {
            "tid": trial.number,
            "cmd": domain.cmd,
            "idxs": {label: [trial.number] if label in trial.draws else [] for label in domain.params},
            "vals": {label: [trial.draws[label]] if label in trial.draws else [] for label in domain.params},
        }
        [document] = trials.new_trial_docs([trial.number], [None], [result], [misc])
        trials.insert_trial_doc(document | {"state": JOB_STATE_DONE})
    trials.refresh()
    return trials
