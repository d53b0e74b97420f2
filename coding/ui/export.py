"""Downloading the codes."""

import io

import streamlit as st

from coding.domain.decisions import Status
from coding.domain.errors import counted
from coding.store import responses
from coding.ui.session import Workspace
from coding.ui.text import progress_bar
from coding.workflows.exporting import Layout, export
from coding.workflows.suggesting import complete_suggestions

_FORMATS = {
    "CSV, one 0/1 column per code": (
        ".csv",
        Layout.COLUMNS,
        "For Excel, R, Stata or SPSS. Undecided cells are empty, not 0.",
    ),
    "CSV, one column of code names": (".csv", Layout.NAMES, "Easy to read. Names are separated by semicolons."),
    "JSON Lines": (".jsonl", Layout.NAMES, "For programs. Includes every code's probability."),
}


def export_form(space: Workspace) -> None:
    with space.database.read() as db:
        counts = responses.status_counts(db, space.group.id)
    undecided = counts[Status.OPEN] + counts[Status.SKIPPED]
    parts = {
        "coded": counts[Status.CODED],
        "undecided": undecided,
        "disputed": counts[Status.DISPUTED],
        "without text": counts[Status.BLANK],
    }
    summary = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
    st.write(f"{counted(sum(counts.values()), 'response')}, in import order: {summary or 'none yet'}.")
    suffix, layout, _ = _FORMATS[st.radio("Format", _FORMATS, captions=[caption for *_, caption in _FORMATS.values()])]
    suggestions = st.checkbox(
        "Fill undecided responses with the model's suggestions",
        disabled=not space.group.active_model,
        help="Their source is “suggested”: no person has checked them.",
    )
    if suggestions:
        st.caption("Counting suggested codes gives biased shares. Say in your report how many were not checked.")
        with progress_bar() as progress:
            complete_suggestions(space.database, space.group, progress)

    def written() -> bytes:
        export(space.database, space.group, out := io.BytesIO(), suffix, suggestions, layout)
        return out.getvalue()

    mime = "text/csv" if suffix == ".csv" else "application/jsonl"
    st.download_button(
        "Download", written, f"{space.group.name}-codes{suffix}", mime, type="primary", on_click="ignore"
    )
    st.caption(
        "Each row says who decided, any doubt or reason, and its source: imported, blind (coded with no suggestion "
        "in view), accepted, corrected, adjudicated, propagated (from an identical answer) or suggested."
    )
