"""The forms that start a training and load a model file."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, get_args

import streamlit as st
from pydantic.fields import FieldInfo

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count
from coding.domain.progress import Progress
from coding.models.base.settings import Settings, in_words
from coding.models.kinds.presets import PRESETS
from coding.models.kinds.registry import AUTO, KINDS, find_kind
from coding.models.search.plan import Search
from coding.runtime.environment import on_server
from coding.store.model_files import SUFFIX
from coding.ui.common.actions import action_button, say_nothing
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_errors, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.suggestions.training_data import read_training_data
from coding.workflows.training import background, model_exchange
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.starting_model import describe_starting_model, list_starting_models, with_starting_model
from coding.workflows.training.time_estimate import estimate_training

_UNIGRAM = "unigram"  # a preset that is offered beside the kinds
_OPTION_TITLES = {AUTO: "Automatic", _UNIGRAM: "Unigram baseline"} | {
    name: kind.title for name, kind in KINDS.items() if not kind.trained_by_auto
}
_EFFORT_CAPTIONS = {
    "quick": "Seconds. Good while still coding.",
    "standard": "Fine-tunes a language model.",
    "thorough": "The same, for longer and afresh.",
}
_PATH_SETTINGS = ("encoder", "vectors", "corpus", "vector_file")  # they can name files, so a server hides them
_SETTINGS_COLUMNS = 3
_MAX_TRIALS = 1000
_KEPT = Draft("training")  # the form is away while a model trains, and comes back as it was


@dataclass(frozen=True, kw_only=True)
class _Choices:
    """What the user chose under "Other kinds of model"."""

    option: str
    """A key of `_OPTION_TITLES`."""
    kind: str
    preset: str | None
    settings: dict[str, Any]
    search: Search | None
    across_kinds: bool


def show_training_form(workspace: Workspace) -> None:
    """Show the Train button with its options, and start the training when it is clicked."""
    effort_column, button_column = st.columns([4, 1], vertical_alignment="center")
    estimate_slot = st.empty()
    loaded_slot = st.empty()
    start_slot = st.container()
    choices = _ask_for_model()
    with effort_column:
        if choices.kind == AUTO:
            captions = list(_EFFORT_CAPTIONS.values())
            effort = st.radio(
                "Effort",
                _EFFORT_CAPTIONS,
                index=1,
                format_func=str.capitalize,
                captions=captions,
                horizontal=True,
                **_KEPT.field("effort"),
            )
        else:
            effort = "standard"
            is_unigram = choices.option == _UNIGRAM
            summary = "Card and Smith's: weighs single words." if is_unigram else KINDS[choices.kind].summary
            st.write(f"**{_OPTION_TITLES[choices.option]}.** {summary}")
    keep_active = False
    if any(model.loaded_from and model.id == workspace.group.active_model for model in workspace.models()):
        keep_active = loaded_slot.checkbox(
            "Keep the loaded model active, and store the new one beside it",
            value=True,
            help="Training learns from this project's coded responses alone. With few of them, it may do worse.",
        )
    with start_slot:
        start_from = _ask_for_starting_model(workspace) if choices.kind == AUTO and effort != "quick" else None
    make_recipe = partial(
        Recipe.of,
        AUTO if choices.across_kinds else choices.kind,
        preset=choices.preset,
        settings=choices.settings,
        search=choices.search,
        effort=effort,
        keep_active=keep_active,
        start_from=start_from,
    )

    with button_column:
        action_button(
            "Train",
            lambda _: background.start_training(workspace.database, workspace.group, make_recipe()),
            then=say_nothing,
            type="primary",
            width="stretch",
        )
    with estimate_slot, show_errors():
        recipe = make_recipe()
        if choices.kind == AUTO and workspace.group.codebook:
            with suppress(SurveyCoderError):  # clicking Train says what is wrong
                coded = read_training_data(workspace.database, workspace.group)
                coded = with_starting_model(workspace.database, workspace.group, coded, start_from)
                show_muted(str(estimate_training(coded, recipe)))


def show_load_form(workspace: Workspace) -> None:
    """Show the uploader for a model file, and load the file when asked."""
    st.caption(
        "Use a model from another project, such as last year's wave. Its codes are matched to this codebook by name."
    )
    key = f"model file {workspace.scope} {workspace.group.active_model}"
    file = st.file_uploader(f"A model file ({SUFFIX})", key=key)
    if file is None:
        return

    def load(progress: Progress) -> str:
        file.seek(0)
        model = model_exchange.load_model_file(workspace.database, workspace.group, file.name, file, progress)
        message = f"{model.title} is loaded and active."
        if not workspace.group.codebook:
            message += f" Its {format_count(len(model.code_ids), 'code')} are now the codebook."
        return message

    action_button("Load model", load, type="primary")


def _ask_for_starting_model(workspace: Workspace) -> int | None:
    """Return the number of the model to start from. The question is asked only if the project has such a model."""
    choices = list_starting_models(workspace.database, workspace.group)
    if not choices:
        return None
    return st.selectbox(
        "Start from another question's model",
        choices,
        index=None,
        format_func=lambda number: describe_starting_model(*choices[number]),
        placeholder="No: learn from this group alone",
        width=480,
        help="It helps while little is coded here, most of all if the subject is similar. Its codes may differ.",
        **_KEPT.field(f"start in {workspace.scope}"),
    )


def _ask_for_model() -> _Choices:
    with st.expander("Other kinds of model, settings and search"):
        option = st.radio(
            "Kind of model",
            _OPTION_TITLES,
            format_func=_OPTION_TITLES.__getitem__,
            horizontal=True,
            **_KEPT.field("kind"),
        )
        kind = PRESETS[_UNIGRAM][0] if option == _UNIGRAM else option
        search, across_kinds = (None, False) if kind == AUTO else _ask_for_search()
        st.divider()
        preset = _UNIGRAM if option == _UNIGRAM else _ask_for_preset(kind)
        if search:
            st.caption("A setting that you change here, or that a preset sets, is fixed. The search chooses the rest.")
        preset_settings = PRESETS[preset][1] if preset else {}
        settings = _ask_for_settings(find_kind(kind).defaults.changed(**preset_settings), f"{kind} {preset}")
    return _Choices(
        option=option, kind=kind, preset=preset, settings=settings, search=search, across_kinds=across_kinds
    )


def _ask_for_preset(kind: str) -> str | None:
    presets = [name for name, (preset_kind, _) in PRESETS.items() if preset_kind == kind]
    if not presets:
        return None
    return st.selectbox(
        "Start from Card and Smith's settings",
        presets,
        index=None,
        placeholder="No: use the defaults",
        width=360,
        help="Each group's winner of Table 6 is under its own kind: LSTM or basic RNN.",
        **_KEPT.field(f"preset of {kind}"),
    )


def _ask_for_search() -> tuple[Search | None, bool]:
    """Return the search, if the user wants one, and whether it goes across kinds."""
    if not st.toggle("Search for the best settings (Bayesian optimisation)", **_KEPT.field("search")):
        return None, False
    first, second, third = st.columns(3)
    trials = first.number_input(
        "Trials", min_value=1, max_value=_MAX_TRIALS, value=Search.trials, **_KEPT.field("trials")
    )
    minutes = second.number_input(
        "Minutes in all, at most", min_value=1, value=None, placeholder="No limit", **_KEPT.field("minutes")
    )
    seconds = third.number_input(
        "Seconds per trial, at most", min_value=1, value=None, placeholder="No limit", **_KEPT.field("seconds")
    )
    reusable_holdout = first.checkbox(
        "Reusable holdout",
        value=True,
        help="The optimiser sees noisy scores, so it cannot overfit the validation folds.",
        **_KEPT.field("holdout"),
    )
    across_kinds = second.checkbox(
        "Search across kinds", help="Linear, LSTM, basic RNN and averaged word vectors.", **_KEPT.field("across")
    )
    scheduler = (
        ""
        if on_server()
        else third.text_input("Dask scheduler", placeholder="None: this computer", **_KEPT.field("scheduler")).strip()
    )
    st.caption(
        "A search of linear models downloads a named-entity tagger (260 MB) once. A Dask cluster is sent the responses."
    )
    search = Search(
        trials=trials,
        reusable_holdout=reusable_holdout,
        minutes=minutes,
        trial_seconds=seconds,
        scheduler=scheduler or None,
    )
    return search, across_kinds


def _ask_for_settings(initial: Settings, key: str) -> dict[str, Any]:
    """Show a widget for each setting, with the seed last, and return the settings that the user has changed."""
    columns = st.columns(_SETTINGS_COLUMNS)
    fields = sorted(type(initial).model_fields.items(), key=lambda item: item[0] == "seed")
    fields = [(name, field) for name, field in fields if name not in _PATH_SETTINGS or not on_server()]
    changed = {}
    for position, (name, field) in enumerate(fields):
        initial_value = getattr(initial, name)
        with columns[_SETTINGS_COLUMNS * position // len(fields)]:
            value = _ask_for_setting(name, field, initial_value, key=f"setting {name} {key}")
        if value != initial_value:
            changed[name] = value
    return changed


def _ask_for_setting(name: str, field: FieldInfo, initial: Any, key: str) -> Any:
    """Show the widget that suits one setting. A typed value is returned as text, and an empty box means no change."""
    label = field.title or name
    options = get_args(field.annotation)
    if isinstance(initial, bool):
        return st.checkbox(label, value=initial, key=key, persist_state="session")
    if initial is not None and initial in options:
        return st.selectbox(
            label, options, index=options.index(initial), format_func=in_words, key=key, persist_state="session"
        )
    placeholder = "Automatic" if initial is None or name == "encoder" else ""
    typed = st.text_input(
        label, "" if initial is None else str(initial), key=key, placeholder=placeholder, persist_state="session"
    ).strip()
    return initial if typed in (str(initial), "") else typed
