"""The data that the review card's script is sent: the queue, and a card for each response in it."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache
from typing import Any

import streamlit as st

from coding.domain.codebook import Code
from coding.domain.decisions import Standing, Status
from coding.domain.opinions import Opinion, describe_opinion
from coding.domain.resolution import opinions_by_coder, resolve_standing
from coding.domain.responses import Response
from coding.models.trained.predictor import Predictor
from coding.store.responses import Entry
from coding.ui.auth import roles
from coding.ui.common import session
from coding.ui.common.safe_text import show_errors
from coding.ui.common.session import Workspace
from coding.workflows.audit.sampling import list_audits
from coding.workflows.review import browsing, history, second_look
from coding.workflows.review.blind_view import mask_entry
from coding.workflows.review.code_keys import CODE_KEYS, read_code_keys
from coding.workflows.review.history import UndoableDecision
from coding.workflows.review.queues import Order, Queue, count_unjudged_codes, next_in_queue
from coding.workflows.review.second_look import Doubt
from coding.workflows.suggestions import stored_models
from coding.workflows.suggestions.opinions import opinions_on
from coding.workflows.suggestions.similarity import find_similar_coded

_CARDS_AHEAD = 60  # sent ahead of time, so that a key press never waits for the server
_CARDS_BEHIND = 20  # the coder's latest decisions, which the card can go back to and undo
_MIN_CARDS = 5  # are always sent, however long their explanations take
_EXPLAINING_SECONDS = 0.6  # after this much time on new explanations, the browser gets the cards that are ready
_LIKELY_CODES = 6  # the number of codes that a card lists for being likely
_CODES_WITH_EVIDENCE = 2 * _LIKELY_CODES  # the number of likeliest codes whose words can be highlighted
_MIN_HELD_OUT_FOR_CALIBRATION = 10  # with fewer held-out responses, probabilities are not presented as calibrated
_MAX_SIMILAR_TEXT_LENGTH = 300  # characters

Card = dict[str, Any]


class CardPayload:
    """Builds the data for one run of the review card. The keys of its dictionaries are read in `assets/review/`."""

    def __init__(self, workspace: Workspace, queue: Queue) -> None:
        self._workspace = workspace
        self._database = workspace.database
        self._group = workspace.group
        self._queue = queue
        self._asked_codes = queue.asked_codes(self._group)
        self._model = stored_models.active_model(self._database, self._group)
        self._doubts: dict[int, Doubt] = {}
        if queue.order is Order.SECOND_LOOK:
            self._doubts = {doubt.key: doubt for doubt in second_look.open_doubts(self._database, self._group)}
        audits = list_audits(self._database, self._group)
        self._audited_keys: set[int] = set()  # a new code is asked about these responses without any hint
        if self._asked_codes:
            self._audited_keys = {key for audit in audits for key in audit.sample}
        self._predictor = self._open_predictor()

    def for_browser(self) -> dict[str, Any]:
        """Return the codebook, the next cards, the coder's latest decisions and the counts, ready to send as JSON."""
        database = self._database
        group = self._group
        coder = session.current_coder()
        counts = browsing.count_by_status(database, group)
        unjudged_counts = count_unjudged_codes(database, group)
        undoable = history.list_undoable(database, group, coder, _CARDS_BEHIND)
        accepted = history.count_recently_accepted(database, group, coder)
        upcoming = next_in_queue(database, group, self._queue, _CARDS_AHEAD, self._workspace.blind_view)
        cards = self._build_cards(upcoming, self._asked_codes)
        return {
            "group": group.id,
            "coder": coder,
            "codes": [_code_fields(code, unjudged_counts.get(code, 0)) for code in group.codebook],
            "keys": read_code_keys(database, group, coder),
            "freeKeys": CODE_KEYS,
            "mayAddCodes": roles.is_lead(),
            "oneCode": group.codebook.one_code,
            "chosen": asdict(self._queue),
            "queue": cards,
            "more": len(cards) < len(upcoming),
            "history": self._build_history(undoable),
            "focus": self._build_focus(),
            "coded": counts[Status.CODED],
            "skipped": counts[Status.SKIPPED],
            "doubts": len(self._doubts),
            "blind": len(self._workspace.blind_view.waiting),
            "disputed": counts[Status.DISPUTED],
            "total": sum(counts.values()) - counts[Status.BLANK],
            "accepted": accepted,
        }

    def _open_predictor(self) -> Predictor | None:
        """Open the active model and try it once. A damaged model is reported, and must not stop the coding."""
        with st.container(), show_errors():
            if self._model:
                predictor = stored_models.open_model(self._group, self._model)
                _suggestion_fields(predictor, Response("a trial"))
                return predictor
        return None

    def _build_history(self, undoable: Sequence[UndoableDecision]) -> list[dict[str, Any]]:
        """Return the coder's latest decisions, oldest first, each with its card and the standing that undo restores."""
        entries = [self._workspace.entry(decision.response) for decision, *_ in undoable]
        cards = self._build_cards([entry for entry in entries if entry], asked_codes=())
        steps = []
        for (decision, earlier, together), card in zip(undoable, cards, strict=False):  # time may have run out
            visible_log = [other for other in earlier if other.coder == decision.coder or not card["blind"]]
            before = resolve_standing(visible_log, blank=False, changes=self._group.changes)
            steps.append(
                {"request": decision.request, "before": _standing_fields(before), "card": card, "together": together}
            )
        return steps[::-1]

    def _build_focus(self) -> dict[str, Any] | None:
        """Return the card of the response that another page sent here, if any."""
        focus = session.focused_response(self._workspace, "review")
        if focus is None:
            return None
        entry, ticket = focus
        is_to_be_asked = entry.standing.decided and not entry.standing.judged.issuperset(self._asked_codes)
        [card] = self._build_cards([entry], self._asked_codes if is_to_be_asked else ())
        return {"card": card, "ticket": ticket}

    def _build_cards(self, entries: Sequence[Entry], asked_codes: tuple[int, ...]) -> list[Card]:
        """Return the cards of the first entries, as many as there is time to explain."""
        cards: list[Card] = []
        deadline = time.thread_time() + _EXPLAINING_SECONDS
        opinions = opinions_on(self._database, self._group, [entry.response for entry in entries])
        for entry, opinion in zip(entries, opinions, strict=True):
            if len(cards) >= _MIN_CARDS and time.thread_time() > deadline:
                break
            cards.append(self._build_card(entry, asked_codes, opinion))
        self._add_similar_responses(cards, [entry.response for entry in entries[: len(cards)]])
        self._add_identical_counts(cards, coded=bool(asked_codes))
        return cards

    def _add_similar_responses(self, cards: Sequence[Card], responses: list[Response]) -> None:
        names_of = self._group.codebook.names_of
        for card, similar in zip(cards, find_similar_coded(self._database, self._group, responses), strict=True):
            hides_hints = card["blind"] or card["key"] in self._audited_keys
            visible = [] if hides_hints else self._workspace.blind_view.visible(similar)
            card["similar"] = [
                [entry.response.text[:_MAX_SIMILAR_TEXT_LENGTH], names_of(entry.standing.codes), entry.response.key]
                for entry in visible
            ]

    def _add_identical_counts(self, cards: Sequence[Card], *, coded: bool) -> None:
        keys = [card["key"] for card in cards if not card["blind"]]
        counts = browsing.count_identical_answers(self._database, keys, coded=coded)
        for card in cards:
            card["identical"] = counts.get(card["key"], 0)

    def _build_card(self, entry: Entry, asked_codes: tuple[int, ...], opinion: Opinion | None) -> Card:
        response = entry.response
        blind_view = self._workspace.blind_view
        blind = self._queue.order is Order.BLIND or response.key in blind_view.hidden
        if blind:
            entry = mask_entry(self._database, blind_view, entry)
        card = {
            "blind": blind,
            "mayExplain": bool(self._predictor) and not blind and response.key not in self._audited_keys,
            "views": self._disputed_opinions(entry),
            "key": response.key,
            "answer": str(response.answer_hash),
            "id": response.id,
            "wave": response.wave,
            "question": response.question.label,
            "standing": _standing_fields(entry.standing),
            "asks": asked_codes or None,
            "remark": self._remark(entry, asked_codes),
            "opinion": "",
            "pieces": [[response.text, []]],
            "probabilities": {},
            "suggestion": None,
            "likely": None,
            "model": None,
        }
        if self._model and self._predictor and not asked_codes and not blind:
            evaluation = self._model.about.evaluation
            card |= _suggestion_fields(self._predictor, response, opinion)
            if opinion and card["suggestion"] is not None:
                card["opinion"] = describe_opinion(opinion, self._group.codebook)
            card["model"] = self._model.id
            card["calibrated"] = bool(evaluation and evaluation.held_out >= _MIN_HELD_OUT_FOR_CALIBRATION)
        return card

    def _disputed_opinions(self, entry: Entry) -> list[tuple[str, list[int], str]]:
        """Return each coder's name, codes and reason if the response is disputed, and otherwise nothing."""
        if entry.standing.status is not Status.DISPUTED:
            return []
        opinions = opinions_by_coder(history.list_decisions(self._database, entry.response.key), self._group.changes)
        return [(coder or "The file", sorted(opinion.codes), opinion.reason) for coder, opinion in opinions.items()]

    def _remark(self, entry: Entry, asked_codes: tuple[int, ...]) -> str:
        """Return the line that tells the coder why this response is in front of them, if that needs saying."""
        names_of = self._group.codebook.names_of
        if entry.response.key in self._audited_keys:
            return "This response is in the audit."
        if asked_codes:
            return f"Coded as: {'; '.join(names_of(entry.standing.codes)) or 'no other code'}."
        if entry.standing.status is Status.DISPUTED:
            return "Coders disagree. The codes that they agree on are ticked; what you save is final."
        doubt = self._doubts.get(entry.response.key)
        if doubt is None:
            return ""
        remark = "Identical answers were coded differently. " if doubt.outvoted else ""
        for name in names_of(frozenset([doubt.code])):  # none, if the code has left the codebook since
            remark += (
                f"“{name}” was {'given' if doubt.given else 'not given'}, and a model that never saw this answer puts "
                f"it at {doubt.probability:.0%}."
            )
        return remark


def _code_fields(code: Code, unjudged_count: int) -> dict[str, Any]:
    return {
        "id": code.id,
        "name": code.name,
        "definition": code.definition,
        "number": code.number,
        "parent": code.parent,
        "exclusive": code.exclusive,
        "unasked": unjudged_count,
    }


def _standing_fields(standing: Standing) -> dict[str, Any]:
    return {
        "status": standing.status.value,
        "codes": sorted(standing.codes) if standing.judged else None,
        "who": standing.coder,
        "unsure": standing.unsure,
        "reason": standing.reason,
        "last": standing.last_request,
    }


@lru_cache(maxsize=4 * (_CARDS_AHEAD + _CARDS_BEHIND))
def _suggestion_fields(predictor: Predictor, response: Response, opinion: Opinion | None = None) -> dict[str, Any]:
    """Return a card's suggestion, its probabilities, and its text with the codes that each word is evidence for.

    The text goes as pieces rather than as offsets, because JavaScript counts an emoji's length differently.
    """
    explanation = predictor.explain(response, opinion)
    id_by_name = dict(zip(predictor.codes, predictor.suggester.codebook.ids, strict=True))
    codes_by_position: dict[int, list[int]] = {}
    for name in explanation.likeliest(_CODES_WITH_EVIDENCE):
        for position in explanation.evidence(name):
            codes_by_position.setdefault(position, []).append(id_by_name[name])
    pieces = []
    end = 0
    for position, codes in sorted(codes_by_position.items()):
        word = explanation.words[position]
        pieces += [[explanation.text[end : word.start], []], [word.text, codes]]
        end = word.end
    pieces.append([explanation.text[end:], []])
    suggested = [id_by_name[name] for name in explanation.suggested]
    return {
        "pieces": pieces,
        "probabilities": dict(zip(id_by_name.values(), explanation.probabilities.round(2).tolist(), strict=True)),
        "suggestion": None if explanation.incomplete and not suggested else suggested,
        "incomplete": explanation.incomplete,
        "likely": [id_by_name[name] for name in explanation.likeliest(_LIKELY_CODES)],
    }
