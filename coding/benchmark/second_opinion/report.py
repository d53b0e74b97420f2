"""Build the benchmark's tables on a language model's second opinion."""

from coding.benchmark.audits.report import mean_scores_by_group
from coding.benchmark.second_opinion import study
from coding.benchmark.tables import ResultIndex, Section, format_score

_CAVEAT = (
    "The marks are model-labelled, by a language model far larger than a laptop can run, which may have met these "
    "public data before. So the gains are an upper guide."
)


def second_opinion_sections(index: ResultIndex) -> list[Section]:
    """Return the tables of both studies."""
    return [_suggestions_section(index), _worth_section(index)]


def _suggestions_section(index: ResultIndex) -> Section:
    rows = [["Group", "Coded", "Marks alone", "Our model alone", "Both", "Both, with random marks"]]
    for group, scores in mean_scores_by_group(index, study.SUGGESTION_STUDY).items():
        for size in study.SIZES:
            random = scores["random marks"] if size == study.SIZE_WITH_RANDOM_MARKS else None
            figures = [scores["marks alone"], scores[f"alone {size}"], scores[f"both {size}"], random]
            rows.append([group, str(size), *map(format_score, figures)])
    note = (
        "Sample F1 on the test rows, of the default model in a project that asked a replay server. Our model alone is "
        "the same trained model once the replies are deleted. Random marks are those of other responses. The starting "
        f"trust in the marks was chosen on training rows of these two surveys. {_CAVEAT}"
    )
    return Section("Suggestions with a second opinion", note, rows)


def _worth_section(index: ResultIndex) -> Section:
    rows = [["Group", "Without marks", "With marks", "With random marks"]]
    for group, scores in mean_scores_by_group(index, study.WORTH_STUDY).items():
        cells = (
            f"{scores[f'worth {name}']:.2f} ({scores[f'held {name}']:.1%})" for name in ("alone", "both", "random")
        )
        rows.append([group, *cells])
    note = (
        f"The worth of {study.DECISIONS} decisions, a warm-up and two rounds, over {study.RUNS} runs. In brackets is "
        "how often the 95% intervals held the true share. Each survey is cut down to the 1,000 to 1,200 rows that have "
        f"marks. {_CAVEAT}"
    )
    return Section("What a decision is worth with a second opinion", note, rows)
