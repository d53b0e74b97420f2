"""Files that take work to make."""

import io
import uuid
from collections.abc import Callable
from typing import IO, Literal

import streamlit as st

from coding.ui.common.safe_text import show_errors

_PRESS = """export default function ({ data }) {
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
    """The file is made at the click, and then saves itself.

    Streamlit can defer a download too, but it hides our errors, and drops the file if other tabs are busy meanwhile.
    """
    with st.container(width="content", gap="xsmall"):
        if not st.button(label, key, help, type=type):
            return
        with show_errors():
            with st.spinner("Preparing the file"):
                write(out := io.BytesIO())
            ready = f"ready-{uuid.uuid4().hex}"
            st.download_button("Save it again", out, name, key=ready, on_click="ignore", type="tertiary")
            st.components.v2.component("press_download", js=_PRESS)(data=ready)
