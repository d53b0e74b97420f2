"""The What-if page: edit a text and watch the prediction change. It is ordinary prediction, and stores nothing."""

from collections.abc import Sequence
from functools import lru_cache

import streamlit as st

from coding.domain.explanation import Explanation
from coding.domain.responses import Response
from coding.domain.tokens import changed_words, normalize_text, split_words, without_word
from coding.formats.word_chart import colour_limit
from coding.models.trained.predictor import Predictor
from coding.samples import anes
from coding.store.responses import Filter
from coding.ui.common import charts, session
from coding.ui.common.safe_text import escape_markdown, show_message, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.ui.suggestions.pickers import choose_codes, choose_model, choose_response
from coding.workflows.review.browsing import list_entries
from coding.workflows.suggestions.stored_models import StoredModel, open_model

_FROM_RESPONSE = "A response"
_FROM_TYPED_TEXT = "A text of my own"
_FROM_PAPER = "The paper's example"
_MAX_WORDS_UNSCROLLED = 45  # with more, the words to click go in a box that scrolls


def what_if(workspace: Workspace, models: Sequence[StoredModel]) -> None:
    """Show the What-if page."""
    questions = {question.name: question for question in workspace.group.questions}
    start_column, model_column = st.columns([3, 1], vertical_alignment="bottom")
    starts = [_FROM_RESPONSE, _FROM_TYPED_TEXT]
    if anes.PAPER_QUESTION in questions:
        starts.append(_FROM_PAPER)
    start = start_column.segmented_control("Start from", starts, default=_FROM_RESPONSE, required=True)
    with model_column:
        predictor = open_model(workspace.group, choose_model(workspace, models, "edited"))

    if start == _FROM_PAPER:
        original = Response(anes.PAPER_SENTENCES[0], questions[anes.PAPER_QUESTION])
        first_edit = anes.PAPER_SENTENCES[1]
        show_muted("From section 4.3 of Card and Smith (2015), who take out “rights” and “rep.”.")
    elif start == _FROM_TYPED_TEXT:
        first_edit = st.text_input("Your text", placeholder="Type a response, then press Enter")
        original = Response(first_edit, workspace.group.question(None))
    elif entry := choose_response(workspace, "what_if"):
        original = entry.response
        first_edit = original.text
    else:
        return
    if original.text.strip():
        _edit_and_compare(workspace, predictor, original, first_edit)


@st.fragment
def _edit_and_compare(workspace: Workspace, predictor: Predictor, original: Response, first_edit: str) -> None:
    edited = _show_editor(workspace, original, first_edit)
    if _awaits_blind_coding(workspace, [original.text, edited.text]):
        show_message("A response with this very text waits to be coded blind, so its suggestion is not shown.")
        return
    before = _explain(predictor, original)
    after = _explain(predictor, edited)
    is_unchanged = edited == Response(original.text, original.question)
    show_message(_describe_suggestion(after) if is_unchanged else _describe_change(before, after))
    if predictor.uses_opinions:
        st.caption("The language model's part is left out here, before and after, since it has not read your edits.")
    codes = [code for code in choose_codes(workspace, [before, after]) if code in before.codes]
    limit = colour_limit([before, after], codes)
    if is_unchanged:
        charts.show_words(before, codes, limit)
    else:
        _show_before_and_after(before, after, codes, limit)
    st.caption(f"{charts.CHART_CAPTIONS[before.unit]} ✓ marks a suggested code. Nothing on this page is stored.")


def _awaits_blind_coding(workspace: Workspace, texts: Sequence[str]) -> bool:
    """Return whether one of the texts is that of a response whose suggestion this coder must not see."""
    hidden = list_entries(workspace.database, workspace.group, Filter(keys=tuple(workspace.blind_view.hidden)))
    hidden_texts = {normalize_text(entry.response.text) for entry in hidden}
    return any(normalize_text(text) in hidden_texts for text in texts)


@lru_cache(maxsize=8)
def _explain(predictor: Predictor, response: Response) -> Explanation:
    return predictor.explain(response)


def _show_editor(workspace: Workspace, original: Response, first_edit: str) -> Response:
    """Show the widgets that change the text and the question, and return the response as edited."""
    text_key = f"edit {workspace.scope} {original.key} {original.text}"
    st.session_state.setdefault(text_key, first_edit)

    def reset_text() -> None:
        st.session_state[text_key] = original.text

    text_column, question_column = st.columns([3, 1])
    text = text_column.text_area(
        "Edit the text, then press Ctrl+Enter or click outside it", key=text_key, height=112, persist_state="session"
    )
    names = [question.name for question in workspace.group.questions] or [""]
    name = question_column.selectbox("Question", names, names.index(original.question.name), key=f"question {text_key}")
    question = workspace.group.question(name or None)
    with question_column.container(horizontal=True):
        st.button("Reset", on_click=reset_text, disabled=text == original.text)
        if original.key and st.button("Review it"):
            session.go_to_page("review", original.key)
    _show_removable_words(text, text_key)
    show_muted(question.wording)
    return Response(text, question)


def _show_removable_words(text: str, text_key: str) -> None:
    """Show each word as a button that removes it from the text area with `text_key`."""
    words = split_words(text)
    words_key = f"words {text_key} {text}"

    def remove_clicked() -> None:
        position = st.session_state[words_key]
        if position is not None and st.session_state[text_key] == text:  # a late click must not undo a newer edit
            st.session_state[text_key] = without_word(text, words[position])

    def label_word(position: int) -> str:
        # Streamlit tells options apart by their labels, so repeats of a word differ in unseen trailing spaces.
        earlier_repeats = sum(word.text == words[position].text for word in words[:position])
        return escape_markdown(words[position].text) + " " * earlier_repeats

    box = st.container(height=150 if len(words) > _MAX_WORDS_UNSCROLLED else "content", border=False)
    box.pills(
        "Or click a word to remove it",
        range(len(words)),
        format_func=label_word,
        key=words_key,
        on_change=remove_clicked,
    )


def _describe_suggestion(explanation: Explanation) -> str:
    codes = [f"“{code}” ({explanation.probability(code):.0%})" for code in explanation.suggested]
    sentence = f"Suggested: {', '.join(codes) or 'no code'}."
    if any(explanation.probability(code) < 0.5 for code in explanation.suggested):
        sentence += " A code under 50% is suggested where it is still the best bet."
    return sentence


def _describe_change(before: Explanation, after: Explanation) -> str:
    def describe_codes(codes: list[str]) -> str:
        return ", ".join(f"“{code}” ({before.probability(code):.0%} → {after.probability(code):.0%})" for code in codes)

    gained = [code for code in after.suggested if code not in before.suggested]
    lost = [code for code in before.suggested if code not in after.suggested]
    lines = []
    if gained:
        lines.append(f"Now suggested: {describe_codes(gained)}.")
    if lost:
        lines.append(f"No longer suggested: {describe_codes(lost)}.")
    if not lines:
        lines.append("The same codes are suggested.")
    return "\n".join([*lines, _describe_suggestion(after)])


def _show_before_and_after(before: Explanation, after: Explanation, codes: list[str], limit: float) -> None:
    """Show both texts at once, and then each chart in its place as it is ready."""
    removed, added = changed_words(before.text, after.text)
    change_slot = st.container()
    st.subheader("Before", anchor=False)
    show_quote(before.text, removed, "del")
    before_slot = st.container()
    st.subheader("After", anchor=False)
    show_quote(after.text, added, "ins")
    with change_slot:
        charts.show_figure(charts.change_chart(before, after, codes))
    charts.show_words(after, codes, limit, added)
    with before_slot:
        charts.show_words(before, codes, limit, removed)
