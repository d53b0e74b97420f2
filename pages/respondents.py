import streamlit as st

from coding.ui import respondents, session

space = session.workspace()
forms = {
    "Add weights or variables": respondents.join_form,
    "Exclude from results": respondents.exclusion_form,
    "Erase for good": respondents.purge_form,
}
chosen = st.segmented_control("Task", forms, default=next(iter(forms)), required=True, label_visibility="collapsed")
forms[chosen](space, respondents.choose_scope(space))
