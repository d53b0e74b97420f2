"""An encoder under Card and Smith's head: every position gives each code its log-odds."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from coding.domain.responses import Question
from coding.models.text.encoder import TextEncoder, Window
from coding.models.text.hardware import device

NO_WORD_LOG_ODDS = -1e4
"""The log-odds at a position that holds no word."""
_DROPOUT = 0.1
_TRAIT_SCALE = 5  # the states between layers are about this much longer than word embeddings


class Network(nn.Module):
    """An encoder and a head that scores each code at each position. Its attribute names are keys in saved models.

    The odds of all positions are added up: a soft form of the paper's maximum, through which every word learns.

    The question's traits enter above the encoder's `frozen_layers`, so that what those give for a text never changes.
    """

    def __init__(self, reader: TextEncoder, code_count: int, traits: Sequence[str], frozen_layers: int) -> None:
        super().__init__()
        self.reader = reader
        self.traits = list(traits)
        self.frozen_layers = frozen_layers
        self.head = nn.Linear(reader.network.config.hidden_size, code_count)
        self.trait_vectors = nn.Parameter(torch.zeros(len(traits), reader.width))
        self.trait_biases = nn.Parameter(torch.zeros(len(traits), code_count))
        self.dropout = nn.Dropout(_DROPOUT)
        self.to(device()).eval()

    def encode_traits(self, questions: Sequence[Question]) -> Tensor:
        """Return which traits each question has, as questions x traits. A question new to the model has none."""
        rows = {}
        for question in set(questions):
            rows[question] = [float(trait in traits_of(question)) for trait in self.traits]
        return torch.tensor([rows[question] for question in questions], device=device())

    def log_odds_by_position(self, embedded: Tensor, mask: Tensor, traits: Tensor, in_bf16: bool = False) -> Tensor:
        """Return windows x positions x codes, from the results of `TextEncoder.embed` and `encode_traits`."""
        if self.frozen_layers:
            lower = self.reader.read_below(self.frozen_layers, embedded, mask, in_bf16)
            return self.log_odds_from_frozen(lower, mask, traits, in_bf16)
        states = self.reader.read(embedded + (traits @ self.trait_vectors)[:, None], mask, in_bf16)
        return self._apply_head(states, mask, traits)

    def log_odds_from_frozen(self, lower: Tensor, mask: Tensor, traits: Tensor, in_bf16: bool = False) -> Tensor:
        """Return windows x positions x codes, from the states that the frozen layers give, as tokens x hidden size."""
        lower = lower + (_TRAIT_SCALE * traits @ self.trait_vectors).repeat_interleave(mask.sum(dim=1), dim=0)
        return self._apply_head(self.reader.read_above(self.frozen_layers, lower, mask, in_bf16), mask, traits)

    def _apply_head(self, states: Tensor, mask: Tensor, traits: Tensor) -> Tensor:
        with torch.autocast(device().type, enabled=False):
            log_odds: Tensor = self.head(self.dropout(states)) + (traits @ self.trait_biases)[:, None]
        return log_odds.masked_fill(~self.reader.text_mask(mask)[..., None], NO_WORD_LOG_ODDS)

    def forward(self, windows: Sequence[Window], traits: Tensor, in_bf16: bool = False) -> Tensor:
        """Return the log-odds, as windows x codes."""
        return self.log_odds_by_position(*self.reader.embed(windows), traits, in_bf16).logsumexp(dim=1)


def traits_of(question: Question) -> tuple[str, ...]:
    """Return a question's name and attributes, for each of which the network learns a vector and biases."""
    return (question.name, *question.attributes)


def join_windows(log_odds: Tensor, rows: Sequence[int]) -> Tensor:
    """Add up the odds of each text's windows, and return the log-odds as texts x codes.

    `rows` gives each window's text. The windows of one text must be next to each other.
    """
    counts = torch.tensor(rows).unique_consecutive(return_counts=True)[1].tolist()
    if len(counts) == len(rows):
        return log_odds
    return torch.stack([windows.logsumexp(dim=0) for windows in log_odds.split(counts)])
