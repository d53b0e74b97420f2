"""Working out a response's final codes from its log of decisions.

`resolve_standing` takes these steps:

1. Leave out the decisions that were undone, or made on an earlier text.
2. Have `marks.counting_marks` find the yeses and noes that count on each current code.
3. If those disagree on a code, that code is in dispute.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from coding.domain.changes import Change
from coding.domain.decisions import Action, CodeIds, Decision, Source, Standing, Status, decisions_in_force
from coding.domain.marks import Mark, counting_marks


class _Tally(NamedTuple):
    """What the marks that count add up to. A code in both `yes` and `no` is in dispute."""

    yes: CodeIds
    no: CodeIds
    marks_per_decision: Counter[int]
    """How many of the marks each decision supplied, by the decision's position."""


def resolve_standing(log: Sequence[Decision], blank: bool, changes: Sequence[Change] = ()) -> Standing:
    """Return where a response stands after all the decisions in its log.

    `blank` says that the response has no text, and `changes` is the history of its codebook. There is no majority
    vote: where people disagree on a code, the dispute stays open until it is adjudicated or they come to agree.
    """
    in_force = decisions_in_force(log)
    coded_positions = [position for position, decision in enumerate(in_force) if decision.action is Action.CODE]
    tally = _tally_marks(in_force, coded_positions, changes)
    disputed = tally.yes & tally.no
    if blank:
        status = Status.BLANK
    elif coded_positions:
        status = Status.DISPUTED if disputed else Status.CODED
    else:
        status = Status.SKIPPED if in_force else Status.OPEN
    coders = {in_force[position].coder for position in tally.marks_per_decision} - {""}
    remarks = _latest_remarks(in_force)
    reasons = dict.fromkeys(remark.reason for remark in remarks if remark.reason)
    return Standing(
        status=status,
        codes=tally.yes - disputed,
        judged=(tally.yes | tally.no) - disputed,
        source=None if disputed else _main_source(in_force, tally.marks_per_decision),
        coder="; ".join(sorted(coders)),
        unsure=any(remark.unsure for remark in remarks),
        reason="; ".join(reasons),
        last_request=log[-1].request if log else "",
    )


def with_further_coder(standing: Standing, decision: Decision) -> Standing:
    """Return what `resolve_standing` would, once a new coder's blind decision joins the blind decisions of others.

    The others must have judged every code that this decision judges.
    """
    newly_disputed = (standing.codes ^ decision.codes) & standing.judged & decision.judged
    is_disputed = bool(newly_disputed) or standing.status is Status.DISPUTED
    return replace(
        standing,
        status=Status.DISPUTED if is_disputed else Status.CODED,
        codes=standing.codes - newly_disputed,
        judged=standing.judged - newly_disputed,
        source=None if is_disputed else Source.BLIND,
        coder="; ".join(sorted([*filter(None, standing.coder.split("; ")), decision.coder])),
        last_request=decision.request,
    )


def opinions_by_coder(log: Sequence[Decision], changes: Sequence[Change] = ()) -> dict[str, Decision]:
    """Return the yeses and noes that count on the current codes, gathered into one decision for each person.

    The decision's other fields are those of the latest decision that supplied one of these marks.
    """
    in_force = decisions_in_force(log)
    marks_by_coder: dict[str, dict[int, Mark]] = defaultdict(dict)
    for code, rival_marks in counting_marks(in_force, changes).items():
        for mark in rival_marks:
            decision = in_force[mark.position]
            if decision.source is None or decision.source.by_person:
                marks_by_coder[decision.coder][code] = mark
    opinions = {}
    for coder, marks in marks_by_coder.items():
        latest = in_force[max(mark.position for mark in marks.values())]
        given = frozenset(code for code, mark in marks.items() if mark.given)
        opinions[coder] = replace(latest, codes=given, judged=frozenset(marks))
    return opinions


def blind_decisions(log: Sequence[Decision]) -> list[Decision]:
    """Return the decisions in force that were made before seeing a suggestion or anyone else's codes."""
    return [decision for decision in decisions_in_force(log) if decision.source is Source.BLIND]


def blind_opinions(log: Sequence[Decision], changes: Sequence[Change]) -> dict[str, Decision]:
    """Return what each coder decided blind, on the current codes, whatever anybody else has said."""
    logs_by_coder = defaultdict(list)
    for decision in blind_decisions(log):
        logs_by_coder[decision.coder].append(decision)
    opinions: dict[str, Decision] = {}
    for own_log in logs_by_coder.values():
        opinions |= opinions_by_coder(own_log, changes)
    return opinions


def _tally_marks(in_force: Sequence[Decision], coded_positions: list[int], changes: Sequence[Change]) -> _Tally:
    """Add up the marks that count. `coded_positions` are the positions of the decisions that are not skips."""
    if len(coded_positions) == 1 and not any(change.old or change.undone for change in changes):
        # A shortcut for nearly every response: there is one decision, and no code has been replaced.
        decision = in_force[coded_positions[0]]
        return _Tally(decision.codes, decision.judged - decision.codes, Counter(coded_positions))
    yes: set[int] = set()
    no: set[int] = set()
    positions = []
    for code, rival_marks in counting_marks(in_force, changes).items():
        for mark in rival_marks:
            if mark.given:
                yes.add(code)
            else:
                no.add(code)
            positions.append(mark.position)
    # A response stays coded even if none of its marks has carried over. It is then credited to its latest decision.
    return _Tally(frozenset(yes), frozenset(no), Counter(positions or coded_positions[-1:]))


def _main_source(in_force: Sequence[Decision], marks_per_decision: Counter[int]) -> Source | None:
    """Return the source of the decision that supplied the most marks. In a tie, the later decision wins.

    So answering for one further code does not change where a response's codes are said to come from.
    """
    if not marks_per_decision:
        return None
    main_position = max(marks_per_decision, key=lambda position: (marks_per_decision[position], position))
    return in_force[main_position].source


def _latest_remarks(in_force: Sequence[Decision]) -> list[Decision]:
    """Return each person's latest decision or skip, whose "unsure" flag and reason are the ones that stand.

    An adjudication settles the doubts that came before it, so those are left out.
    """
    latest_by_coder: dict[str, Decision] = {}
    for decision in in_force:
        if decision.source is Source.ADJUDICATED:
            latest_by_coder.clear()
        if decision.source is None or decision.source.by_person:
            latest_by_coder[decision.coder] = decision
    return list(latest_by_coder.values())
