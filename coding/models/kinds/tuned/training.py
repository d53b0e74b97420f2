"""Fine-tuning the network."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from coding.domain.progress import Progress
from coding.domain.responses import Question
from coding.models.base.protocol import DivergedError
from coding.models.base.settings import TunedSettings
from coding.models.base.torch_utils import warm_up_and_decay
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.quick.code_similarity import all_descriptions, descriptions_of
from coding.models.kinds.tuned.network import Network, join_windows
from coding.models.kinds.tuned.plan import BATCH_SIZE, TuningPlan
from coding.models.text.embeddings import Embeddings, to_unit_length
from coding.models.text.encoder import SPECIAL_TOKENS, Tokens, Window, split_into_windows
from coding.models.text.hardware import bf16_is_faster, device

_HEAD_RATE = 3e-3
_TRAIT_RATE = 2e-3
_CARRY_ON_RATE_FACTOR = 0.5  # scales every learning rate when training carries on from an earlier model
_MAX_GRADIENT_NORM = 1.0
_MAX_KEPT_WINDOWS = 8000  # whose frozen states stay in memory: about 150 MB for answers of usual length
_NEARLY_ALWAYS_LOG_ODDS = 2  # a code with this prior is on nearly every response
_EXCLUDED_LOG_ODDS = -1e4  # takes an unknown label out of the softmax

# The limits of one pass through the network, in tokens. A batch with more is read in several passes.
_MAX_PASS_TOKENS = 1200
_MAX_PASS_PADDING = 120  # only for an encoder that cannot skip its padding

# The head's starting values are scaled on a sample: the first tokens of the shortest of a few evenly spaced rows.
_SAMPLE_CANDIDATES = 80
_SAMPLE_ROWS = 64
_SAMPLE_TOKENS = 40
_STARTING_SPREAD = 0.6  # the standard deviation of a code's log-odds over the sample's positions
_MIN_SAMPLE_SPREAD = 0.05  # keeps the weights finite when the sample hardly varies


@dataclass(frozen=True, eq=False)
class Examples:
    """The rows to train on: the distinct coded responses, then each code's descriptions as examples of that code."""

    tokens: list[Tokens]
    traits: Tensor  # examples x traits
    targets: Tensor  # examples x codes
    weights: Tensor  # examples x codes
    frozen_states: dict[tuple[int, ...], Tensor]
    """What the frozen layers give, by a window's tokens. The test run, the final run and the folds share it."""

    @classmethod
    def build(cls, network: Network, rows: TrainingSet, repeats: NDArray[np.float64], settings: TunedSettings) -> Self:
        """Tokenise and weigh the examples. Each description gets the question of a random response."""
        descriptions = []
        described_codes = []
        for index, code in enumerate(rows.codebook):
            for text in descriptions_of(code):
                descriptions.append(text)
                described_codes.append(index)
        description_targets = np.eye(len(rows.codebook), dtype=np.float32)[described_codes]
        # A description does not speak against a code that nearly every response has.
        description_weights = np.maximum(description_targets, rows.prior < _NEARLY_ALWAYS_LOG_ODDS)
        targets, weights = rows.targets()
        root_repeats = np.sqrt(repeats)  # so that no stock answer swamps its batch
        weights = weights * (root_repeats / root_repeats.mean())[:, None]
        questions: list[Question] = [response.question for response in rows.responses]
        random_rows = np.random.default_rng(settings.seed).integers(len(rows), size=len(descriptions))
        questions += [questions[row] for row in random_rows]
        return cls(
            tokens=network.reader.tokenise([response.text for response in rows.responses] + descriptions),
            traits=network.encode_traits(questions),
            targets=torch.tensor(np.vstack([targets, description_targets]), dtype=torch.float32, device=device()),
            weights=torch.tensor(np.vstack([weights, description_weights]), dtype=torch.float32, device=device()),
            frozen_states=rows.cache.memo(
                ("frozen states", settings.encoder, rows.starting_model, network.frozen_layers), dict
            ),
        )

    def log_odds(self, network: Network, rows: Sequence[int]) -> Tensor:
        """Return the network's log-odds for these examples, as rows x codes."""
        windows = split_into_windows([self.tokens[row] for row in rows])
        window_rows = [rows[window.row] for window in windows]
        traits = self.traits[window_rows]
        if not network.frozen_layers:
            return join_windows(network(windows, traits), window_rows)
        _, mask = network.reader.embed(windows)
        by_position = network.log_odds_from_frozen(self._frozen_states(network, windows), mask, traits)
        return join_windows(by_position.logsumexp(dim=1), window_rows)

    @torch.no_grad()
    def _frozen_states(self, network: Network, windows: Sequence[Window]) -> Tensor:
        """Return what the frozen layers give for these windows, as tokens x hidden size. Each is worked out once."""
        keys = [tuple(window.tokens) for window in windows]
        states = {key: self.frozen_states[key] for key in keys if key in self.frozen_states}
        if new := {key: window for key, window in zip(keys, windows, strict=True) if key not in states}:
            embedded, mask = network.reader.embed(list(new.values()))
            lower = network.reader.read_below(network.frozen_layers, embedded, mask).half()
            states |= zip(new, lower.split(mask.sum(dim=1).tolist()), strict=True)
            if len(self.frozen_states) < _MAX_KEPT_WINDOWS:
                self.frozen_states.update(states)
        return torch.cat([states[key].float() for key in keys])


@torch.no_grad()
def start_from_codebook(network: Network, examples: Examples, rows: TrainingSet, embeddings: Embeddings) -> None:
    """Initialise the head: each code's weights point toward its descriptions, and its bias gives it its share."""
    directions = _code_directions(rows, embeddings)
    candidates = range(0, len(rows), 1 + len(rows) // _SAMPLE_CANDIDATES)
    sample = sorted(candidates, key=lambda row: len(examples.tokens[row]))[:_SAMPLE_ROWS]
    embedded, mask = network.reader.embed(split_into_windows([examples.tokens[row][:_SAMPLE_TOKENS] for row in sample]))
    states = network.reader.read(embedded, mask)
    spread = (states[mask] @ directions.T).std(dim=0).mean().nan_to_num().clamp(min=_MIN_SAMPLE_SPREAD)
    network.head.weight.copy_(directions * _STARTING_SPREAD / spread)
    network.head.bias.zero_()
    log_odds = network.log_odds_by_position(embedded, mask, examples.traits[sample]).logsumexp(dim=1)
    network.head.bias.copy_(torch.from_numpy(rows.prior).float().to(device()) - log_odds.exp().mean(dim=0).log())


def _code_directions(rows: TrainingSet, embeddings: Embeddings) -> Tensor:
    """Return how each code's descriptions differ from the average code's, as codes x width, each of length 1."""
    embeddings.vectors(all_descriptions(rows.codebook))  # computes them all in one batch
    means = [embeddings.vectors(descriptions_of(code)).mean(axis=0) for code in rows.codebook]
    directions = to_unit_length(np.array(means))
    if len(directions) > 1:
        directions = to_unit_length(directions - directions.mean(axis=0))
    return torch.from_numpy(directions).to(device())


def train(
    network: Network,
    examples: Examples,
    fresh: NDArray[np.bool_],
    plan: TuningPlan,
    rate: float,
    in_bf16: bool,
    seed: int,
    progress: Progress,
) -> None:
    """Fine-tune the network in place. `fresh` marks the examples that it has not learnt; `rate` is the encoder's."""
    optimiser = _make_optimiser(network, rate, _CARRY_ON_RATE_FACTOR if plan.replayed else 1)
    parameters = list(chain.from_iterable(group["params"] for group in optimiser.param_groups))
    schedule = warm_up_and_decay(optimiser, plan.steps)
    random = np.random.default_rng(seed)
    lengths = np.array([len(tokens) + SPECIAL_TOKENS for tokens in examples.tokens])
    step = 0
    in_bf16 = in_bf16 and bf16_is_faster()
    network.train()  # the head only: the encoder's own dropout costs a fifth of the time, and adds no accuracy
    for epoch in range(plan.epochs):
        replayed = random.permutation(np.flatnonzero(~fresh))[: plan.replayed]
        rows = random.permutation(np.append(np.flatnonzero(fresh), replayed))
        for batch in np.array_split(rows, math.ceil(len(rows) / BATCH_SIZE)):
            progress(step / plan.steps, f"Epoch {epoch + 1} of {plan.epochs}")
            for pass_rows in _split_into_passes(batch.tolist(), lengths, skips_padding=network.frozen_layers > 0):
                with torch.autocast(device().type, torch.bfloat16, enabled=in_bf16):
                    log_odds = examples.log_odds(network, pass_rows)
                loss = _loss(log_odds, examples.targets[pass_rows], examples.weights[pass_rows])
                (loss / BATCH_SIZE).backward()
            if not nn.utils.clip_grad_norm_(parameters, _MAX_GRADIENT_NORM, foreach=device().type != "mps").isfinite():
                raise DivergedError
            optimiser.step()
            optimiser.zero_grad()
            schedule.step()
            step += 1
    network.eval()


def _make_optimiser(network: Network, encoder_rate: float, rate_factor: float) -> torch.optim.Optimizer:
    encoder = network.reader.network
    # A survey uses few of the vocabulary's rows, and updating them all would take most of each step.
    getattr(encoder, "embeddings", encoder.get_input_embeddings()).requires_grad_(requires_grad=False)
    if network.frozen_layers:
        encoder.encoder.layer[: network.frozen_layers].requires_grad_(requires_grad=False)
    encoder_parameters = [parameter for parameter in encoder.parameters() if parameter.requires_grad]
    groups = [
        {"params": encoder_parameters, "lr": encoder_rate * rate_factor},
        {"params": [*network.head.parameters(), network.trait_biases], "lr": _HEAD_RATE * rate_factor},
        {"params": [network.trait_vectors], "lr": _TRAIT_RATE * rate_factor},
    ]
    return torch.optim.AdamW(groups, fused=True)


def _loss(log_odds: Tensor, targets: Tensor, weights: Tensor) -> Tensor:
    """Return each code's logistic loss, plus a softmax loss that ranks a response's own codes above its others."""
    logistic = nn.functional.binary_cross_entropy_with_logits(log_odds, targets, weights, reduction="sum")
    log_shares = log_odds.masked_fill(weights == 0, _EXCLUDED_LOG_ODDS).log_softmax(dim=1)
    return logistic - (log_shares * targets * weights / targets.sum(dim=1, keepdim=True).clamp(min=1)).sum()


def _split_into_passes(batch: list[int], lengths: NDArray[np.intp], *, skips_padding: bool) -> Iterator[list[int]]:
    """Yield a batch's rows from short to long, in groups that keep within the limits of one pass."""
    pass_rows: list[int] = []
    for row in sorted(batch, key=lambda row: lengths[row]):
        tokens = lengths[[*pass_rows, row]].sum()
        padding = 0 if skips_padding else lengths[row] * (len(pass_rows) + 1) - tokens
        if pass_rows and (tokens > _MAX_PASS_TOKENS or padding > _MAX_PASS_PADDING):
            yield pass_rows
            pass_rows = []
        pass_rows.append(row)
    yield pass_rows
