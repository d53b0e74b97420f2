"""`project.models`"""

from pathlib import Path

from coding.api.base import File, ProjectPart
from coding.domain.progress import Progress, no_progress
from coding.formats.reading import open_input_file
from coding.formats.writing import open_output_file
from coding.workflows.suggestions import predicting, stored_models
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.suggestions.training_data import read_training_data
from coding.workflows.training import model_exchange
from coding.workflows.training.learning_curve import LearningCurve, learning_curve
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.time_estimate import TrainingEstimate, estimate_training


class ProjectModels(ProjectPart):
    """A `model` is one of `all()`, its number, or a kind for its newest."""

    def all(self) -> list[StoredModel]:
        """Newest first."""
        return stored_models.list_models(self._database, self._group())

    def use(self, model: StoredModel | str | int, *, progress: Progress = no_progress) -> StoredModel:
        """Make it the active one."""
        stored = stored_models.find_model(self._database, group := self._group(), model)
        predicting.activate_model(self._database, group, stored, progress)
        return stored

    def save(self, file: File, model: StoredModel | str | int | None = None) -> None:
        group = self._group()
        with open_output_file(Path(file)) as out:
            model_exchange.write_model_file(group, stored_models.find_model(self._database, group, model), out)

    def load(self, file: File, *, progress: Progress = no_progress) -> StoredModel:
        """Load a model file and make it active. The result's `mismatches` names what did not match."""
        with open_input_file(Path(file)) as content:
            return model_exchange.load_model_file(self._database, self._group(), Path(file).name, content, progress)

    def estimate(self, effort: str = "standard") -> TrainingEstimate:
        """How long `project.train` would take here, and what it would download."""
        return estimate_training(read_training_data(self._database, self._group()), Recipe.of(effort=effort))

    def curve(self, *, progress: Progress = no_progress) -> LearningCurve:
        """Would coding 200 more help?"""
        return learning_curve(self._database, self._group(), progress)
