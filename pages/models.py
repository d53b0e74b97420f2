import streamlit as st

from coding.ui import jobs, models, session, train

space = session.workspace()
with st.container():
    running = jobs.job_panel(space)
with st.container():
    if not running:
        ways = ["Train a model", "Load a model file"]
        new, from_file = st.tabs(ways, default=ways[not space.group.codebook])
        with new:
            train.train_form(space)
        with from_file:
            train.load_form(space)
models.model_list(space)
