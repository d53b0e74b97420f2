"""Edit a text and watch the prediction change. It is ordinary prediction, and stores nothing."""

from collections.abc import Sequence
from functools import lru_cache

import streamlit as st

from coding.domain.explanation import Explanation
from coding.domain.responses import Response
from coding.domain.tokens import changed_words, normalize_text, split_words, without_word
from coding.formats.word_chart import colour_limit
from coding.models.trained.predictor import Predictor
from coding.samples import anes
from coding.store import responses
from coding.store.responses import Filter
from coding.ui.common import charts, session
from coding.ui.common.safe_text import escape_markdown, show_message, show_muted, show_quote
from coding.ui.common.session import Workspace
from coding.ui.suggestions.inspect import choose_model, choose_response, codes_to_show
from coding.workflows.suggestions.stored_models import StoredModel, open_model

_RESPONSE, _TYPED, _PAPER = "A response", "A text of my own", "The paper's example"


def what_if(space: Workspace, models: Sequence[StoredModel]) -> None:
    asked = {question.name: question for question in space.group.questions}
    left, right = st.columns([3, 1], vertical_alignment="bottom")
    starts = [_RESPONSE, _TYPED, *[_PAPER] * (anes.PAPER_QUESTION in asked)]
    start = left.segmented_control("Start from", starts, default=_RESPONSE, required=True)
    with right:
        predictor = open_model(space.group, choose_model(space, models, "edited"))

    if start == _PAPER:
        original, edit = Response(anes.PAPER_SENTENCES[0], asked[anes.PAPER_QUESTION]), anes.PAPER_SENTENCES[1]
        show_muted("From section 4.3 of Card and Smith (2015), who take out “rights” and “rep.”.")
    elif start == _TYPED:
        edit = st.text_input("Your text", placeholder="Type a response, then press Enter")
        original = Response(edit, space.group.question(None))
    elif entry := choose_response(space, "what_if"):
        original, edit = entry.response, entry.response.text
    else:
        return
    if original.text.strip():
        _try_edits(space, predictor, original, edit)


@st.fragment
def _try_edits(space: Workspace, predictor: Predictor, original: Response, edit: str) -> None:
    edited = _editor(space, original, edit)
    with space.database.read() as db:
        hidden = responses.entries(db, space.group.id, Filter(keys=tuple(space.blind_view.hidden)))
        if {normalize_text(original.text), normalize_text(edited.text)} & {
            normalize_text(entry.response.text) for entry in hidden
        }:
            show_message("A response with this very text waits to be coded blind, so its suggestion is not shown.")
            return
    before, after = _explained(predictor, original), _explained(predictor, edited)
    _comparison(space, before, after, edited == Response(original.text, original.question))


@lru_cache(maxsize=8)
def _explained(predictor: Predictor, response: Response) -> Explanation:
    return predictor.explain(response)


def _editor(space: Workspace, original: Response, first_edit: str) -> Response:
    key = f"edit {space.scope} {original.key} {original.text}"
    st.session_state.setdefault(key, first_edit)

    def set_text(text: str) -> None:
        st.session_state[key] = text

    text_column, question_column = st.columns([3, 1])
    text = text_column.text_area("Edit the text, then press Ctrl+Enter or click outside it", key=key, height=112)
    names = [question.name for question in space.group.questions] or [""]
    name = question_column.selectbox("Question", names, names.index(original.question.name), key=f"question {key}")
    question = space.group.question(name or None)
    with question_column.container(horizontal=True):
        st.button("Reset", on_click=set_text, args=(original.text,), disabled=text == original.text)
        if original.key and st.button("Review it"):
            session.go_to_page("review", original.key)

    words, words_key = split_words(text), f"words {key} {text}"

    def remove_clicked() -> None:
        position = st.session_state[words_key]
        if position is not None and st.session_state[key] == text:  # a late click must not undo a newer edit
            set_text(without_word(text, words[position]))

    st.container(height=150 if len(words) > 45 else "content", border=False).pills(
        "Or click a word to remove it",
        range(len(words)),
        # Streamlit tells options apart by their labels, so repeats of a word differ in unseen trailing spaces.
        format_func=lambda i: (
            escape_markdown(words[i].text) + " " * sum(word.text == words[i].text for word in words[:i])
        ),
        key=words_key,
        on_change=remove_clicked,
    )
    show_muted(question.wording)
    return Response(text, question)


def _comparison(space: Workspace, before: Explanation, after: Explanation, unchanged: bool) -> None:
    gained = [code for code in after.suggested if code not in before.suggested]
    lost = [code for code in before.suggested if code not in after.suggested]

    def moved(code: str) -> str:
        return f"“{code}” ({before.probability(code):.0%} → {after.probability(code):.0%})"

    kinds = (("Now suggested", gained), ("No longer suggested", lost))
    changes = [f"{what}: {', '.join(map(moved, codes))}." for what, codes in kinds if codes]
    chances = [f"“{code}” ({after.probability(code):.0%})" for code in after.suggested]
    suggested = f"Suggested: {', '.join(chances) or 'no code'}."
    if any(after.probability(code) < 0.5 for code in after.suggested):
        suggested += " A code under 50% is suggested where it is still the best bet."
    show_message(suggested if unchanged else "\n".join([*(changes or ["The same codes are suggested."]), suggested]))
    codes = [code for code in codes_to_show(space, [before, after]) if code in before.codes]
    limit = colour_limit([before, after], codes)
    if unchanged:
        charts.show_words(before, codes, limit)
    else:
        removed, added = changed_words(before.text, after.text)
        change = st.container()  # the words go out first, and the charts as each is ready
        st.subheader("Before", anchor=False)
        show_quote(before.text, removed, "del")
        earlier = st.container()
        st.subheader("After", anchor=False)
        show_quote(after.text, added, "ins")
        with change:
            charts.show_figure(charts.change_chart(before, after, codes))
        charts.show_words(after, codes, limit, added)
        with earlier:
            charts.show_words(before, codes, limit, removed)
    st.caption(f"{charts.READINGS[before.unit]} ✓ marks a suggested code. Nothing on this page is stored.")
