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

MAX_TOKENS = 256
"""How many sub-words of each response are read. The rest is cut off."""
_HEAD_RATE_FACTOR = 20  # the head starts from nothing, so it learns this many times as fast as the pretrained layers
_MAX_QUESTION_CHARACTERS = 100  # of the question's traits, where they are put before the text
_PREDICTION_BATCH_TOKENS = 2048
_MAX_GRADIENT_NORM = 1.0

# Wider layers need smaller steps: 5e-5 at BERT's 768, 2e-4 at MiniLM's 384.
_BERT_RATE = 5e-5
_BERT_WIDTH = 768
_MAX_RATE = 1e-3


@dataclass(eq=False)
class EncoderModel:
    """A transformer that classifies a response as a whole."""

    codes: tuple[str, ...]
    settings: EncoderSettings
    with_question: bool
    """Whether the question's traits are put before the text, as they are when there are several questions."""
    tokeniser: Any
    network: Any
    _tokeniser_lock: threading.Lock = field(default_factory=threading.Lock)
    """A fast tokeniser serves one thread at a time."""

    @classmethod
    def fit(
        cls,
        data: TrainingSet,
        settings: EncoderSettings,
        progress: Progress = no_progress,
        previous: Self | None = None,
    ) -> Self:
        """Fine-tune the pretrained encoder. With `previous`, train a copy of that model for one more epoch instead."""
        torch.manual_seed(settings.seed)
        if previous:
            model = cls(
                codes=previous.codes,
                settings=previous.settings,
                with_question=previous.with_question,
                tokeniser=previous.tokeniser,
                network=copy.deepcopy(previous.network),
            )
        else:
            model = cls._from_pretrained(data, settings, progress)
        model._train(data, 1 if previous else settings.epochs, progress)
        hold_unlearnable_codes(model._head, data)
        return model

    @classmethod
    def _from_pretrained(cls, data: TrainingSet, settings: EncoderSettings, progress: Progress) -> Self:
        download_if_missing(settings.encoder, sub_progress(progress, 0, 0))
        progress(0, "Loading the encoder")
        tokeniser, network = load_pretrained(
            settings.encoder,
            AutoModelForSequenceClassification,
            num_labels=len(data.codebook),
            ignore_mismatched_sizes=True,
        )
        rate = settings.learning_rate or min(_BERT_RATE * (_BERT_WIDTH / network.config.hidden_size) ** 2, _MAX_RATE)
        model = cls(
            codes=data.codebook.names,
            settings=settings.changed(learning_rate=rate),
            with_question=len(data.questions) > 1,
            tokeniser=tokeniser,
            network=network,
        )
        start_at_priors(model._head, data)
        return model

    @property
    def _head(self) -> torch.nn.Linear:
        """The last linear layer, whatever this architecture calls it."""
        return [module for module in self.network.modules() if isinstance(module, torch.nn.Linear)][-1]

    def _make_optimiser(self) -> torch.optim.Optimizer:
        # A survey uses few of the vocabulary's rows, and updating them all would take most of each step.
        self.network.get_input_embeddings().requires_grad_(requires_grad=False)
        head = set(self._head.parameters())
        body = [
            parameter for parameter in self.network.parameters() if parameter.requires_grad and parameter not in head
        ]
        rate = self.settings.learning_rate or 0
        groups = [
            {"params": body, "lr": rate},
            {"params": list(self._head.parameters()), "lr": rate * _HEAD_RATE_FACTOR},
        ]
        return torch.optim.AdamW(groups, fused=True)

    def _train(self, data: TrainingSet, epochs: int, progress: Progress) -> None:
        rows, weights = distinct_rows(data)
        tokenised = self._tokenise(rows.responses)
        lengths = [len(tokens) for tokens in tokenised]
        labels = torch.from_numpy(rows.labels)
        optimiser = self._make_optimiser()
        steps_per_epoch = math.ceil(len(rows) / self.settings.batch_size)
        schedule = warm_up_and_decay(optimiser, epochs * steps_per_epoch)
        random = np.random.default_rng(self.settings.seed)
        self.network.train()
        for epoch in range(epochs):
            for step, batch in enumerate(training_batches(lengths, self.settings.batch_size, random)):
                progress((epoch + step / steps_per_epoch) / epochs, f"Epoch {epoch + 1} of {epochs}")
                loss = masked_loss(self._run_network([tokenised[row] for row in batch]), labels[batch], weights[batch])
                loss.backward()
                torch.nn.utils.clip_grad_norm_(self.network.parameters(), _MAX_GRADIENT_NORM)
                optimiser.step()
                optimiser.zero_grad()
                schedule.step()
        self.network.eval()

    def _input_text(self, response: Response) -> str:
        text = response.text.strip()
        if not self.with_question:
            return text
        question = " ".join(response.question.traits)[:_MAX_QUESTION_CHARACTERS]
        return f"{question}: {text}"

    def _tokenise(self, responses: Sequence[Response]) -> list[tuple[int, ...]]:
        texts = [self._input_text(response) for response in responses]
        with self._tokeniser_lock:
            tokenised = self.tokeniser(texts, truncation=True, max_length=MAX_TOKENS)["input_ids"] if texts else []
        return list(map(tuple, tokenised))

    def _run_network(self, tokenised: list[tuple[int, ...]]) -> torch.Tensor:
        padded = self.tokeniser.pad({"input_ids": list(map(list, tokenised))}, return_tensors="pt")
        log_odds: torch.Tensor = self.network(**padded).logits
        return log_odds

    @torch.inference_mode()
    def _log_odds(self, responses: Sequence[Response]) -> NDArray[np.float64]:
        """Return the log-odds, as responses x codes. Identical inputs are read once."""
        rows: dict[tuple[int, ...], int] = {}
        row_of_response = [rows.setdefault(tokens, len(rows)) for tokens in self._tokenise(responses)]
        distinct = list(rows)
        log_odds = np.zeros((len(distinct), len(self.codes)))
        for batch in prediction_batches(list(map(len, distinct)), _PREDICTION_BATCH_TOKENS):
            log_odds[batch] = self._run_network([distinct[row] for row in batch]).numpy()
        return log_odds[row_of_response]

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Return the probability of each code, as responses x codes."""
        return np.asarray(expit(self._log_odds(responses)))

    def explain(self, response: Response) -> Explanation:
        """Return, for each word, the log-odds that are lost without it, since this head reads the text as a whole."""
        words = split_words(response.text)
        without_each_word = [
            Response(without_word(response.text, word), response.question) for word in words[:MAX_TOKENS]
        ]
        log_odds = self._log_odds([response, *without_each_word])
        values = np.zeros((len(self.codes), len(words)))
        values[:, : len(without_each_word)] = (log_odds[0] - log_odds[1:]).T
        return Explanation(
            text=response.text,
            words=words,
            codes=self.codes,
            probabilities=expit(log_odds[0]),
            values=values,
            unit=Unit.ATTRIBUTION,
        )

    def save(self, folder: Path) -> None:
        """Write the model's files to a folder."""
        self.network.save_pretrained(folder)
        self.tokeniser.save_pretrained(folder)
        facts = {"codes": self.codes, "settings": self.settings.model_dump(), "with_question": self.with_question}
        (folder / "model.json").write_text(json.dumps(facts), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        """Read a model that `save` wrote."""
        facts = json.loads((folder / "model.json").read_text(encoding="utf-8"))
        tokeniser, network = load_pretrained(folder, AutoModelForSequenceClassification, use_safetensors=True)
        return cls(
            codes=tuple(facts["codes"]),
            settings=EncoderSettings(**facts["settings"]),
            with_question=facts["with_question"],
            tokeniser=tokeniser,
            network=network,
        )
