"""Themes: browsing them on a map, and naming them into codes."""

import altair as alt
import pandas as pd
import streamlit as st

from coding.formats.word_chart import BLUE, GREY
from coding.models.text.downloads import DOWNLOAD_MEGABYTES, find_local_weights
from coding.ui.common import session
from coding.ui.common.charts import colours
from coding.ui.common.safe_text import progress_bar, show_after_rerun, show_errors, show_message, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.workflows.codebook import editing
from coding.workflows.codebook.themes import Themes, find_themes, themes_to_codes
from coding.workflows.suggestions.text_vectors import chosen_encoder

_ALL, _MISFITS = "All responses", "Those that no code fits"


def themes_page(space: Workspace) -> None:
    st.write(
        "See what the codebook misses, among the responses that no code fits."
        if space.group.codebook
        else "No codebook yet? Let responses that say similar things form themes, then name the themes to get one."
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        choices = [_MISFITS, _ALL] if space.group.codebook else [_ALL]
        which = st.selectbox("Among", choices, width=240)
        count = st.number_input("Themes", 2, 100, None, placeholder="Automatic", width=160)
        clicked = st.button("Find themes", type="primary")
    if not find_local_weights(encoder := chosen_encoder(space.database, space.group)):
        size = f" ({DOWNLOAD_MEGABYTES[encoder]} MB)" if encoder in DOWNLOAD_MEGABYTES else ""
        st.caption(f"The first time, this downloads a language model from huggingface.co{size}. Nothing is uploaded.")
    key = f"themes {space.scope}"
    if clicked:
        st.session_state.pop(key, None)
        with show_errors(), progress_bar() as progress:
            st.session_state[key] = find_themes(
                space.database, space.group, count, which == _MISFITS, progress=progress, hidden=space.blind_view.hidden
            )
            st.session_state.themes_found = st.session_state.get("themes_found", 0) + 1
    if found := st.session_state.get(key):
        for note in found.notes:
            show_message(note)
        _browse(found)
        _name(space, found, key)


@st.fragment
def _browse(found: Themes) -> None:
    chart, reading = st.columns([3, 2])
    titles = [f"{i + 1}. {theme.name}" for i, theme in enumerate(found.themes)]
    keys = f"map {st.session_state.themes_found}", f"theme {st.session_state.themes_found}"

    def follow_click() -> None:
        for point in st.session_state[keys[0]].selection.get("pick", ()):
            st.session_state[keys[1]] = titles[point["theme"]]

    shown = titles.index(reading.selectbox("Theme", titles, key=keys[1]))
    with reading.container(gap="xsmall"):
        show_muted(f"{found.themes[shown].size:,} responses. Telling words: {', '.join(found.themes[shown].words)}.")
        for text in found.themes[shown].typical[:5]:
            show_quote(text[:160])
    chart.altair_chart(_map(found, shown), height=380, key=keys[0], on_select=follow_click)
    chart.caption(
        "Each dot is a response, near those like it. Point at one to read it, click for its theme, scroll to zoom."
    )


def _map(found: Themes, shown: int) -> alt.LayerChart:
    frame = pd.DataFrame(found.map).assign(number=lambda f: f.theme + 1, text=lambda f: f.text.str[:200])
    place = alt.X("x:Q", axis=None), alt.Y("y:Q", axis=None)
    colour = alt.when(alt.datum.theme == shown).then(alt.value(BLUE)).otherwise(alt.value(GREY))
    size = alt.when(alt.datum.theme == shown).then(alt.value(70)).otherwise(alt.value(25))
    tips = [alt.Tooltip("text:N", title="Response"), alt.Tooltip("number:Q", title="Theme")]
    dots = alt.Chart(frame).mark_circle(opacity=0.5).encode(*place, color=colour, size=size, tooltip=tips)
    dots = dots.add_params(alt.selection_point("pick", fields=["theme"])).interactive()
    centres = alt.Chart(frame.groupby("number", as_index=False)[["x", "y"]].median())
    return alt.LayerChart(
        layer=[
            dots,
            centres.mark_text(fontSize=15, fontWeight="bold", color=colours().ink).encode(*place, text="number:Q"),
        ]
    )


def _name(space: Workspace, found: Themes, key: str) -> None:
    st.header("Name them", anchor=False)
    st.caption("Double-click a name to change it. Give two themes the same name to merge them; untick one to drop it.")
    rows = [(True, t.name, t.size, ", ".join(t.words), t.typical[0]) for t in found.themes]
    columns = ["Keep", "Name", "Responses", "Telling words", "A typical response"]
    frame = pd.DataFrame(rows, range(1, len(rows) + 1), columns)
    widths = {"Name": st.column_config.TextColumn(width=220), "Telling words": st.column_config.TextColumn(width=300)}
    edited = st.data_editor(
        frame, disabled=["_index", *columns[2:]], column_config=widths, key=f"names {st.session_state.themes_found}"
    )
    names = {
        i: name for i, (keep, name) in enumerate(zip(edited["Keep"], edited["Name"].fillna(""), strict=True)) if keep
    }
    if st.button("Add them to the codebook", type="primary", disabled=not names):
        with show_errors():
            show_after_rerun(
                editing.add_codes(
                    space.database,
                    space.group.name,
                    themes_to_codes(found.themes, names, space.group.codebook),
                    session.current_coder(),
                )
            )
            del st.session_state[key]
            session.go_to_page("codebook")
