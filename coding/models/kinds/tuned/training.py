"""Fine-tuning the network."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from coding.domain.progress import Progress
from coding.domain.responses import Question
from coding.models.base.batches import training_batches
from coding.models.base.protocol import DivergedError
from coding.models.base.torch_utils import warm_up_and_decay
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.quick.code_similarity import descriptions_of
from coding.models.kinds.tuned.network import Network, by_row
from coding.models.kinds.tuned.plan import BATCH_SIZE, Plan
from coding.models.text.embeddings import Embeddings, to_unit_length
from coding.models.text.encoder import Tokens, windows_of
from coding.models.text.hardware import bf16_is_faster, device

_HEAD_RATE, _TRAIT_RATE = 5e-3, 2e-3
_MOST_PADDING, _MOST_TOKENS = 120, 900  # in one pass; a batch with more is read in several


@dataclass(frozen=True, eq=False)
class Examples:
    """The distinct coded responses, then the codebook's own phrases as one more example of each code."""

    tokens: list[Tokens]
    asked: Tensor
    targets: Tensor
    weights: Tensor

    @classmethod
    def of(cls, network: Network, rows: TrainingSet, repeats: NDArray[np.float64], seed: int) -> Self:
        phrases = [(text, i) for i, code in enumerate(rows.codebook) for text in descriptions_of(code)]
        owners = np.eye(len(rows.codebook), dtype=np.float32)[[i for _, i in phrases]]
        targets, weights = rows.targets()
        roots = np.sqrt(repeats)  # so that no stock answer swamps its batch
        weights = weights * (roots / roots.mean())[:, None]
        # A phrase does not speak against a code that nearly every response has.
        phrase_weights = np.maximum(owners, rows.prior < 2)
        questions: list[Question] = [response.question for response in rows.responses]
        questions += [questions[i] for i in np.random.default_rng(seed).integers(len(rows), size=len(phrases))]
        return cls(
            network.reader.tokenise([response.text for response in rows.responses] + [text for text, _ in phrases]),
            network.asked(questions),
            torch.tensor(np.vstack([targets, owners]), dtype=torch.float32, device=device()),
            torch.tensor(np.vstack([weights, phrase_weights]), dtype=torch.float32, device=device()),
        )

    def log_odds(self, network: Network, rows: Sequence[int]) -> Tensor:
        windows = windows_of([self.tokens[row] for row in rows])
        owners = [rows[window.row] for window in windows]
        return by_row(network(windows, self.asked[owners]), owners)


@torch.no_grad()
def start_from_codebook(network: Network, examples: Examples, rows: TrainingSet, embeddings: Embeddings) -> None:
    """Each code's weights point toward its name and definition, and its bias gives it its share."""
    embeddings.vectors([text for code in rows.codebook for text in descriptions_of(code)])  # all in one batch
    names = to_unit_length(np.array([embeddings.vectors(descriptions_of(code)).mean(axis=0) for code in rows.codebook]))
    toward = torch.from_numpy(to_unit_length(names - names.mean(axis=0)) if len(names) > 1 else names).to(device())
    shortest = sorted(range(0, len(rows), 1 + len(rows) // 80), key=lambda row: len(examples.tokens[row]))[:64]
    embedded, real = network.reader.embed(windows_of([examples.tokens[row][:40] for row in shortest]))
    states = network.reader.read(embedded, real)
    network.head.weight.copy_(toward * 0.6 / (states[real] @ toward.T).std(dim=0).mean().nan_to_num().clamp(min=0.05))
    network.head.bias.zero_()
    log_odds = network.positions(embedded, real, examples.asked[shortest]).logsumexp(dim=1)
    network.head.bias.copy_(torch.from_numpy(rows.prior).float().to(device()) - log_odds.exp().mean(dim=0).log())


def train(
    network: Network,
    examples: Examples,
    fresh: NDArray[np.bool_],
    plan: Plan,
    rate: float,
    in_bf16: bool,
    seed: int,
    progress: Progress,
) -> None:
    encoder = network.reader.network
    # A survey uses few of the vocabulary's rows, and updating them all would take most of each step.
    getattr(encoder, "embeddings", encoder.get_input_embeddings()).requires_grad_(False)
    gently = 0.5 if plan.replayed else 1
    groups = [
        {"params": [weights for weights in encoder.parameters() if weights.requires_grad], "lr": rate * gently},
        {"params": [*network.head.parameters(), network.trait_biases], "lr": _HEAD_RATE * gently},
        {"params": [network.trait_vectors], "lr": _TRAIT_RATE * gently},
    ]
    optimiser = torch.optim.AdamW(groups, fused=True)
    trained = [weights for group in optimiser.param_groups for weights in group["params"]]
    schedule, random = warm_up_and_decay(optimiser, plan.steps), np.random.default_rng(seed)
    lengths, step = np.array([len(tokens) + 2 for tokens in examples.tokens]), 0
    in_bf16 = in_bf16 and bf16_is_faster()
    network.train()  # the head only: the encoder's own dropout costs a fifth of the time, and adds no accuracy
    for epoch in range(plan.epochs):
        rows = np.append(np.flatnonzero(fresh), random.permutation(np.flatnonzero(~fresh))[: plan.replayed])
        for batch in training_batches(lengths[rows].tolist(), BATCH_SIZE, random, blur=1.07):
            progress(step / plan.steps, f"Epoch {epoch + 1} of {plan.epochs}")
            for some in _passes(rows[batch].tolist(), lengths):
                with torch.autocast(device().type, torch.bfloat16, enabled=in_bf16):
                    log_odds = examples.log_odds(network, some)
                (_loss(log_odds, examples.targets[some], examples.weights[some]) / BATCH_SIZE).backward()
            if not nn.utils.clip_grad_norm_(trained, 1.0, foreach=device().type != "mps").isfinite():
                raise DivergedError
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            step += 1
    network.eval()


def _loss(log_odds: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Each code's logistic loss, and a softmax loss that ranks a response's own codes above its others."""
    each = nn.functional.binary_cross_entropy_with_logits(log_odds, targets, weights, reduction="sum")
    ranks = log_odds.masked_fill(weights == 0, -1e4).log_softmax(dim=1)
    return each - (ranks * targets * weights / targets.sum(dim=1, keepdim=True).clamp(min=1)).sum()


def _passes(batch: list[int], lengths: NDArray[np.intp]) -> Iterator[list[int]]:
    some: list[int] = []
    for row in sorted(batch, key=lambda row: lengths[row]):
        padded = lengths[row] * (len(some) + 1)
        if some and (padded > _MOST_TOKENS or padded - lengths[[*some, row]].sum() > _MOST_PADDING):
            yield some
            some = []
        some.append(row)
    yield some
