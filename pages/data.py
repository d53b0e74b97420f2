"""Data, Add responses: import a file or a sample survey."""

import streamlit as st

from coding.ui.common import session
from coding.ui.importing.own_file import upload_form
from coding.ui.importing.samples import anes_form, sample_form

if session.current_project():
    session.show_page_link("responses", "The responses that you have added are under Browse")
forms = {"My own file": upload_form, "ANES 2008": anes_form, "The sample": sample_form}
st.session_state.setdefault("source", "My own file")
source = st.segmented_control("Where from", forms, key="source", required=True, label_visibility="collapsed")
forms[source or "My own file"]()
