"""An encoder under Card and Smith's head: every position gives each code its log-odds."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from coding.domain.responses import Question
from coding.models.text.encoder import TextEncoder, Window
from coding.models.text.hardware import device

NEVER = -1e4
"""The log-odds at a position that holds no word."""


class Network(nn.Module):
    """The odds of all positions are added up: a soft form of the paper's maximum, through which every word learns."""

    def __init__(self, reader: TextEncoder, codes: int, traits: Sequence[str]) -> None:
        super().__init__()
        self.reader, self.traits = reader, list(traits)
        self.head = nn.Linear(reader.network.config.hidden_size, codes)
        self.trait_vectors = nn.Parameter(torch.zeros(len(traits), reader.width))
        self.trait_biases = nn.Parameter(torch.zeros(len(traits), codes))
        self.dropout = nn.Dropout(0.1)
        self.to(device()).eval()

    def asked(self, questions: Sequence[Question]) -> Tensor:
        """Questions x traits. A question that is new to the model has none."""
        rows = {question: [float(trait in traits_of(question)) for trait in self.traits] for question in set(questions)}
        return torch.tensor([rows[question] for question in questions], device=device())

    def positions(self, embedded: Tensor, real: Tensor, asked: Tensor, in_bf16: bool = False) -> Tensor:
        """Windows x positions x codes."""
        states = self.reader.read(embedded + (asked @ self.trait_vectors)[:, None], real, in_bf16)
        with torch.autocast(device().type, enabled=False):
            log_odds: Tensor = self.head(self.dropout(states)) + (asked @ self.trait_biases)[:, None]
        return log_odds.masked_fill(~self.reader.worded(real)[..., None], NEVER)

    def forward(self, windows: Sequence[Window], asked: Tensor, in_bf16: bool = False) -> Tensor:
        """Windows x codes."""
        return self.positions(*self.reader.embed(windows), asked, in_bf16).logsumexp(dim=1)


def traits_of(question: Question) -> tuple[str, ...]:
    return (question.name, *question.attributes)


def by_row(log_odds: Tensor, rows: Sequence[int]) -> Tensor:
    """Joins the windows of each text. `rows` says whose each is; a text's windows are side by side."""
    counts = torch.tensor(rows).unique_consecutive(return_counts=True)[1].tolist()
    if len(counts) == len(rows):
        return log_odds
    return torch.stack([windows.logsumexp(dim=0) for windows in log_odds.split(counts)])
