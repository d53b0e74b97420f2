"""The models that the benchmark runs, each with the published figures that it stands beside."""

from dataclasses import dataclass, field
from typing import Any

from coding.benchmark import published
from coding.domain.errors import NotFoundError
from coding.domain.phrases import format_names
from coding.models.kinds.presets import find_preset
from coding.models.kinds.registry import AUTO
from coding.models.search.plan import Search


@dataclass(frozen=True)
class Column:
    """One model of the benchmark, which is one column of its tables."""

    title: str
    kind: str = ""
    """The kind of model, unless a preset gives it."""
    settings: dict[str, Any] = field(default_factory=dict)
    preset: str = ""
    """The name of a preset. It may hold `{group}`, because Tables 5 and 6 give settings for each group."""
    search: Search | None = None
    paper: tuple[float, ...] | None = None
    """Card and Smith's sample F1, by group."""
    poster: str = ""
    """The name of the model's row in the poster's Table 1."""
    as_published: bool = True
    """Whether the model is scored at threshold 0.5, and not as the product decodes."""
    coded: int | None = None
    """For `auto`, the number of random training rows that have their codes, or None for all."""

    def recipe(self, group: str) -> tuple[str, dict[str, Any]]:
        """Return the kind and the settings to use on a group."""
        if self.preset:
            return find_preset(self.preset.format(group=group))
        return self.kind, self.settings


def _poster_column(title: str, encoder: str) -> Column:
    return Column(title, "encoder", {"encoder": encoder, "epochs": 3}, poster=title)


_PAPER_SEARCH = Search(as_published=True)

COLUMNS = {
    "unigram": Column("Unigram", preset="unigram", paper=published.UNIGRAM),
    "linear-search": Column("Linear search", "linear", search=_PAPER_SEARCH, paper=published.LINEAR_WITH_HOLDOUT),
    "linear-search-plain": Column(
        "Linear search, no reusable holdout",
        "linear",
        search=Search(reusable_holdout=False, as_published=True),
        paper=published.LINEAR_WITHOUT_HOLDOUT,
    ),
    "table5": Column("Table 5 settings", preset="table5-{group}", paper=published.LINEAR_WITH_HOLDOUT),
    "rnn": Column("Basic RNN", "rnn", paper=published.RNN),
    "lstm": Column("LSTM", "lstm", paper=published.LSTM),
    "rnn-search": Column("Basic RNN search", "rnn", search=_PAPER_SEARCH, paper=published.RNN),
    "lstm-search": Column("LSTM search", "lstm", search=_PAPER_SEARCH, paper=published.LSTM),
    "table6": Column("Table 6 settings", preset="table6-{group}", paper=tuple(map(max, published.RNN, published.LSTM))),
    "vectors": Column("fastText", "vectors", poster="fastText"),
    "bert": _poster_column("BERT", "google-bert/bert-base-cased"),
    "roberta": _poster_column("RoBERTa", "FacebookAI/roberta-base"),
    "xlnet": _poster_column("XLNet", "xlnet/xlnet-base-cased"),
    "linear": Column("Default linear model", "linear", as_published=False),
    "quick": Column("Quick model", AUTO, {"effort": "quick"}),
    "auto": Column("Default model", AUTO),
    "thorough": Column("Default model, thorough", AUTO, {"effort": "thorough"}),
    "auto-0": Column("Default model, nothing coded", AUTO, coded=0),
    "auto-100": Column("Default model, 100 coded", AUTO, coded=100),
}

DEFAULT_MODELS = ("auto", "unigram", "linear-search", "linear-search-plain", "rnn", "lstm", "vectors")
"""The models that run when none is named. The others take hours, or download large encoders."""


def find_column(name: str) -> Column:
    """Return the column of that name, or raise `NotFoundError`."""
    if name not in COLUMNS:
        raise NotFoundError(
            f"The benchmark has no model “{name}”. Choose from {format_names(COLUMNS, most=len(COLUMNS))}, or the "
            "studies curve, curve-defined, curve-quick, curve-quick-defined, replay-teach, replay-random, "
            "second-look, themes, calibration, calibration-quick, audits, "
            "workflow, second-opinion and second-opinion-worth."
        )
    return COLUMNS[name]
