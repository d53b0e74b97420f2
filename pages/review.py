import streamlit as st

from coding.ui import review, session
from coding.ui.card import review_card

space = session.workspace()
if not space.group.codebook:
    st.info("There are no codes to choose from yet.")
    session.link("themes", "Find themes in the responses")
    session.link("codebook", "Write or upload a codebook")
    st.stop()
review.prepare_suggestions(space)
review.start_blind_if_due(space)
review_card()
review.about_the_model(space)
