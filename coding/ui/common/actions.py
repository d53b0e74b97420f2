"""Buttons that write. Each press acts exactly once, however it is clicked and whatever is clicked meanwhile.

Streamlit stops a page's script at any further click, and starts it again. So a plain button can act twice, or be
stopped halfway. Three things prevent that:

- The work runs in a thread of its own, and whichever run of the script comes next waits for it and reports it.
- Every button's key holds a ticket that is used up by a press, so a click on the page as it was before does nothing.
- `assets/tab.js` swallows the second click of a double click, which may land on the page as it is afterwards.
"""

import threading
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import Any, Literal, Protocol, TypeVar

import streamlit as st

from coding.domain.errors import user_message
from coding.domain.progress import Progress
from coding.models.base.cache import fingerprint
from coding.runtime.error_log import log_error
from coding.ui.common.safe_text import (
    forget_messages,
    progress_bar,
    show_after_rerun,
    show_message,
    show_waiting_messages,
)

Result = TypeVar("Result")

PREVIEW_PREFIX = "preview of "
"""Begins the session's key for what an action would do, while the user has yet to agree to it."""
_WORKERS = ThreadPoolExecutor(32, thread_name_prefix="action")  # one for each tab that is waiting
_POLL_SECONDS = 0.15


@dataclass
class _Action:
    name: str
    then: Callable[[Any], str | None]
    future: Future[Any] = field(default_factory=Future)
    done: float = 0
    message: str = "Working"

    def report_progress(self, done: float, message: str) -> None:
        self.done = done
        self.message = message


@dataclass
class _TabActions:
    """What one tab is doing. Two runs of its script can overlap, so they share this object and its lock."""

    ticket: int = 0
    pending: _Action | None = None
    lock: threading.Lock = field(default_factory=threading.Lock)


def _actions_of_tab() -> _TabActions:
    actions: _TabActions = st.session_state.setdefault("actions", _TabActions())
    return actions


def report(result: object) -> None:
    """Show an action's result at the top of the page. It is the usual `then`."""
    show_after_rerun(result)


def say_nothing(_result: object) -> None:
    """Serve as the `then` of an action whose result the page shows by itself."""


def action_button(
    label: str,
    work: Callable[[Progress], Result],
    *,
    then: Callable[[Result], str | None] | Literal["report here"] = report,
    key: str = "",
    type: Literal["primary", "secondary", "tertiary"] = "secondary",
    disabled: bool = False,
    **options: Any,
) -> None:
    """Show a button that does `work` once for each press, and then draws the page again. An error shows beside it.

    `work` runs in another thread, so it must use neither Streamlit nor the session. `then` may: it gets the result, and
    can return the name of a page to go to. It must do no harm if it runs twice. A button whose label is shared or
    changes needs a `key`.
    """
    actions = _actions_of_tab()
    ticket = actions.ticket
    name = fingerprint([key or label])
    pressed = st.button(label, key=f"action-{name}-{ticket}", type=type, disabled=disabled, **options)
    if not pressed:
        show_waiting_messages(place=name)
        return

    def report_here(result: Result) -> None:
        show_after_rerun(result, place=name)

    forget_messages()
    with actions.lock:
        if ticket == actions.ticket and actions.pending is None:
            actions.ticket += 1
            action = _Action(name, report_here if then == "report here" else then)
            action.future = _WORKERS.submit(work, action.report_progress)
            actions.pending = action
    finish_pending_action()


def finish_pending_action() -> None:
    """If the tab has an action under way, wait for it, follow it up, and end this run of the script."""
    actions = _actions_of_tab()
    action = actions.pending
    if action is None:
        return
    if wait([action.future], _POLL_SECONDS).not_done:
        with progress_bar() as progress:
            while wait([action.future], _POLL_SECONDS).not_done:
                progress(action.done, action.message)
    page = None
    try:
        page = action.then(action.future.result())
    except Exception as error:
        message = user_message(error)
        if message is None:
            actions.pending = None
            log_error("running an action", error)
            raise
        show_after_rerun(message, "error", place=action.name)
    actions.pending = None
    if page:
        st.switch_page(f"pages/{page}.py")
    st.rerun()


def drop_previews_unless_on(page: str) -> None:
    """Forget every preview once the user is on another page, where they may do what outdates it."""
    if st.session_state.get("page of previews") != page:
        st.session_state["page of previews"] = page
        for key in [key for key in st.session_state if str(key).startswith(PREVIEW_PREFIX)]:
            del st.session_state[key]


class Previewable(Protocol):
    """The summary of an import, which can be had without importing."""

    @property
    def changes_existing(self) -> bool:
        """Whether the import changes anything that the project had."""


Summary = TypeVar("Summary", bound=Previewable)


def import_button(
    label: str,
    work: Callable[..., Summary],
    *,
    choices: object,
    then: Callable[[Summary], str | None] = report,
    type: Literal["primary", "secondary"] = "primary",
    can_overwrite: bool = True,
) -> None:
    """Show a button for an import. If the import would change anything that exists, show what, and ask again.

    `work` takes a progress callback and the flag `dry_run`. A preview lasts while `choices` stays the same.
    """
    preview_key = f"{PREVIEW_PREFIX}{label}"

    def import_unless_it_overwrites(progress: Progress) -> tuple[Summary, bool]:
        preview = work(progress, dry_run=True) if can_overwrite else None
        return (preview, False) if preview and preview.changes_existing else (work(progress, dry_run=False), True)

    def follow_up(outcome: tuple[Summary, bool]) -> str | None:
        summary, is_imported = outcome
        st.session_state[preview_key] = None if is_imported else (choices, summary)
        return then(summary) if is_imported else None

    previewed_choices, preview = st.session_state.get(preview_key) or (None, None)
    if preview is None or previewed_choices != choices:
        action_button(label, import_unless_it_overwrites, then=follow_up, type=type)
        return
    show_message(preview, "warning")
    with st.container(horizontal=True, vertical_alignment="center"):
        action_button(
            "Make these changes",
            lambda progress: (work(progress, dry_run=False), True),
            then=follow_up,
            key=f"confirm {label}",
            type="primary",
        )
        if st.button("Cancel", key=f"cancel {label}"):
            st.session_state[preview_key] = None
            st.rerun()
        st.caption("You can take it back later, under Data, Imports.")
