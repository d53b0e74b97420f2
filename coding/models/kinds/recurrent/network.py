"""Word vectors, a recurrence, a linear layer at every position, then pooling (equation 6)."""

import math
from typing import NamedTuple

import torch
from torch import Tensor, nn

from coding.models.base.settings import RecurrentSettings
from coding.models.kinds.recurrent.cells import make_cell

OOV = 0
"""The number of every word outside the vocabulary."""
_FORGET_BIAS_RANGE = (0.8, 1.0)  # the forget gate starts open (Appendix E)


class Batch(NamedTuple):
    """The network's inputs for several responses."""

    words: Tensor  # batch x positions, padded at the end
    lengths: Tensor  # batch
    traits: Tensor  # batch x the question's attributes


class Network(nn.Module):
    """A recurrent network that scores each code at each word. Its attribute names are keys in saved models."""

    def __init__(self, settings: RecurrentSettings, vectors: Tensor, trait_count: int, code_count: int) -> None:
        super().__init__()
        self.settings = settings
        self.embedding = nn.Embedding.from_pretrained(
            vectors, freeze=not settings.train_embeddings, sparse=settings.optimiser == "sgd"
        )
        inputs = vectors.shape[1] * settings.window + trait_count
        cell_count = 2 if settings.bidirectional and not settings.tied else 1
        self.cells = nn.ModuleList(make_cell(settings.cell, inputs, settings.hidden) for _ in range(cell_count))
        width = settings.hidden * (2 if settings.bidirectional and settings.combine == "concatenate" else 1)
        self.dropout = nn.Dropout(settings.dropout)
        self.head = nn.Linear(width, code_count)
        self.attention = nn.Linear(width, code_count) if settings.pooling == "learned" else None
        self._initialise()

    @torch.no_grad()
    def _initialise(self) -> None:
        """Set the starting values of Appendix E: uniform weights, zero biases, and a forget gate that starts open."""
        size = self.settings.hidden
        for name, parameter in self.named_parameters():
            if "bias" in name:
                parameter.zero_()
                if "bias_ih" in name and self.settings.cell != "basic":
                    parameter[size : 2 * size].uniform_(*_FORGET_BIAS_RANGE)
            elif not name.startswith("embedding"):
                fan_out = size if name.startswith("cells") else len(parameter)
                xavier_scale = math.sqrt(6 / (parameter.shape[1] + fan_out))
                parameter.uniform_(-1, 1).mul_(xavier_scale if self.settings.xavier else self.settings.init_scale)

    def forward(self, batch: Batch) -> tuple[Tensor, Tensor]:
        """Look up the batch's word vectors, and `read` them."""
        return self.read(self.embedding(batch.words), batch.lengths, batch.traits)

    def read(self, vectors: Tensor, lengths: Tensor, traits: Tensor) -> tuple[Tensor, Tensor]:
        """Return the log-odds: pooled (batch x codes), and at each position (batch x positions x codes)."""
        padding = (torch.arange(vectors.shape[1]) >= lengths[:, None])[..., None]
        inputs = self.dropout(vectors).masked_fill(padding, 0)
        if self.settings.window == 3:
            padded = nn.functional.pad(inputs, (0, 0, 1, 1))
            inputs = torch.cat([padded[:, :-2], inputs, padded[:, 2:]], dim=2)
        inputs = torch.cat([inputs, traits[:, None].expand(-1, inputs.shape[1], -1)], dim=2)
        hidden = self.dropout(self._hidden_states(inputs, lengths).masked_fill(padding, 0))
        positions = self.head(hidden)
        if self.attention is not None:
            shares = self.attention(hidden).masked_fill(padding, -math.inf).softmax(dim=1)
            return (shares * positions).sum(dim=1), positions
        if self.settings.pooling == "last":
            return positions[torch.arange(len(lengths)), lengths - 1], positions
        return positions.masked_fill(padding, -math.inf).max(dim=1).values, positions

    def _hidden_states(self, inputs: Tensor, lengths: Tensor) -> Tensor:
        def run(cell: int, sequences: Tensor) -> Tensor:
            states: Tensor = self.cells[cell](sequences)[0]
            return states

        if not self.settings.bidirectional:
            return run(0, inputs)
        if self.settings.tied:
            forward, backward = run(0, torch.cat([inputs, _reverse(inputs, lengths)])).chunk(2)
        else:
            forward = run(0, inputs)
            backward = run(1, _reverse(inputs, lengths))
        backward = _reverse(backward, lengths)
        if self.settings.combine == "concatenate":
            return torch.cat([forward, backward], dim=2)
        return torch.maximum(forward, backward) if self.settings.combine == "max" else (forward + backward) / 2


def _reverse(sequences: Tensor, lengths: Tensor) -> Tensor:
    """Reverse each sequence, but leave its padding at the end, where it cannot affect the words."""
    positions = torch.arange(sequences.shape[1])
    source = torch.where(positions < lengths[:, None], lengths[:, None] - 1 - positions, positions)
    return sequences.gather(1, source[..., None].expand_as(sequences))
