"""The tables on audits and on the whole workflow."""

from statistics import fmean

from coding.benchmark.tables import ResultIndex, Section
from coding.benchmark.validity import CODED, DRAWS, SIZE, VIEWS
from coding.samples import global_concerns
from coding.workflows.projects.next_step import TO_REPEAT


def validity_sections(figures: ResultIndex) -> list[Section]:
    def means(study: str) -> dict[str, dict[str, float]]:
        runs = {group: figures.runs(group, study) for group in (*figures.groups, *global_concerns.NAMES)}
        return {
            group: {k: fmean(r.scores[k] for r in own) for k in own[0].scores} for group, own in runs.items() if own
        }

    drawn = means("audits")
    intervals = [
        [
            group,
            view,
            *(f"{s[f'{view} {key}']:.1%}" for key in ("held", "least")),
            *(f"{100 * s[f'{view} {key}']:.2f}" for key in ("width", "plain")),
        ]
        for group, s in drawn.items()
        for view in VIEWS
    ]
    bounds = [[group, f"{s['exceeded']:.1%}", f"{s['accepted']:.1%}"] for group, s in drawn.items()]
    whole = []
    for group, s in means("workflow").items():
        decided = [run.scores["decided"] for run in figures.runs(group, "workflow")]
        spread = f" ({min(decided):.1%} to {max(decided):.1%}, {len(decided)} seeds)" * (len(decided) > 1)
        error = f"{s['error']:.1%}" * bool(s["accepted"])
        whole.append([group, f"{s['decided']:.1%}{spread}", f"{s['distinct']:.1%}", f"{s['accepted']:.1%}", error])
    return [
        Section(
            "Intervals of corrected shares",
            f"{DRAWS:,} audits of {SIZE}, of a quick model trained on {CODED} random responses; codes of 1% or more. "
            "After each, some easy responses may be decided, what qualifies is accepted, and up to half of the "
            "frame is reviewed from the least sure up. Weights are exponential (design effect 2); the subgroup is a "
            "random third. Median widths, in percentage points, are from the first tenth of the draws, "
            "before any review.",
            [["Group", "Shares", "Held the truth", "Worst code", "Width", "Width without a model"], *intervals],
        ),
        Section(
            "Accepting unread at 5% error",
            "In the same draws. The share accepted is a mean, of the responses that nobody had decided.",
            [["Group", "Draws over the error", "Share accepted"], *bounds],
        ),
        Section(
            "The whole workflow",
            f"From code names alone, as the first page advises: the {TO_REPEAT} most repeated answers and then the "
            "default queue, without copies, up to a seventh of the responses; training; an audit of a fourteenth, and "
            "220 at least; acceptance at 5% error; then each remaining answer once. Shares are of all responses.",
            [["Group", "Decided by people", "Each distinct answer once", "Accepted unread", "Their error"], *whole],
        ),
    ]
