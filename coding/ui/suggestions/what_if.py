"""The What-if page: edit a text and watch the prediction change. It is ordinary prediction, and stores nothing."""

from collections.abc import Sequence

import streamlit as st

from coding.domain.responses import Response
from coding.models.base.cache import fingerprint
from coding.samples import anes
from coding.ui.auth import live, roles
from coding.ui.common import session
from coding.ui.common.components import load_component
from coding.ui.common.safe_text import show_muted
from coding.ui.common.session import Workspace
from coding.ui.suggestions.live_answers import WhatIfAnswers
from coding.ui.suggestions.pickers import choose_model, choose_response
from coding.workflows.suggestions.stored_models import StoredModel

_FROM_RESPONSE = "A response"
_FROM_TYPED_TEXT = "A text of my own"
_FROM_PAPER = "The paper's example"


def what_if(workspace: Workspace, models: Sequence[StoredModel]) -> None:
    """Show the What-if page."""
    questions = {question.name: question for question in workspace.group.questions}
    starts = [_FROM_RESPONSE, _FROM_TYPED_TEXT, *([_FROM_PAPER] if anes.PAPER_QUESTION in questions else [])]
    with st.container(horizontal=True, vertical_alignment="center"):
        start = st.selectbox("Start from", starts, width=190, label_visibility="collapsed")
        original = Response("", workspace.group.question(None))
        first_edit = None
        if start == _FROM_PAPER:
            original = Response(anes.PAPER_SENTENCES[0], questions[anes.PAPER_QUESTION])
            first_edit = anes.PAPER_SENTENCES[1]
            show_muted("From section 4.3 of Card and Smith (2015), who take out “rights” and “rep.”.")
        elif start == _FROM_TYPED_TEXT:
            show_muted("Type any text. Pin it, and changes are counted from there.")
        elif entry := choose_response(workspace, "what_if"):
            original = entry.response
        model = choose_model(workspace, models, "edited")

    answers = WhatIfAnswers(workspace, model, session.current_coder(), may_download=roles.is_lead())
    data = {
        "address": live.offer(answers),
        "subject": fingerprint([workspace.scope, start, original.key, original.text]),
        "model": fingerprint([model.folder, workspace.group.codebook]),
        "original": {"text": original.text, "question": original.question.name},
        "firstEdit": first_edit,
        "questions": [(question.name, question.label) for question in workspace.group.questions],
        "codebook": workspace.group.codebook.names,
        "hasCard": bool(original.key),
        "figureName": f"{workspace.name}-what-if.svg" if roles.is_lead() else "",
    }
    component = load_component("what_if/editor", "what_if/asker.js", "what_if/words.js", "what_if/pins.js")
    if component(key="what_if", data=data, on_back_change=lambda: None).back:
        session.go_to_page("review", original.key)
    if model.about.calibration.trust:
        st.caption("The language model's part is left out here, since it has not read your edits.")
