"""What reading has bought so far, and what more would buy: the margin, the worth of the decisions, and a forecast."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from coding.domain.errors import InvalidInputError, NotReadyError
from coding.domain.groups import Group
from coding.domain.phrases import format_count
from coding.domain.progress import Progress, no_progress
from coding.stats.sampling import planning
from coding.store.database import Database
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.tally import Breakdown, Tally

USUAL_MARGIN = 0.02
"""Two percentage points on either side of every share."""
_WIDEST_MARGIN = 0.5


@dataclass(frozen=True)
class Precision:
    """How precise the overall shares are, and what the decisions so far are worth. `str()` puts it into words."""

    margin: float
    """Half the width of the widest 95% interval, as a share."""
    widest_code: str
    """The code that has that interval."""
    decisions: int
    """All the responses that people have decided, in the sample or outside it."""
    by_hand: int
    """How many random responses one would have to code by hand for intervals that are as narrow on average."""
    worth: float | None
    """The squared ratio of the mean width from as many decisions by hand to ours. None if everything has been read."""

    def to_json(self) -> dict[str, Any]:
        """Return the fields as plain data."""
        return dict(vars(self))

    def __str__(self) -> str:
        return (
            f"Every share is within {format_margin(self.margin)} so far. Coding by hand would take "
            f"{self.by_hand:,} random responses for such intervals, and you made {self.decisions:,} decisions."
        )


@dataclass(frozen=True)
class AuditPlan:
    """The precision that another round is expected to give. `str()` puts it into words."""

    frame: int
    """The number of unread responses that the round would be drawn from."""
    size: int
    """The size of the round, which is at most the number of distinct unread answers."""
    replaces: bool
    """Always False, since a round adds to the earlier ones."""
    typical: float
    """How far the 95% interval of a typical code's share should reach on either side."""
    widest: float
    """How far the interval of the least certain code's share should reach on either side."""
    margin: float = USUAL_MARGIN
    """The margin that is aimed at."""
    needed: int = 0
    """About how many more decisions that margin needs. It is 0 once the margin has been reached."""
    so_far: Precision | None = None
    """The precision now, or None while the shares are uncorrected."""

    def describe_progress(self) -> str:
        """Return the margin so far, what the decisions are worth, and how many more the margin needs."""
        aim = format_margin(self.margin)
        if self.so_far is None:
            return f"A margin of {aim} should need at most {self.needed:,} decisions, and fewer if the model does well."
        if not self.needed:
            return f"{self.so_far} That meets the margin of {aim}, so you can stop here."
        return f"{self.so_far} A margin of {aim} needs about {self.needed:,} more."

    def __str__(self) -> str:
        unread = format_count(self.frame, "unread response")
        if not self.widest:
            return f"{self.size:,} decisions cover all {unread}. Once they are made, the shares are exact."
        return (
            f"Coding {self.size:,} of the {unread} blind should give a typical code's share to about "
            f"±{100 * self.typical:.1f} percentage points, and the least certain one's to ±{100 * self.widest:.1f}."
        )


def format_margin(margin: float) -> str:
    """Return a margin such as "±1.8 points"."""
    return f"±{100 * margin:.1f} points"


def measure_precision(tally: Tally) -> Precision | None:
    """Return the precision of a tally's overall shares, or None if any of them is uncorrected."""
    if not tally.correctable.all():
        return None
    estimate = tally.sample.share(tally.weights)
    state = tally.table.state
    decided = state.decided_by_people & state.with_text
    decisions = len(np.unique(tally.row_of_response[decided]))
    worth = planning.worth_against_hand(estimate.value, estimate.margin, decisions, tally.weights)
    return Precision(
        margin=float(estimate.margin.max()),
        widest_code=tally.names[estimate.margin.argmax()],
        decisions=decisions,
        by_hand=planning.equivalent_by_hand(estimate, tally.weights),
        worth=None if tally.is_fully_read else worth,
    )


@dataclass(frozen=True, eq=False)
class Outlook:
    """A group's precision and its forecast, from which a plan for any margin and size follows at once."""

    so_far: Precision | None
    forecast: planning.Forecast
    unread: int
    question_margins: dict[str, float]
    """The margin of each question's own shares, by its name. It is empty while the shares are uncorrected."""

    def plan(self, margin: float = USUAL_MARGIN, size: int | None = None) -> AuditPlan:
        """Return the plan for a round of this size or, by default, of the advised size."""
        check_margin(margin)
        is_reached = self.so_far is not None and self.so_far.margin <= margin
        needed = 0 if is_reached else max(self.forecast.decisions_needed(margin), 1)
        size = min(size or planning.next_round_size(needed), self.forecast.most_decisions)
        margins = self.forecast.margins_after(size)
        return AuditPlan(
            frame=self.unread,
            size=size,
            replaces=False,
            typical=float(np.median(margins)),
            widest=float(margins.max()),
            margin=margin,
            needed=needed,
            so_far=self.so_far,
        )


def read_outlook(database: Database, group: Group, progress: Progress = no_progress) -> Outlook:
    """Read a group, and return its outlook."""
    return outlook_of(CodedTable.of(database, group, progress))


def outlook_of(table: CodedTable) -> Outlook:
    """Work out the precision of the overall shares so far, and forecast what further rounds would give."""
    if not table.group.codebook or not table.counted.any():
        raise NotReadyError("An audit needs responses and a codebook. Import them first.")
    tally = Tally(table, Breakdown(weighted=bool(table.weights(weighted=True).any())))
    state = table.state
    unread = ~state.is_read
    if tally.unaudited.any():
        answers = len(np.unique(state.answers[unread]))
        forecast = planning.forecast_by_hand(state.labels[state.is_read], unread, answers, tally.weights)
    else:
        forecast = planning.forecast_with_model(tally.sample, tally.weights)
    precision = measure_precision(tally)
    return Outlook(precision, forecast, int(unread.sum()), _margins_by_question(tally) if precision else {})


def _margins_by_question(tally: Tally) -> dict[str, float]:
    names, questions = np.unique([entry.response.question.name for entry in tally.table.entries], return_inverse=True)
    margins = {}
    for position, name in enumerate(names.tolist()):
        weights = tally.weights * (questions == position)
        if weights.any():
            margins[name] = float(tally.sample.share(weights).margin.max())
    return margins


def check_margin(margin: float) -> None:
    """Raise `InvalidInputError` unless the margin is a share that an interval can have."""
    if not 0 < margin < _WIDEST_MARGIN:
        raise InvalidInputError(f"A margin is a share, such as 0.02 for two percentage points, and not {margin:g}.")


def chosen_margin(database: Database, group: Group) -> float:
    """Return the margin that the group's coders have named, or the usual one."""
    with database.read() as db:
        return float(db.fact(f"margin of {group.id}") or USUAL_MARGIN)


def choose_margin(database: Database, group: Group, margin: float) -> None:
    """Store the margin that the group's coders aim at."""
    check_margin(margin)
    with database.write() as db:
        db.set_fact(f"margin of {group.id}", str(margin))
