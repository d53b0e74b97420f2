"""The 40-trial linear search on `party`, beside a plain scikit-learn pipeline that tries the same settings.

    python -m tests.performance.search_speed ANES_FOLDER [CACHE_FOLDER]

Both use the same folds and features, with the taggers' output and the clusters ready. The pipeline refits its
vectorisers in every trial and fold, and otherwise keeps scikit-learn's defaults. Its fits are timed one by one, which
is what it takes as it comes, and together, spread over every core. Run it on an idle machine. It exits with 1 if the
search takes over ten minutes, or over half the time of the pipeline as it comes.
"""

import sys
import time
import warnings
from operator import itemgetter
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.multiclass import OneVsRestClassifier
from sklearn.pipeline import make_pipeline, make_union

from coding import Search
from coding.domain.progress import no_progress
from coding.models.base.cache import Cache
from coding.models.base.settings import FAMILIES, LinearSettings
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.linear.features import FeatureExtractor
from coding.models.search.parallel import cores
from coding.models.search.run import FOLDS, run_search
from coding.samples import anes
from coding.stats.metrics import sample_f1


def plain_fold(settings, training, labels, validation, truth):
    started = time.process_time()
    vectorisers = [
        CountVectorizer(
            analyzer=itemgetter(family), binary=settings[family] == "binary", min_df=settings[f"{family}_min"]
        )
        for family in FAMILIES
        if settings[family] != "off"
    ]
    regression = LogisticRegression(C=1 / settings["penalty"], l1_ratio=1, solver="liblinear")
    with warnings.catch_warnings(action="ignore"):
        pipeline = make_pipeline(make_union(*vectorisers), OneVsRestClassifier(regression)).fit(training, labels)
    return sample_f1(truth, pipeline.predict(validation) == 1), time.process_time() - started


def main(folder, cache=None):
    group, test = anes.read_group(Path(folder), "party"), anes.fixed_test_rows(Path(folder), "party")
    kept = Cache(cache and Path(cache))
    data = TrainingSet(group.responses, group.labels, group.codebook, cache=kept).take(np.flatnonzero(~test))
    extractor = FeatureExtractor.prepare(
        data, LinearSettings().changed(**dict.fromkeys(FAMILIES, "count")), no_progress
    )

    def documents(rows):
        found = {family: extractor.occurrences(family, rows.responses) for family in FAMILIES}
        return [{family: [name for name, _ in found[family][i]] for family in FAMILIES} for i in range(len(rows))]

    folds = [(documents(a), a.labels, documents(b), b.labels) for a, b in data.splits(FOLDS, 0)]

    started = time.monotonic()
    winner, trials = run_search(data, ["linear"], {}, Search(as_published=True))
    ours = time.monotonic() - started
    print(f"Survey Coder: {ours:.0f} s, best validation F1 {winner.validation:.3f}", flush=True)

    started = time.monotonic()
    fits = Parallel(cores())(delayed(plain_fold)(trial.settings, *fold) for trial in trials for fold in folds)
    spread = time.monotonic() - started
    scores, seconds = np.transpose(fits)
    plain = float(seconds.sum())
    print(f"Plain pipeline: best validation F1 {scores.reshape(-1, FOLDS).mean(axis=1).max():.3f}")
    print(f"  one fit after another: {plain:.0f} s, ratio {ours / plain:.2f}")
    print(f"  spread over {cores()} cores: {spread:.0f} s, ratio {ours / spread:.2f}")
    return ours > plain / 2 or ours > 600


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
