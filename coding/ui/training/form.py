"""Starting a training, and loading a model file."""

from contextlib import suppress
from typing import Any, get_args

import streamlit as st

from coding.domain.errors import SurveyCoderError
from coding.domain.phrases import format_count
from coding.models.base.settings import Settings, in_words
from coding.models.kinds.presets import PRESETS
from coding.models.kinds.registry import AUTO, FROM_CODEBOOK, KINDS, find_kind
from coding.models.search.plan import Search
from coding.runtime.environment import on_server
from coding.store.model_files import SUFFIX
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_message, show_muted
from coding.ui.common.session import Workspace
from coding.workflows.suggestions.training_data import read_training_data
from coding.workflows.training import background, model_exchange
from coding.workflows.training.recipe import Recipe
from coding.workflows.training.time_estimate import estimate_training

_UNIGRAM = "unigram"
_PATHS = ("encoder", "vectors", "corpus", "vector_file")
_EFFORTS = {
    "quick": "Seconds. Good while still coding.",
    "standard": "Fine-tunes a language model.",
    "thorough": "The same, for longer and afresh.",
}


def train_form(space: Workspace) -> None:
    choice, action = st.columns([4, 1], vertical_alignment="center")
    clicked, about = action.button("Train", type="primary", width="stretch"), st.empty()
    # The form is away while a model trains, so the last kind is kept apart from its widget.
    last = st.session_state.get("last kind", AUTO)
    with st.expander("Other kinds of model, settings and search", last != AUTO):
        titles = {AUTO: "Automatic", _UNIGRAM: "Unigram baseline"}
        titles |= {name: kind.title for name, kind in KINDS.items() if name not in FROM_CODEBOOK}
        picked = st.radio("Kind of model", titles, list(titles).index(last), titles.__getitem__, horizontal=True)
        kind = "linear" if picked == _UNIGRAM else picked
        search, across_kinds = (None, False) if kind == AUTO else _search_form()
        st.divider()
        presets = [name for name, (preset_kind, _) in PRESETS.items() if preset_kind == kind]
        label = "Start from Card and Smith's settings"
        preset = _UNIGRAM if picked == _UNIGRAM else None
        if presets and not preset:
            where = "Each group's winner of Table 6 is under its own kind: LSTM or basic RNN."
            preset = st.selectbox(label, presets, None, placeholder="No: use the defaults", width=360, help=where)
        if search:
            st.caption("A setting that you change here, or that a preset sets, is fixed. The search chooses the rest.")
        start = find_kind(kind).defaults.changed(**PRESETS[preset][1] if preset else {})
        settings = _settings_form(start, f"{kind} {preset}")
    effort = "standard"
    if kind == AUTO:
        captions = list(_EFFORTS.values())
        effort = choice.radio("Effort", _EFFORTS, 1, str.capitalize, captions=captions, horizontal=True)
    else:
        summary = "Card and Smith's: weighs single words." if picked == _UNIGRAM else KINDS[kind].summary
        choice.write(f"**{titles[picked]}.** {summary}")
    if any(model.loaded_from and model.id == space.group.active_model for model in space.models()):
        show_message(
            "Training learns from this project's coded responses alone, and its model becomes the active one. With "
            "fewer than the loaded model had, it may be worse; you can make that one active again.",
            "warning",
        )
    with show_errors():
        recipe = Recipe.of(AUTO if across_kinds else kind, preset, settings, search, effort)
        if clicked:
            background.start_training(space.database, space.group, recipe)
            st.session_state["last kind"] = picked
            st.rerun()
        if kind == AUTO and space.group.codebook:
            with about, suppress(SurveyCoderError):  # Train says what is wrong
                show_muted(str(estimate_training(read_training_data(space.database, space.group), recipe)))


def _search_form() -> tuple[Search | None, bool]:
    if not st.toggle("Search for the best settings (Bayesian optimisation)"):
        return None, False
    first, second, third = st.columns(3)
    trials = first.number_input("Trials", 1, 1000, Search.trials)
    minutes = second.number_input("Minutes in all, at most", 1, None, None, placeholder="No limit")
    seconds = third.number_input("Seconds per trial, at most", 1, None, None, placeholder="No limit")
    holdout = first.checkbox(
        "Reusable holdout",
        value=True,
        help="The optimiser sees noisy scores, so it cannot overfit the validation folds.",
    )
    across_kinds = second.checkbox("Search across kinds", help="Linear, LSTM, basic RNN and averaged word vectors.")
    scheduler = "" if on_server() else third.text_input("Dask scheduler", placeholder="None: this computer").strip()
    st.caption(
        "A search of linear models downloads a named-entity tagger (260 MB) once. A Dask cluster is sent the responses."
    )
    return Search(trials, holdout, minutes, seconds, scheduler or None), across_kinds


def _settings_form(start: Settings, key: str) -> dict[str, Any]:
    """A widget for each setting. Returns those that the user has changed."""
    changed, columns = {}, st.columns(3)
    fields = sorted(type(start).model_fields.items(), key=lambda item: item[0] == "seed")
    fields = [(name, field) for name, field in fields if name not in _PATHS or not on_server()]
    for i, (name, field) in enumerate(fields):
        column, value, label = columns[3 * i // len(fields)], getattr(start, name), field.title or name
        options, own_key = get_args(field.annotation), f"setting {name} {key}"
        new: Any
        if isinstance(value, bool):
            new = column.checkbox(label, value, key=own_key)
        elif value is not None and value in options:
            new = column.selectbox(label, options, options.index(value), in_words, key=own_key)
        else:
            typed = column.text_input(
                label,
                "" if value is None else str(value),
                key=own_key,
                placeholder="Automatic" * (value is None or name == "encoder"),
            )
            new = value if typed.strip() in (str(value), "") else typed.strip()
        if new != value:
            changed[name] = new
    return changed


def load_form(space: Workspace) -> None:
    st.caption(
        "Use a model from another project, such as last year's wave. Its codes are matched to this codebook by name."
    )
    file = st.file_uploader(f"A model file ({SUFFIX})", key=f"model file {space.scope} {space.group.active_model}")
    if file and st.button("Load model", type="primary"):
        with show_errors(), progress_bar() as progress:
            file.seek(0)
            model = model_exchange.load_model_file(space.database, space.group, file.name, file, progress)
            taken = f" Its {format_count(len(model.code_ids), 'code')} are now the codebook." * (
                not space.group.codebook
            )
            show_after_rerun(f"{model.title} is loaded and active.{taken}")
            st.rerun()
