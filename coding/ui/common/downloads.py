"""A download button for files that take work to make."""

import io
import uuid
from collections.abc import Callable
from typing import IO, Literal

import streamlit as st

from coding.ui.common.safe_text import show_errors

# Clicks the download button with the given key, once. It waits up to ten seconds for the button to appear.
_CLICK_SCRIPT = """export default function ({ data }) {
  const press = (tries) => {
    const button = document.querySelector(`.st-key-${data} button:enabled`);
    if (button) button.click();
    else if (tries) setTimeout(press, 50, tries - 1);
  };
  if (window.pressedDownload !== data) press(200);
  window.pressedDownload = data;
}"""


def download_button(
    label: str,
    write: Callable[[IO[bytes]], object],
    name: str,
    key: str | None = None,
    help: str | None = None,
    type: Literal["primary", "secondary"] = "secondary",
) -> None:
    """Show a button that makes a file with `write` when it is clicked, and then has the browser save it as `name`.

    Streamlit can defer a download too, but it hides our errors, and drops the file if other tabs are busy meanwhile.
    """
    with st.container(width="content", gap="xsmall"):
        if not st.button(label, key, help, type=type):
            return
        with show_errors():
            content = io.BytesIO()
            with st.spinner("Preparing the file"):
                write(content)
            save_key = f"ready-{uuid.uuid4().hex}"
            st.download_button("Save it again", content, name, key=save_key, on_click="ignore", type="tertiary")
            st.components.v2.component("press_download", js=_CLICK_SCRIPT)(data=save_key)
