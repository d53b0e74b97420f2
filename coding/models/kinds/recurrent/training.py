"""The training loop: a fixed schedule, or the paper's early stopping with reset and decay."""

import copy
import math
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch

from coding.domain.progress import Progress
from coding.models.base.batches import training_batches
from coding.models.base.protocol import OutOfTimeError
from coding.models.base.torch_utils import distinct_rows, masked_loss, warm_up_and_decay
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.recurrent.network import OOV, Network
from coding.models.kinds.recurrent.vocabulary import Vocabulary

MOST_EPOCHS = 40
_STEPS = 2000
_RESETS = 2
"""Training stops when this many resets in a row have brought no gain."""


def train(
    network: Network, vocabulary: Vocabulary, data: TrainingSet, validate: Callable[[], Any] | None, progress: Progress
) -> int:
    """Fit the network in place, and return how many epochs would do it again.

    `validate` scores the network as it stands, higher being better. With it, the best epoch's weights are kept.
    """
    settings = network.settings
    # Plain SGD keeps to the paper: every response is a step, repeated or not.
    rows, weights = distinct_rows(data) if settings.optimiser == "adam" else (data, torch.ones(len(data)))
    encoded, labels = vocabulary.encode(rows.responses), torch.from_numpy(rows.labels)
    per_epoch = math.ceil(len(rows) / settings.batch_size)
    epochs = settings.epochs or (MOST_EPOCHS if validate else min(max(_STEPS // per_epoch, 4), MOST_EPOCHS))
    optimiser = _optimiser(network)
    schedule = None if validate else warm_up_and_decay(optimiser, epochs * per_epoch)
    stopping = EarlyStopping(network, optimiser)
    random = np.random.default_rng(settings.seed)
    for epoch in range(epochs):
        network.train()
        try:
            for step, chosen in enumerate(training_batches(encoded.lengths, settings.batch_size, random)):
                progress((epoch + step / per_epoch) / epochs, f"Epoch {epoch + 1} of {epochs}")
                batch = encoded.batch(chosen)
                if settings.oov_noise:
                    batch.words[torch.rand(batch.words.shape) < settings.oov_noise] = OOV
                optimiser.zero_grad()
                masked_loss(network(batch)[0], labels[chosen], weights[chosen]).backward()
                if settings.clip:
                    _clip(optimiser)
                optimiser.step()
                if schedule:
                    schedule.step()
        except OutOfTimeError:
            if not validate:
                raise
            stopping.carry_on(validate())
            epochs = epoch + 1
            break
        if validate and not stopping.carry_on(validate()):
            break
    if validate:
        network.load_state_dict(stopping.best_state)
    network.eval()
    return epochs


@dataclass
class EarlyStopping:
    network: Network
    optimiser: torch.optim.Optimizer
    best_score: Any = None
    best_state: dict[str, torch.Tensor] = field(default_factory=dict)
    epochs_without_gain: int = 0

    def carry_on(self, score: Any) -> bool:
        """Take an epoch's score. After `decay_delay` epochs without gain, go back to the best and slow down."""
        if self.best_score is None or score > self.best_score:
            self.best_score, self.best_state = score, copy.deepcopy(self.network.state_dict())
            self.epochs_without_gain = 0
            return True
        self.epochs_without_gain += 1
        resets, since_reset = divmod(self.epochs_without_gain, self.network.settings.decay_delay)
        if since_reset == 0:
            self.network.load_state_dict(self.best_state)
            for group in self.optimiser.param_groups:
                group["lr"] *= self.network.settings.decay_factor
        return resets <= _RESETS


def _optimiser(network: Network) -> torch.optim.Optimizer:
    settings = network.settings
    rest = [p for name, p in network.named_parameters() if p.requires_grad and not name.startswith("embedding")]
    groups = [{"params": rest, "lr": settings.learning_rate}]
    if settings.train_embeddings:
        groups.append({"params": [network.embedding.weight], "lr": settings.learning_rate * settings.embedding_factor})
    return (
        torch.optim.AdamW(groups, weight_decay=0.05, fused=True)
        if settings.optimiser == "adam"
        else torch.optim.SGD(groups)
    )


def _clip(optimiser: torch.optim.Optimizer) -> None:
    """Each element to between -1 and 1. torch's own function refuses the sparse gradient of the word vectors."""
    for group in optimiser.param_groups:
        for parameter in group["params"]:
            if parameter.grad.is_sparse:
                parameter.grad = parameter.grad.coalesce()
                parameter.grad.values().clamp_(-1, 1)
            else:
                parameter.grad.clamp_(-1, 1)
