"""What the models built on torch share."""

import torch
from torch import Tensor, nn

from coding.domain.labels import UNKNOWN, YES
from coding.models.base.protocol import DivergedError
from coding.models.base.training_set import TrainingSet


def masked_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """The logistic loss, summed over the known labels and averaged over the batch."""
    losses = nn.functional.binary_cross_entropy_with_logits(logits, (labels == YES).float(), reduction="none")
    loss = ((losses * (labels != UNKNOWN)).sum(dim=1) * weights).mean()
    if not torch.isfinite(loss):
        raise DivergedError
    return loss


def distinct_rows(data: TrainingSet) -> tuple[TrainingSet, Tensor]:
    """Each distinct answer once, weighted by the root of its count, so that no stock answer swamps its batch."""
    rows, repeats = data.distinct()
    weights = torch.from_numpy(repeats).float().sqrt()
    return rows, weights / weights.mean()


def warm_up_and_decay(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LambdaLR:
    """Up over the first tenth of the steps, then straight down to zero."""
    return torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (0.1 * steps + 1), 1 - step / steps)
    )


@torch.no_grad()
def start_at_priors(head: nn.Linear, data: TrainingSet) -> None:
    head.bias.copy_(torch.from_numpy(data.prior))


@torch.no_grad()
def hold_unlearnable_codes(head: nn.Linear, data: TrainingSet) -> None:
    """A code that was always or never given keeps its prior, whatever the words."""
    fixed = torch.from_numpy(~data.learnable)
    head.weight[fixed] = 0
    head.bias[fixed] = torch.from_numpy(data.prior).float()[fixed]
