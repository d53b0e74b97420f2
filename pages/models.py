"""Models, Train: train or load a model, and choose the active one."""

import streamlit as st

from coding.ui.common import session
from coding.ui.training import form, job_progress, model_list

workspace = session.require_workspace()
with st.container():
    running = job_progress.show_job_panel(workspace)
with st.container():
    if not running:
        default_tab = "Train a model" if workspace.group.codebook else "Load a model file"
        train_tab, load_tab = st.tabs(["Train a model", "Load a model file"], default=default_tab)
        with train_tab:
            form.show_training_form(workspace)
        with load_tab:
            form.show_load_form(workspace)
model_list.model_list(workspace)
