"""Build the benchmark's tables on the default model."""

from collections import defaultdict
from collections.abc import Sequence
from statistics import fmean

from coding.benchmark.columns import COLUMNS
from coding.benchmark.published import POSTER, RECORD
from coding.benchmark.results import Result
from coding.benchmark.tables import ResultIndex, Section, format_mean_and_range, format_score, groups_with_runs
from coding.samples import global_concerns
from coding.stats.metrics import METRICS, calibration_error

_CONFIDENCE_BINS = 10  # as in each run's own reliability table


def default_sections(index: ResultIndex) -> list[Section]:
    """Return the tables on the default model's accuracy, confidence and explanations."""
    return [
        _records_section(index),
        _other_measures_section(index),
        _languages_section(index),
        _confidence_section(index),
        _variants_section(index),
    ]


def _format_sample_f1(runs: Sequence[Result]) -> str:
    return format_mean_and_range([run.scores["sample_f1"] for run in runs if run.scores], ".3f")


def _records_section(index: ResultIndex) -> Section:
    rows = [["Group", "Default model", "Record", "Difference"]]
    pairs = []
    for group, record in zip(index.groups, RECORD, strict=True):
        ours = index.ours(group, "auto")
        if ours is not None:
            pairs.append((ours, record))
            score = _format_sample_f1(index.runs(group, "auto"))
            rows.append([group, score, format_score(record), f"{ours - record:+.3f}"])
    if pairs:
        ours, record = map(fmean, zip(*pairs, strict=True))
        rows.append([f"Mean of {len(pairs)}", format_score(ours), format_score(record), f"{ours - record:+.3f}"])
    note = (
        "Each score is the sample F1 on the fixed test rows. The record is the best figure for that group in either "
        "paper. Where several seeds were run, the brackets hold the lowest and the highest score."
    )
    return Section("The default model against the records", note, rows)


def _other_measures_section(index: ResultIndex) -> Section:
    metrics = [metric for metric in METRICS if metric != "sample_f1"]
    rows = [["Group", *(METRICS[metric] for metric in metrics)]]
    for position, group in enumerate(index.groups):
        scores_by_seed = [run.poster_scores or run.scores for run in index.runs(group, "auto") if run.scores]
        if not scores_by_seed:
            continue
        row = [group]
        for metric in metrics:
            ours = fmean(scores[metric] for scores in scores_by_seed)
            best_published = max(model[metric][position] for model in POSTER.values())
            row.append(f"{ours:.3f} ({best_published:.2f})")
        rows.append(row)
    note = (
        "The poster's best figure for each measure is in brackets. As on the poster, `issues` is scored with its "
        "constant column, a code that all responses but one have."
    )
    return Section("The default model's other measures", note, rows)


def _languages_section(index: ResultIndex) -> Section:
    rows = [["Survey", "Default model", "Unigram", "Difference", "Default linear model"]]
    for survey in global_concerns.NAMES:
        ours = index.ours(survey, "auto")
        if ours is None:
            continue
        unigram = index.ours(survey, "unigram")
        difference = "" if unigram is None else f"{ours - unigram:+.3f}"
        linear = format_score(index.ours(survey, "linear"))
        rows.append([survey, _format_sample_f1(index.runs(survey, "auto")), format_score(unigram), difference, linear])
    note = (
        "The four surveys of `global_concerns` are in English, German, French and Polish. Each score is the sample F1 "
        "on every fifth row. The unigram and the default linear model choose their penalty on the other rows."
    )
    return Section("Four languages", note, rows)


def _pool_reliability(runs: Sequence[Result]) -> list[tuple[float, float, int]]:
    """Merge the runs' reliability tables. Return each bin's mean confidence, share of right sets, and count."""
    bins = defaultdict(list)
    for run in runs:
        for confidence, share_right, count in run.reliability:
            position = min(int(confidence * _CONFIDENCE_BINS), _CONFIDENCE_BINS - 1)
            bins[position].append((confidence, share_right, count))
    pooled = []
    for members in bins.values():
        confidences, shares_right, counts = zip(*members, strict=True)
        pooled.append((fmean(confidences, counts), fmean(shares_right, counts), int(sum(counts))))
    return pooled


def _explanation_cells(runs: Sequence[Result]) -> list[str]:
    """Return the fall in probability without the top words, the fall without random words, and their ratio."""
    explained = [run.scores for run in runs if "explained" in run.scores]
    if not explained:
        return ["", "", ""]
    weights = [scores["explained"] for scores in explained]
    top_fall = fmean([scores["fall_top"] for scores in explained], weights)
    random_fall = fmean([scores["fall_random"] for scores in explained], weights)
    ratio = f"{top_fall / random_fall:.1f}" if random_fall > 0 else ""
    return [format_score(top_fall), format_score(random_fall), ratio]


def _confidence_row(title: str, runs: Sequence[Result]) -> list[str]:
    bins = _pool_reliability(runs)
    test_rows = sum(count for _, _, count in bins)
    return [title, f"{test_rows:,}", format_score(calibration_error(bins)), *_explanation_cells(runs)]


def _confidence_section(index: ResultIndex) -> Section:
    rows = [["Group", "Test rows", "Calibration error", "Fall, top words", "Fall, random words", "Ratio"]]
    runs = []
    for group in groups_with_runs(index, "auto"):
        run = max(index.runs(group, "auto"), key=lambda candidate: "explained" in candidate.scores)
        runs.append(run)
        rows.append(_confidence_row(group, [run]))
    if runs:
        rows.append(_confidence_row("All pooled", runs))
    note = (
        "Calibration error is the mean gap between `confidence` and the share of suggestions that are right, in ten "
        "bins. On a few hundred rows, sampling noise alone gives about 0.04. A fall is how far a suggested code's "
        "probability drops when three words are removed: the three that the explanation ranks highest, or three at "
        "random. Falls are measured on up to 100 test responses of ten words or more. Each row is from one seed."
    )
    return Section("Confidence and explanations of the default model", note, rows)


def _variants_section(index: ResultIndex) -> Section:
    rows = [["Model", "Group", "Sample F1"]]
    for model in ("auto-0", "auto-100", "quick", "thorough"):
        for group in groups_with_runs(index, model):
            rows.append([COLUMNS[model].title, group, _format_sample_f1(index.runs(group, model))])
    note = "The model has the codes' names, but no definitions. The seed chooses which training rows are coded."
    return Section("Fewer coded responses, and other efforts", note, rows)
