"""Recording what a coder decides."""

import uuid
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from coding.domain.codebook import Code
from coding.domain.decisions import Action, Decision, Source, Status
from coding.domain.errors import NotFoundError, RejectedDecisionError, SurveyCoderError
from coding.domain.groups import Group
from coding.domain.resolution import opinions_by_coder, resolve_standing
from coding.store import audits, blinding, coders, codes, decisions, groups, responses
from coding.store.database import Connection, Database
from coding.store.responses import UNDECIDED, Entry, Filter
from coding.workflows.audit.copies import copy_sampled_codes
from coding.workflows.codebook.editing import add_or_update_codes, restore_retired_codes
from coding.workflows.codebook.files import validate_codes


@dataclass(frozen=True)
class DecisionRequest:
    """A decision, and what the coder asked for with it."""

    decision: Decision
    propagate: bool = False
    """Whether to copy the decision to identical answers that no person has decided."""
    new_codes: tuple[str, ...] = ()
    """The names of further codes to give. They are added to the codebook if need be."""
    one_question: bool = False
    """Whether the decision answers for some codes only, on a response that is coded already."""
    blind: bool = False
    """Whether the response's history was kept off the screen. If so, the coder is told nothing of it afterwards."""


@dataclass(frozen=True)
class ConflictNotice:
    """Tells a coder that a response changed between their seeing it and deciding it."""

    response_id: str

    def __str__(self) -> str:
        return (
            f"Response {self.response_id} was changed elsewhere while you had it open. Both decisions are "
            "in its history; check it under Data, Browse."
        )


def record_decisions(database: Database, group: Group, requests: Sequence[DecisionRequest]) -> list[ConflictNotice]:
    """Commit all of the decisions or none, and return the notices for their coder.

    A request that is stored already is not written again, but its notice is returned again.
    """
    notices = []
    with database.write() as db:
        group = groups.get(db, group.id)
        former_codes = codes.of_group(db, group.id, active=False)
        known_codes = {*group.codebook.ids, *(code.id for code in former_codes)}
        for request in requests:
            coder = coders.register(db, request.decision.coder)
            decision = replace(request.decision, request=request.decision.request or uuid.uuid4().hex, coder=coder)
            entry = next(responses.entries(db, group.id, Filter(keys=(decision.response,))), None)
            if entry is None or not decision.codes <= decision.judged <= known_codes:
                raise RejectedDecisionError(
                    "A decision was not saved: its response or one of its codes is not in the group."
                )
            log = decisions.log(db, decision.response)
            _check_coder(decision, log)
            stored_requests = [earlier.request for earlier in log]
            if decision.request in stored_requests:
                log = log[: stored_requests.index(decision.request)]
            elif decision.undoes and decision.action is not Action.UNDO:
                _redo(db, group, decision)
            else:
                if request.new_codes:
                    group, decision = _add_new_codes(db, group, decision, request.new_codes)
                    known_codes |= decision.codes
                _write_decision(db, group, replace(request, decision=decision), log)
            if decision.action is Action.CODE and not request.blind and _has_unseen_conflict(decision, log):
                notices.append(ConflictNotice(entry.response.id))
        copy_sampled_codes(db, group, [request.decision.response for request in requests])
    return notices


def record_batch(database: Database, group: Group, requests: Sequence[DecisionRequest]) -> list[ConflictNotice]:
    """Commit the decisions as one batch, which one undo takes back, and return the notices for their coder."""
    batch = uuid.uuid4().hex
    batched = []
    for position, request in enumerate(requests):
        # A batch goes by its first decision's request. The other decisions get theirs when they are recorded.
        decision = replace(request.decision, request=batch if position == 0 else "", batch=batch)
        batched.append(replace(request, decision=decision))
    return record_decisions(database, group, batched)


def settle_dispute(database: Database, group: Group, key: int, given: Iterable[int], coder: str, reason: str) -> None:
    """Record the final codes of a disputed response. `given` holds their ids."""
    with database.read() as db:
        entry = next(responses.entries(db, group.id, Filter(keys=(key,), statuses=(Status.DISPUTED,))), None)
    if entry is None:
        raise NotFoundError(f"No response with the key {key} is in dispute. Choose one whose status is “disputed”.")
    decision = Decision(
        response=key,
        action=Action.CODE,
        codes=frozenset(given),
        judged=frozenset(group.codebook.ids),
        coder=coder,
        reason=reason,
        after=entry.standing.last_request,
    )
    record_decisions(database, group, [DecisionRequest(decision)])


def correct_codes(
    database: Database, group: Group, shown: Entry, given: Iterable[int], coder: str, *, propagate: bool
) -> list[ConflictNotice]:
    """Record the codes that a coder chose for a response that was on screen with its codes, outside the review card."""
    decision = Decision(
        response=shown.response.key,
        action=Action.CODE,
        codes=frozenset(given),
        judged=frozenset(group.codebook.ids),
        coder=coder,
        after=shown.standing.last_request,
    )
    return record_decisions(database, group, [DecisionRequest(decision, propagate=propagate)])


def read_project_uid(database: Database) -> str:
    """Return the project's unique id. A browser keeps unsaved decisions under it, so that they reach no other."""
    with database.read() as db:
        return db.fact("uid")


def _check_coder(decision: Decision, log: Sequence[Decision]) -> None:
    if not decision.coder.strip():
        raise RejectedDecisionError("A decision needs the name of its coder. Give one.")
    if any(other.request == decision.undoes and other.coder != decision.coder for other in log):
        raise RejectedDecisionError("Only its own coder can undo a decision. Code the response again instead.")


def _add_new_codes(db: Connection, group: Group, decision: Decision, names: Sequence[str]) -> tuple[Group, Decision]:
    """Add the named codes to the codebook and to the decision, and return the updated group and decision."""
    try:
        for name in names:
            new_codes = validate_codes([Code(name)])
            if restore_retired_codes(db, group, new_codes):
                group = groups.get(db, group.id)
                decisions.resolve_all_standings(db, group.id, group.changes)
            add_or_update_codes(db, group, new_codes, decision.coder)
            group = groups.get(db, group.id)
    except SurveyCoderError as error:
        raise RejectedDecisionError(str(error)) from None
    new_ids = frozenset(map(group.code_id, names))
    return group, replace(decision, codes=decision.codes | new_ids, judged=decision.judged | new_ids)


def _write_decision(db: Connection, group: Group, request: DecisionRequest, log: Sequence[Decision]) -> None:
    """Append the decision to the log, with the further decisions that follow from it."""
    decision = request.decision
    source = _infer_source(group, replace(decision, after=None) if request.blind else decision, log)
    if source is Source.BLIND and blinding.keys_shown_to(db, decision.coder, [decision.response]):
        if audits.is_in_a_sample(db, decision.response):  # a lone researcher has nobody else to code it
            decision = replace(decision, seen_before=True)
        else:
            source = Source.CORRECTED
    decisions.append(db, replace(decision, source=source), group.changes)
    if decision.suggestion is not None or (source and source.assisted):
        blinding.record_shown(db, decision.coder, [decision.response])
    was_made_on_old_text = any(other.action is Action.REOPEN for other in _unseen_decisions(decision, log))
    if was_made_on_old_text:
        decisions.append(db, Decision(decision.response, Action.UNDO, undoes=decision.request), group.changes)
    elif decision.action is Action.UNDO:
        _undo_rest_of_batch(db, group, decision)
    elif decision.action is Action.CODE:
        _copy_to_identical_answers(db, group, request)


def _redo(db: Connection, group: Group, redo: Decision) -> None:
    """Append again what the undo `redo.undoes` took back, as one batch. Where the text has changed, nothing is."""
    originals = [each for each in decisions.taken_back_by(db, redo.undoes) if not _has_new_text(db, each)]
    in_group = set(responses.keys(db, group.id, Filter(keys=tuple(each.response for each in originals))))
    originals = [each for each in originals if each.response in in_group]
    is_redone = any(each.undoes == redo.undoes for each in decisions.log(db, redo.response))
    if is_redone or not originals or originals[0].response != redo.response:
        raise RejectedDecisionError("That decision cannot be redone any more. Code the response again instead.")
    for position, original in enumerate(originals):
        is_first = position == 0
        again = replace(
            original,
            request=redo.request if is_first else "",
            undoes=redo.undoes if is_first else "",
            batch=redo.request if original.batch or not is_first else "",
            after=None,
        )
        decisions.append(db, again, group.changes)


def _has_new_text(db: Connection, decision: Decision) -> bool:
    later = _unseen_decisions(replace(decision, after=decision.request), decisions.log(db, decision.response))
    return any(other.action is Action.REOPEN for other in later)


def _undo_rest_of_batch(db: Connection, group: Group, undo: Decision) -> None:
    for other in decisions.rest_of_batch(db, undo.undoes):
        further_undo = Decision(
            response=other.response,
            action=Action.UNDO,
            coder=undo.coder,
            source=other.source,
            undoes=other.request,
            batch=undo.request,
        )
        decisions.append(db, further_undo, group.changes)


def _copy_to_identical_answers(db: Connection, group: Group, request: DecisionRequest) -> None:
    decision = request.decision
    for key in _keys_to_copy_to(db, group, request):
        copy = Decision(
            response=key,
            action=Action.CODE,
            codes=decision.codes,
            judged=decision.judged,
            coder=decision.coder,
            source=Source.PROPAGATED,
            batch=decision.batch or decision.request,
        )
        decisions.append(db, copy, group.changes)


def _keys_to_copy_to(db: Connection, group: Group, request: DecisionRequest) -> list[int]:
    """Return the keys of the identical answers that get a copy of the decision.

    A copy never outranks a person's own judgement, so an answer about a new code can go to every identical answer
    that is coded. Nothing is copied to a sampled or automatically accepted response, nor from a blind decision.
    """
    if not request.propagate or request.blind:
        return []
    identical = responses.identical_answers(db, request.decision.response)
    if request.one_question:
        keys = {key for key, status, source in identical if status is Status.CODED and source is not Source.AUTOMATIC}
    else:
        keys = {key for key, status, source in identical if status in UNDECIDED or source is Source.PROPAGATED}
    if not keys:
        return []
    for audit in audits.of_group(db, group.id):
        keys -= set(audit.sample)
    return sorted(keys)


def _unseen_decisions(decision: Decision, log: Sequence[Decision]) -> Sequence[Decision]:
    """Return the part of the response's log that was written after the coder saw the response."""
    if decision.after is None:
        return []
    requests = [earlier.request for earlier in log]
    return log[requests.index(decision.after) + 1 :] if decision.after in requests else log


def _has_unseen_conflict(decision: Decision, log: Sequence[Decision]) -> bool:
    """Return whether, since the coder saw the response, its text was replaced or a person coded it differently."""
    for other in _unseen_decisions(decision, log):
        if other.action is Action.REOPEN:
            return True
        is_by_person = other.source is not None and other.source.by_person
        if other.action is Action.CODE and is_by_person and _disagree(other, decision):
            return True
    return False


def _disagree(first: Decision, second: Decision) -> bool:
    """Return whether two decisions differ on a code that both judged."""
    return first.codes & second.judged != second.codes & first.judged


def _infer_source(group: Group, decision: Decision, log: Sequence[Decision]) -> Source | None:
    """Work out how a decision was made, from what its coder had in view. Skips and undos have no source."""
    if decision.action is not Action.CODE:
        return None
    seen_log = [] if decision.after is None or _has_unseen_conflict(decision, log) else log
    opinions = {
        coder: opinion
        for coder, opinion in opinions_by_coder(seen_log, group.changes).items()
        if opinion.judged & decision.judged
    }
    other_opinions = [opinion for coder, opinion in opinions.items() if coder != decision.coder]
    before = resolve_standing(seen_log, blank=False, changes=group.changes)

    overrules_a_coder = any(opinion.coder and _disagree(opinion, decision) for opinion in other_opinions)
    was_contested = before.status is Status.DISPUTED or before.source is Source.ADJUDICATED
    if overrules_a_coder or (opinions and was_contested):
        return Source.ADJUDICATED
    if decision.suggestion is not None:
        return Source.ACCEPTED if decision.codes == decision.suggestion else Source.CORRECTED
    saw_assisted_codes = before.judged & decision.judged and before.source not in (Source.BLIND, Source.IMPORTED)
    if other_opinions or saw_assisted_codes:
        return Source.ACCEPTED if decision.codes == before.codes & decision.judged else Source.CORRECTED
    return Source.BLIND
