"""Build the benchmark's tables on the audit: the worth of a decision, the intervals, and accepting unread."""

from statistics import fmean

from coding.benchmark.audits.study import MARGIN, MAX_ERROR, RUNS, RUNS_WITH_SECOND_ACCEPTANCE, VIEWS
from coding.benchmark.tables import ResultIndex, Section, groups_with_runs
from coding.workflows.audit.auto_accept import USUAL_KAPPA
from coding.workflows.projects.next_step import WARM_UP

_VIEW_TITLES = ("All responses", "Weighted", "A fifth", "A difference", "Useless model")


def audit_sections(index: ResultIndex) -> list[Section]:
    """Return the tables of the studies `audits` and `workflow`."""
    audits = mean_scores_by_group(index, "audits")
    return [_worth_section(audits), _intervals_section(audits), _acceptance_section(audits), _workflow_section(index)]


def mean_scores_by_group(index: ResultIndex, study: str) -> dict[str, dict[str, float]]:
    """Return a study's scores on each group, averaged over the seeds."""
    means = {}
    for group in groups_with_runs(index, study):
        runs = index.runs(group, study)
        means[group] = {name: fmean(run.scores[name] for run in runs) for name in runs[0].scores}
    return means


def _worth_section(audits: dict[str, dict[str, float]]) -> Section:
    rows = [["Group", "Decisions", "Worth", "Worth with a useless model", f"Decisions for ±{100 * MARGIN:g} points"]]
    for group, scores in audits.items():
        worths = [f"{scores[name]:.2f}" for name in ("plain worth", "useless worth")]
        rows.append([group, f"{scores['budget']:.0f}", *worths, f"{scores['decisions at margin']:.0f}"])
    note = (
        f"We replayed the advised sequence {RUNS} times, with the survey's own codes as the coder: a warm-up of "
        f"{WARM_UP} random decisions, then rounds of the advised size, with no fine-tuning. Worth compares our "
        "intervals with those from coding the same total number of random responses by hand (Wilson's, with the "
        "finite-population correction). It is the squared ratio of the two mean widths, over the codes with a share of "
        "1% or more, so at 1 the tool saves nothing. The useless model gives each answer another answer's predictions."
    )
    return Section("What a decision is worth", note, rows)


def _intervals_section(audits: dict[str, dict[str, float]]) -> Section:
    rows = [["Group", *_VIEW_TITLES]]
    for group, scores in audits.items():
        rows.append([group, *(f"{scores[f'{view} held']:.1%} ({scores[f'{view} least']:.1%})" for view in VIEWS)])
    note = (
        f"Each of the same runs stopped as soon as every share was within ±{100 * MARGIN:g} points. The table says how "
        "often the 95% interval then held the true share, over the codes of 1% or more, with the worst code in "
        "brackets. The weights are exponential (a design effect of 2) and unknown to the draw. The subgroup is a "
        "random fifth, and the difference is between that fifth and the rest."
    )
    return Section("Intervals of corrected shares", note, rows)


def _acceptance_section(audits: dict[str, dict[str, float]]) -> Section:
    columns = {
        "decided": "People decide",
        "kappa short": "Kappa fell short",
        "decided twice": "People decide, accepting twice",
        "kappa short twice": "Kappa fell short, accepting twice",
        "accepted by error": f"Accepted at {MAX_ERROR:.0%} error",
        "error exceeded": "Error was exceeded",
    }
    rows = [["Group", *columns.values()]]
    rows += [[group, *(f"{scores[name]:.1%}" for name in columns)] for group, scores in audits.items()]
    note = (
        f"After the decisions of the first table, each run accepted what it could at a kappa of {USUAL_KAPPA}. People "
        "then decide each remaining answer once, and the share counts all their decisions. In the first "
        f"{RUNS_WITH_SECOND_ACCEPTANCE} runs they also reviewed the less sure half of what was left, and accepted "
        "again. A bound with 95% confidence may fail in 5% of runs."
    )
    return Section("Accepting unread", note, rows)


def _workflow_section(index: ResultIndex) -> Section:
    rows = [["Group", "Worth", "Intervals held", "People decide", "True kappa", "Accepting twice", "Kappa then"]]
    for group, scores in mean_scores_by_group(index, "workflow").items():
        cells = [group, f"{scores['worth']:.2f}", f"{scores['held']:.0%}"]
        for suffix in ("", " twice"):
            kappa = scores.get(f"kappa{suffix}")
            cells += [f"{scores[f'decided{suffix}']:.1%}", "" if kappa is None else f"{kappa:.3f}"]
        rows.append(cells)
    note = (
        "One run on each survey went through the commands alone: the same number of decisions in three equal rounds, "
        "a default `train`, `shares`, and `auto-accept`. The figures of a single run vary by a few points."
    )
    return Section("The whole workflow, with the default model", note, rows)
