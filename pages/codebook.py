import streamlit as st

from coding.ui.auth import roles
from coding.ui.codebook import editor
from coding.ui.common import session
from coding.ui.projects import overview

space = session.require_workspace()
if not roles.is_lead():
    editor.read_only(space)
    st.stop()
if space.group.codebook:
    editor.edit_codes(space)
    editor.offer_to_ask(space)
    overview.next_step(space)
    st.header("Add codes", anchor=False)
    st.caption("A new code is unknown, not absent, on responses that were coded before it.")
else:
    st.write("A codebook lists the codes that a response can get. You can change it at any time.")
    session.show_page_link("themes", "No codebook yet? Find themes in the responses")
editor.add_codes(space)
if space.group.changes:
    st.header("Merge, split and retire", anchor=False)
    editor.restructure(space)
st.header("Questions", anchor=False)
editor.edit_questions(space)
