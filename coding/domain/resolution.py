"""From a response's log to its final codes, code by code."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import replace

from coding.domain.changes import Change, Mark, carry_over_marks
from coding.domain.decisions import Action, Decision, Source, Standing, Status, decisions_in_force

Voices = dict[tuple[str, Source | None], dict[int, Mark]]
"""Marks by code, for each person. Copies and automatic codes are voices of their own, told by their source."""


def _voices(current: Sequence[Decision], changes: Sequence[Change]) -> Voices:
    voices: Voices = defaultdict(dict)
    for when, decision in enumerate(current):
        if decision.action is Action.CODE:
            yes, no, source = Mark(when, True), Mark(when, False), decision.source
            own = source is None or source.by_person
            voice = (decision.coder if own else "", None if own else source)
            voices[voice] |= {code: yes if code in decision.codes else no for code in decision.judged}
    today = {voice: carry_over_marks(marks, changes) for voice, marks in voices.items()}
    if nameless := today.get(("", None)):  # nobody's opinion to defend: whoever reviews those codes replaces them
        for voice in (voice for voice in voices if voice[0]):
            spoken_of = carry_over_marks(
                {code: Mark(mark.when, False) for code, mark in voices[voice].items()}, changes
            )
            # A yes that could not be carried over still overrules a file that has only noes there.
            vague = spoken_of.keys() - today[voice].keys()
            agree = any(code in nameless and nameless[code].given for code in vague)
            for code, mark in (today[voice] if agree else spoken_of | today[voice]).items():
                if code in nameless and nameless[code].when < mark.when and not current[mark.when].imported:
                    del nameless[code]
    return today


def opinions_by_coder(log: Sequence[Decision], changes: Sequence[Change] = ()) -> dict[str, Decision]:
    """Each person's latest word on each of today's codes, as one decision."""
    current = decisions_in_force(log)
    return {
        coder: replace(
            current[max(mark.when for mark in marks.values())],
            codes=frozenset(code for code, mark in marks.items() if mark.given),
            judged=frozenset(marks),
        )
        for (coder, source), marks in _voices(current, changes).items()
        if marks and source is None
    }


def blind_opinions(log: Sequence[Decision], changes: Sequence[Change]) -> dict[str, Decision]:
    """What each coder said before seeing a suggestion or anyone else's codes."""
    return opinions_by_coder(
        [decision for decision in decisions_in_force(log) if decision.source is Source.BLIND], changes
    )


def _that_count(marks: list[Mark], current: Sequence[Decision]) -> list[Mark]:
    """The latest adjudication, else people's, else a copy of a person's, else the automatic one."""
    ranks = {Source.ADJUDICATED: 3, Source.PROPAGATED: 1, Source.AUTOMATIC: 0}
    ranked = [(ranks.get(current[mark.when].source or Source.BLIND, 2), mark) for mark in marks]
    best = max(ranked)
    return [best[1]] if best[0] == 3 else [mark for rank, mark in ranked if rank == best[0]]


def resolve_standing(log: Sequence[Decision], blank: bool, changes: Sequence[Change] = ()) -> Standing:
    """Where people disagree on a code, the dispute stays open."""
    current = decisions_in_force(log)
    coded = [when for when, decision in enumerate(current) if decision.action is Action.CODE]
    if len(coded) == 1 and not any(change.old or change.undone for change in changes):  # nearly every response
        only = current[coded[0]]
        given, withheld, shares = only.codes, only.judged - only.codes, Counter(coded)
    else:
        by_code = defaultdict(list)
        for marks in _voices(current, changes).values():
            for code, mark in marks.items():
                by_code[code].append(mark)
        counted = [(code, mark) for code, marks in by_code.items() for mark in _that_count(marks, current)]
        given, withheld = (frozenset(code for code, mark in counted if mark.given is so) for so in (True, False))
        shares = Counter([mark.when for _, mark in counted] or coded[-1:])
    disputed = given & withheld
    if blank:
        status = Status.BLANK
    elif coded:
        status = Status.DISPUTED if disputed else Status.CODED
    else:
        status = Status.SKIPPED if current else Status.OPEN
    # An answer to one further question does not change where a response's codes came from.
    main = max(shares, key=lambda when: (shares[when], when), default=None)
    # Doubts and reasons: each coder's latest, whether it came with codes or with a skip.
    since = max((i for i, decision in enumerate(current) if decision.source is Source.ADJUDICATED), default=0)
    remarks = {
        decision.coder: decision for decision in current[since:] if not decision.source or decision.source.by_person
    }.values()
    return Standing(
        status,
        given - disputed,
        (given | withheld) - disputed,
        None if main is None or disputed else current[main].source,
        "; ".join(sorted({current[when].coder for when in shares} - {""})),
        any(remark.unsure for remark in remarks),
        "; ".join(dict.fromkeys(remark.reason for remark in remarks if remark.reason)),
        log[-1].request if log else "",
    )
