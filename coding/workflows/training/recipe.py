"""What to train: a kind of model, its settings, and perhaps a search."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, get_args

from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.phrases import format_names
from coding.models.base.settings import Effort
from coding.models.kinds.presets import PRESETS, find_preset
from coding.models.kinds.registry import AUTO, KINDS, TUNED, Kind, find_kind
from coding.models.search.plan import Search


@dataclass(frozen=True)
class Recipe:
    """What a training is to do. A training job stores its fields as the task."""

    kinds: tuple[str, ...]
    """The names of the kinds to train: several only in a search, and none for `auto` without a search."""
    settings: dict[str, Any] = field(default_factory=dict)
    """The settings that differ from the defaults. A search leaves them alone."""
    search: Search | None = None
    effort: str = "standard"
    in_background: bool = False
    """Whether the app started it, and not the user. It then downloads nothing, and gives way to other training."""
    keep_active: bool = False
    """Whether the group's active model, if it has one, stays so, and the new model is only stored beside it."""
    start_from: int | None = None
    """The number of the fine-tuned model that fine-tuning starts from, if not from the pretrained language model."""

    @classmethod
    def of(
        cls,
        model: str = AUTO,
        preset: str | None = None,
        settings: Mapping[str, Any] | None = None,
        search: Search | None = None,
        effort: str = "standard",
        *,
        keep_active: bool = False,
        start_from: int | None = None,
    ) -> "Recipe":
        """Make a recipe from the user's choices, and refuse at once what training would refuse later.

        `model` names a kind or a preset.
        """
        settings = dict(settings or {})
        if model in PRESETS and not preset:
            preset = model
            model = AUTO
        if effort not in get_args(Effort):
            raise NotFoundError(f"There is no effort called “{effort}”. Choose from {format_names(get_args(Effort))}.")
        if preset:
            preset_kind, preset_settings = find_preset(preset)
            if model not in (AUTO, preset_kind):
                raise InvalidInputError(
                    f"The preset “{preset}” is for the “{preset_kind}” model, not “{model}”. Drop one."
                )
            model = preset_kind
            settings = preset_settings | settings
        if effort != "standard" and (model != AUTO or search):
            raise InvalidInputError(
                "The effort is a choice for “auto” alone. Drop it, or the kind of model and the search."
            )
        fine_tunes = model in (AUTO, TUNED.name) and effort != "quick" and not search
        if start_from is not None and (not fine_tunes or settings.get("encoder")):
            raise InvalidInputError(
                "Only fine-tuning can start from another model, and it keeps that model's language model. Drop the "
                "model to start from, or else the kind of model, quick effort, search or language model."
            )
        kinds = _kinds_to_search(model) if search else [find_kind(model)]
        return cls(
            kinds=() if model == AUTO and not search else tuple(kind.name for kind in kinds),
            settings=_validate_settings(settings, kinds),
            search=search,
            effort=effort,
            keep_active=keep_active,
            start_from=start_from,
        )

    @classmethod
    def from_json(cls, task: Mapping[str, Any]) -> "Recipe":
        """Return the recipe that a training job stores as its task."""
        fields = {name: value for name, value in task.items() if name != "type"}
        fields["kinds"] = tuple(task["kinds"])
        fields["search"] = Search(**task["search"]) if task["search"] else None
        return cls(**fields)

    @property
    def needs_coded_responses(self) -> bool:
        """Whether training needs coded responses. `auto` can start from the codebook alone."""
        return any(KINDS[name].needs_coded_responses for name in self.kinds)


def _kinds_to_search(model: str) -> list[Kind]:
    if model == AUTO:
        return [kind for kind in KINDS.values() if kind.searched_by_auto]
    kind = find_kind(model)
    if not kind.can_be_searched:
        raise InvalidInputError(f"The “{model}” model has nothing to search for. Drop the search.")
    return [kind]


def _validate_settings(settings: Mapping[str, Any], kinds: Sequence[Kind]) -> dict[str, Any]:
    """Check each setting against the first kind that has it, and convert typed text to the setting's type."""
    validated = {}
    for name, value in settings.items():
        owner = next((kind for kind in kinds if name in type(kind.defaults).model_fields), kinds[0])
        validated[name] = getattr(owner.defaults.changed(**{name: value}), name)
    return validated
