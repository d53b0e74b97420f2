"""Downloading the codes."""

from typing import IO

import streamlit as st

from coding.domain.decisions import Source, Status
from coding.domain.phrases import format_count
from coding.store import groups, responses
from coding.store.responses import Filter
from coding.ui.common import session
from coding.ui.common.downloads import download_button
from coding.ui.common.safe_text import show_message
from coding.ui.common.session import Workspace
from coding.workflows.exporting.by_response import export_responses
from coding.workflows.exporting.columns import ExportOptions
from coding.workflows.exporting.exports import export_dataset
from coding.workflows.review.blind_view import record_shown

_FORMATS = {  # the suffix, whether codes go by name in one column, and a caption
    "CSV, one 0/1 column per code": (".csv", False, "For any program. Undecided cells are empty, not 0."),
    "CSV, one column of code names": (".csv", True, "Easy to read. Names are separated by semicolons."),
    "Excel": (".xlsx", False, "With the codebook on a second sheet."),
    "SPSS": (".sav", False, "With variable and value labels."),
    "Stata": (".dta", False, "With variable and value labels."),
    "JSON Lines": (".jsonl", True, "For programs. Includes every code's probability."),
}
_CONTENTS = {
    "responses": ("One row per response", "This group's responses, with their final codes."),
    "respondents": ("One row per respondent", "All groups side by side, with the kept columns."),
    "history": ("Decision history", "Every decision, skip and undo, with who and when."),
    "regression": ("For regression", "Predictions, audit codes and inclusion probabilities, for dsl or ppi_py."),
}


def export_form(space: Workspace) -> None:
    with space.database.read() as db:
        counts = responses.status_counts(db, space.group.id)
    parts = {
        "coded": counts[Status.CODED],
        "undecided": counts[Status.OPEN] + counts[Status.SKIPPED],
        "disputed": counts[Status.DISPUTED],
        "without text": counts[Status.BLANK],
    }
    summary = ", ".join(f"{count:,} {what}" for what, count in parts.items() if count)
    st.write(f"{format_count(sum(counts.values()), 'response')}, in import order: {summary or 'none yet'}.")
    left, right = st.columns(2)
    what = left.radio(
        "Contents", _CONTENTS, format_func=lambda key: _CONTENTS[key][0], captions=[c for _, c in _CONTENTS.values()]
    )
    suffix, names, _ = _FORMATS[
        right.radio("Format", _FORMATS, captions=[caption for *_, caption in _FORMATS.values()])
    ]
    name = f"{space.name}-{'codes' if what == 'responses' else what}{suffix}"
    with left:
        mask = st.checkbox("Mask likely e-mail addresses and phone numbers", help="Names and ids are not masked.")
        suggestions = what in ("responses", "respondents") and st.checkbox(
            "Fill undecided responses with the model's suggestions",
            disabled=not space.group.active_model,
            help="Their source is “suggested”: no person has checked them.",
        )
        if suggestions:
            st.caption("Counting suggested codes gives biased shares: Results corrects them.")
        if what == "responses":
            _responses(space, name, suffix, ExportOptions(suggestions, names, mask))
        else:
            _dataset(space, what, name, suffix, ExportOptions(suggestions, mask=mask))
    with right:
        session.show_page_link("results", "The methods report is under Results")


def _dataset(space: Workspace, what: str, name: str, suffix: str, wanted: ExportOptions) -> None:
    with space.database.read() as db:
        found = groups.all_groups(db) if what == "respondents" else [space.group]
    spaces = [Workspace(space.database, group) for group in found]
    if any(each.blind_view.hidden for each in spaces):
        show_message(
            "This export holds other people's codes, so it waits until your blind coding and the audit are done."
        )
        return

    def write(out: IO[bytes]) -> None:
        export_dataset(space.database, space.group.name, what, out, suffix, wanted)
        for each in spaces if what == "regression" or wanted.suggestions else ():
            _note_download(each, session.current_coder(), Filter())

    download_button("Download", write, name, type="primary")


def _note_download(space: Workspace, coder: str, revealed: Filter) -> None:
    with space.database.read() as db:
        keys = responses.keys(db, space.group.id, revealed)
    record_shown(space.database, coder, keys)


def _responses(space: Workspace, name: str, suffix: str, wanted: ExportOptions) -> None:
    blind_view, coder = space.blind_view, session.current_coder()
    if blind_view.hidden:
        st.caption(f"{format_count(len(blind_view.hidden), 'response')} being coded blind show your own codes only.")
    revealing = wanted.suggestions or (suffix == ".jsonl" and space.group.active_model)
    if revealing:
        st.caption(
            "Whoever downloads suggestions or probabilities can no longer code these responses blind, in an audit "
            "either."
        )

    def write(out: IO[bytes]) -> None:
        export_responses(space.database, space.group, out, suffix, wanted, blind_view=blind_view)
        _note_download(
            space, coder, Filter(source=None if revealing else Source.AUTOMATIC, without=tuple(blind_view.hidden))
        )

    download_button("Download", write, name, type="primary")
    st.caption(
        "Each row says who decided, any doubt or reason, and its source: imported, blind (coded with no suggestion "
        "in view), accepted, corrected, adjudicated, propagated (from an identical answer), automatic or suggested."
    )
