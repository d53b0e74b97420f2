"""Our figures beside the published ones, as tables for the page and for Markdown."""

from collections.abc import Callable, Iterable, Sequence
from statistics import fmean

from coding.benchmark.columns import COLUMNS
from coding.benchmark.default_report import default_sections
from coding.benchmark.effort_report import effort_sections
from coding.benchmark.published import POSTER, SMALL_GROUPS
from coding.benchmark.results import Result
from coding.benchmark.tables import ResultIndex, Section, figure
from coding.benchmark.validity_report import validity_sections
from coding.models.base.settings import FAMILIES
from coding.models.kinds.registry import AUTO, KINDS
from coding.stats.metrics import METRICS

REPORT_FILE = "benchmark.md"
_WHOLE = {name: column for name, column in COLUMNS.items() if column.kind != AUTO or name == "auto"}
"""The variants of `auto` have a table of their own."""


class Report(ResultIndex):
    def __init__(self, results: Sequence[Result]) -> None:
        super().__init__(results)
        self.models = [model for model in _WHOLE if any(result.cell.model == model for result in results)]

    def published(self, group: str, model: str, metric: str = "sample_f1") -> float | None:
        column = COLUMNS[model]
        figures = POSTER[column.poster][metric] if column.poster else column.paper
        return figures[self.groups.index(group)] if figures else None

    def means(self, model: str, metric: str = "sample_f1") -> tuple[int, float, float | None]:
        """How many groups were run, and our mean and the published one over those."""
        run = {group: value for group in self.groups if (value := self.ours(group, model, metric)) is not None}
        theirs = [value for group in run if (value := self.published(group, model, metric)) is not None]
        return len(run), fmean(run.values()) if run else 0, fmean(theirs) if theirs else None

    def sections(self) -> list[Section]:
        paper = [model for model in self.models if COLUMNS[model].paper]
        linear = [model for model in paper if COLUMNS[model].recipe("party")[0] == "linear"]
        beside = "Sample F1 on the fixed test rows; the published figure is in brackets."
        sections = [
            self._summary(),
            *default_sections(self),
            *effort_sections(self),
            *validity_sections(self),
            self._beside("Linear models (Tables 4, 5 and 7)", beside, linear),
            self._beside("Recurrent models (Tables 4 and 6)", beside, [m for m in paper if m not in linear]),
            *(self._poster(model) for model in self.models if COLUMNS[model].poster),
            self._grid(
                "Texts unseen in training",
                "Sample F1 on the test rows whose text, ignoring case and spacing, is in no training row.",
                lambda group, model: figure(self.ours(group, model, "unseen_f1")),
            ),
            self._grid(
                "Repeated cross-validation",
                "Mean sample F1 ± its standard deviation over two rounds of five folds, on all rows.",
                self._cross_validated,
                SMALL_GROUPS,
            ),
            self._winners(),
            self._grid(
                "Time",
                "Processor seconds on one core to search, fit and predict, with tags, clusters and vectors cached. The "
                "default model's include its import, test run, export and explanations.",
                lambda group, model: "".join(f"{run.processor_seconds:.0f}" for run in self.runs(group, model)[-1:]),
            ),
            self._provenance(),
            self._missing(),
        ]
        return [section for section in sections if len(section.rows) > 1 and len(section.rows[0]) > 1]

    def markdown(self) -> str:
        return "\n\n".join(section.markdown() for section in self.sections()) + "\n"

    def _summary(self) -> Section:
        rows = [["Model", "Groups run", "Ours", "Published", "Difference"]]
        for model in self.models:
            count, ours, theirs = self.means(model)
            difference = "" if theirs is None else f"{ours - theirs:+.3f}"
            rows += [[COLUMNS[model].title, str(count), figure(ours), figure(theirs), difference]] * bool(count)
        return Section(
            "Summary", "Mean sample F1 over the groups run, and the published mean for the same groups.", rows
        )

    def _pair(self, group: str, model: str, metric: str = "sample_f1") -> str:
        if (ours := self.ours(group, model, metric)) is None:
            return "diverged" if self.runs(group, model) else ""
        return f"{ours:.3f} ({self.published(group, model, metric):.{2 if COLUMNS[model].poster else 3}f})"

    def _beside(self, title: str, note: str, models: list[str]) -> Section:
        rows = [[group, *(self._pair(group, model) for model in models)] for group in self.groups]
        return Section(title, note, [["Group", *(COLUMNS[model].title for model in models)], *rows])

    def _poster(self, model: str) -> Section:
        groups = [group for group in self.groups if self.runs(group, model)]
        rows = [[group, *(self._pair(group, model, metric) for metric in METRICS)] for group in groups]
        note = "The poster's figure is in brackets." + " As there, `issues` includes its constant column." * (
            "issues" in groups
        )
        return Section(f"{COLUMNS[model].title} (the poster's Table 1)", note, [["Group", *METRICS.values()], *rows])

    def _grid(self, title: str, note: str, cell: Callable[[str, str], str], groups: Sequence[str] = ()) -> Section:
        groups = groups or self.groups
        rows = [[COLUMNS[model].title, *(cell(group, model) for group in groups)] for model in self.models]
        return Section(title, note, [["Model", *groups], *(row for row in rows if any(row[1:]))])

    def _cross_validated(self, group: str, model: str) -> str:
        mean, spread = (self.ours(group, model, metric, repeated=True) for metric in ("sample_f1", "spread"))
        return "" if mean is None else f"{mean:.3f} ± {spread:.3f}"

    def _winners(self) -> Section:
        rows = [["Search", "Group", "Trials scored", "Winning setting"]]
        for model in (model for model in self.models if COLUMNS[model].search):
            for group in self.groups:
                for run in (run for run in self.runs(group, model)[-1:] if run.settings):
                    scored = f"{sum(score is not None for score in run.trial_scores)} of {len(run.trial_scores)}"
                    rows.append([COLUMNS[model].title, group, scored, _in_short(COLUMNS[model].kind, run)])
        note = "B is binarised, and the number is the minimum count. `results.jsonl` has every setting."
        return Section("Winning settings (Tables 5 and 6)", note, rows)

    def _provenance(self) -> Section:
        caps = (f"{r.cell.trial_seconds:g} s ({r.cell.model})" for r in self.results if r.cell.trial_seconds)
        versions = (f"{name} {version}" for result in self.results for name, version in result.versions.items())
        rows = [
            ["Seeds", _distinct(str(result.cell.seed) for result in self.results)],
            ["Cap per trial", _distinct(caps) or "none"],
            ["Versions", _distinct(versions)],
        ]
        note = (
            "Brown clusters and word vectors were learnt from the training rows' texts of all ten groups, without "
            "their labels. No test row's text was used for them; in cross-validation, held-out texts were. The "
            "default model has the test rows as a user's uncoded responses, whose texts its quick model reads."
        )
        return Section("How it was run", note, [["Fact", "Value"], *rows])

    def _missing(self) -> Section:
        rows = [["Model", "Command"]]
        for model, column in _WHOLE.items():
            if groups := [group for group in self.groups if not self.runs(group, model)]:
                options = f" --groups {','.join(groups)}" if groups != self.groups else ""
                caps = [r.cell.trial_seconds for r in self.results if r.cell.model == model and r.cell.trial_seconds]
                options += "".join(f" --trial-seconds {cap:g}" for cap in caps[-1:])
                rows.append([column.title, f"`survey-coder benchmark --models {model}{options}`"])
        return Section("Not run", "Empty cells were not run. These commands fill them.", rows)


def _distinct(values: Iterable[str]) -> str:
    return ", ".join(dict.fromkeys(values))


def _in_short(kind: str, run: Result) -> str:
    chosen = run.settings
    if kind == "linear":
        families = (
            f"{f} ({'B' * (chosen[f] == 'binary')}{chosen[f'{f}_min']})" for f in FAMILIES if chosen[f] != "off"
        )
        return f"{', '.join(families)}; penalty {chosen['penalty']:.2g}"
    defaults = KINDS[kind].defaults.describe()
    described = KINDS[kind].defaults.changed(**chosen).describe()
    return "; ".join(f"{title}: {value}" for title, value in described.items() if defaults.get(title) != value)
