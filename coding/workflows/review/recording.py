"""Recording what a coder decides."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from coding.domain.codebook import Code
from coding.domain.decisions import Action, Decision, Source, Status
from coding.domain.errors import RejectedDecisionError, SurveyCoderError
from coding.domain.groups import Group
from coding.domain.resolution import opinions_by_coder, resolve_standing
from coding.store import audits, blinding, codes, decisions, groups, responses
from coding.store.database import Connection, Database
from coding.store.responses import UNDECIDED, Filter
from coding.workflows.codebook.editing import add_or_update_codes, restore_retired_codes
from coding.workflows.codebook.files import validate_codes


@dataclass(frozen=True)
class DecisionRequest:
    """A decision, and what the coder asked for with it."""

    decision: Decision
    propagate: bool = False
    """Copy it to identical answers that no person has decided."""
    new_codes: tuple[str, ...] = ()
    """Names to give too, added to the codebook if need be."""
    one_question: bool = False
    """It answers for some codes only, on a response that is coded already."""
    blind: bool = False
    """Nothing of the response's history was on screen, and nothing of it is to be told."""


def record_decisions(database: Database, group: Group, made: Sequence[DecisionRequest]) -> list[str]:
    """Commit the decisions, and return what their coder should be told. A request that is there already is not
    written again."""
    notices = []
    with database.write() as db:
        group = groups.get(db, group.id)
        ever = {*group.codebook.ids, *(code.id for code in codes.of_group(db, group.id, active=False))}
        for one in made:
            decision = replace(one.decision, request=one.decision.request or uuid.uuid4().hex)
            entry = next(responses.entries(db, group.id, Filter(keys=(decision.response,))), None)
            if entry is None or not decision.codes <= decision.judged <= ever:
                raise RejectedDecisionError(
                    "A decision was not saved: its response or one of its codes is not in the group."
                )
            if not decision.coder.strip():
                raise RejectedDecisionError("A decision needs the name of its coder. Give one.")
            log = decisions.log(db, decision.response)
            requests = [earlier.request for earlier in log]
            if any(other.request == decision.undoes and other.coder != decision.coder for other in log):
                raise RejectedDecisionError("Only its own coder can undo a decision. Code the response again instead.")
            if decision.request in requests:
                log = log[: requests.index(decision.request)]
            else:
                if one.new_codes:
                    group, decision = _with_new_codes(db, group, decision, one.new_codes)
                    ever |= decision.codes
                _write(db, group, replace(one, decision=decision), log)
            if decision.action is Action.CODE and not one.blind and _overtaken(decision, log):
                notices.append(
                    f"Response {entry.response.id} was changed elsewhere while you had it open. Both decisions are "
                    "in its history; check it under Data, Browse."
                )
    return notices


def _with_new_codes(db: Connection, group: Group, decision: Decision, names: Sequence[str]) -> tuple[Group, Decision]:
    try:
        for name in names:
            if restore_retired_codes(db, group, code := validate_codes([Code(name)])):
                group = groups.get(db, group.id)
                decisions.resolve_all_standings(db, group.id, group.changes)
            add_or_update_codes(db, group, code, decision.coder)
            group = groups.get(db, group.id)
    except SurveyCoderError as error:
        raise RejectedDecisionError(str(error)) from None
    new = frozenset(map(group.code_id, names))
    return group, replace(decision, codes=decision.codes | new, judged=decision.judged | new)


def _write(db: Connection, group: Group, made: DecisionRequest, log: Sequence[Decision]) -> None:
    decision = made.decision
    source = _source(group, replace(decision, after=None) if made.blind else decision, log)
    if source is Source.BLIND and blinding.keys_shown_to(db, decision.coder, [decision.response]):
        source = Source.CORRECTED
    decisions.append(db, replace(decision, source=source), group.changes)
    if decision.suggestion is not None or (source and source.assisted):
        blinding.record_shown(db, decision.coder, [decision.response])
    if any(other.action is Action.REOPEN for other in _unseen(decision, log)):  # made on the old text
        decisions.append(db, Decision(decision.response, Action.UNDO, undoes=decision.request), group.changes)
    elif decision.action is Action.UNDO:
        for other in decisions.rest_of_batch(db, decision.undoes):
            undo = Decision(
                other.response, Action.UNDO, coder=decision.coder, source=other.source, undoes=other.request
            )
            decisions.append(db, replace(undo, batch=decision.request), group.changes)
    elif decision.action is Action.CODE:
        copy = Decision(0, Action.CODE, decision.codes, decision.judged, decision.coder, Source.PROPAGATED)
        for key in _to_copy_to(db, group, made):
            decisions.append(db, replace(copy, response=key, batch=decision.batch or decision.request), group.changes)


def _to_copy_to(db: Connection, group: Group, made: DecisionRequest) -> list[int]:
    """A copy never outranks a person's own judgement, so one further answer can go to every coded twin.

    Nothing is copied within an open audit's frame, nor to an audited or automatic response, nor from a blind one.
    """
    if not made.propagate or made.blind:
        return []
    twins = responses.identical_answers(db, made.decision.response)
    if made.one_question:
        keys = {key for key, status, source in twins if status is Status.CODED and source is not Source.AUTOMATIC}
    else:
        keys = {key for key, status, source in twins if status in UNDECIDED or source is Source.PROPAGATED}
    for audit in audits.of_group(db, group.id) if keys else ():
        keys -= set(audit.sample) if audit.complete else audits.within_frame(db, audit.id, keys)
    return sorted(keys)


def _unseen(decision: Decision, log: Sequence[Decision]) -> Sequence[Decision]:
    """What happened to the response after the coder saw it."""
    if decision.after is None:
        return []
    requests = [earlier.request for earlier in log]
    return log[requests.index(decision.after) + 1 :] if decision.after in requests else log


def _overtaken(decision: Decision, log: Sequence[Decision]) -> bool:
    return any(
        other.action is Action.REOPEN
        or (
            other.action is Action.CODE
            and other.source is not None
            and other.source.by_person
            and _differ(other, decision)
        )
        for other in _unseen(decision, log)
    )


def _differ(one: Decision, other: Decision) -> bool:
    return one.codes & other.judged != other.codes & one.judged


def _source(group: Group, decision: Decision, log: Sequence[Decision]) -> Source | None:
    if decision.action is not Action.CODE:
        return None
    seen = [] if decision.after is None or _overtaken(decision, log) else log
    views = [
        (coder, view) for coder, view in opinions_by_coder(seen, group.changes).items() if view.judged & decision.judged
    ]
    others, before = (
        [view for coder, view in views if coder != decision.coder],
        resolve_standing(seen, False, group.changes),
    )
    overrules = any(view.coder and _differ(view, decision) for view in others)
    if overrules or (views and (before.status is Status.DISPUTED or before.source is Source.ADJUDICATED)):
        return Source.ADJUDICATED
    if decision.suggestion is not None:
        return Source.ACCEPTED if decision.codes == decision.suggestion else Source.CORRECTED
    if others or (before.judged & decision.judged and before.source not in (Source.BLIND, Source.IMPORTED)):
        return Source.ACCEPTED if decision.codes == before.codes & decision.judged else Source.CORRECTED
    return Source.BLIND


def record_batch(database: Database, group: Group, made: Sequence[DecisionRequest]) -> list[str]:
    """One undo takes them all back."""
    first = uuid.uuid4().hex
    return record_decisions(
        database,
        group,
        [
            replace(one, decision=replace(one.decision, request=first * (i == 0), batch=first))
            for i, one in enumerate(made)
        ],
    )


def settle_dispute(database: Database, group: Group, key: int, given: Iterable[int], coder: str, reason: str) -> None:
    with database.read() as db:
        entry = next(responses.entries(db, group.id, Filter(keys=(key,), statuses=(Status.DISPUTED,))), None)
    if entry is None:
        raise SurveyCoderError(f"No response with the key {key} is in dispute. Choose one whose status is “disputed”.")
    decision = Decision(key, Action.CODE, frozenset(given), frozenset(group.codebook.ids), coder, reason=reason)
    record_decisions(database, group, [DecisionRequest(replace(decision, after=entry.standing.last_request))])


def undo_last(database: Database, group: Group, coder: str) -> None:
    with database.read() as db:
        latest = decisions.latest_undoable(db, group.id, coder, 1)
    if not latest:
        raise SurveyCoderError(f"“{coder}” has no decision to undo in this group.")
    record_decisions(
        database,
        group,
        [DecisionRequest(Decision(latest[0].response, Action.UNDO, coder=coder, undoes=latest[0].request))],
    )


def recently_accepted(db: Connection, group: Group, coder: str, most: int = 50) -> tuple[int, int]:
    """Of this coder's latest decisions on a suggestion: how many took it unchanged, and how many there were."""
    made = [
        d
        for d in decisions.latest_undoable(db, group.id, coder, most)
        if d.suggestion is not None and d.source and not d.batch
    ]
    return sum(decision.codes == decision.suggestion for decision in made), len(made)
