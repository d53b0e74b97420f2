"""The steps that every training shares: a test run on four fifths, then the final model, stored and made active."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property

from coding.domain.groups import Group
from coding.domain.labels import YES
from coding.domain.phrases import format_names
from coding.domain.progress import Progress
from coding.models.base.protocol import Model
from coding.models.base.training_set import FEWEST_JUDGED, TrainingSet
from coding.models.decoding.code_sets import always_has_a_code
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.kinds.registry import FROM_CODEBOOK
from coding.models.search.plan import Trial
from coding.models.trained.evaluation import HeldOutResult, evaluate
from coding.models.trained.metadata import FILE_NAME, ModelMetadata
from coding.models.trained.predictor import Predictor
from coding.store import model_files
from coding.store.database import Database
from coding.workflows.suggestions.predicting import publish_model
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.suggestions.training_data import TrainingData


@dataclass
class Fitting:
    database: Database
    group: Group
    coded: TrainingData
    seed: int
    notes: list[str] = field(default_factory=list)

    @cached_property
    def split(self) -> tuple[TrainingSet, TrainingSet]:
        return self.coded.data.held_out_fifth(self.seed)

    def judge(self, tested: Model) -> HeldOutResult:
        held_out = self.split[1]
        return evaluate(tested.probabilities(held_out.responses), held_out, self.coded.data, self.coded.assisted)

    def store(
        self,
        kind: str,
        model: Model,
        verdict: HeldOutResult,
        progress: Progress,
        trials: Sequence[Trial] = (),
        last: bool = True,
    ) -> StoredModel:
        """Make it the active model. Unless it is the `last`, a better one is on its way."""
        data = self.coded.data
        about = ModelMetadata(
            kind=kind,
            trained=datetime.now(UTC).replace(microsecond=0),
            trained_on=len(data),
            settings=model.settings.model_dump(),
            codes=verdict.codes,
            questions=list(data.questions or self.group.questions),
            evaluation=verdict.evaluation,
            at_least_one=always_has_a_code(data.labels),
            calibration=verdict.calibration,
            trials=list(trials),
            notes=self.notes + _unlearnt(data, kind),
        )
        with model_files.draft(self.database.folder) as draft:
            model.save(draft)
            KnownAnswers.of(data).save(draft)
            (draft / FILE_NAME).write_text(about.model_dump_json(), encoding="utf-8")
            # Suggestions come from the files, so they are the ones that this model will always give.
            predictor = Predictor.load(draft, data.cache).with_codebook(data.codebook.codes, data.codebook.one_code)
            return publish_model(self.database, self.group, draft, predictor, progress, self.coded, last)


def _unlearnt(data: TrainingSet, kind: str) -> list[str]:
    if kind in FROM_CODEBOOK:
        unseen = [
            name for name, given in zip(data.codebook.names, (data.labels == YES).T, strict=True) if not given.any()
        ]
        known = f"No coded response has these codes, so the model knows them by name and definition: {format_names(unseen)}."
        return [known] if 0 < len(unseen) < len(data.codebook) else []
    rare = [name for name, skip in zip(data.codebook.names, ~data.learnable & (data.prior < 0), strict=True) if skip]
    why = f"Each needs to have been given once, and considered for {FEWEST_JUDGED} responses."
    return [f"Too little is known of these codes to suggest them: {format_names(rare)}. {why}"] if rare else []
