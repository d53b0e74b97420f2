"""Whose yes or no on a code counts, and what becomes of it when the codebook changes.

A *mark* is one judge's latest yes or no on one code. `counting_marks` takes a response's marks through the codebook's
history. Before each merge or split it drops the marks that are overruled, so they can never count again.
"""

from collections import defaultdict
from collections.abc import Sequence
from enum import Enum, IntEnum
from typing import NamedTuple

from coding.domain.changes import Change, Replacement, backward_replacements, forward_replacements
from coding.domain.decisions import Action, Decision, Source


class Rank(IntEnum):
    """A mark overrules every mark of a lower rank on the same code, whichever came first."""

    AUTOMATIC = 0
    COPIED = 1
    PERSON = 2
    ADJUDICATED = 3


class Mark(NamedTuple):
    """One yes or no on one code. A code without a mark is unknown."""

    position: int
    """Where the mark's decision stands among the response's decisions. A later decision has a higher position."""
    given: bool
    """True for yes, and False for no."""
    rank: Rank


class _Review(Enum):
    LATEST = "the latest decision that a named coder made by hand"


Judge = str | Rank | _Review
"""Whoever holds one opinion on a response. A judge's later mark on a code replaces their earlier mark.

A person is a judge by name. All adjudications together are one more judge, and so are all copies and all automatic
codes: they go by their rank. `_Review.LATEST` holds no opinion, and only records which codes have been reviewed.
"""
Rivals = dict[Judge, Mark]
"""The marks of different judges on one code."""

_UNNAMED_CODER = ""  # the judge of codes that came from a file without a coder's name
_RANKS: dict[Source | None, Rank] = {
    Source.ADJUDICATED: Rank.ADJUDICATED,
    Source.PROPAGATED: Rank.COPIED,
    Source.AUTOMATIC: Rank.AUTOMATIC,
}


class _SplitYes(NamedTuple):
    """A yes on a code that has since been divided. It says that some part applies, but not which."""

    mark: Mark
    parts: frozenset[int]


def counting_marks(in_force: Sequence[Decision], changes: Sequence[Change]) -> dict[int, list[Mark]]:
    """Return the marks that count on each current code. Where they differ, the code is in dispute.

    - A merged code is yes if any of its sources was yes, no if all were no, and otherwise unknown.
    - The parts of a split code are no if the code was no. Otherwise they are unknown, since any may be meant.
    - A mark on a retired code is dropped.

    Undoing a merge counts as a split, and undoing a split as a merge.
    """
    sheet = _MarkSheet(in_force)
    # A decision may have been made while a change was in force that has since been undone.
    sheet.carry_over(backward_replacements(changes))
    for replacement in forward_replacements(changes):
        sheet.carry_over([replacement])
    counting = {code: _opinions(sheet.not_overruled(rivals)) for code, rivals in sheet.by_code.items()}
    return {code: list(rivals.values()) for code, rivals in counting.items() if rivals}


class _MarkSheet:
    """All the marks on one response, as they move from code to code."""

    def __init__(self, in_force: Sequence[Decision]) -> None:
        self.in_force = in_force
        self.by_code: dict[int, Rivals] = defaultdict(dict)
        for position, decision in enumerate(in_force):
            if decision.action is Action.CODE:
                self._enter(position, decision)

    def _enter(self, position: int, decision: Decision) -> None:
        rank = _RANKS.get(decision.source, Rank.PERSON)
        judges: list[Judge] = [decision.coder if rank is Rank.PERSON else rank]
        if rank is Rank.PERSON and decision.coder and not decision.imported:
            judges.append(_Review.LATEST)
        yes = dict.fromkeys(judges, Mark(position, given=True, rank=rank))
        no = dict.fromkeys(judges, Mark(position, given=False, rank=rank))
        for code in decision.judged:
            self.by_code[code].update(yes if code in decision.codes else no)

    def not_overruled(self, rivals: Rivals) -> Rivals:
        """Return the marks on one code without those that another overrules."""
        if len(rivals) < 2:
            return rivals
        settlement = rivals.get(Rank.ADJUDICATED)
        if settlement and settlement.rank is Rank.ADJUDICATED:
            return {Rank.ADJUDICATED: self._as_revised(settlement, rivals)}
        rivals = dict(rivals)
        review = rivals.get(_Review.LATEST)
        unnamed = rivals.get(_UNNAMED_CODER)
        if review and unnamed:
            # Codes without a coder's name are nobody's opinion to defend, so a review replaces them.
            del rivals[_UNNAMED_CODER if review.position > unnamed.position else _Review.LATEST]
        # No opinion is left if a split has since contradicted the reviewer's.
        top_rank = max((mark.rank for mark in _opinions(rivals).values()), default=None)
        return {judge: mark for judge, mark in rivals.items() if mark.rank == top_rank}

    def _as_revised(self, settlement: Mark, rivals: Rivals) -> Mark:
        """Return a settlement or, if whoever made it has decided the code again since, their later mark."""
        own = rivals.get(self.in_force[settlement.position].coder)
        if own and own.position > settlement.position and not self.in_force[own.position].imported:
            return own._replace(rank=Rank.ADJUDICATED)
        return settlement

    def carry_over(self, replacements: Sequence[Replacement]) -> None:
        """Move the marks on each replacement's sources to its targets."""
        split_yeses: list[_SplitYes] = []
        for sources, targets in replacements:
            split_yeses = [
                yes if yes.parts.isdisjoint(sources) else yes._replace(parts=yes.parts - {*sources} | {*targets})
                for yes in split_yeses
            ]
            on_sources = [self.not_overruled(self.by_code.pop(code, {})) for code in sources]
            if len(targets) == 1:
                self._put(_merge(on_sources), targets)
            elif targets:
                [rivals] = on_sources
                yeses = [mark for mark in _opinions(rivals).values() if mark.given]
                split_yeses += [_SplitYes(mark, frozenset(targets)) for mark in yeses]
                self._put({} if yeses else rivals, targets)
        for yes in split_yeses:
            self._drop_contradicted(yes)

    def _put(self, carried: Rivals, targets: Sequence[int]) -> None:
        """Put marks on codes. A judge who decided such a code directly, and later, keeps that mark."""
        for code in targets:
            rivals = self.by_code[code]
            for judge, mark in carried.items():
                if judge not in rivals or rivals[judge].position <= mark.position:
                    rivals[judge] = mark

    def _drop_contradicted(self, yes: _SplitYes) -> None:
        """Make the parts unknown for each judge who had given none of them, unless that judge outranks the yes."""
        on_parts = [self.by_code[code] for code in yes.parts]
        agreeing = {judge for rivals in on_parts for judge, mark in rivals.items() if mark.given}
        for rivals in on_parts:
            for judge, mark in list(rivals.items()):
                if judge not in agreeing and mark.position <= yes.mark.position and mark.rank <= yes.mark.rank:
                    del rivals[judge]


def _opinions(rivals: Rivals) -> Rivals:
    return {judge: mark for judge, mark in rivals.items() if judge is not _Review.LATEST}


def _agreed_mark(rivals: Rivals) -> Mark | None:
    """Return a mark that stands for all the opinions on a code, or None if there is none or they differ."""
    marks = list(_opinions(rivals).values())
    return marks[0] if len({mark.given for mark in marks}) == 1 else None


def _merge(on_sources: Sequence[Rivals]) -> Rivals:
    """Return each judge's mark on a merged code, given the marks that count on each of its sources."""
    agreed = [_agreed_mark(rivals) for rivals in on_sources]
    merged: Rivals = {}
    for judge in dict.fromkeys(judge for rivals in on_sources for judge in rivals):
        own = [rivals[judge] for rivals in on_sources if judge in rivals]
        # Where a judge has no say on a source, what the others agree on stands in.
        borrowed = [mark for rivals, mark in zip(on_sources, agreed, strict=True) if judge not in rivals]
        noes = [mark for mark in borrowed if mark and not mark.given and judge is not _Review.LATEST]
        if any(mark.given for mark in own):
            merged[judge] = max((mark for mark in own if mark.given), key=lambda mark: (mark.rank, mark.position))
        elif len(noes) == len(borrowed):
            merged[judge] = min(own)._replace(rank=min(mark.rank for mark in (*own, *noes)))

    disputing = {
        judge for rivals, mark in zip(on_sources, agreed, strict=True) if not mark for judge in _opinions(rivals)
    }
    is_surely_given = any(mark and mark.given for mark in agreed)
    has_no = any(not mark.given for mark in _opinions(merged).values())
    if not is_surely_given and not has_no and not disputing <= merged.keys():
        return {}  # a disputed yes must not win just because the other side never judged one of the sources
    if has_no and len(disputing) > 1:  # the dispute goes on, and no side may come out of it with a higher rank
        return {judge: mark._replace(rank=Rank.PERSON) for judge, mark in merged.items() if judge in disputing}
    return merged
