"""The tables on the default model."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from coding.benchmark.columns import COLUMNS
from coding.benchmark.published import POSTER, RECORD
from coding.benchmark.results import Result
from coding.benchmark.tables import ResultIndex, Section, figure
from coding.samples import global_concerns
from coding.stats.metrics import METRICS, calibration_error


def default_sections(figures: ResultIndex) -> list[Section]:
    groups = [group for group in (*figures.groups, *global_concerns.NAMES) if figures.runs(group, "auto")]
    return [_records(figures), _other_measures(figures), _languages(figures), _trust(figures, groups), _few(figures)]


def _with_range(runs: Sequence[Result]) -> str:
    scores = [run.scores["sample_f1"] for run in runs if run.scores]
    spread = f" ({min(scores):.3f} to {max(scores):.3f}, {len(scores)} seeds)" if len(scores) > 1 else ""
    return f"{fmean(scores):.3f}{spread}" if scores else ""


def _records(figures: ResultIndex) -> Section:
    rows, pairs = [["Group", "Default model", "Record", "Difference"]], []
    for group, record in zip(figures.groups, RECORD, strict=True):
        if (ours := figures.ours(group, "auto")) is not None:
            pairs.append((ours, record))
            rows.append([group, _with_range(figures.runs(group, "auto")), figure(record), f"{ours - record:+.3f}"])
    if pairs:
        ours, record = map(fmean, zip(*pairs, strict=True))
        rows.append([f"Mean of {len(pairs)}", figure(ours), figure(record), f"{ours - record:+.3f}"])
    note = "Sample F1 on the fixed test rows. The record is the best figure for that group in either paper."
    return Section("The default model against the records", note, rows)


def _other_measures(figures: ResultIndex) -> Section:
    others = [metric for metric in METRICS if metric != "sample_f1"]
    rows = [["Group", *(METRICS[metric] for metric in others)]]
    for i, group in enumerate(figures.groups):
        if scores := [run.poster_scores or run.scores for run in figures.runs(group, "auto") if run.scores]:
            best = {metric: max(model[metric][i] for model in POSTER.values()) for metric in others}
            rows.append([group, *(f"{fmean(s[metric] for s in scores):.3f} ({best[metric]:.2f})" for metric in others)])
    note = "The poster's best figure for each is in brackets. As there, `issues` includes its constant column."
    return Section("The default model's other measures", note, rows)


def _languages(figures: ResultIndex) -> Section:
    rows = [["Survey", "Default model", "Unigram", "Difference", "Default linear model"]]
    for name in global_concerns.NAMES:
        ours, unigram, linear = (figures.ours(name, model) for model in ("auto", "unigram", "linear"))
        if ours is not None:
            gain = "" if unigram is None else f"{ours - unigram:+.3f}"
            rows.append([name, _with_range(figures.runs(name, "auto")), figure(unigram), gain, figure(linear)])
    note = "Sample F1 on every fifth row of `global_concerns`. Both linear models tune their penalty on the other rows."
    return Section("Four languages", note, rows)


def _trust(figures: ResultIndex, groups: Sequence[str]) -> Section:
    def row(name: str, runs: Sequence[Result]) -> list[str]:
        sums: dict[int, list[float]] = defaultdict(lambda: [0.0, 0.0, 0.0])
        for said, found, count in (band for run in runs for band in run.reliability):
            band = sums[min(int(said * 10), 9)]
            band[:] = band[0] + said * count, band[1] + found * count, band[2] + count
        bands = [(said / count, found / count, int(count)) for said, found, count in sums.values()]
        explained = [run.scores for run in runs if "explained" in run.scores]
        falls = ["", "", ""]
        if explained:
            weights = [scores["explained"] for scores in explained]
            top, random = (fmean((s[key] for s in explained), weights) for key in ("fall_top", "fall_random"))
            falls = [figure(top), figure(random), f"{top / random:.1f}" if random > 0 else ""]
        return [name, f"{sum(band[2] for band in bands):,}", figure(calibration_error(bands)), *falls]

    first = [max(figures.runs(group, "auto"), key=lambda run: "explained" in run.scores) for group in groups]
    header = ["Group", "Test rows", "Calibration error", "Fall, top words", "Fall, random words", "Ratio"]
    rows = [header, *(row(run.cell.group, [run]) for run in first), *[row("All pooled", first)] * bool(first)]
    note = (
        "One seed. Calibration error is that of `confidence`, in ten bins; on a few hundred rows, chance alone gives "
        "about 0.04. The falls are those of a suggested code's probability when three words are removed, in up to 100 "
        "test responses of ten words or more."
    )
    return Section("Confidence and explanations of the default model", note, rows)


def _few(figures: ResultIndex) -> Section:
    rows = [
        [COLUMNS[model].title, group, _with_range(runs)]
        for model in ("auto-0", "auto-100", "quick", "thorough")
        for group in (*figures.groups, *global_concerns.NAMES)
        if (runs := figures.runs(group, model))
    ]
    note = "With code names and no definitions. The seed chooses which training rows are coded."
    return Section("Fewer coded responses, and other efforts", note, [["Model", "Group", "Sample F1"], *rows])
