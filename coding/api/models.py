"""`project.models`: listing, choosing, saving and loading models, and forecasts about training."""

from pathlib import Path

from coding.api.base import File, ProjectPart
from coding.domain.progress import Progress, no_progress
from coding.formats.reading import open_input_file
from coding.formats.writers.rows import open_output_file
from coding.workflows.suggestions import predicting, stored_models
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.suggestions.training_data import read_training_data
from coding.workflows.training import model_exchange
from coding.workflows.training.learning_curve import LearningCurve, learning_curve
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.time_estimate import TrainingEstimate, estimate_training


class ProjectModels(ProjectPart):
    """The models of a group. To train one, call `Project.train`."""

    def all(self) -> list[StoredModel]:
        """List the group's models.

        Returns:
            The models, newest first. A model of a kind that only a newer Survey Coder knows is left out.
        """
        return stored_models.list_models(self._database, self._group())

    def use(self, model: StoredModel | str | int, *, progress: Progress = no_progress) -> StoredModel:
        """Make a model the active one, and replace all suggestions with its own.

        Args:
            model: A model from `all()`, its number, or the name of a kind for the newest of that kind.
            progress: Called with the share done, from 0 to 1, and a message.

        Returns:
            The model.

        Raises:
            NotReadyError: The group has no model.
            NotFoundError: The group has no such model.
            StorageError: The model's files are missing or damaged.
            UnavailableError: The model was made by a newer Survey Coder.
        """
        group = self._group()
        stored = stored_models.find_model(self._database, group, model)
        predicting.activate_model(self._database, group, stored, progress)
        return stored

    def save(self, file: File, model: StoredModel | str | int | None = None) -> None:
        """Write a model to one file, which another project can load. The file holds words from the responses.

        Args:
            file: The path to write to, usually ending in `.scmodel`.
            model: A model from `all()`, its number, or the name of a kind for the newest of that kind. By default, the
                active model.

        Raises:
            NotReadyError: The group has no model.
            NotFoundError: The group has no such model.
            StorageError: The model's files are missing, or the file could not be written.
        """
        group = self._group()
        with open_output_file(Path(file)) as out:
            model_exchange.write_model_file(group, stored_models.find_model(self._database, group, model), out)

    def load(self, file: File, *, progress: Progress = no_progress) -> StoredModel:
        """Load a model file, and make its model the active one.

        The model's codes are matched to the codebook by name. A group without a codebook takes the model's.

        Args:
            file: A file that `save` wrote.
            progress: Called with the share done, from 0 to 1, and a message.

        Returns:
            The model. Its `mismatches` method names the codes and questions that did not match.

        Raises:
            InvalidInputError: The file is damaged, or none of its codes is in the codebook.
            UnavailableError: The file was made by a newer Survey Coder, or a language model that it needs could not be
                downloaded.
        """
        with open_input_file(Path(file)) as content:
            return model_exchange.load_model_file(self._database, self._group(), Path(file).name, content, progress)

    def estimate(self, effort: str = "standard") -> TrainingEstimate:
        """Estimate how long `Project.train` would take on this computer, and what it would download.

        Args:
            effort: `quick`, `standard` or `thorough`.

        Returns:
            The estimate. Print it for a sentence.

        Raises:
            NotReadyError: The group has no codes, or no responses with text.
            NotFoundError: There is no such effort.
        """
        return estimate_training(read_training_data(self._database, self._group()), Recipe.of(effort=effort))

    def curve(self, *, progress: Progress = no_progress) -> LearningCurve:
        """Forecast whether coding 200 more responses would help, from the quick model's learning curve.

        Args:
            progress: Called with the share done, from 0 to 1, and a message.

        Returns:
            The curve and the expected gain. Print it for advice.

        Raises:
            NotReadyError: Fewer than 40 distinct answers are coded, or all have the same codes.
        """
        return learning_curve(self._database, self._group(), progress)
