"""The steps that every training shares: a test run on four fifths, then the final model, stored and made active."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime
from functools import cached_property
from itertools import compress

import numpy as np

from coding.domain.groups import Group
from coding.domain.labels import YES
from coding.domain.phrases import format_names
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.models.base.protocol import Model
from coding.models.base.settings import Settings
from coding.models.base.training_set import MIN_JUDGED, TrainingSet
from coding.models.decoding.code_sets import always_has_a_code
from coding.models.decoding.known_answers import KnownAnswers
from coding.models.kinds.registry import TUNED, Kind
from coding.models.search.plan import Trial
from coding.models.text.downloads import revision_of
from coding.models.trained.evaluation import Fold, HeldOutResult, Lesson, evaluate, has_few_answers
from coding.models.trained.metadata import FILE_NAME, ModelMetadata
from coding.models.trained.predictor import Predictor
from coding.store import model_files
from coding.store.database import Database
from coding.workflows.suggestions.predicting import publish_model
from coding.workflows.suggestions.stored_models import StoredModel
from coding.workflows.suggestions.training_data import TrainingData

_OTHER_FOLDS = 4  # so that each is as large as the held-out fifth


@dataclass
class Fitting:
    """One training in progress: its data, its held-out split, and the notes for the user so far."""

    database: Database
    group: Group
    coded: TrainingData
    seed: int
    keep_active: bool = False
    notes: list[str] = field(default_factory=list)
    notes_on_tuning: list[str] = field(default_factory=list)
    """Notes that only a fine-tuned model gets."""

    @cached_property
    def split(self) -> tuple[TrainingSet, TrainingSet]:
        """The four fifths that a test run is fitted to, and the held-out fifth."""
        return self.coded.data.held_out_fifth(self.seed)

    def score_held_out(
        self, kind: Kind, test_model: Model, progress: Progress = no_progress, lessons: Sequence[Lesson] = ()
    ) -> HeldOutResult:
        """Score and calibrate a model that was fitted without the held-out fifth."""
        data = self.coded.data
        _, held_out = self.split
        raw = test_model.probabilities(held_out.responses)
        other_folds = []
        if kind.calibrated_on_all_folds and has_few_answers(data):
            other_folds = self._predict_other_folds(kind, test_model.settings, progress)
        return evaluate(raw, held_out, data, self.coded.assisted, kind.calibration_prior, other_folds, lessons)

    def _predict_other_folds(self, kind: Kind, settings: Settings, progress: Progress) -> list[Fold]:
        """Hold out each of the other four fifths in turn, and predict it with a model fitted to all the rest."""
        data = self.coded.data
        training, _ = self.split
        folds = []
        for index, (_, held_out) in enumerate(training.splits(_OTHER_FOLDS, self.seed)):
            answers = {response.answer for response in held_out.responses}
            rest = data.take(np.flatnonzero([response.answer not in answers for response in data.responses]))
            step = sub_progress(progress, index / _OTHER_FOLDS, (index + 1) / _OTHER_FOLDS, "Calibrating: ")
            model = kind.model.fit(rest, settings, step)
            folds.append(Fold(held_out, model.probabilities(held_out.responses)))
        return folds

    def store(
        self,
        kind: Kind,
        model: Model,
        result: HeldOutResult,
        progress: Progress,
        *,
        trials: Sequence[Trial] = (),
        is_final: bool = True,
    ) -> StoredModel:
        """Store a model, and as a rule make it active. Unless it `is_final`, the job goes on to train a better one."""
        data = self.coded.data
        settings = model.settings.model_dump()
        uses_encoder = "encoder" in settings and settings.get("embeddings", True)
        notes = self.notes + (self.notes_on_tuning if kind is TUNED else [])
        about = ModelMetadata(
            kind=kind.name,
            trained=datetime.now(UTC).replace(microsecond=0),
            trained_on=len(data),
            settings=settings,
            encoder_revision=revision_of(settings["encoder"]) if uses_encoder else "",
            started_from=data.starting_model.description if data.starting_model and kind is TUNED else "",
            codes=result.codes,
            questions=list(data.questions or self.group.questions),
            evaluation=result.evaluation,
            at_least_one=always_has_a_code(data.labels),
            calibration=result.calibration,
            trials=list(trials),
            notes=notes + (_note_unused_codes(data) if kind.reads_codebook else _note_rare_codes(data)),
        )
        with model_files.draft(self.database.folder) as draft:
            model.save(draft)
            KnownAnswers.of(data).save(draft)
            (draft / FILE_NAME).write_text(about.model_dump_json(), encoding="utf-8")
            # Suggestions come from the files, so they are the ones that this model will always give.
            predictor = Predictor.load(draft, data.cache).with_codebook(data.codebook.codes, data.codebook.one_code)
            return publish_model(
                self.database,
                self.group,
                draft,
                predictor,
                progress,
                self.coded,
                ends_job=is_final,
                activate=not self.keep_active,
            )


def _note_unused_codes(data: TrainingSet) -> list[str]:
    """Return a note that names the codes that nobody has given, unless that is none of them or all."""
    unused = list(compress(data.codebook.names, ~(data.labels == YES).any(axis=0)))
    if not 0 < len(unused) < len(data.codebook):
        return []
    return [
        f"No coded response has these codes, so the model knows them by name and definition: {format_names(unused)}."
    ]


def _note_rare_codes(data: TrainingSet) -> list[str]:
    """Return a note that names the codes that are too rare to learn, if there are any."""
    rare = list(compress(data.codebook.names, ~data.learnable & (data.prior < 0)))
    if not rare:
        return []
    return [
        f"Too little is known of these codes to suggest them: {format_names(rare)}. "
        f"Each needs to have been given once, and considered for {MIN_JUDGED} responses."
    ]
