"""Which models a training fits in order to calibrate."""

import pytest

from coding.models.kinds.quick.model import QuickModel
from coding.models.trained import evaluation
from coding.workflows.training import fitting


@pytest.fixture
def fits(monkeypatch):
    """The answers that each quick model was fitted to."""
    fitted = []
    fit = QuickModel.fit

    def record_fit(data, *arguments):
        fitted.append({response.answer for response in data.responses})
        return fit(data, *arguments)

    monkeypatch.setattr(QuickModel, "fit", record_fit)
    return fitted


def test_each_answer_calibrates_once_through_a_model_that_has_not_seen_it(toy, fits, monkeypatch):
    predicted = []

    def record_evaluation(raw, held_out, data, assisted, prior, other_folds, lessons):
        for part in (held_out, *(fold.held_out for fold in other_folds)):
            predicted.append({response.answer for response in part.responses})
        return evaluation.evaluate(raw, held_out, data, assisted, prior, other_folds, lessons)

    monkeypatch.setattr(fitting, "evaluate", record_evaluation)
    toy.train("quick", embeddings=False)
    *test_runs, everything = fits
    assert [everything - seen for seen in test_runs] == predicted
    assert sorted(answer for part in predicted for answer in part) == sorted(everything)


def test_with_many_answers_there_is_one_test_run(toy, fits, monkeypatch):
    monkeypatch.setattr(evaluation, "_FEW_ANSWERS", 50)
    toy.train("quick", embeddings=False)
    assert len(fits) == 2
