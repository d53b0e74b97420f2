"""Models, Inspect: see the model's reasons for one response or one code."""

import streamlit as st

from coding.ui.common import session
from coding.ui.suggestions import inspect

workspace, models = session.require_workspace_with_model()
views = {"One response": inspect.one_response, "One code": inspect.one_code}
view = st.segmented_control("Look at", views, default="One response", required=True, label_visibility="collapsed")
views[view](workspace, models)
