"""The page on which themes are found, browsed on a map, and named into codes."""

import altair as alt
import pandas as pd
import streamlit as st

from coding.domain.progress import Progress
from coding.formats.word_chart import BLUE, GREY
from coding.models.text.downloads import DOWNLOAD_MEGABYTES, find_local_weights
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.charts import theme_colours
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_message, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.ui.second_opinion.theme_names import show_naming_button
from coding.workflows.codebook import editing
from coding.workflows.codebook.themes import Themes, find_themes, themes_to_codes
from coding.workflows.suggestions.text_vectors import chosen_encoder

_ALL = "All responses"
_MISFITS = "Those that no code fits"
_QUOTES_SHOWN = 5  # typical responses beside the map
_ROW_PIXELS = 34
_MAX_TABLE_PIXELS = 380  # so that the top of the map shows below it
_MAX_QUOTE_LENGTH = 160  # characters
_MAX_TOOLTIP_LENGTH = 200  # characters


def themes_page(workspace: Workspace) -> None:
    """Show the form that finds themes, and then the themes that it last found in this group."""
    if workspace.group.codebook:
        st.write("See what the codebook misses, among the responses that no code fits.")
    else:
        st.write("No codebook yet? Let responses that say similar things form themes, then name the themes to get one.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        among = st.selectbox("Among", [_MISFITS, _ALL] if workspace.group.codebook else [_ALL], width=240)
        count = st.number_input("Themes", min_value=2, max_value=100, value=None, placeholder="Automatic", width=160)
        result_key = f"themes {workspace.scope}"
        has_themes = result_key in st.session_state
        clicked = st.button("Find themes", key="find themes", type="secondary" if has_themes else "primary")
    _warn_of_download(workspace)
    if clicked:
        st.session_state.pop(result_key, None)
        with show_errors(), progress_bar() as progress:
            st.session_state[result_key] = find_themes(
                workspace.database,
                workspace.group,
                count,
                misfits=among == _MISFITS,
                progress=progress,
                hidden=workspace.blind_view.hidden,
            )
            # This number is part of the widgets' keys below, so that each search starts them afresh.
            st.session_state.theme_search_number = st.session_state.get("theme_search_number", 0) + 1
            st.session_state[f"{result_key} search"] = st.session_state.theme_search_number
            st.rerun()
    result = st.session_state.get(result_key)
    if result:
        for note in result.notes:
            show_message(note)
        _naming_form(workspace, result, result_key)
        _browse_themes(result)


def _warn_of_download(workspace: Workspace) -> None:
    encoder = chosen_encoder(workspace.database, workspace.group)
    if not find_local_weights(encoder):
        size = f" ({DOWNLOAD_MEGABYTES[encoder]} MB)" if encoder in DOWNLOAD_MEGABYTES else ""
        st.caption(f"The first time, this downloads a language model from huggingface.co{size}. Nothing is uploaded.")


@st.fragment
def _browse_themes(result: Themes) -> None:
    map_column, theme_column = st.columns([3, 2])
    titles = [f"{number}. {theme.name}" for number, theme in enumerate(result.themes, start=1)]
    map_key = f"map {st.session_state.theme_search_number}"
    theme_key = f"theme {st.session_state.theme_search_number}"

    def select_clicked_theme() -> None:
        for point in st.session_state[map_key].selection.get("pick", ()):
            st.session_state[theme_key] = titles[point["theme"]]

    selected = titles.index(theme_column.selectbox("Theme", titles, key=theme_key))
    theme = result.themes[selected]
    with theme_column.container(gap="xsmall"):
        show_muted(f"{theme.size:,} responses. Telling words: {', '.join(theme.words)}.")
        for text in theme.typical[:_QUOTES_SHOWN]:
            show_quote(text[:_MAX_QUOTE_LENGTH])
    map_column.altair_chart(_map_chart(result, selected), height=380, key=map_key, on_select=select_clicked_theme)
    map_column.caption("Each dot is a response, near those like it. Point at one to read it, or click for its theme.")


def _map_chart(result: Themes, selected: int) -> alt.LayerChart:
    """Return the map of responses, with each theme's number at its centre and the selected theme in blue."""
    points = pd.DataFrame(result.map)
    points["number"] = points["theme"] + 1
    points["text"] = points["text"].str[:_MAX_TOOLTIP_LENGTH]
    position = (alt.X("x:Q", axis=None), alt.Y("y:Q", axis=None))
    colour = alt.when(alt.datum.theme == selected).then(alt.value(BLUE)).otherwise(alt.value(GREY))
    size = alt.when(alt.datum.theme == selected).then(alt.value(70)).otherwise(alt.value(25))
    tooltip = [alt.Tooltip("text:N", title="Response"), alt.Tooltip("number:Q", title="Theme")]
    dots = alt.Chart(points).mark_circle(opacity=0.5).encode(*position, color=colour, size=size, tooltip=tooltip)
    dots = dots.add_params(alt.selection_point("pick", fields=["theme"]))
    centres = alt.Chart(points.groupby("number", as_index=False)[["x", "y"]].median())
    numbers = centres.mark_text(fontSize=15, fontWeight="bold", color=theme_colours().ink).encode(
        *position, text="number:Q"
    )
    return alt.LayerChart(layer=[dots, numbers])


def _naming_form(workspace: Workspace, result: Themes, result_key: str) -> None:
    top = st.container(horizontal=True, vertical_alignment="center")
    top.caption("Double-click a name to change it. Give two themes the same name to merge them; untick one to drop it.")
    # A table forgets its edits when the user visits another page, so they are kept in the session too.
    choices_key = f"theme names {st.session_state[f'{result_key} search']}"
    choices = st.session_state.get(choices_key) or [(True, theme.name) for theme in result.themes]

    def use_names(names: list[str]) -> None:
        st.session_state[choices_key] = [(keep, name) for (keep, _), name in zip(choices, names, strict=True)]
        st.session_state[f"{choices_key} proposed"] = names

    show_naming_button(workspace, result, use_names)
    rows = [
        (*choice, theme.size, ", ".join(theme.words), theme.typical[0])
        for choice, theme in zip(choices, result.themes, strict=True)
    ]
    fixed_columns = ["Responses", "Telling words", "A typical response"]
    frame = pd.DataFrame(rows, index=range(1, len(rows) + 1), columns=["Keep", "Name", *fixed_columns])
    widths = {"Name": st.column_config.TextColumn(width=220), "Telling words": st.column_config.TextColumn(width=300)}
    edited = st.data_editor(
        frame,
        disabled=["_index", *fixed_columns],
        column_config=widths,
        height=min(_ROW_PIXELS * (len(rows) + 1), _MAX_TABLE_PIXELS),
        key=f"table of {choices_key} {st.session_state.get(f'{choices_key} proposed')}",
    )
    choices = st.session_state[choices_key] = list(zip(edited["Keep"], edited["Name"].fillna(""), strict=True))
    names = {position: name for position, (keep, name) in enumerate(choices) if keep}
    group = workspace.group
    coder = session.current_coder()

    def add_codes(_: Progress) -> editing.AdditionSummary:
        codes = themes_to_codes(result.themes, names, group.codebook)
        return editing.add_codes(workspace.database, group.name, codes, coder)

    def finish(summary: editing.AdditionSummary) -> str:
        show_after_rerun(summary)
        st.session_state.pop(result_key, None)
        return "codebook"

    with top:
        action_button("Add them to the codebook", add_codes, then=finish, type="primary", disabled=not names)
