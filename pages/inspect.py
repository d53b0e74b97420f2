import streamlit as st

from coding.ui.common import session
from coding.ui.suggestions import inspect

space, models = session.require_workspace_with_model()
views = {"One response": inspect.one_response, "One code": inspect.one_code}
view = st.segmented_control("Look at", views, default="One response", required=True, label_visibility="collapsed")
views[view](space, models)
