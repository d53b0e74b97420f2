"""Our own components, whose markup, style and scripts are in `assets/`."""

from collections.abc import Callable
from functools import cache
from typing import Any

import streamlit as st

from coding.models.base.cache import fingerprint
from coding.runtime.paths import ASSETS
from coding.ui.common.session import Workspace, current_coder


@cache
def read_assets(*paths: str) -> str:
    """Return the text of these files in `assets/`, joined in order."""
    return "\n".join((ASSETS / path).read_text(encoding="utf-8") for path in paths)


def load_component(name: str, *scripts: str) -> Callable[..., Any]:
    """Return the component of `name`.html, .css and .js. `scripts` and those of `assets/shared/` come before it."""
    return st.components.v2.component(
        name.replace("/", "_"),
        html=read_assets(f"{name}.html"),
        css=read_assets("shared/controls.css", f"{name}.css"),
        js=read_assets("shared/elements.js", *scripts, f"{name}.js"),
    )


def component_key(name: str, workspace: Workspace) -> str:
    """Return a component key that differs for each group and coder.

    It is hashed, because a key may hold no double underscore and their names might.
    """
    return f"{name}-{fingerprint([workspace.scope, current_coder()])}"
