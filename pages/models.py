import streamlit as st

from coding.ui.common import session
from coding.ui.training import form, job_progress, model_list

space = session.require_workspace()
with st.container():
    running = job_progress.job_panel(space)
with st.container():
    if not running:
        ways = ["Train a model", "Load a model file"]
        new, from_file = st.tabs(ways, default=ways[not space.group.codebook])
        with new:
            form.train_form(space)
        with from_file:
            form.load_form(space)
model_list.model_list(space)
