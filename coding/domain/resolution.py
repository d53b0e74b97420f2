"""Working out a response's final codes from its log of decisions.

`resolve_standing` takes these steps:

1. Leave out the decisions that were undone, or made on an earlier text.
2. Collect each judge's latest yes or no on each code, and carry these marks over to the current codebook.
3. Drop the marks that were imported without a coder's name, where a named coder has reviewed the code since.
4. For each code, count only the marks of the highest rank: adjudicated, else people's, else copied, else automatic.
5. If the marks that count disagree on a code, that code is in dispute.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from coding.domain.changes import Change, Mark, Marks, carry_over_marks
from coding.domain.decisions import Action, CodeIds, Decision, Source, Standing, Status, decisions_in_force

# A mark outranks every mark of a lower rank on the same code, whichever came first.
_ADJUDICATED_RANK = 3
_PERSON_RANK = 2
_RANKS: dict[Source | None, int] = {Source.ADJUDICATED: _ADJUDICATED_RANK, Source.PROPAGATED: 1, Source.AUTOMATIC: 0}


class _Judge(NamedTuple):
    """Whoever holds one opinion on a response. A judge's later mark on a code replaces their earlier mark.

    A person is identified by `coder`. All copies from identical answers together are one more judge, and so are all
    automatic codes. These two are identified by `source`, so they never replace a person's own marks.
    """

    coder: str = ""
    source: Source | None = None


_UNNAMED_CODER = _Judge()
"""The judge of codes that came from a file without a coder's name."""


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


def opinions_by_coder(log: Sequence[Decision], changes: Sequence[Change] = ()) -> dict[str, Decision]:
    """Return each person's latest yes or no on each current code, gathered into one decision for each person.

    The decision's other fields are those of the latest decision that supplied one of these marks.
    """
    in_force = decisions_in_force(log)
    opinions = {}
    for judge, marks in _collect_marks(in_force, changes).items():
        if marks and judge.source is None:
            latest = in_force[max(mark.position for mark in marks.values())]
            given = frozenset(code for code, mark in marks.items() if mark.given)
            opinions[judge.coder] = replace(latest, codes=given, judged=frozenset(marks))
    return opinions


def blind_opinions(log: Sequence[Decision], changes: Sequence[Change]) -> dict[str, Decision]:
    """Return what each coder decided before seeing a suggestion or anyone else's codes."""
    blind_decisions = [decision for decision in decisions_in_force(log) if decision.source is Source.BLIND]
    return opinions_by_coder(blind_decisions, changes)


def _tally_marks(in_force: Sequence[Decision], coded_positions: list[int], changes: Sequence[Change]) -> _Tally:
    """Add up the marks that count. `coded_positions` are the positions of the decisions that are not skips."""
    if len(coded_positions) == 1 and not any(change.old or change.undone for change in changes):
        # A shortcut for nearly every response: there is one decision, and no code has been replaced.
        decision = in_force[coded_positions[0]]
        return _Tally(decision.codes, decision.judged - decision.codes, Counter(coded_positions))
    marks_by_code = defaultdict(list)
    for marks in _collect_marks(in_force, changes).values():
        for code, mark in marks.items():
            marks_by_code[code].append(mark)
    yes: set[int] = set()
    no: set[int] = set()
    positions = []
    for code, rival_marks in marks_by_code.items():
        for mark in _highest_ranking(rival_marks, in_force):
            if mark.given:
                yes.add(code)
            else:
                no.add(code)
            positions.append(mark.position)
    # A response stays coded even if none of its marks has carried over. It is then credited to its latest decision.
    return _Tally(frozenset(yes), frozenset(no), Counter(positions or coded_positions[-1:]))


def _collect_marks(in_force: Sequence[Decision], changes: Sequence[Change]) -> dict[_Judge, Marks]:
    """Return each judge's latest mark on each current code."""
    original: dict[_Judge, Marks] = defaultdict(dict)
    for position, decision in enumerate(in_force):
        if decision.action is Action.CODE:
            yes = Mark(position, given=True)
            no = Mark(position, given=False)
            original[_judge_of(decision)] |= {code: yes if code in decision.codes else no for code in decision.judged}
    carried = {judge: carry_over_marks(marks, changes) for judge, marks in original.items()}
    unnamed_marks = carried.get(_UNNAMED_CODER)
    if unnamed_marks:
        for judge in original:
            if judge.coder:
                review = _reviewed_codes(original[judge], carried[judge], unnamed_marks, changes)
                _drop_reviewed_marks(unnamed_marks, review, in_force)
    return carried


def _judge_of(decision: Decision) -> _Judge:
    if decision.source is None or decision.source.by_person:
        return _Judge(coder=decision.coder)
    return _Judge(source=decision.source)


def _reviewed_codes(original: Marks, carried: Marks, unnamed_marks: Marks, changes: Sequence[Change]) -> Marks:
    """Return the current codes on which a named coder overrules the unnamed coder, each with the overruling mark.

    `original` holds the named coder's marks as they were made, and `carried` the same marks on the current codes.

    A yes on a code that was later split does not carry over, because it does not say which part applies. It still
    overrules a file that has only noes on those parts. If the file has a yes on one, the two agree and the file's
    marks stay.
    """
    # A no does carry over a split. So turning every mark into a no finds all the current codes that were considered.
    as_noes = {code: Mark(mark.position, given=False) for code, mark in original.items()}
    considered = carry_over_marks(as_noes, changes)
    left_unknown = considered.keys() - carried.keys()
    file_agrees = any(code in unnamed_marks and unnamed_marks[code].given for code in left_unknown)
    return carried if file_agrees else considered | carried


def _drop_reviewed_marks(unnamed_marks: Marks, review: Marks, in_force: Sequence[Decision]) -> None:
    """Remove the unnamed coder's marks, in place, on the codes that a named coder has reviewed since.

    Codes without a coder's name are nobody's opinion to defend, so a review replaces them and opens no dispute.
    Importing a named coder's codes is not a review.
    """
    for code, mark in review.items():
        is_later = code in unnamed_marks and unnamed_marks[code].position < mark.position
        if is_later and not in_force[mark.position].imported:
            del unnamed_marks[code]


def _highest_ranking(marks: list[Mark], in_force: Sequence[Decision]) -> list[Mark]:
    """Return the marks that count, out of the different judges' marks on one code.

    That is the latest adjudication, else every person's mark, else a copy of a person's, else the automatic mark.
    """
    ranked = [(_RANKS.get(in_force[mark.position].source, _PERSON_RANK), mark) for mark in marks]
    top_rank, latest = max(ranked)
    if top_rank == _ADJUDICATED_RANK:
        return [latest]
    return [mark for rank, mark in ranked if rank == top_rank]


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
