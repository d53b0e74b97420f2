"""Fine-tuning once more for each fold, so that the audit can use a fine-tuned model's predictions."""

from contextlib import suppress
from dataclasses import replace

from coding.domain.progress import Progress
from coding.models.base.protocol import Model
from coding.models.base.settings import TunedSettings
from coding.models.base.training_set import TrainingSet
from coding.models.cross_fitting.fold_predictions import FoldPredictions
from coding.models.kinds.registry import TUNED
from coding.store import responses
from coding.store.responses import WITH_TEXT, Filter
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.training.fitting import Fitting


def add_fold_predictions(fitting: Fitting, model: StoredModel, settings: TunedSettings, progress: Progress) -> None:
    """Store with a model a prediction for every answer, from a fine-tuning that did not see that answer.

    The model itself has learnt the sample's codes, so its own predictions cannot be corrected by the sample.
    """
    with fitting.database.read() as db:
        answers = list(responses.distinct_answers(db, fitting.group.id, Filter(statuses=WITH_TEXT)))

    def fit(training: TrainingSet, step: Progress) -> Model:
        return TUNED.model.fit(training, settings, step)

    data = replace(fitting.coded.data, starting_model=None)  # which may have learnt the sample's answers
    predictions = FoldPredictions.compute(data, answers, fit, progress)
    with suppress(FileNotFoundError):  # a purge may have deleted the model meanwhile
        predictions.save(model.folder)
