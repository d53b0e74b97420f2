"""The fine-tuned model. A quick model's log-odds are added to the network's: it is better at exact words."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit, logit

from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import Word, hash_text, split_words
from coding.models.base.cache import Cache
from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER, QuickSettings, TunedSettings
from coding.models.base.storage import load_parts, save_parts
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.quick.model import QuickModel, fits_clause_scorer
from coding.models.kinds.tuned.network import NO_WORD_LOG_ODDS, Network, traits_of
from coding.models.kinds.tuned.plan import FROZEN_SHARE, TuningPlan, encoder_to_tune, usual_epochs
from coding.models.kinds.tuned.training import Examples, start_from_codebook, train
from coding.models.text.downloads import download_if_missing
from coding.models.text.embeddings import Embeddings
from coding.models.text.encoder import (
    SPECIAL_TOKENS,
    TextEncoder,
    Window,
    batch_windows,
    pretrained_encoder,
    split_into_windows,
)
from coding.models.text.hardware import bf16_is_faster, one_thread
from coding.models.text.language import encoder_for

_E5_PREFIX = "query: "  # the E5 encoders were pretrained with it. Models of version 1.0 have none.
_CERTAIN_LOG_ODDS = 10.0
_MANY_TOKENS = 40_000  # for fewer, bf16 would save seconds, and make a probability depend a little on its batch
_FINITE_LOGIT_RANGE = (1e-300, 1 - 1e-16)  # probabilities whose log-odds are finite
_ATTRIBUTION_STEPS = 24  # points on the path of integrated gradients
_ATTRIBUTION_BATCH_TOKENS = 1024

# The usual learning rate is for an encoder of MiniLM's shape. Wider and deeper encoders need smaller steps.
_BASE_RATE = 2.8e-4
_BASE_WIDTH = 384
_BASE_LAYERS = 6
_MAX_WIDTH_RATIO = 2
_WIDTH_EXPONENT = 1.5
_DEPTH_EXPONENT = 0.8

# The columns of `TunedModel.learnt`.
_ANSWER = 0
_ANSWER_AND_LABELS = 1


class _Blend(NamedTuple):
    """What the network's and the quick model's log-odds count for in their sum."""

    network: float
    quick: float


_BLEND_WITH_CLAUSES = _Blend(network=0.4, quick=0.54)
_BLEND_WITH_EMBEDDINGS = _Blend(network=0.47, quick=0.35)  # of models from version 1.0
_BLEND_WITH_NGRAMS_ALONE = _Blend(network=0.65, quick=0.28)


@dataclass(eq=False)
class TunedModel:
    """A fine-tuned encoder, blended with a quick model."""

    codes: tuple[str, ...]
    settings: TunedSettings
    network: Network
    learnt: NDArray[np.int64]
    """A row for each coded response that the model was trained on: a hash of its answer, and one with its labels."""
    quick: QuickModel

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: TunedSettings, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        """Fine-tune an encoder, and fit the quick model beside it.

        With `previous`, a copy of that model learns the rows that are new to it, and replays as many of the others.
        """
        torch.manual_seed(settings.seed)
        rows, repeats = data.distinct()
        if previous:
            settings = previous.settings
            earlier = previous.network
            network = Network(
                earlier.reader.copy_for_training(earlier.reader.prefix),
                len(data.codebook),
                earlier.traits,
                earlier.frozen_layers,
            )
            network.load_state_dict(earlier.state_dict())
            learnt_before = previous.learnt
        else:
            start = cls.load(data.starting_model.folder, data.cache) if data.starting_model else None
            network, settings = _new_network(data, rows.responses, settings, start, progress)
            learnt_before = start.learnt.copy() if start else np.zeros((0, 2), dtype=np.int64)
            learnt_before[:, _ANSWER_AND_LABELS] = 0  # its encoder has read them, but their labels went with its head

        examples = Examples.build(network, rows, repeats, settings)
        hashes = _hash_rows(rows)
        fresh = np.ones(len(examples.tokens), dtype=bool)
        if previous:
            fresh[: len(rows)] = previous._is_unlearnt(hashes)
            fresh[len(rows) :] = False  # the codes' descriptions
        else:
            start_from_codebook(network, examples, rows, Embeddings.of(settings.encoder, data.cache))
        plan = TuningPlan.of(len(fresh), int(fresh.sum()), settings.epochs or 0)
        if plan.steps:
            rate = settings.learning_rate or 0
            in_bf16 = settings.precision == "auto"
            train(network, examples, fresh, plan, rate, in_bf16, settings.seed, sub_progress(progress, 0.02, 0.96))
        _hold_codes_always_given(network, data)

        # The quick model keeps its earlier settings, or the calibration would not carry over.
        quick_settings = previous.quick.settings if previous else _quick_settings(settings, rows)
        quick = QuickModel.fit(
            data, quick_settings, sub_progress(progress, 0.96, 1), previous.quick if previous else None
        )
        learnt = np.vstack([hashes, learnt_before[~np.isin(learnt_before[:, _ANSWER], hashes[:, _ANSWER])]])
        return cls(codes=data.codebook.names, settings=settings, network=network, learnt=learnt, quick=quick)

    def has_read(self, responses: Sequence[Response]) -> NDArray[np.bool_]:
        """Return whether the model, or one that it started from, was trained on each answer, under whatever labels."""
        return np.isin([hash_text(*response.answer) for response in responses], self.learnt[:, _ANSWER])

    def share_unlearnt(self, data: TrainingSet) -> float:
        """Return the share of the distinct rows that the model has not been trained on with these labels."""
        rows, _ = data.distinct()
        return float(self._is_unlearnt(_hash_rows(rows)).mean())

    def _is_unlearnt(self, hashes: NDArray[np.int64]) -> NDArray[np.bool_]:
        return ~np.isin(hashes[:, _ANSWER_AND_LABELS], self.learnt[:, _ANSWER_AND_LABELS])

    @property
    def _blend(self) -> _Blend:
        if self.quick.reads_clauses:
            return _BLEND_WITH_CLAUSES
        return _BLEND_WITH_EMBEDDINGS if self.quick.settings.embeddings else _BLEND_WITH_NGRAMS_ALONE

    @torch.inference_mode()
    def log_odds(self, responses: Sequence[Response], in_bf16: bool | None = None) -> NDArray[np.float64]:
        """Return the log-odds, as responses x codes. Repeats are read once. By default, only a large job uses bf16."""
        rows: dict[tuple[str, object], int] = {}
        row_of_response = [rows.setdefault((response.text, response.question), len(rows)) for response in responses]
        _, first_indexes = np.unique(row_of_response, return_index=True)
        distinct = [responses[index] for index in first_indexes]
        windows = split_into_windows(self.network.reader.tokenise([response.text for response in distinct]))
        if in_bf16 is None:
            token_count = sum(len(window.tokens) + SPECIAL_TOKENS for window in windows)
            in_bf16 = self.settings.precision == "auto" and token_count > _MANY_TOKENS
        traits = self.network.encode_traits([response.question for response in distinct])
        log_odds = np.full((len(distinct), len(self.codes)), NO_WORD_LOG_ODDS)
        for batch in batch_windows(windows):
            window_rows = [window.row for window in batch]
            np.logaddexp.at(log_odds, window_rows, self.network(batch, traits[window_rows], in_bf16).cpu().numpy())
        blended = self._blend.network * log_odds + self._blend.quick * self.quick.log_odds(distinct)
        return np.asarray(blended)[row_of_response]

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        """Return the probability of each code, as responses x codes."""
        return np.asarray(expit(self.log_odds(responses)))

    @torch.inference_mode()
    def explain(self, response: Response) -> Explanation:
        """Return each code's probability at each word.

        A word's odds are the sum of its sub-words' odds. They are then scaled, so that the strongest word has the
        code's probability for the whole text.
        """
        words = split_words(response.text)
        with one_thread(), ThreadPoolExecutor(1) as beside:  # the two halves take about equally long
            explaining = beside.submit(self.quick.explain, response)
            by_word, whole_text = self._network_log_odds(response, words)
            quick = explaining.result()
        quick_log_odds = logit(quick.probabilities.clip(*_FINITE_LOGIT_RANGE))
        by_word = self._blend.network * by_word.T + self._blend.quick * quick.values
        whole_text = self._blend.network * whole_text + self._blend.quick * quick_log_odds
        by_word += (whole_text - by_word.max(axis=1, initial=NO_WORD_LOG_ODDS))[:, None]
        return Explanation(
            text=response.text,
            words=words,
            codes=self.codes,
            probabilities=expit(whole_text),
            values=expit(by_word),
            unit=Unit.PROBABILITY,
        )

    def _network_log_odds(
        self, response: Response, words: Sequence[Word]
    ) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """Return the network's log-odds at each word (words x codes), and for the whole text (codes)."""
        encoder = self.network.reader
        token_words = encoder.word_of_each_token(response.text, words)
        traits = self.network.encode_traits([response.question])
        by_word = np.full((len(words), len(self.codes)), NO_WORD_LOG_ODDS)
        whole_text = np.full(len(self.codes), NO_WORD_LOG_ODDS)
        for batch in batch_windows(split_into_windows(encoder.tokenise([response.text]))):
            embedded, mask = encoder.embed(batch)
            log_odds = self.network.log_odds_by_position(embedded, mask, traits.expand(len(batch), -1)).cpu().numpy()
            whole_text = np.logaddexp(whole_text, np.logaddexp.reduce(log_odds, axis=(0, 1), dtype=np.float64))
            if words:
                for window, by_position in zip(batch, log_odds, strict=True):
                    word_positions, by_token = self._align_with_words(window, by_position, token_words)
                    np.logaddexp.at(by_word, word_positions, by_token)
        return by_word, whole_text

    def _align_with_words(
        self, window: Window, by_position: NDArray[np.float32], token_words: NDArray[np.intp]
    ) -> tuple[NDArray[np.intp], NDArray[np.float32]]:
        """Return the word of each of a window's sub-words, and their values without special tokens and padding."""
        by_token = by_position[len(self.network.reader.opening) :][: len(window.tokens)]
        return token_words[window.start :][: len(by_token)], by_token

    def attribute(self, response: Response, codes: Sequence[str]) -> Explanation:
        """Return integrated gradients of these codes' log-odds, from zero vectors to the sub-words' vectors.

        Captum gets a function, not a layer: its layer hooks would corrupt a prediction running in another thread.
        """
        from captum.attr import IntegratedGradients

        explanation = self.explain(response)
        values = np.zeros_like(explanation.values)
        if not explanation.words:
            return replace(explanation, values=values, unit=Unit.ATTRIBUTION)
        encoder = self.network.reader
        windows = split_into_windows(encoder.tokenise([response.text]))
        traits = self.network.encode_traits([response.question])
        embedded, mask = encoder.embed(windows)

        def log_odds(steps: torch.Tensor) -> torch.Tensor:
            """Map steps x windows x positions x width to steps x codes."""
            flat = steps.flatten(0, 1)
            by_position = self.network.log_odds_by_position(
                flat, mask.repeat(len(steps), 1), traits.expand(len(flat), -1)
            )
            return by_position.reshape(len(steps), -1, len(self.codes)).logsumexp(dim=1)

        inputs = embedded.detach()[None]
        baseline = inputs * ~encoder.text_mask(mask)[..., None]
        token_words = encoder.word_of_each_token(response.text, explanation.words)
        quick_values = self._blend.quick * self.quick.explain(response).values
        steps_per_batch = max(1, _ATTRIBUTION_BATCH_TOKENS // mask.numel())
        for code in map(self.codes.index, codes):
            attributions = IntegratedGradients(log_odds).attribute(
                inputs, baseline, target=code, n_steps=_ATTRIBUTION_STEPS, internal_batch_size=steps_per_batch
            )
            for window, by_position in zip(windows, attributions[0].sum(dim=2).detach().cpu().numpy(), strict=True):
                word_positions, by_token = self._align_with_words(window, by_position, token_words)
                np.add.at(values[code], word_positions, self._blend.network * by_token)
            values[code] += quick_values[code]
        return replace(explanation, values=values, unit=Unit.ATTRIBUTION)

    def save(self, folder: Path) -> None:
        """Write the model's files to a folder."""
        self.network.reader.save(folder)
        facts = {
            "codes": self.codes,
            "settings": self.settings.model_dump(),
            "traits": self.network.traits,
            "frozen_layers": self.network.frozen_layers,
            "prefix": self.network.reader.prefix,
        }
        arrays = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        save_parts(folder, facts, arrays | {"learnt": self.learnt})
        self.quick.save(folder, "quick-")

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        """Read a model that `save` wrote."""
        facts, arrays = load_parts(folder)
        learnt = arrays.pop("learnt")
        encoder = TextEncoder.open(folder, facts.get("prefix", ""), use_safetensors=True)
        network = Network(encoder, len(facts["codes"]), facts["traits"], facts.get("frozen_layers", 0))
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        quick = QuickModel.load(folder, cache, "quick-")
        return cls(
            codes=tuple(facts["codes"]),
            settings=TunedSettings(**facts["settings"]),
            network=network,
            learnt=learnt,
            quick=quick,
        )


def _new_network(
    data: TrainingSet,
    distinct: Sequence[Response],
    settings: TunedSettings,
    start: TunedModel | None,
    progress: Progress,
) -> tuple[Network, TunedSettings]:
    """Return a network with a new head, and the settings with the encoder, learning rate and epochs filled in."""
    name = start.settings.encoder if start else settings.encoder
    in_bf16 = settings.precision == "auto" and bf16_is_faster()
    if not name:
        frozen = encoder_for([response.text for response in (*distinct, *data.uncoded)])
        name = encoder_to_tune(frozen, distinct, in_bf16)
    download_if_missing(name, sub_progress(progress, 0, 0.02))
    if start:
        encoder = start.network.reader
    else:
        encoder = pretrained_encoder(name).copy_for_training(_E5_PREFIX if "e5-" in Path(name).name else "")
    settings = settings.changed(
        encoder=name,
        learning_rate=settings.learning_rate or _usual_learning_rate(encoder),
        epochs=settings.epochs or usual_epochs(name, distinct, len(data.codebook), in_bf16=in_bf16),
    )
    frozen_layers = round(FROZEN_SHARE * encoder.separable_layers)
    traits: list[str] = []
    if len(data.questions) > 1:
        for question in data.questions:
            traits += traits_of(question)
    return Network(encoder, len(data.codebook), list(dict.fromkeys(traits)), frozen_layers), settings


def _usual_learning_rate(encoder: TextEncoder) -> float:
    width_factor: float = min(_BASE_WIDTH / encoder.width, _MAX_WIDTH_RATIO) ** _WIDTH_EXPONENT
    depth_factor: float = (_BASE_LAYERS / encoder.network.config.num_hidden_layers) ** _DEPTH_EXPONENT
    return round(_BASE_RATE * width_factor * depth_factor, 6)


@torch.no_grad()
def _hold_codes_always_given(network: Network, data: TrainingSet) -> None:
    """Make a code that was always given certain, whatever the words."""
    always = torch.from_numpy(~data.learnable & (data.prior > 0))
    network.head.weight[always] = 0
    network.head.bias[always] = _CERTAIN_LOG_ODDS


def _quick_settings(settings: TunedSettings, rows: TrainingSet) -> QuickSettings:
    frozen = DEFAULT_ENCODER if settings.encoder == DEEPER_ENCODER else settings.encoder
    return QuickSettings(seed=settings.seed, encoder=frozen, embeddings=fits_clause_scorer(rows))


def _hash_rows(rows: TrainingSet) -> NDArray[np.int64]:
    """Return rows x 2: the hash of each answer, and the hash of that answer with its labels."""
    hashes = [
        (hash_text(*response.answer), hash_text(*response.answer, labels.tobytes().hex()))
        for response, labels in zip(rows.responses, rows.labels, strict=True)
    ]
    return np.array(hashes, dtype=np.int64)
