"""An encoder and its tokeniser: from texts to a vector for each sub-word. Long texts are read whole, in windows."""

import copy
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoModel

from coding.domain.errors import SurveyCoderError
from coding.domain.progress import Progress, no_progress
from coding.domain.tokens import Word
from coding.models.base.batches import prediction_batches
from coding.models.text.hardware import bf16_is_faster, device
from coding.models.text.pretrained import load_pretrained

WINDOW = 126
"""Sub-words read at a time. Sentence encoders were pretrained on no more."""
_OVERLAP = 16
_BATCH_TOKENS = 1024  # a larger batch falls out of the processor's cache

Tokens = Sequence[int]


class Window(NamedTuple):
    row: int
    """Which text it is from."""
    start: int
    """Its first sub-word's position in that text."""
    tokens: Tokens


class TextEncoder:
    def __init__(self, tokeniser: Any, network: Any) -> None:
        self.tokeniser, self.network = tokeniser, network.to(device())
        self.width: int = network.get_input_embeddings().weight.shape[1]
        self._tokenising = threading.Lock()  # a fast tokeniser serves one thread at a time
        probe = tokeniser("the", return_special_tokens_mask=True)
        lead = [*probe["special_tokens_mask"], 0].index(0)
        self.opening: list[int] = probe["input_ids"][:lead]
        self._closing = [
            token for token, special in zip(probe["input_ids"], probe["special_tokens_mask"], strict=True) if special
        ][lead:]

    @classmethod
    def open(cls, name: str | Path, **options: Any) -> Self:
        tokeniser, network = load_pretrained(name, AutoModel, **options)
        if network.config.is_encoder_decoder:
            from transformers import AutoModelForTextEncoding

            tokeniser, network = load_pretrained(name, AutoModelForTextEncoding, **options)
        if not tokeniser.is_fast or network.main_input_name != "input_ids":
            raise SurveyCoderError(f"“{name}” is not a text encoder with a tokenizer.json. Choose another.")
        return cls(tokeniser, network)

    def save(self, folder: Path) -> None:
        self.network.save_pretrained(folder)
        self.tokeniser.save_pretrained(folder)

    def twin(self) -> Self:
        """A copy to train. It shares the word embeddings, which are large and which training leaves alone."""
        return type(self)(self.tokeniser, self._copy())

    def _copy(self) -> Any:
        shared = self.network.get_input_embeddings()
        return copy.deepcopy(self.network, {id(shared): shared, id(shared.weight): shared.weight})

    @cached_property
    def _in_bf16(self) -> Any:
        network = self._copy()
        network.set_input_embeddings(torch.nn.Embedding(1, self.width))  # `read` looks the words up itself
        return network.bfloat16()

    def tokenise(self, texts: Sequence[str]) -> list[Tokens]:
        with self._tokenising:
            return list(self._tokenised(texts)["input_ids"]) if texts else []

    def _tokenised(self, texts: Sequence[str], **options: Any) -> Any:
        # Answers typed in capitals would be read letter by letter by a tokeniser that knows case.
        plain = [text.lower() if text.isupper() and len(text.lower()) == len(text) else text for text in texts]
        bare = {"add_special_tokens": False, "return_attention_mask": False, "return_token_type_ids": False}
        return self.tokeniser(plain, **bare, **options)

    def owners(self, text: str, words: Sequence[Word]) -> NDArray[np.intp]:
        """For each sub-word of the text, the position of the word in which it ends."""
        with self._tokenising:
            spans = self._tokenised([text], return_offsets_mapping=True)["offset_mapping"][0]
        starts = [word.start for word in words]
        return np.array([max(bisect_right(starts, end - 1) - 1, 0) for _, end in spans], dtype=np.intp)

    def embed(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """Word embeddings, windows x positions x width, and which positions are not padding."""
        rows = [[*self.opening, *window.tokens, *self._closing] or [0] for window in windows]
        ids = np.full((len(rows), max(map(len, rows))), -1)
        for i, row in enumerate(rows):
            ids[i, : len(row)] = row
        padded = torch.from_numpy(ids).to(device())
        return self.network.get_input_embeddings()(padded.clamp(min=0)), padded >= 0

    def worded(self, real: Tensor) -> Tensor:
        """Of those positions, the text's own: not the marks round it, unless there is nothing else."""
        places, lengths = torch.arange(real.shape[1], device=real.device), real.sum(dim=1, keepdim=True)
        own = (places >= len(self.opening)) & (places < lengths - len(self._closing))
        return torch.where(own.any(dim=1, keepdim=True), own, real)

    def read(self, embedded: Tensor, real: Tensor, in_bf16: bool = False) -> Tensor:
        """A vector for each position, in context. `in_bf16` is for a network that is no longer being trained."""
        network = self._in_bf16 if in_bf16 and bf16_is_faster() else self.network
        states: Tensor = network(inputs_embeds=embedded.to(network.dtype), attention_mask=real.long())[0]
        return states.float()

    def sums(self, texts: Sequence[str], in_bf16: bool, progress: Progress = no_progress) -> NDArray[np.float32]:
        """Each text's vectors added up: its embedding, but for the length."""
        windows = windows_of(self.tokenise(texts))
        sums = np.zeros((len(texts), self.network.config.hidden_size), dtype=np.float32)
        with torch.inference_mode():
            for batch in batches_of(windows, progress):
                embedded, real = self.embed(batch)
                summed = (self.read(embedded, real, in_bf16) * real[..., None]).sum(dim=1)
                np.add.at(sums, [window.row for window in batch], summed.cpu().numpy())
        return sums


@lru_cache(maxsize=2)
def pretrained_encoder(name: str) -> TextEncoder:
    """Shared, so never to be trained."""
    return TextEncoder.open(name)


def windows_of(tokenised: Sequence[Tokens]) -> list[Window]:
    """Every text has at least one. Those of a long text are of equal size, and overlap."""
    windows = []
    for row, tokens in enumerate(tokenised):
        count = max(-(-(len(tokens) - _OVERLAP) // (WINDOW - _OVERLAP)), 1)
        step = max(-(-(len(tokens) - _OVERLAP) // count), 1)
        windows += [Window(row, i * step, tokens[i * step : (i + 1) * step + _OVERLAP]) for i in range(count)]
    return windows


def batches_of(windows: Sequence[Window], progress: Progress = no_progress) -> Iterator[list[Window]]:
    most = _BATCH_TOKENS * (1 if device().type == "cpu" else 16)
    batches = prediction_batches([len(window.tokens) + 2 for window in windows], most)
    for done, batch in enumerate(batches):
        progress(done / len(batches), "Reading the responses")
        yield [windows[i] for i in batch]
