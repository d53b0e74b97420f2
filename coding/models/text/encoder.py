"""An encoder and its tokeniser: from texts to a vector for each sub-word. Long texts are read whole, in windows."""

import copy
import math
import threading
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor
from transformers import AutoModel

from coding.domain.errors import InvalidInputError
from coding.domain.progress import Progress, no_progress
from coding.domain.tokens import Word
from coding.models.base.batches import prediction_batches
from coding.models.text.hardware import bf16_is_faster, device, one_thread
from coding.models.text.pretrained import load_pretrained
from coding.models.text.unpadded import is_bert_like, pad, run_layers

WINDOW = 126
"""The most sub-words read at a time. Sentence encoders were pretrained on no more."""
SPECIAL_TOKENS = 2
"""The usual number of special tokens round a window, for estimating its length."""
_OVERLAP = 16  # sub-words that neighbouring windows share
_CPU_BATCH_TOKENS = 1024  # a larger batch falls out of the processor's cache
_GPU_BATCH_TOKENS = 16 * _CPU_BATCH_TOKENS

Tokens = Sequence[int]
_MAX_CHARACTERS_IN_ONE_THREAD = 1000  # about one response, as the review card explains it


class Window(NamedTuple):
    """A stretch of one text that is short enough for the encoder to read at once."""

    row: int
    """The index of the text."""
    start: int
    """The position of the window's first sub-word in the text."""
    tokens: Tokens


class TextEncoder:
    """A transformer and its tokeniser, which give a vector for each sub-word of a text."""

    def __init__(self, tokeniser: Any, network: Any, prefix: str = "") -> None:
        self.tokeniser = tokeniser
        self.network = network.to(device())
        self.width: int = network.get_input_embeddings().weight.shape[1]
        self._tokeniser_lock = threading.Lock()  # a fast tokeniser serves one thread at a time
        self.opening, self._closing = _special_tokens(tokeniser)
        self.prefix = prefix
        """Words that are read before every window, and count as special tokens."""
        self.opening += self.tokenise([prefix])[0]

    @classmethod
    def open(cls, name: str | Path, prefix: str = "", **options: Any) -> Self:
        """Load an encoder by name or from a folder. Of an encoder-decoder model, only the encoder is loaded."""
        tokeniser, network = load_pretrained(name, AutoModel, **options)
        if network.config.is_encoder_decoder:
            from transformers import AutoModelForTextEncoding

            tokeniser, network = load_pretrained(name, AutoModelForTextEncoding, **options)
        if not tokeniser.is_fast or network.main_input_name != "input_ids":
            raise InvalidInputError(f"“{name}” is not a text encoder with a tokenizer.json. Choose another.")
        return cls(tokeniser, network, prefix)

    def save(self, folder: Path) -> None:
        """Write the weights and the tokeniser to a folder."""
        self.network.save_pretrained(folder)
        self.tokeniser.save_pretrained(folder)

    def copy_for_training(self, prefix: str = "") -> Self:
        """Return a copy to train. It shares the word embeddings, which are large and which training leaves alone."""
        return type(self)(self.tokeniser, self._copy_network(), prefix)

    def _copy_network(self) -> Any:
        shared = self.network.get_input_embeddings()
        return copy.deepcopy(self.network, {id(shared): shared, id(shared.weight): shared.weight})

    @cached_property
    def _bf16_network(self) -> Any:
        network = self._copy_network()
        network.set_input_embeddings(torch.nn.Embedding(1, self.width))  # unused, since `embed` looks the words up
        return network.bfloat16()

    def tokenise(self, texts: Sequence[str]) -> list[Tokens]:
        """Return each text's sub-words, without special tokens."""
        with self._tokeniser_lock:
            return list(self._run_tokeniser(texts)["input_ids"]) if texts else []

    def _run_tokeniser(self, texts: Sequence[str], **options: Any) -> Any:
        # Answers typed in capitals would be read letter by letter by a tokeniser that knows case.
        lowered = [text.lower() if text.isupper() and len(text.lower()) == len(text) else text for text in texts]
        return self.tokeniser(
            lowered, add_special_tokens=False, return_attention_mask=False, return_token_type_ids=False, **options
        )

    def word_of_each_token(self, text: str, words: Sequence[Word]) -> NDArray[np.intp]:
        """Return, for each sub-word of the text, the position of the word in which it ends."""
        with self._tokeniser_lock:
            spans = self._run_tokeniser([text], return_offsets_mapping=True)["offset_mapping"][0]
        starts = [word.start for word in words]
        return np.array([max(bisect_right(starts, end - 1) - 1, 0) for _, end in spans], dtype=np.intp)

    def embed(self, windows: Sequence[Window]) -> tuple[Tensor, Tensor]:
        """Return the word embeddings (windows x positions x width) and a mask that is False at padding."""
        rows = [[*self.opening, *window.tokens, *self._closing] or [0] for window in windows]
        ids = np.full((len(rows), max(map(len, rows))), -1)
        for index, row in enumerate(rows):
            ids[index, : len(row)] = row
        padded = torch.from_numpy(ids).to(device())
        return self.network.get_input_embeddings()(padded.clamp(min=0)), padded >= 0

    def text_mask(self, mask: Tensor) -> Tensor:
        """Return `mask` (windows x positions) without the special tokens, except in a window that has nothing else."""
        positions = torch.arange(mask.shape[1], device=mask.device)
        lengths = mask.sum(dim=1, keepdim=True)
        is_text = (positions >= len(self.opening)) & (positions < lengths - len(self._closing))
        return torch.where(is_text.any(dim=1, keepdim=True), is_text, mask)

    @property
    def separable_layers(self) -> int:
        """The number of layers, if `read_below` and `read_above` can run them apart, and otherwise 0."""
        return len(self.network.encoder.layer) if is_bert_like(self.network) else 0

    def read(self, embedded: Tensor, mask: Tensor, in_bf16: bool = False) -> Tensor:
        """Return a vector for each position in its context, as windows x positions x hidden size.

        Use `in_bf16` only once training is over, because the bf16 copy of the weights is made once.
        """
        if self.separable_layers:
            return self.read_above(0, self.read_below(0, embedded, mask, in_bf16), mask, in_bf16)
        network = self._network_in(in_bf16)
        states: Tensor = network(inputs_embeds=embedded.to(network.dtype), attention_mask=mask.long())[0]
        return states.float()

    def read_below(self, layer: int, embedded: Tensor, mask: Tensor, in_bf16: bool = False) -> Tensor:
        """Return the states that enter this layer, as tokens x hidden size, without padding."""
        network = self._network_in(in_bf16)
        states = network.embeddings(inputs_embeds=embedded.to(network.dtype))[mask]
        return run_layers(network.encoder.layer[:layer], states, mask).float()

    def read_above(self, layer: int, states: Tensor, mask: Tensor, in_bf16: bool = False) -> Tensor:
        """Go on from the result of `read_below`, and return what `read` would."""
        network = self._network_in(in_bf16)
        return pad(run_layers(network.encoder.layer[layer:], states.to(network.dtype), mask).float(), mask)

    def _network_in(self, in_bf16: bool) -> Any:
        return self._bf16_network if in_bf16 and bf16_is_faster() else self.network

    def summed_states(
        self, texts: Sequence[str], in_bf16: bool, progress: Progress = no_progress
    ) -> NDArray[np.float32]:
        """Return the sum of each text's vectors, as texts x hidden size. Scaled to length 1, this is its embedding."""
        windows = split_into_windows(self.tokenise(texts))
        sums = np.zeros((len(texts), self.network.config.hidden_size), dtype=np.float32)
        is_small = sum(map(len, texts)) <= _MAX_CHARACTERS_IN_ONE_THREAD
        with torch.inference_mode(), one_thread() if is_small else nullcontext():
            for batch in batch_windows(windows, progress):
                embedded, mask = self.embed(batch)
                summed = (self.read(embedded, mask, in_bf16) * mask[..., None]).sum(dim=1)
                np.add.at(sums, [window.row for window in batch], summed.cpu().numpy())
        return sums


def _special_tokens(tokeniser: Any) -> tuple[list[int], list[int]]:
    """Return the tokens that the tokeniser puts before a text, and those that it puts after."""
    probe = tokeniser("the", return_special_tokens_mask=True)
    is_special = probe["special_tokens_mask"]
    opening_count = [*is_special, 0].index(0)
    special = [token for token, flag in zip(probe["input_ids"], is_special, strict=True) if flag]
    return special[:opening_count], special[opening_count:]


@lru_cache(maxsize=2)
def pretrained_encoder(name: str) -> TextEncoder:
    """Return the shared instance of a pretrained encoder. Never train it; train its `copy_for_training`."""
    return TextEncoder.open(name)


def split_into_windows(tokenised: Sequence[Tokens]) -> list[Window]:
    """Return at least one window for each text. The windows of a long text are of equal size, and overlap."""
    windows = []
    for row, tokens in enumerate(tokenised):
        length = len(tokens) - _OVERLAP
        count = max(math.ceil(length / (WINDOW - _OVERLAP)), 1)
        step = max(math.ceil(length / count), 1)
        for start in range(0, count * step, step):
            windows.append(Window(row, start, tokens[start : start + step + _OVERLAP]))
    return windows


def batch_windows(windows: Sequence[Window], progress: Progress = no_progress) -> Iterator[list[Window]]:
    """Yield the windows in batches of similar length, sized for the device."""
    max_tokens = _CPU_BATCH_TOKENS if device().type == "cpu" else _GPU_BATCH_TOKENS
    batches = prediction_batches([len(window.tokens) + SPECIAL_TOKENS for window in windows], max_tokens)
    for done, batch in enumerate(batches):
        progress(done / len(batches), "Reading the responses")
        yield [windows[index] for index in batch]
