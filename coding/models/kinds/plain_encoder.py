"""A pretrained transformer, fine-tuned under its usual classification head, as on the poster."""

import copy
import json
import math
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit
from transformers import AutoModelForSequenceClassification

from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import split_words, without_word
from coding.models.base.batches import prediction_batches, training_batches
from coding.models.base.cache import Cache
from coding.models.base.settings import EncoderSettings
from coding.models.base.torch_utils import (
    distinct_rows,
    hold_unlearnable_codes,
    masked_loss,
    start_at_priors,
    warm_up_and_decay,
)
from coding.models.base.training_set import TrainingSet
from coding.models.text.downloads import download_if_missing
from coding.models.text.pretrained import load_pretrained

MOST_TOKENS = 256
"""Sub-words read of each response; the rest is cut off."""
_HEAD_RATE = 20  # the head starts from nothing, so it learns this many times as fast as the pretrained layers


@dataclass(eq=False)
class EncoderModel:
    codes: tuple[str, ...]
    settings: EncoderSettings
    with_question: bool
    tokeniser: Any
    network: Any
    _tokenising: threading.Lock = field(default_factory=threading.Lock)  # a fast tokeniser serves one thread at a time

    @classmethod
    def fit(
        cls,
        data: TrainingSet,
        settings: EncoderSettings,
        progress: Progress = no_progress,
        previous: Self | None = None,
    ) -> Self:
        """With `previous`, one more epoch from its weights."""
        torch.manual_seed(settings.seed)
        if previous:
            model = cls(
                previous.codes,
                previous.settings,
                previous.with_question,
                previous.tokeniser,
                copy.deepcopy(previous.network),
            )
        else:
            download_if_missing(settings.encoder, sub_progress(progress, 0, 0))
            progress(0, "Loading the encoder")
            tokeniser, network = load_pretrained(
                settings.encoder,
                AutoModelForSequenceClassification,
                num_labels=len(data.codebook),
                ignore_mismatched_sizes=True,
            )
            # Wider layers need smaller steps: 5e-5 at BERT's 768, 2e-4 at MiniLM's 384.
            rate = settings.learning_rate or min(5e-5 * (768 / network.config.hidden_size) ** 2, 1e-3)
            model = cls(
                data.codebook.names, settings.changed(learning_rate=rate), len(data.questions) > 1, tokeniser, network
            )
            start_at_priors(model._head, data)
        model._train(data, 1 if previous else settings.epochs, progress)
        hold_unlearnable_codes(model._head, data)
        return model

    @property
    def _head(self) -> torch.nn.Linear:
        """The last linear layer, whatever this architecture calls it."""
        return [module for module in self.network.modules() if isinstance(module, torch.nn.Linear)][-1]

    def _train(self, data: TrainingSet, epochs: int, progress: Progress) -> None:
        rows, weights = distinct_rows(data)
        encoded, labels = self._encode(rows.responses), torch.from_numpy(rows.labels)
        # A survey uses few of the vocabulary's rows, and updating them all would take most of each step.
        self.network.get_input_embeddings().requires_grad_(False)
        head = set(self._head.parameters())
        body = [
            parameter for parameter in self.network.parameters() if parameter.requires_grad and parameter not in head
        ]
        rate = self.settings.learning_rate or 0
        groups = [{"params": body, "lr": rate}, {"params": list(self._head.parameters()), "lr": rate * _HEAD_RATE}]
        optimiser = torch.optim.AdamW(groups, fused=True)
        per_epoch = math.ceil(len(rows) / self.settings.batch_size)
        schedule = warm_up_and_decay(optimiser, epochs * per_epoch)
        random = np.random.default_rng(self.settings.seed)
        self.network.train()
        for epoch in range(epochs):
            for step, batch in enumerate(training_batches(list(map(len, encoded)), self.settings.batch_size, random)):
                progress((epoch + step / per_epoch) / epochs, f"Epoch {epoch + 1} of {epochs}")
                loss = masked_loss(self._read([encoded[row] for row in batch]), labels[batch], weights[batch])
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), 1.0)
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
        self.network.eval()

    def _encode(self, responses: Sequence[Response]) -> list[tuple[int, ...]]:
        texts = [
            f"{' '.join(response.question.traits)[:100]}: " * self.with_question + response.text.strip()
            for response in responses
        ]
        with self._tokenising:
            encoded = self.tokeniser(texts, truncation=True, max_length=MOST_TOKENS)["input_ids"] if texts else []
        return list(map(tuple, encoded))

    def _read(self, encoded: list[tuple[int, ...]]) -> torch.Tensor:
        padded = self.tokeniser.pad({"input_ids": list(map(list, encoded))}, return_tensors="pt")
        log_odds: torch.Tensor = self.network(**padded).logits
        return log_odds

    @torch.inference_mode()
    def _log_odds(self, responses: Sequence[Response]) -> NDArray[np.float64]:
        rows: dict[tuple[int, ...], int] = {}
        which = [rows.setdefault(tokens, len(rows)) for tokens in self._encode(responses)]
        distinct = list(rows)
        log_odds = np.zeros((len(distinct), len(self.codes)))
        for batch in prediction_batches(list(map(len, distinct)), most_tokens=2048):
            log_odds[batch] = self._read([distinct[row] for row in batch]).numpy()
        return log_odds[which]

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        return np.asarray(expit(self._log_odds(responses)))

    def explain(self, response: Response) -> Explanation:
        """This head reads the text as a whole, so each word gets the log-odds that are lost without it."""
        words = split_words(response.text)
        shorter = [Response(without_word(response.text, word), response.question) for word in words[:MOST_TOKENS]]
        log_odds = self._log_odds([response, *shorter])
        values = np.zeros((len(self.codes), len(words)))
        values[:, : len(shorter)] = (log_odds[0] - log_odds[1:]).T
        return Explanation(response.text, words, self.codes, expit(log_odds[0]), values, Unit.ATTRIBUTION)

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokeniser.save_pretrained(folder)
        facts = {"codes": self.codes, "settings": self.settings.model_dump(), "with_question": self.with_question}
        (folder / "model.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        facts = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        loaded = load_pretrained(folder, AutoModelForSequenceClassification, use_safetensors=True)
        return cls(tuple(facts["codes"]), EncoderSettings(**facts["settings"]), facts["with_question"], *loaded)
