"""The server's side of the codebook's tree (`assets/codebook/tree.js`)."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from coding.domain.code_tree import all_nodes
from coding.domain.codebook import Code
from coding.ui.auth import roles
from coding.ui.common.components import component_key, load_component
from coding.ui.common.session import Workspace
from coding.workflows.codebook.usage import Use


@dataclass
class Choice:
    """What the user is working on in the tree."""

    open: int | None = None
    """The id of the code whose view is shown."""
    ticked: list[int] = field(default_factory=list)
    drop: dict[str, str] | None = None
    """Where the ticked codes were just dropped: the name that they are to go `before` or `under`."""
    version: int = 0
    """It rises whenever the page sets the choice, so that the tree takes it over."""

    def set(self, open_code: int | None = None) -> None:
        """Open a code or none, and untick all."""
        self.open = open_code
        self.ticked = []
        self.drop = None
        self.version += 1

    def ticked_codes(self, workspace: Workspace) -> list[Code]:
        """Return the ticked codes that are still in the codebook."""
        return [code for code in workspace.group.codebook if code.id in self.ticked]


def show_tree(workspace: Workspace, uses: dict[str, Use]) -> Choice:
    """Show the tree with its counts, and return what is chosen in it."""
    choice = current_choice(workspace)
    key = component_key("tree", workspace)
    sent: dict[str, Any] = st.session_state.get(key, {}).get("choice") or {}
    if sent.get("version") == choice.version:
        choice.open = sent["open"]
        choice.ticked = sent["ticked"] if roles.is_lead() else []
        choice.drop = sent["drop"]
    nodes = [
        {
            "id": node.code and node.code.id,
            "name": node.name,
            "label": node.label,
            "number": node.code.number if node.code else "",
            "definition": node.code.definition if node.code else "",
            "above": [ancestor.name for ancestor in node.path[:-1]],
            "isParent": bool(node.children),
            "codes": [node.code.id] if node.code else [code.id for code in node.codes],
            **uses[node.name]._asdict(),
        }
        for node in all_nodes(workspace.group.codebook)
    ]
    data = {"nodes": nodes, "mayEdit": roles.is_lead(), **vars(choice)}
    load_component("codebook/tree")(key=key, data=data, on_choice_change=lambda: None)
    return choice


def current_choice(workspace: Workspace) -> Choice:
    """Return this tab's choice in the group's tree. It outlives a visit to another page."""
    choice: Choice = st.session_state.setdefault(f"tree of {workspace.scope}", Choice())
    return choice
