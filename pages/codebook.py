import streamlit as st

from coding.ui import access, codebook, overview, session

space = session.workspace()
if not access.is_lead():
    codebook.read_only(space)
    st.stop()
if space.group.codebook:
    codebook.edit_codes(space)
    codebook.offer_to_ask(space)
    overview.next_step(space)
    st.header("Add codes", anchor=False)
    st.caption("A new code is unknown, not absent, on responses that were coded before it.")
else:
    st.write("A codebook lists the codes that a response can get. You can change it at any time.")
    session.link("themes", "No codebook yet? Find themes in the responses")
codebook.add_codes(space)
if space.group.changes:
    st.header("Merge, split and retire", anchor=False)
    codebook.restructure(space)
st.header("Questions", anchor=False)
codebook.edit_questions(space)
