"""The fine-tuned model. A quick model's log-odds are added to the network's: it is better at exact words."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Self

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.special import expit, logit

from coding.domain.explanation import Explanation, Unit
from coding.domain.labels import Probabilities
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Response
from coding.domain.tokens import hash_text, split_words
from coding.models.base.cache import Cache
from coding.models.base.settings import DEEPER_ENCODER, DEFAULT_ENCODER, QuickSettings, TunedSettings
from coding.models.base.storage import load_parts, save_parts
from coding.models.base.training_set import TrainingSet
from coding.models.kinds.quick.model import QuickModel
from coding.models.kinds.tuned.network import NEVER, Network, traits_of
from coding.models.kinds.tuned.plan import FEW_ROWS, Plan, encoder_to_tune, usual_epochs
from coding.models.kinds.tuned.training import Examples, start_from_codebook, train
from coding.models.text.downloads import download_if_missing
from coding.models.text.embeddings import Embeddings
from coding.models.text.encoder import TextEncoder, batches_of, pretrained_encoder, windows_of
from coding.models.text.hardware import bf16_is_faster
from coding.models.text.language import encoder_for

_CERTAIN = 10.0  # log-odds
_MANY_TOKENS = 40_000  # for fewer, bf16 would save seconds, and make a probability depend a little on its batch


@dataclass(eq=False)
class TunedModel:
    codes: tuple[str, ...]
    settings: TunedSettings
    network: Network
    learnt: NDArray[np.int64]
    """For each coded response that it has been trained on: the key of its answer, and of that with its labels."""
    quick: QuickModel

    @classmethod
    def fit(
        cls, data: TrainingSet, settings: TunedSettings, progress: Progress = no_progress, previous: Self | None = None
    ) -> Self:
        """With `previous`, it learns what that has not, and replays as much of the rest."""
        torch.manual_seed(settings.seed)
        rows, repeats = data.distinct()
        if previous:
            settings = previous.settings
            network = Network(previous.network.reader.twin(), len(data.codebook), previous.network.traits)
            network.load_state_dict(previous.network.state_dict())
        else:
            name = settings.encoder or encoder_to_tune(
                encoder_for([r.text for r in (*rows.responses, *data.uncoded)]), rows.responses, bf16_is_faster()
            )
            download_if_missing(name, sub_progress(progress, 0, 0.02))
            reader = pretrained_encoder(name).twin()
            # Wider and deeper encoders need smaller steps.
            usual = 2.5e-4 * min(384 / reader.width, 2) ** 1.5 * (6 / reader.network.config.num_hidden_layers) ** 0.8
            settings = settings.changed(encoder=name, learning_rate=settings.learning_rate or round(usual, 6))
            settings = settings.changed(
                epochs=settings.epochs or usual_epochs(name, rows.responses, len(data.codebook))
            )
            traits = dict.fromkeys(trait for question in data.questions for trait in traits_of(question))
            network = Network(reader, len(data.codebook), list(traits) * (len(data.questions) > 1))

        examples, keys = Examples.of(network, rows, repeats, settings.seed), _keys(rows)
        fresh = np.ones(len(examples.tokens), dtype=bool)
        if previous:
            fresh[: len(rows)], fresh[len(rows) :] = ~np.isin(keys[:, 1], previous.learnt[:, 1]), False
        else:
            start_from_codebook(network, examples, rows, Embeddings.of(settings.encoder, data.cache))
        plan = Plan.of(len(fresh), int(fresh.sum()), settings.epochs or 0)
        if plan.steps:
            rate, in_bf16 = settings.learning_rate or 0, settings.precision == "auto"
            train(network, examples, fresh, plan, rate, in_bf16, settings.seed, sub_progress(progress, 0.02, 0.96))
        with torch.no_grad():  # a code that was always given stays so, whatever the words
            always = torch.from_numpy(~data.learnable & (data.prior > 0))
            network.head.weight[always], network.head.bias[always] = 0, _CERTAIN
        frozen = DEFAULT_ENCODER if settings.encoder == DEEPER_ENCODER else settings.encoder
        beside = QuickSettings(seed=settings.seed, encoder=frozen, embeddings=len(rows) < FEW_ROWS)
        # As before, or the calibration would not carry over.
        quick = QuickModel.fit(data, previous.quick.settings if previous else beside, sub_progress(progress, 0.96, 1))
        earlier = previous.learnt[~np.isin(previous.learnt[:, 0], keys[:, 0])] if previous else keys[:0]
        return cls(data.codebook.names, settings, network, np.vstack([keys, earlier]), quick)

    def has_read(self, data: TrainingSet) -> bool:
        """Any of these answers, under whatever labels?"""
        return bool(np.isin(_keys(data)[:, 0], self.learnt[:, 0]).any())

    def share_unlearnt(self, data: TrainingSet) -> float:
        return float(np.isin(_keys(data.distinct()[0])[:, 1], self.learnt[:, 1], invert=True).mean())

    @property
    def _shares(self) -> tuple[float, float]:
        """What the network's and the quick model's log-odds count for."""
        return (0.47, 0.35) if self.quick.embeddings else (0.65, 0.28)

    @torch.inference_mode()
    def log_odds(self, responses: Sequence[Response], in_bf16: bool | None = None) -> NDArray[np.float64]:
        """Repeats are read once. Unless told, it uses bf16 for a large job only."""
        rows: dict[tuple[str, object], int] = {}
        which = [rows.setdefault((response.text, response.question), len(rows)) for response in responses]
        distinct = [responses[i] for i in np.unique(which, return_index=True)[1]]
        windows = windows_of(self.network.reader.tokenise([response.text for response in distinct]))
        if in_bf16 is None:
            in_bf16 = self.settings.precision == "auto" and sum(len(w.tokens) + 2 for w in windows) > _MANY_TOKENS
        asked = self.network.asked([response.question for response in distinct])
        log_odds = np.full((len(distinct), len(self.codes)), NEVER)
        for batch in batches_of(windows):
            owners = [window.row for window in batch]
            np.logaddexp.at(log_odds, owners, self.network(batch, asked[owners], in_bf16).cpu().numpy())
        own, other = self._shares
        return np.asarray(own * log_odds + other * self.quick.log_odds(distinct))[which]

    def probabilities(self, responses: Sequence[Response]) -> Probabilities:
        return np.asarray(expit(self.log_odds(responses)))

    @torch.inference_mode()
    def explain(self, response: Response) -> Explanation:
        """A word's odds are the sum of its sub-words'. All are then scaled so that the strongest has the code's own."""
        words, reader = split_words(response.text), self.network.reader
        owners, asked = reader.owners(response.text, words), self.network.asked([response.question])
        by_word, whole = np.full((len(words), len(self.codes)), NEVER), np.full(len(self.codes), NEVER)
        for batch in batches_of(windows_of(reader.tokenise([response.text]))):
            read = self.network.positions(*reader.embed(batch), asked.expand(len(batch), -1)).cpu().numpy()
            whole = np.logaddexp(whole, np.logaddexp.reduce(read, axis=(0, 1), dtype=np.float64))
            for window, positions in zip(batch, read, strict=True) if words else ():
                own = positions[len(reader.opening) :][: len(window.tokens)]
                np.logaddexp.at(by_word, owners[window.start :][: len(own)], own)
        (network, other), quick = self._shares, self.quick.explain(response)
        by_word = network * by_word.T + other * quick.values
        whole = network * whole + other * logit(quick.probabilities.clip(1e-300, 1 - 1e-16))
        by_word += (whole - by_word.max(axis=1, initial=NEVER))[:, None]
        return Explanation(response.text, words, self.codes, expit(whole), expit(by_word), Unit.PROBABILITY)

    def attribute(self, response: Response, codes: Sequence[str]) -> Explanation:
        """Integrated gradients of the log-odds, from zero vectors to the sub-words' own.

        Captum gets a function, not a layer: its layer hooks would corrupt a prediction running in another thread.
        """
        from captum.attr import IntegratedGradients

        explanation, reader = self.explain(response), self.network.reader
        windows, asked = windows_of(reader.tokenise([response.text])), self.network.asked([response.question])
        embedded, real = reader.embed(windows)

        def log_odds(steps: torch.Tensor) -> torch.Tensor:
            flat = steps.flatten(0, 1)
            read = self.network.positions(flat, real.repeat(len(steps), 1), asked.expand(len(flat), -1))
            return read.reshape(len(steps), -1, len(self.codes)).logsumexp(dim=1)

        inputs = embedded.detach()[None]
        blank = inputs * ~reader.worded(real)[..., None]
        owners, values = reader.owners(response.text, explanation.words), np.zeros_like(explanation.values)
        exact = self._shares[1] * self.quick.explain(response).values
        for code in map(self.codes.index, codes if explanation.words else ()):
            found = IntegratedGradients(log_odds).attribute(
                inputs, blank, target=code, n_steps=24, internal_batch_size=max(1, 1024 // real.numel())
            )
            for window, positions in zip(windows, found[0].sum(dim=2).detach().cpu().numpy(), strict=True):
                own = positions[len(reader.opening) :][: len(window.tokens)]
                np.add.at(values[code], owners[window.start :][: len(own)], self._shares[0] * own)
            values[code] += exact[code]
        return replace(explanation, values=values, unit=Unit.ATTRIBUTION)

    def save(self, folder: Path) -> None:
        self.network.reader.save(folder)
        facts = {"codes": self.codes, "settings": self.settings.model_dump(), "traits": self.network.traits}
        arrays = {name: tensor.cpu().numpy() for name, tensor in self.network.state_dict().items()}
        save_parts(folder, facts, arrays | {"learnt": self.learnt})
        self.quick.save(folder, "quick-")

    @classmethod
    def load(cls, folder: Path, cache: Cache | None = None) -> Self:
        facts, arrays = load_parts(folder)
        learnt = arrays.pop("learnt")
        network = Network(TextEncoder.open(folder, use_safetensors=True), len(facts["codes"]), facts["traits"])
        network.load_state_dict({name: torch.from_numpy(array) for name, array in arrays.items()})
        quick = QuickModel.load(folder, cache, "quick-")
        return cls(tuple(facts["codes"]), TunedSettings(**facts["settings"]), network, learnt, quick)


def _keys(rows: TrainingSet) -> NDArray[np.int64]:
    pairs = zip(rows.responses, rows.labels, strict=True)
    keys = [(hash_text(*r.answer), hash_text(*r.answer, labels.tobytes().hex())) for r, labels in pairs]
    return np.array(keys, dtype=np.int64)
