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
from coding.models.kinds.recurrent.network import OOV, Batch, Network
from coding.models.kinds.recurrent.vocabulary import Vocabulary

MAX_EPOCHS = 40
_MIN_EPOCHS = 4
_USUAL_STEPS = 2000  # sets the number of epochs, within those limits, if there is no early stopping
_WEIGHT_DECAY = 0.05  # for Adam only
_MAX_RESETS = 2
"""Training stops when this many resets in a row have brought no gain."""


def train(
    network: Network, vocabulary: Vocabulary, data: TrainingSet, validate: Callable[[], Any] | None, progress: Progress
) -> int:
    """Fit the network in place, and return the number of epochs that would repeat this fit.

    `validate` scores the network as it stands, higher being better. With it, the best epoch's weights are kept.
    """
    settings = network.settings
    if settings.optimiser == "adam":
        rows, weights = distinct_rows(data)
    else:  # plain SGD keeps to the paper: every response is a step, repeated or not
        rows = data
        weights = torch.ones(len(data))
    encoded = vocabulary.encode(rows.responses)
    labels = torch.from_numpy(rows.labels)
    steps_per_epoch = math.ceil(len(rows) / settings.batch_size)
    usual_epochs = min(max(_USUAL_STEPS // steps_per_epoch, _MIN_EPOCHS), MAX_EPOCHS)
    epochs = settings.epochs or (MAX_EPOCHS if validate else usual_epochs)
    optimiser = _make_optimiser(network)
    schedule = None if validate else warm_up_and_decay(optimiser, epochs * steps_per_epoch)
    stopping = EarlyStopping(network, optimiser)
    random = np.random.default_rng(settings.seed)
    for epoch in range(epochs):
        network.train()
        try:
            for step, batch_rows in enumerate(training_batches(encoded.lengths, settings.batch_size, random)):
                progress((epoch + step / steps_per_epoch) / epochs, f"Epoch {epoch + 1} of {epochs}")
                _train_on_batch(network, optimiser, encoded.batch(batch_rows), labels[batch_rows], weights[batch_rows])
                if schedule:
                    schedule.step()
        except OutOfTimeError:
            if not validate:
                raise
            stopping.record_epoch(validate())
            epochs = epoch + 1
            break
        if validate and not stopping.record_epoch(validate()):
            break
    if validate:
        network.load_state_dict(stopping.best_state)
    network.eval()
    return epochs


def _train_on_batch(
    network: Network, optimiser: torch.optim.Optimizer, batch: Batch, labels: torch.Tensor, weights: torch.Tensor
) -> None:
    settings = network.settings
    if settings.oov_noise:
        batch.words[torch.rand(batch.words.shape) < settings.oov_noise] = OOV
    optimiser.zero_grad()
    log_odds, _ = network(batch)
    masked_loss(log_odds, labels, weights).backward()
    if settings.clip:
        _clip_gradients(optimiser)
    optimiser.step()


@dataclass
class EarlyStopping:
    """Keeps the best epoch's weights, and decides when to go back to them and when to stop."""

    network: Network
    optimiser: torch.optim.Optimizer
    best_score: Any = None
    best_state: dict[str, torch.Tensor] = field(default_factory=dict)
    epochs_without_gain: int = 0

    def record_epoch(self, score: Any) -> bool:
        """Record an epoch's score, and return whether training should go on.

        After `decay_delay` epochs without gain, this goes back to the best weights and lowers the learning rate.
        """
        if self.best_score is None or score > self.best_score:
            self.best_score = score
            self.best_state = copy.deepcopy(self.network.state_dict())
            self.epochs_without_gain = 0
            return True
        self.epochs_without_gain += 1
        resets, since_reset = divmod(self.epochs_without_gain, self.network.settings.decay_delay)
        if since_reset == 0:
            self.network.load_state_dict(self.best_state)
            for group in self.optimiser.param_groups:
                group["lr"] *= self.network.settings.decay_factor
        return resets <= _MAX_RESETS


def _make_optimiser(network: Network) -> torch.optim.Optimizer:
    settings = network.settings
    layers = [
        parameter
        for name, parameter in network.named_parameters()
        if parameter.requires_grad and not name.startswith("embedding")
    ]
    groups = [{"params": layers, "lr": settings.learning_rate}]
    if settings.train_embeddings:
        groups.append({"params": [network.embedding.weight], "lr": settings.learning_rate * settings.embedding_factor})
    if settings.optimiser == "adam":
        return torch.optim.AdamW(groups, weight_decay=_WEIGHT_DECAY, fused=True)
    return torch.optim.SGD(groups)


def _clip_gradients(optimiser: torch.optim.Optimizer) -> None:
    """Clip each element to between -1 and 1. torch's own function refuses the sparse gradient of the word vectors."""
    for group in optimiser.param_groups:
        for parameter in group["params"]:
            if parameter.grad.is_sparse:
                parameter.grad = parameter.grad.coalesce()
                parameter.grad.values().clamp_(-1, 1)
            else:
                parameter.grad.clamp_(-1, 1)
