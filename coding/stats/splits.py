"""Folds by iterative stratification (Sechidis, Tsoumakas and Vlahavas, 2011)."""

import numpy as np
from numpy.typing import NDArray

from coding.domain.labels import YES, Labels


def stratified_folds(labels: Labels, answers: NDArray[np.intp], count: int, seed: int) -> NDArray[np.intp]:
    """Return a fold from 0 to `count - 1` for each response, with every code spread evenly.

    `answers` numbers the distinct answers from 0; responses with one number share a fold. No fold is empty while
    there are as many distinct answers as folds.
    """
    from iterstrat.ml_stratifiers import IterativeStratification  # brings in scikit-learn, which takes a second

    codes_by_answer = np.zeros((answers.max() + 1, labels.shape[1]), dtype=bool)
    np.logical_or.at(codes_by_answer, answers, labels == YES)
    random = np.random.RandomState(seed)
    order = random.permutation(len(codes_by_answer))
    folds = np.empty(len(codes_by_answer), dtype=np.intp)
    folds[order] = IterativeStratification(codes_by_answer[order], np.full(count, 1 / count), random)
    for empty_fold in np.flatnonzero(np.bincount(folds, minlength=count) == 0):
        largest_fold = np.bincount(folds).argmax()
        folds[np.flatnonzero(folds == largest_fold)[0]] = empty_fold
    return folds[answers]
