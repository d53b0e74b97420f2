"""The form for choosing an export and downloading it."""

from typing import IO, NamedTuple

import streamlit as st

from coding.domain.decisions import Source, Status
from coding.domain.phrases import format_count
from coding.store.responses import Filter
from coding.ui.common import session
from coding.ui.common.downloads import download_button
from coding.ui.common.queue_choice import offer_new_code_queues
from coding.ui.common.safe_text import show_message
from coding.ui.common.session import Workspace
from coding.workflows.exporting.columns import ExportOptions
from coding.workflows.exporting.exports import EXPORTS, ExportRequest, write_export
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.review.blind_view import record_shown
from coding.workflows.review.browsing import count_by_status, list_response_keys


class _FileFormat(NamedTuple):
    suffix: str
    caption: str
    codes_by_name: bool = False
    """Whether the codes go by name in one column."""


_FILE_FORMATS = {
    "CSV, one 0/1 column per code": _FileFormat(".csv", "For any program. Undecided cells are empty, not 0."),
    "CSV, one column of code names": _FileFormat(
        ".csv", "Easy to read. Names are separated by semicolons.", codes_by_name=True
    ),
    "Excel": _FileFormat(".xlsx", "With the codebook on a second sheet."),
    "SPSS": _FileFormat(".sav", "With variable and value labels."),
    "Stata": _FileFormat(".dta", "With variable and value labels."),
    "JSON Lines": _FileFormat(".jsonl", "For programs. Includes every code's probability.", codes_by_name=True),
}


def show_export_form(workspace: Workspace) -> None:
    """Show the choice of contents, format and options, and the button that downloads the export."""
    _show_counts(workspace)
    offer_new_code_queues(workspace, most=1)
    left, right = st.columns(2)
    export_name = left.radio(
        "Contents",
        list(EXPORTS),
        format_func=lambda name: EXPORTS[name].title,
        captions=[export.description for export in EXPORTS.values()],
    )
    export = EXPORTS[export_name]
    captions = [file_format.caption for file_format in _FILE_FORMATS.values()]
    file_format = _FILE_FORMATS[
        right.radio("Format", _FILE_FORMATS, captions=captions, disabled=bool(export.only_suffix))
    ]
    if export.only_suffix:
        file_format = _FileFormat(export.only_suffix, caption="")
    with left:
        mask = st.checkbox("Mask likely e-mail addresses and phone numbers", help="Names and ids are not masked.")
        suggestions = export.accepts_suggestions and st.checkbox(
            "Fill undecided responses with the model's suggestions",
            disabled=not workspace.group.active_model,
            help="Their source is “suggested”: no person has checked them.",
        )
        if suggestions:
            st.caption("Counting suggested codes gives biased shares: Results corrects them.")
        names = export.accepts_names and file_format.codes_by_name
        request = ExportRequest(
            database=workspace.database,
            group_name=workspace.group.name,
            suffix=file_format.suffix,
            options=ExportOptions(suggestions=suggestions, names=names, mask=mask),
            blind_view=workspace.blind_view,
        )
        file_name = f"{workspace.name}-{export.file_stem}{file_format.suffix}"
        if export.respects_blind_view:
            _offer_blinded_download(workspace, export_name, request, file_name)
        else:
            _offer_full_download(workspace, export_name, request, file_name)
    with right:
        session.show_page_link("results", "Tables, figures and the methods report are under Results")


def _show_counts(workspace: Workspace) -> None:
    by_status = count_by_status(workspace.database, workspace.group)
    by_label = {
        "coded": by_status[Status.CODED],
        "not coded yet": by_status[Status.OPEN] + by_status[Status.SKIPPED],
        "disputed": by_status[Status.DISPUTED],
        "without text": by_status[Status.BLANK],
    }
    summary = ", ".join(f"{count:,} {label}" for label, count in by_label.items() if count)
    st.write(f"{format_count(sum(by_status.values()), 'response')}, in import order: {summary or 'none yet'}.")


def _offer_blinded_download(workspace: Workspace, export_name: str, request: ExportRequest, file_name: str) -> None:
    """Offer an export in which the responses that the coder is to code blind show only their own codes."""
    coder = session.current_coder()
    hidden = workspace.blind_view.hidden
    if hidden:
        st.caption(f"{format_count(len(hidden), 'response')} being coded blind show your own codes only.")
    has_probabilities = request.suffix == ".jsonl" and bool(workspace.group.active_model)
    reveals_predictions = EXPORTS[export_name].reveals_predictions or request.options.suggestions or has_probabilities
    if reveals_predictions:
        st.caption(
            "You will then count as having seen these responses' suggestions. You can still code an audit, and the "
            "methods report says so."
        )

    def write(out: IO[bytes]) -> None:
        write_export(export_name, request, out)
        # Automatic codes are predictions, so every download reveals those.
        revealed = Filter(source=None if reveals_predictions else Source.AUTOMATIC, without=tuple(hidden))
        _record_revealed(workspace, coder, revealed)

    download_button("Download", write, file_name, type="primary")
    st.caption(
        "Each row says who decided, any doubt or reason, and its source: imported, blind (coded with no suggestion "
        "in view), accepted, corrected, adjudicated, propagated (from an identical answer), automatic or suggested."
    )


def _offer_full_download(workspace: Workspace, export_name: str, request: ExportRequest, file_name: str) -> None:
    """Offer an export that hides nothing, unless one of its groups has responses that are hidden from the coder."""
    export = EXPORTS[export_name]
    groups = list_groups(workspace.database) if export.covers_all_groups else [workspace.group]
    covered_workspaces = [Workspace(workspace.database, group) for group in groups]
    if any(covered.blind_view.hidden for covered in covered_workspaces):
        show_message(
            "This export holds other people's codes, so it waits until your blind coding and the audit are done."
        )
        return

    def write(out: IO[bytes]) -> None:
        write_export(export_name, request, out)
        if export.reveals_predictions or request.options.suggestions:
            for covered in covered_workspaces:
                _record_revealed(covered, session.current_coder(), Filter())

    download_button("Download", write, file_name, type="primary")


def _record_revealed(workspace: Workspace, coder: str, revealed: Filter) -> None:
    """Record that the coder can no longer code these responses blind."""
    record_shown(workspace.database, coder, list_response_keys(workspace.database, workspace.group, revealed))
