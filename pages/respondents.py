"""Data, Respondents: add variables, and exclude or erase respondents."""

import streamlit as st

from coding.ui.common import session
from coding.ui.respondents.forms import exclusion_form, join_form, purge_form

workspace = session.require_workspace()
forms = {
    "Add weights or variables": join_form,
    "Exclude from results": exclusion_form,
    "Erase for good": purge_form,
}
chosen = st.segmented_control("Task", forms, default=next(iter(forms)), required=True, label_visibility="collapsed")
forms[chosen](workspace)
