"""What the models built on torch share."""

import torch
from torch import Tensor, nn

from coding.domain.labels import UNKNOWN, YES
from coding.models.base.protocol import DivergedError
from coding.models.base.training_set import TrainingSet

_WARM_UP_SHARE = 0.1  # the share of the steps over which the learning rate rises


def masked_loss(logits: Tensor, labels: Tensor, weights: Tensor) -> Tensor:
    """Return the logistic loss, summed over the known labels and averaged over the batch.

    `logits` and `labels` are rows x codes, and each row has one weight. A loss that is not finite raises
    `DivergedError`.
    """
    losses = nn.functional.binary_cross_entropy_with_logits(logits, (labels == YES).float(), reduction="none")
    loss = ((losses * (labels != UNKNOWN)).sum(dim=1) * weights).mean()
    if not torch.isfinite(loss):
        raise DivergedError
    return loss


def distinct_rows(data: TrainingSet) -> tuple[TrainingSet, Tensor]:
    """Return each distinct answer once, and its weight.

    The weight grows with the square root of the answer's count, so that no stock answer swamps its batch.
    """
    rows, repeats = data.distinct()
    weights = torch.from_numpy(repeats).float().sqrt()
    return rows, weights / weights.mean()


def warm_up_and_decay(optimiser: torch.optim.Optimizer, steps: int) -> torch.optim.lr_scheduler.LambdaLR:
    """Return a schedule that raises the learning rate over the first tenth of the steps, then lowers it to zero."""
    return torch.optim.lr_scheduler.LambdaLR(
        optimiser, lambda step: min((step + 1) / (_WARM_UP_SHARE * steps + 1), 1 - step / steps)
    )


@torch.no_grad()
def start_at_priors(head: nn.Linear, data: TrainingSet) -> None:
    """Set each code's bias to its prior log-odds."""
    head.bias.copy_(torch.from_numpy(data.prior))


@torch.no_grad()
def hold_unlearnable_codes(head: nn.Linear, data: TrainingSet) -> None:
    """Fix each unlearnable code, such as one that was always or never given, at its prior, whatever the words."""
    unlearnable = torch.from_numpy(~data.learnable)
    head.weight[unlearnable] = 0
    head.bias[unlearnable] = torch.from_numpy(data.prior).float()[unlearnable]
