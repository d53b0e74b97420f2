"""The forms that make and restore backups, and that download and open archives."""

from functools import partial
from pathlib import Path

import streamlit as st

from coding.domain.progress import Progress
from coding.store.copies.archives import SUFFIX as ARCHIVE_SUFFIX
from coding.store.database import Database
from coding.ui.common import session
from coding.ui.common.actions import action_button
from coding.ui.common.downloads import download_button
from coding.ui.common.drafts import Draft
from coding.ui.common.safe_text import show_after_rerun, show_muted
from coding.workflows.projects import listing
from coding.workflows.projects.backups import back_up, list_backups, open_archive, restore, write_archive


def show_restore_form(folder: Path) -> None:
    """Show a project's backups, with a button that restores one. It works on a damaged project too."""
    titles = {backup.name: str(backup) for backup in list_backups(folder)}
    if not titles:
        show_muted("There is no backup yet.")
        return
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = st.selectbox(
            "Go back to",
            titles,
            index=0,
            format_func=titles.__getitem__,
            key=f"backup {folder} {list(titles)}",
            width=680,
        )
        action_button(
            "Restore", lambda _: restore(folder, name), then=partial(_reopen, folder), key=f"restore {folder}"
        )
    st.caption("Everything since then is taken back, for all coders. The project as it is now becomes a backup too.")


def _reopen(folder: Path, message: str) -> str:
    show_after_rerun(message)
    session.open_project(folder)
    return "home"


def show_copy_buttons(database: Database) -> None:
    """Show the buttons that download a project's archive and back the project up."""
    st.header("Make a copy", anchor=False)
    with st.container(horizontal=True):
        download_button("Download the archive", partial(write_archive, database), database.folder.name + ARCHIVE_SUFFIX)
        action_button("Back up now", lambda _: f"Backed up: {back_up(database)}.")
    st.caption("The archive is the whole project in one file, responses and models too. Overview opens it again.")


def show_archive_form() -> None:
    """Show an uploader for an archive, with a button that opens the archive as a new project."""
    draft = Draft("archive")
    file = st.file_uploader(f"A project's archive ({ARCHIVE_SUFFIX})", key=draft.field("file")["key"])
    if file is None:
        return

    def unpack(_: Progress) -> Path:
        file.seek(0)
        return open_archive(file.name, file, listing.new_project_folder(Path(file.name).stem)).folder

    def open_unpacked(folder: Path) -> str:
        draft.clear()
        return _reopen(folder, f"The archive is open, as the project “{folder.name}”.")

    action_button("Open the archive", unpack, then=open_unpacked)
