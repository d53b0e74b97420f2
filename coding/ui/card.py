"""The review card: what the browser is sent, so that it can go on without waiting for the server."""

import time
from collections.abc import Iterable
from functools import lru_cache
from typing import Any

import streamlit as st

from coding.domain.decisions import Standing, Status, opinions, settle
from coding.domain.responses import Response
from coding.models.predictor import Predictor
from coding.store import decisions, responses
from coding.store.responses import Entry
from coding.ui import outbox, session
from coding.ui.session import Workspace
from coding.ui.text import errors_shown
from coding.workflows import catalogue, reviewing

AHEAD = 60
BEHIND = 20
_ROWS = 6
_PATIENCE = 1.0  # seconds spent on new explanations before the browser gets what there is


@st.fragment
def review_card() -> None:
    with errors_shown():
        space = session.workspace()
        key = outbox.component_key("card", space)
        answer = outbox.receive(space.database, key)
        if (wanted := outbox.message(key).get("whatIf")) and not answer["error"]:
            session.go("what_if", wanted)
        component = st.components.v2.component(
            "review_card",
            html=outbox.asset("card.html"),
            css=outbox.asset("card.css"),
            js=outbox.asset("outbox.js", "deck.js", "card.js"),
        )
        cards = _Cards(space).for_browser()
        component(key=key, data=answer | cards, on_message_change=lambda: None)


class _Cards:
    def __init__(self, space: Workspace) -> None:
        self.space, self.group = space, space.group
        self.model = catalogue.find_model(space.database, self.group) if self.group.active_model else None
        self.predictor = None
        with st.container(), errors_shown():  # a damaged model must not stop the coding
            self.predictor = catalogue.open_model(self.group, self.model) if self.model else None

    def for_browser(self) -> dict[str, Any]:
        with self.space.database.read() as db:
            counts = responses.status_counts(db, self.group.id)
            queue = reviewing.queue(db, self.group, AHEAD)
            made = decisions.undoable(db, self.group.id, session.coder(), BEHIND)
            logs = [decisions.log(db, decision.response) for decision in made]
        history = [
            {"request": decision.request, "before": _standing(settle(log[: log.index(decision)], False)), "card": card}
            for decision, log, card in zip(
                made, logs, self._some(self.space.entry(d.response) for d in made), strict=False
            )
        ]
        focus = session.focus(self.space, "review")
        return {
            "group": self.group.id,
            "coder": session.coder(),
            "codes": [
                {"id": code.id, "name": code.name, "definition": code.definition} for code in self.group.codebook
            ],
            "queue": self._some(queue),
            "history": history[::-1],
            "focus": focus and {"card": self._card(focus[0]), "ticket": focus[1]},
            "coded": counts[Status.CODED],
            "skipped": counts[Status.SKIPPED],
            "total": sum(counts.values()) - counts[Status.BLANK],
        }

    def _some(self, entries: Iterable[Entry | None]) -> list[dict[str, Any]]:
        cards: list[dict[str, Any]] = []
        deadline = time.thread_time() + _PATIENCE
        for entry in filter(None, entries):
            if len(cards) >= 3 and time.thread_time() > deadline:
                break
            cards.append(self._card(entry))
        return cards

    def _card(self, entry: Entry) -> dict[str, Any]:
        response = entry.response
        standing = _standing(entry.standing)
        if entry.standing.status is Status.DISPUTED:
            with self.space.database.read() as db:
                views = opinions(decisions.log(db, response.key)).items()
            names = self.group.codebook.names_of
            standing["who"] = "; ".join(
                f"{who or 'imported'} gave {', '.join(names(view.codes)) or 'no code'}" for who, view in views
            )
        card = {
            "key": response.key,
            "id": response.id,
            "wave": response.wave,
            "question": response.question.label,
            "standing": standing,
            "pieces": [[response.text, []]],
            "probabilities": {},
            "suggestion": None,
            "likely": None,
            "model": None,
        }
        if self.model and self.predictor:
            card |= _suggested(self.predictor, response) | {"model": self.model.id}
        return card


def _standing(standing: Standing) -> dict[str, Any]:
    return {
        "status": standing.status.value,
        "codes": sorted(standing.codes) if standing.judged else None,
        "who": standing.coder,
        "unsure": standing.unsure,
        "reason": standing.reason,
        "last": standing.last_request,
    }


@lru_cache(maxsize=4 * (AHEAD + BEHIND))
def _suggested(predictor: Predictor, response: Response) -> dict[str, Any]:
    """The text goes as pieces, since JavaScript counts an emoji's length differently."""
    explanation, ids = (
        predictor.explain(response),
        dict(zip(predictor.codes, predictor.suggester.codebook.ids, strict=True)),
    )
    behind: dict[int, list[int]] = {}
    for name in explanation.likeliest(2 * _ROWS):
        for position in explanation.evidence(name):
            behind.setdefault(position, []).append(ids[name])
    pieces, end = [], 0
    for position, codes in sorted(behind.items()):
        word = explanation.words[position]
        pieces += [[explanation.text[end : word.start], []], [word.text, codes]]
        end = word.end
    return {
        "pieces": [*pieces, [explanation.text[end:], []]],
        "probabilities": dict(zip(ids.values(), explanation.probabilities.round(2).tolist(), strict=True)),
        "suggestion": [ids[name] for name in explanation.suggested],
        "likely": [ids[name] for name in explanation.likeliest(_ROWS)],
    }
