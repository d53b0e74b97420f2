"""Each kind's search space, in hyperopt's terms. A list in a space is a group of dictionaries to merge."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from hyperopt import hp

from coding.models.base.settings import FAMILIES
from coding.models.kinds.presets import PAPER_RECURRENT

Space = list[Any]

_FAMILIES_WITH_MINIMUM_COUNT = ("unigrams", "bigrams", "conjoined")  # as in Card and Smith's Table 5


def search_space(kinds: Sequence[str], fixed: Mapping[str, Any]) -> Any:
    """Return the search space of these kinds.

    With several kinds, the kind is one more choice, as Card and Smith's section 4.2 suggests.
    """
    builders = {
        "linear": _linear_space,
        "rnn": _recurrent_space,
        "lstm": _recurrent_space,
        "vectors": _vectors_space,
        "encoder": _encoder_space,
    }
    return hp.choice("kind", [[{"kind": kind}, *builders[kind](kind, fixed)] for kind in kinds])


def vector_sources(fixed: Mapping[str, Any]) -> list[str]:
    """Return the sources that word vectors can come from, given the files that the user has named."""
    if "vectors" in fixed:
        return [fixed["vectors"]]
    sources = ["responses"]
    if fixed.get("corpus"):
        sources += ["corpus", "both"]
    if fixed.get("vector_file"):
        sources.append("file")
    return sources


def _choices(kind: str, **options: Sequence[Any]) -> dict[str, Any]:
    return {name: hp.choice(f"{kind}.{name}", list(values)) for name, values in options.items()}


def _log_uniform(label: str, low: float, high: float) -> Any:
    return hp.loguniform(label, math.log(low), math.log(high))


def _linear_space(kind: str, fixed: Mapping[str, Any]) -> Space:
    space: Space = [{"penalty": _log_uniform("linear.penalty", 0.02, 3)}]
    for family in FAMILIES:
        when_on = _choices(kind, **{family: ["binary", "count"]})
        if family in _FAMILIES_WITH_MINIMUM_COUNT:
            when_on |= _choices(kind, **{f"{family}_min": range(1, 6)})
        if family == "unigrams":  # single words are never off
            space.append(when_on)
        else:
            space.append(hp.choice(f"linear.use_{family}", [{family: "off"}, when_on]))
    return space


def _recurrent_space(kind: str, fixed: Mapping[str, Any]) -> Space:
    """Return the space of Card and Smith's Table 3."""
    is_basic = kind == "rnn"
    yes_no = [True, False]

    def switch(name: str, when_on: dict[str, Any], when_off: dict[str, Any]) -> Any:
        return hp.choice(f"{kind}.{name}", [{name: True} | when_on, {name: False} | when_off])

    return [
        PAPER_RECURRENT,
        _choices(
            kind,
            word_threshold=range(1, 5),
            vectors=vector_sources(fixed),
            oov_dimension=yes_no,
            window=[1, 3],
            attributes=yes_no,
            pooling=["max", "last", "learned"],
            decay_delay=range(3, 10),
            batch_size=[1, 4, 16],
            clip=yes_no,
        ),
        {
            "cell": "basic" if is_basic else "peephole",
            "hidden": hp.quniform(f"{kind}.hidden", 5, 200 if is_basic else 100, 5),
            "learning_rate": hp.loguniform(f"{kind}.learning_rate", *((-4, -1) if is_basic else (-5, -1.5))),
            "decay_factor": hp.uniform(f"{kind}.decay_factor", 0, 1),
            "oov_noise": hp.choice(f"{kind}.use_noise", [0, hp.loguniform(f"{kind}.oov_noise", -6, -3)]),
        },
        switch("xavier", {}, {"init_scale": hp.uniform(f"{kind}.init_scale", 0, 1)}),
        switch("bidirectional", _choices(kind, combine=["max", "mean", "concatenate"]), {}),
        switch("train_embeddings", {"embedding_factor": hp.uniform(f"{kind}.embedding_factor", 0, 1)}, {}),
    ]


def _vectors_space(kind: str, fixed: Mapping[str, Any]) -> Space:
    return [{"penalty": _log_uniform("vectors.penalty", 0.1, 100)}, _choices(kind, vectors=vector_sources(fixed))]


def _encoder_space(kind: str, fixed: Mapping[str, Any]) -> Space:
    return [
        {"learning_rate": _log_uniform("encoder.learning_rate", 2e-5, 4e-4)},
        _choices(kind, epochs=range(2, 7), batch_size=[8, 16, 32]),
    ]
