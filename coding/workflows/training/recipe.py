"""What to train: a kind of model, its settings, and perhaps a search."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, get_args

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_names
from coding.models.base.settings import HAS_GENSIM, Effort
from coding.models.kinds.presets import PRESETS, find_preset
from coding.models.kinds.registry import AUTO, FROM_CODEBOOK, KINDS, find_kind
from coding.models.search.plan import Search

_SEARCHED_TOGETHER = ("linear", "lstm", "rnn", *["vectors"] * HAS_GENSIM)


@dataclass(frozen=True)
class Recipe:
    kinds: tuple[str, ...]
    """Several only in a search, and none for `auto`."""
    settings: dict[str, Any] = field(default_factory=dict)
    """Those that differ from the defaults. A search leaves them alone."""
    search: Search | None = None
    effort: str = "standard"
    in_background: bool = False
    """Started by the app and not by the user, so it downloads nothing and gives way to other training."""

    @classmethod
    def of(
        cls,
        model: str = AUTO,
        preset: str | None = None,
        settings: Mapping[str, Any] | None = None,
        search: Search | None = None,
        effort: str = "standard",
    ) -> "Recipe":
        """Refuses at once what training would refuse later."""
        chosen = dict(settings or {})
        if model in PRESETS and not preset:
            model, preset = AUTO, model
        if effort not in get_args(Effort):
            raise SurveyCoderError(
                f"There is no effort called “{effort}”. Choose from {format_names(get_args(Effort))}."
            )
        if preset:
            kind, preset_settings = find_preset(preset)
            if model not in (AUTO, kind):
                raise SurveyCoderError(f"The preset “{preset}” is for the “{kind}” model, not “{model}”. Drop one.")
            model, chosen = kind, preset_settings | chosen
        if effort != "standard" and (model != AUTO or search):
            raise SurveyCoderError(
                "The effort is a choice for “auto” alone. Drop it, or the kind of model and the search."
            )
        if search and model in FROM_CODEBOOK:
            raise SurveyCoderError(f"The “{model}” model has nothing to search for. Drop the search.")
        kinds = _SEARCHED_TOGETHER if model == AUTO and search else (find_kind(model).name,)
        checked = {}
        for name, value in chosen.items():
            owners = [KINDS[kind].defaults for kind in kinds if name in type(KINDS[kind].defaults).model_fields]
            checked[name] = getattr((owners or [KINDS[kinds[0]].defaults])[0].changed(**{name: value}), name)
        return cls(() if model == AUTO and not search else kinds, checked, search, effort)

    @classmethod
    def from_json(cls, fields: Mapping[str, Any]) -> "Recipe":
        search = Search(**fields["search"]) if fields["search"] else None
        return cls(**{**fields, "kinds": tuple(fields["kinds"]), "search": search})

    @property
    def needs_coded_responses(self) -> bool:
        return self.kinds not in ((), ("quick",))
