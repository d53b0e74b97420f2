"""Set our benchmark figures beside the published ones, as tables for the app and for Markdown."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from coding.benchmark.audits.report import audit_sections
from coding.benchmark.calibration import calibration_section
from coding.benchmark.columns import COLUMNS
from coding.benchmark.curves import curves_section
from coding.benchmark.default_report import default_sections
from coding.benchmark.effort_report import effort_sections
from coding.benchmark.published import POSTER, SMALL_GROUPS
from coding.benchmark.results import Result
from coding.benchmark.second_opinion.report import second_opinion_sections
from coding.benchmark.tables import ResultIndex, Section, format_score
from coding.models.base.settings import FAMILIES
from coding.models.kinds.registry import AUTO, KINDS
from coding.stats.metrics import METRICS

REPORT_FILE = "benchmark.md"
_MAIN_COLUMNS = {name: column for name, column in COLUMNS.items() if column.kind != AUTO or name == "auto"}
"""Every model but the variants of `auto`, which have a table of their own."""


class Report(ResultIndex):
    """The results of a benchmark run, and the tables that compare them with the published figures.

    Attributes:
        models: The names of the models that were run, without the variants of `auto`.
    """

    def __init__(self, results: Sequence[Result]) -> None:
        super().__init__(results)
        models_run = {result.cell.model for result in results}
        self.models = [model for model in _MAIN_COLUMNS if model in models_run]

    def published(self, group: str, model: str, metric: str = "sample_f1") -> float | None:
        """Return the published score of a model on an ANES group, or None if neither paper has that model.

        Args:
            group: The group's name, such as `party`.
            model: The model's name in the benchmark, such as `lstm`.
            metric: The measure, for the poster's models. For Card and Smith's, the score is always sample F1.
        """
        column = COLUMNS[model]
        scores = POSTER[column.poster][metric] if column.poster else column.paper
        return scores[self.groups.index(group)] if scores else None

    def means(self, model: str, metric: str = "sample_f1") -> tuple[int, float, float | None]:
        """Return the number of ANES groups that a model was run on, our mean on them, and the published mean.

        Args:
            model: The model's name in the benchmark, such as `lstm`.
            metric: The measure, such as `sample_f1` or `macro_f1`.
        """
        our_scores = []
        published_scores = []
        for group in self.groups:
            ours = self.ours(group, model, metric)
            if ours is None:
                continue
            our_scores.append(ours)
            published = self.published(group, model, metric)
            if published is not None:
                published_scores.append(published)
        our_mean = fmean(our_scores) if our_scores else 0
        published_mean = fmean(published_scores) if published_scores else None
        return len(our_scores), our_mean, published_mean

    def sections(self) -> list[Section]:
        """Return every table that has something to show, beginning with the summary."""
        paper_models = [model for model in self.models if COLUMNS[model].paper]
        linear_models = [model for model in paper_models if COLUMNS[model].recipe("party")[0] == "linear"]
        recurrent_models = [model for model in paper_models if model not in linear_models]
        sections = [
            self._summary_section(),
            *default_sections(self),
            curves_section(self),
            calibration_section(self),
            *effort_sections(self),
            *audit_sections(self),
            *second_opinion_sections(self),
            self._paper_section("Linear models (Tables 4, 5 and 7)", linear_models),
            self._paper_section("Recurrent models (Tables 4 and 6)", recurrent_models),
            *(self._poster_section(model) for model in self.models if COLUMNS[model].poster),
            self._unseen_texts_section(),
            self._cross_validation_section(),
            self._winning_settings_section(),
            self._time_section(),
            self._provenance_section(),
            self._not_run_section(),
        ]
        return [section for section in sections if len(section.rows) > 1 and len(section.rows[0]) > 1]

    def markdown(self) -> str:
        """Return all the tables as Markdown."""
        return "\n\n".join(section.markdown() for section in self.sections()) + "\n"

    def _summary_section(self) -> Section:
        rows = [["Model", "Groups run", "Ours", "Published", "Difference"]]
        for model in self.models:
            count, ours, published = self.means(model)
            if count:
                difference = "" if published is None else f"{ours - published:+.3f}"
                rows.append([COLUMNS[model].title, str(count), format_score(ours), format_score(published), difference])
        note = (
            "Each score is the mean sample F1 over the groups that we ran. The published mean is for the same groups."
        )
        return Section("Summary", note, rows)

    def _format_beside_published(self, group: str, model: str, metric: str = "sample_f1") -> str:
        ours = self.ours(group, model, metric)
        if ours is None:
            return "diverged" if self.runs(group, model) else ""
        published_decimals = 2 if COLUMNS[model].poster else 3
        return f"{ours:.3f} ({self.published(group, model, metric):.{published_decimals}f})"

    def _paper_section(self, title: str, models: list[str]) -> Section:
        rows = [["Group", *(COLUMNS[model].title for model in models)]]
        for group in self.groups:
            rows.append([group, *(self._format_beside_published(group, model) for model in models)])
        note = "Each score is the sample F1 on the fixed test rows. Card and Smith's figure is in brackets."
        return Section(title, note, rows)

    def _poster_section(self, model: str) -> Section:
        groups = [group for group in self.groups if self.runs(group, model)]
        rows = [["Group", *METRICS.values()]]
        for group in groups:
            rows.append([group, *(self._format_beside_published(group, model, metric) for metric in METRICS)])
        note = "The poster's figure is in brackets."
        if "issues" in groups:
            note += " As on the poster, `issues` is scored with its constant column."
        return Section(f"{COLUMNS[model].title} (the poster's Table 1)", note, rows)

    def _models_by_groups(self, groups: Sequence[str], format_cell: Callable[[str, str], str]) -> list[list[str]]:
        """Return a table with a column for each group, and a row for each model that has any cell."""
        rows = [["Model", *groups]]
        for model in self.models:
            cells = [format_cell(group, model) for group in groups]
            if any(cells):
                rows.append([COLUMNS[model].title, *cells])
        return rows

    def _unseen_texts_section(self) -> Section:
        def format_cell(group: str, model: str) -> str:
            return format_score(self.ours(group, model, "unseen_f1"))

        note = (
            "Each score is the sample F1 on just those test rows whose text, ignoring case and spacing, is in no "
            "training row."
        )
        return Section("Texts unseen in training", note, self._models_by_groups(self.groups, format_cell))

    def _cross_validation_section(self) -> Section:
        def format_cell(group: str, model: str) -> str:
            mean = self.ours(group, model, "sample_f1", repeated=True)
            spread = self.ours(group, model, "spread", repeated=True)
            return "" if mean is None else f"{mean:.3f} ± {spread:.3f}"

        note = (
            "The two smallest groups are also scored on all their rows, by two rounds of five-fold cross-validation. "
            "Each cell is the mean sample F1 ± its standard deviation."
        )
        return Section("Repeated cross-validation", note, self._models_by_groups(SMALL_GROUPS, format_cell))

    def _time_section(self) -> Section:
        def format_cell(group: str, model: str) -> str:
            runs = self.runs(group, model)
            return f"{runs[-1].processor_seconds:.0f}" if runs else ""

        note = (
            "Each cell is the processor seconds on one core to search, fit and predict, with tags, clusters and word "
            "vectors already cached. The default model's time includes its import, test run, export and explanations."
        )
        return Section("Time", note, self._models_by_groups(self.groups, format_cell))

    def _winning_settings_section(self) -> Section:
        rows = [["Search", "Group", "Trials scored", "Winning setting"]]
        for model in self.models:
            column = COLUMNS[model]
            if not column.search:
                continue
            for group in self.groups:
                runs = self.runs(group, model)
                if runs and runs[-1].settings:
                    rows.append([column.title, group, _count_trials(runs[-1]), _format_settings(column.kind, runs[-1])])
        note = (
            "For a linear model, the number after a feature is how often it must occur, and B means that it is taken "
            "as present or absent and not counted. `results.jsonl` has every setting."
        )
        return Section("Winning settings (Tables 5 and 6)", note, rows)

    def _provenance_section(self) -> Section:
        cells = [result.cell for result in self.results]
        time_limits = [f"{cell.trial_seconds:g} s ({cell.model})" for cell in cells if cell.trial_seconds]
        versions = []
        for result in self.results:
            versions += [f"{name} {version}" for name, version in result.versions.items()]
        rows = [
            ["Fact", "Value"],
            ["Seeds", _join_distinct(str(cell.seed) for cell in cells)],
            ["Time limit for a trial", _join_distinct(time_limits) or "none"],
            ["Versions", _join_distinct(versions)],
        ]
        note = (
            "Brown clusters and word vectors were learnt from the training rows' texts of all ten groups, without "
            "their codes. No test row's text was used for them, but in cross-validation the held-out texts were. The "
            "default model gets the test rows as a user's uncoded responses, so its quick model reads their texts."
        )
        return Section("How it was run", note, rows)

    def _not_run_section(self) -> Section:
        rows = [["Model", "Command"]]
        for model, column in _MAIN_COLUMNS.items():
            missing_groups = [group for group in self.groups if not self.runs(group, model)]
            if missing_groups:
                rows.append([column.title, f"`{self._command_to_run(model, missing_groups)}`"])
        return Section("Not run", "The empty cells of the tables were not run. These commands fill them.", rows)

    def _command_to_run(self, model: str, groups: list[str]) -> str:
        command = f"survey-coder benchmark --models {model}"
        if groups != self.groups:
            command += f" --groups {','.join(groups)}"
        cells = [result.cell for result in self.results if result.cell.model == model]
        time_limits = [cell.trial_seconds for cell in cells if cell.trial_seconds]
        if time_limits:
            command += f" --trial-seconds {time_limits[-1]:g}"
        return command


def _join_distinct(values: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(values))


def _count_trials(run: Result) -> str:
    scored = sum(score is not None for score in run.trial_scores)
    return f"{scored} of {len(run.trial_scores)}"


def _format_settings(kind: str, run: Result) -> str:
    """Return a linear model's features and penalty, or another model's settings that differ from its defaults."""
    settings = run.settings
    if kind == "linear":
        features = []
        for family in FAMILIES:
            if settings[family] != "off":
                binary_mark = "B" if settings[family] == "binary" else ""
                features.append(f"{family} ({binary_mark}{settings[f'{family}_min']})")
        return f"{', '.join(features)}; penalty {settings['penalty']:.2g}"
    defaults = KINDS[kind].defaults.describe()
    chosen = KINDS[kind].defaults.changed(**settings).describe()
    return "; ".join(f"{title}: {value}" for title, value in chosen.items() if defaults.get(title) != value)
