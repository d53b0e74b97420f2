"""A recurrent network behind the model interface."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Self

import numpy as np
import torch
from scipy.special import expit

from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import UNKNOWN, YES, Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_words
from coding.models.base.batches import prediction_batches
from coding.models.base.cache import Cache
from coding.models.base.protocol import DivergedError
from coding.models.base.settings import RecurrentSettings
from coding.models.base.storage import load_parts, save_parts
from coding.models.base.torch_utils import hold_unlearnable_codes, start_at_priors
from coding.models.base.training_set import TrainingSet
from coding.models.decoding.code_sets import decode_at_half
from coding.models.kinds.recurrent.network import Network
from coding.models.kinds.recurrent.training import train
from coding.models.kinds.recurrent.vocabulary import Vocabulary
from coding.models.text.word_vectors import word_vectors
from coding.stats.metrics import sample_f1

_VALIDATION_FOLDS = 10  # early stopping validates on one of this many folds
_PREDICTION_BATCH_TOKENS = 4096
_ATTRIBUTION_STEPS = 64  # points on the path of integrated gradients
_ATTRIBUTION_BATCH_TOKENS = 8192


@dataclass(eq=False)
class RecurrentModel:
    """An LSTM or a basic RNN over word vectors."""

    codes: tuple[str, ...]
    settings: RecurrentSettings
    vocabulary: Vocabulary
    network: Network

    @classmethod
    def fit(
        cls,
        data: TrainingSet,
        settings: RecurrentSettings,
        progress: Progress = no_progress,
        previous: Self | None = None,
    ) -> Self:
        """Train a new network. `previous` only shows that the word vectors are cached, and so take no time."""
        vectors_share = 0 if previous else 0.1  # of the progress bar
        vectors = word_vectors(data, settings, fasttext=False, progress=sub_progress(progress, 0, vectors_share))
        training = data
        validation = None
        if settings.early_stopping:
            training, validation = data.splits(_VALIDATION_FOLDS, settings.seed)[0]
        vocabulary = Vocabulary.learn(training, settings)
        torch.manual_seed(settings.seed)
        starting_vectors = vocabulary.starting_vectors(vectors, settings)
        network = Network(settings, starting_vectors, len(vocabulary.traits), len(data.codebook))
        if settings.optimiser == "adam":  # the paper's SGD starts from zero
            start_at_priors(network.head, data)
        model = cls(codes=data.codebook.names, settings=settings, vocabulary=vocabulary, network=network)
        validate = partial(model._validate, validation) if validation else None
        epochs = train(network, vocabulary, training, validate, sub_progress(progress, vectors_share, 1))
        if not all(parameter.isfinite().all() for parameter in network.parameters()):
            raise DivergedError
        hold_unlearnable_codes(network.head, data)
        return replace(model, settings=settings.changed(epochs=epochs))

    def _validate(self, validation: TrainingSet) -> tuple[float, float]:
        """Return the sample F1 and minus the squared error, which ranks the early epochs in which F1 is still 0."""
        self.network.eval()
        probabilities = self.probabilities(validation.responses)
        errors = (probabilities - (validation.labels == YES))[validation.labels != UNKNOWN]
        return sample_f1(validation.labels, decode_at_half(probabilities)), -float(np.square(errors).sum())

    @torch.inference_mode()
    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Return the probability of each code, as responses x codes."""
        encoded = self.vocabulary.encode(responses)
        log_odds = np.zeros((len(responses), len(self.codes)))
        for rows in prediction_batches(encoded.lengths, _PREDICTION_BATCH_TOKENS):
            log_odds[rows] = self.network(encoded.batch(rows))[0].numpy()
        # The paper's cell can overflow on a text far longer than any it has trained on: no evidence, no code.
        return np.asarray(expit(np.nan_to_num(log_odds, nan=-np.inf)))

    @torch.inference_mode()
    def explain(self, response: Response) -> Explanation:
        """Return each code's probability at each position, as in Figure 4."""
        words = split_words(response.text)
        pooled, positions = (
            log_odds[0].double().sigmoid().nan_to_num().numpy()
            for log_odds in self.network(self.vocabulary.encode([response]).batch([0]))
        )
        return Explanation(
            text=response.text,
            words=words,
            codes=self.codes,
            probabilities=pooled,
            values=positions[: len(words)].T,
            unit=Unit.PROBABILITY,
        )

    def attribute(self, response: Response, codes: Sequence[str]) -> Explanation:
        """Return integrated gradients of these codes' log-odds, from zero vectors to the words' vectors.

        Captum gets a function, not a layer: its layer hooks would corrupt a prediction running in another thread.
        """
        from captum.attr import IntegratedGradients

        explanation = self.explain(response)
        batch = self.vocabulary.encode([response]).batch([0])
        vectors = self.network.embedding(batch.words).detach().requires_grad_()
        gradients = IntegratedGradients(lambda *inputs: self.network.read(*inputs)[0])
        values = np.zeros_like(explanation.values)
        for code in map(self.codes.index, codes):
            attributions = gradients.attribute(
                vectors,
                target=code,
                additional_forward_args=(batch.lengths, batch.traits),
                n_steps=_ATTRIBUTION_STEPS,
                internal_batch_size=max(1, _ATTRIBUTION_BATCH_TOKENS // vectors.shape[1]),
            )
            values[code] = attributions[0, : values.shape[1]].sum(dim=1).detach().numpy()
        return replace(explanation, values=values, unit=Unit.ATTRIBUTION)

    def save(self, folder: Path) -> None:
        """Write the model's files to a folder."""
        facts = {"codes": self.codes, "settings": self.settings.model_dump(), "vocabulary": self.vocabulary.words}
        arrays = {name: tensor.numpy() for name, tensor in self.network.state_dict().items()}
        save_parts(folder, facts | {"traits": self.vocabulary.traits}, arrays)

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        """Read a model that `save` wrote."""
        facts, arrays = load_parts(folder)
        settings = RecurrentSettings(**facts["settings"])
        vocabulary = Vocabulary(facts["vocabulary"], facts["traits"])
        state = {name: torch.tensor(array) for name, array in arrays.items()}
        if len(state["embedding.weight"]) != len(vocabulary.words) + 1:
            raise ValueError("the vocabulary and the word vectors differ in length")
        network = Network(settings, state["embedding.weight"], len(vocabulary.traits), len(facts["codes"]))
        network.load_state_dict(state)
        return cls(codes=tuple(facts["codes"]), settings=settings, vocabulary=vocabulary, network=network.eval())
