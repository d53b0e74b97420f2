"""Build the benchmark's tables on audits and on the whole workflow."""

from statistics import fmean

from coding.benchmark.tables import ResultIndex, Section, format_mean_and_range, groups_with_runs
from coding.benchmark.validity import CODED, DRAWS, SIZE, VIEWS
from coding.workflows.projects.next_step import REPEATED_ANSWERS_FIRST


def validity_sections(index: ResultIndex) -> list[Section]:
    """Return the tables on corrected shares, on accepting unread, and on the whole workflow."""
    return [_intervals_section(index), _acceptance_section(index), _workflow_section(index)]


def _mean_scores_by_group(index: ResultIndex, study: str) -> dict[str, dict[str, float]]:
    means = {}
    for group in groups_with_runs(index, study):
        runs = index.runs(group, study)
        means[group] = {name: fmean(run.scores[name] for run in runs) for name in runs[0].scores}
    return means


def _intervals_section(index: ResultIndex) -> Section:
    rows = [["Group", "Shares", "Held the truth", "Worst code", "Width", "Width without a model"]]
    for group, scores in _mean_scores_by_group(index, "audits").items():
        for view in VIEWS:
            coverage = [f"{scores[f'{view} {name}']:.1%}" for name in ("held", "least")]
            widths = [f"{100 * scores[f'{view} {name}']:.2f}" for name in ("width", "plain")]
            rows.append([group, view, *coverage, *widths])
    note = (
        f"A 95% interval should hold the true share in at least 95% of audits. We drew {DRAWS:,} audits of {SIZE} "
        f"responses, with a quick model trained on {CODED} random responses, and checked every code with a share of 1% "
        "or more. After each draw the test acts as a user might: it may decide some easy responses, accepts what "
        "qualifies, and reviews up to half of the audit's frame, the least sure first. The weights are exponential "
        "(a design effect of 2), and the subgroup is a random third. Widths are medians in percentage points, from "
        "the first tenth of the draws and before any review."
    )
    return Section("Intervals of corrected shares", note, rows)


def _acceptance_section(index: ResultIndex) -> Section:
    rows = [["Group", "Draws with over 5% error", "Share accepted"]]
    for group, scores in _mean_scores_by_group(index, "audits").items():
        rows.append([group, f"{scores['exceeded']:.1%}", f"{scores['accepted']:.1%}"])
    note = (
        "These figures come from the same draws. The accepted responses should have over 5% error in at most 5% of "
        "the draws. The share accepted is a mean over the draws, among the responses that nobody had decided."
    )
    return Section("Accepting unread at 5% error", note, rows)


def _workflow_section(index: ResultIndex) -> Section:
    rows = [["Group", "Decided by people", "Each distinct answer once", "Accepted unread", "Their error"]]
    for group, scores in _mean_scores_by_group(index, "workflow").items():
        decided = format_mean_and_range([run.scores["decided"] for run in index.runs(group, "workflow")], ".1%")
        error = f"{scores['error']:.1%}" if scores["accepted"] else ""
        rows.append([group, decided, f"{scores['distinct']:.1%}", f"{scores['accepted']:.1%}", error])
    note = (
        "This test starts from code names alone and follows the advice of the Overview page, with the survey's own "
        f"codes as the coder. It decides the {REPEATED_ANSWERS_FIRST} "
        f"most repeated answers and then the default queue, without "
        "copying to identical answers, until a seventh of the responses are coded. It trains, audits a fourteenth of "
        "the responses (220 at least), accepts at 5% error, and decides each remaining answer once. “Each distinct "
        "answer once” is the work without any model. The first three columns of figures are shares of all responses."
    )
    return Section("The whole workflow", note, rows)
