"""Codebook, Codes: add, describe, arrange, merge, split and retire codes."""

import streamlit as st

from coding.ui.auth import roles
from coding.ui.codebook.page import codebook_page
from coding.ui.common import session
from coding.ui.projects import overview

workspace = session.require_workspace()
if workspace.group.codebook and roles.is_lead():
    with st.container(key="next_step_in_corner"):
        overview.show_next_step(workspace, with_reason=False)
codebook_page(workspace)
