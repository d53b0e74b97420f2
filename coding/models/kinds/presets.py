"""Card and Smith's settings by name: the unigram baseline, and the winners of Tables 5 and 6."""

from typing import Any

from coding.domain.errors import NotFoundError
from coding.domain.phrases import format_names
from coding.models.base.settings import FAMILIES
from coding.models.kinds.registry import KINDS

PAPER_RECURRENT = {"optimiser": "sgd", "early_stopping": True, "tied": True, "dropout": 0, "dimensions": 300}
"""The settings that all of the paper's recurrent networks share."""

# A family that is left out is off. "B" is binarised, and the number is the minimum count, as in the table.
_TABLE_5 = {
    "general-election": {"unigrams": "B4", "entities": ""},
    "primary-election": {"unigrams": "2", "clusters": "B"},
    "party": {"unigrams": "1", "bigrams": "B5", "conjoined": "B2", "tags": "", "entities": "", "question": ""},
    "candidate": {"unigrams": "1", "conjoined": "2", "clusters": "B", "entities": "", "question": ""},
    "terrorists": {"unigrams": "1", "tags": ""},
    "issues": {"unigrams": "1", "clusters": ""},
    "brown": {"unigrams": "1", "bigrams": "B5", "clusters": "", "tags": "", "entities": ""},
    "cheney": {"unigrams": "B1", "bigrams": "B3", "clusters": "", "entities": ""},
    "pelosi": {"unigrams": "3", "clusters": "B", "tags": "B", "entities": ""},
    "roberts": {"unigrams": "4", "bigrams": "B3", "clusters": "", "tags": ""},
}

# One entry per group, in the order of Table 5. None is the table's "n/a".
_Y = True
_N = False
_TABLE_6: dict[str, tuple[Any, ...]] = {
    "cell": ("basic", "basic", "peephole", "basic", *["peephole"] * 6),
    "word_threshold": (2, 1, 4, 2, 1, 1, 3, 2, 3, 2),
    "oov_dimension": (_Y, _N, _N, _N, _Y, _N, _N, _N, _Y, _Y),
    "xavier": (_N, _N, _Y, _N, _N, _N, _Y, _Y, _N, _N),
    "init_scale": (0.83, 0.77, None, 0.3, 0.09, 0.01, None, None, 0.45, 0.10),
    "window": (1, 1, 1, 3, 3, 1, 3, 3, 1, 3),
    "attributes": (_N, _N, _Y, _Y, _N, _N, _N, _N, _N, _N),
    "pooling": (*["max"] * 5, "learned", "max", "max", "last", "max"),
    "bidirectional": (_N, _Y, _Y, _N, _Y, _N, _Y, _Y, _Y, _Y),
    "combine": (None, "max", "concatenate", None, "concatenate", None, "concatenate", "concatenate", "max", "mean"),
    "hidden": (65, 170, 35, 135, 65, 75, 70, 55, 45, 75),
    "train_embeddings": (_Y, _Y, _N, _Y, _Y, _Y, _N, _Y, _Y, _Y),
    "learning_rate": (0.21, 0.17, 0.01, 0.23, 0.17, 0.06, 0.14, 0.01, 0.08, 0.09),
    "embedding_factor": (0.59, 0.81, None, 0.8, 0.63, 0.79, None, 0.58, 0.84, 0.97),
    "decay_delay": (8, 6, 6, 5, 9, 5, 9, 5, 6, 8),
    "decay_factor": (0.43, 0.52, 0.49, 0.44, 0.36, 0.62, 0.98, 0.51, 0.34, 0.65),
    "oov_noise": (0, 0.048, 0.003, 0, 0.005, 0.009, 0.018, 0.030, 0.017, 0.036),
    "batch_size": (1, 1, 1, 1, 1, 1, 1, 4, 4, 4),
    "clip": (_Y, _Y, _N, _Y, _Y, _N, _Y, _N, _Y, _Y),
}


def _linear_preset(marks: dict[str, str]) -> tuple[str, dict[str, Any]]:
    settings: dict[str, Any] = dict.fromkeys(FAMILIES, "off")
    for family, mark in marks.items():
        settings[family] = "binary" if mark.startswith("B") else "count"
        settings[f"{family}_min"] = int(mark.removeprefix("B") or 1)
    return "linear", settings


def _recurrent_preset(column: int) -> tuple[str, dict[str, Any]]:
    settings = {name: row[column] for name, row in _TABLE_6.items() if row[column] is not None}
    kind = "rnn" if settings["cell"] == "basic" else "lstm"
    return kind, PAPER_RECURRENT | settings


PRESETS = {
    "unigram": _linear_preset({"unigrams": "B1"}),
    **{f"table5-{group}": _linear_preset(marks) for group, marks in _TABLE_5.items()},
    **{f"table6-{group}": _recurrent_preset(column) for column, group in enumerate(_TABLE_5)},
}
"""By name: the kind of model, and the settings that differ from its defaults."""


def find_preset(name: str) -> tuple[str, dict[str, Any]]:
    """Return a preset's kind of model, and the settings that differ from that kind's defaults."""
    if name not in PRESETS:
        raise NotFoundError(f"There is no preset called “{name}”. Choose from {format_names(PRESETS, most=30)}.")
    return PRESETS[name]


def preset_title(kind: str, settings: dict[str, Any]) -> str:
    """Return the title of the preset that has these settings, or an empty string if there is none."""
    for name, (preset_kind, preset) in PRESETS.items():
        if kind == preset_kind and all(settings.get(key) == value for key, value in preset.items()):
            if name == "unigram":
                return "Unigram baseline"
            table_number = name.removeprefix("table").partition("-")[0]
            return f"{KINDS[kind].title}, Table {table_number}"
    return ""
