"""What the browser is told of the queue, and of each response in it."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import streamlit as st

from coding.domain.decisions import Decision, Standing, Status
from coding.domain.resolution import opinions_by_coder, resolve_standing
from coding.domain.responses import Response
from coding.models.trained.predictor import Predictor
from coding.store import audits, decisions, responses
from coding.store.responses import UNDECIDED, Entry
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.safe_text import show_errors
from coding.ui.common.session import Workspace
from coding.workflows.review import recording, second_look
from coding.workflows.review.queues import Order, Queue, count_unjudged_codes, next_in_queue
from coding.workflows.suggestions import stored_models
from coding.workflows.suggestions.similarity import find_similar_coded

AHEAD = 60
BEHIND = 20
_ROWS = 6
_CALIBRATED = 10  # held-out responses
_PATIENCE = 0.6  # seconds spent on new explanations before the browser gets what there is


class CardPayload:
    def __init__(self, space: Workspace, queue: Queue) -> None:
        self.space, self.group, self.queue = space, space.group, queue
        self.asks = queue.asks(self.group)
        self.model = stored_models.active_model(space.database, self.group)
        looking = queue.order is Order.SECOND_LOOK
        self.doubts = (
            {doubt.key: doubt for doubt in second_look.open_doubts(space.database, self.group)} if looking else {}
        )
        with space.database.read() as db:
            found = audits.of_group(db, self.group.id)
        self.auditing = not all(audit.complete for audit in found)
        self.audited = {key for audit in found for key in audit.sample if self.asks}  # asked without any hint
        self.predictor = None
        with st.container(), show_errors():  # a damaged model must not stop the coding
            if self.model:
                _suggested(predictor := stored_models.open_model(self.group, self.model), Response("a trial"))
                self.predictor = predictor

    def for_browser(self) -> dict[str, Any]:
        group, coder = self.group, session.current_coder()
        with self.space.database.read() as db:
            counts, to_ask = responses.status_counts(db, group.id), count_unjudged_codes(db, group)
            made = decisions.latest_undoable(db, group.id, coder, BEHIND)
            logs = [decisions.log(db, decision.response) for decision in made]
            accepted = recording.recently_accepted(db, group, coder)
        queue = self._some(
            ahead := next_in_queue(self.space.database, group, self.queue, AHEAD, self.space.blind_view), self.asks
        )
        earlier = self._some([entry for d in made if (entry := self.space.entry(d.response))], ())
        history = [
            {"request": d.request, "before": self._before(d, log, card["blind"]), "card": card}
            for d, log, card in zip(made, logs, earlier, strict=False)
        ]
        focus = session.focused_response(self.space, "review")
        return {
            "group": group.id,
            "coder": coder,
            "codes": [
                {"id": code.id, "name": code.name, "definition": code.definition, "number": code.number}
                | {"parent": code.parent, "exclusive": code.exclusive, "unasked": to_ask.get(code, 0)}
                for code in group.codebook
            ],
            "mayAddCodes": roles.is_lead(),
            "oneCode": group.codebook.one_code,
            "chosen": asdict(self.queue),
            "queue": queue,
            "more": len(queue) < len(ahead),
            "history": history[::-1],
            "focus": focus and {"card": self._some([focus[0]], ())[0], "ticket": focus[1]},
            "coded": counts[Status.CODED],
            "skipped": counts[Status.SKIPPED],
            "doubts": len(self.doubts),
            "blind": len(self.space.blind_view.waiting),
            "disputed": counts[Status.DISPUTED],
            "total": sum(counts.values()) - counts[Status.BLANK],
            "accepted": accepted,
        }

    def _before(self, decision: Decision, log: list[Decision], blind: bool) -> dict[str, Any]:
        earlier = [other for other in log[: log.index(decision)] if other.coder == decision.coder or not blind]
        return _standing(resolve_standing(earlier, False, self.group.changes))

    def _some(self, entries: Sequence[Entry], asks: tuple[int, ...]) -> list[dict[str, Any]]:
        cards: list[dict[str, Any]] = []
        deadline = time.thread_time() + _PATIENCE
        for entry in entries:
            if len(cards) >= 5 and time.thread_time() > deadline:
                break
            cards.append(self._card(entry, asks))
        shown, names = [entry.response for entry in entries[: len(cards)]], self.group.codebook.names_of
        nearest = find_similar_coded(self.space.database, self.group, shown)  # outside the read, which holds up writers
        with self.space.database.read() as db:
            for card, similar in zip(cards, nearest, strict=True):
                visible = [] if card["blind"] or card["key"] in self.audited else self.space.blind_view.visible(similar)
                card["similar"] = [[e.response.text[:300], names(e.standing.codes), e.response.key] for e in visible]
                statuses = (Status.CODED,) if asks else UNDECIDED
                card["twins"] = (
                    0 if card["blind"] or self.auditing else responses.count_identical(db, card["key"], statuses)
                )
        return cards

    def _card(self, entry: Entry, asks: tuple[int, ...]) -> dict[str, Any]:
        response = entry.response
        if blind := self.queue.order is Order.BLIND or response.key in self.space.blind_view.hidden:
            with self.space.database.read() as db:
                entry = self.space.blind_view.masked(db, entry, always=True)
        card = {
            "blind": blind,
            "views": self._views(entry),
            "key": response.key,
            "answer": str(response.answer_hash),
            "id": response.id,
            "wave": response.wave,
            "question": response.question.label,
            "standing": _standing(entry.standing),
            "asks": asks or None,
            "remark": self._remark(entry, asks),
            "pieces": [[response.text, []]],
            "probabilities": {},
            "suggestion": None,
            "likely": None,
            "model": None,
        }
        if self.model and self.predictor and not asks and not blind:
            card |= _suggested(self.predictor, response) | {"model": self.model.id}
            measured = self.model.about.evaluation
            card["calibrated"] = bool(measured and measured.held_out >= _CALIBRATED)
        return card

    def _views(self, entry: Entry) -> list[tuple[str, list[int], str]]:
        """In a dispute: who gave what, and why."""
        if entry.standing.status is not Status.DISPUTED:
            return []
        with self.space.database.read() as db:
            views = opinions_by_coder(decisions.log(db, entry.response.key), self.group.changes).items()
        return [(who or "The file", sorted(view.codes), view.reason) for who, view in views]

    def _remark(self, entry: Entry, asks: tuple[int, ...]) -> str:
        names = self.group.codebook.names_of
        if entry.response.key in self.audited:
            return "This response is in the audit."
        if asks:
            return f"Coded as: {'; '.join(names(entry.standing.codes)) or 'no other code'}."
        if entry.standing.status is Status.DISPUTED:
            return "Coders disagree. The codes that they agree on are ticked; what you save is final."
        if (doubt := self.doubts.get(entry.response.key)) is None:
            return ""
        said = "".join(
            f"“{name}” was {'given' if doubt.given else 'not given'}, and a model that never saw this answer puts "
            f"it at {doubt.chance:.0%}."
            for name in names(frozenset([doubt.code]))
        )
        return "Identical answers were coded differently. " * doubt.outvoted + said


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
    explanation = predictor.explain(response)
    ids = dict(zip(predictor.codes, predictor.suggester.codebook.ids, strict=True))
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
        "suggestion": [ids[name] for name in explanation.suggested] or (None if explanation.incomplete else []),
        "incomplete": explanation.incomplete,
        "likely": [ids[name] for name in explanation.likeliest(_ROWS)],
    }
