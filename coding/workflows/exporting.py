"""The final codes, one row per response in import order."""

import re
from collections.abc import Iterator, Sequence
from enum import StrEnum
from typing import IO, Any

from coding.domain.decisions import CodeIds, Source, Status
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.progress import Progress, part, silent
from coding.domain.tokens import fold
from coding.formats.cells import join_names
from coding.formats.datasets import SUFFIXES, YES_NO, Variable, write_dataset
from coding.formats.writing import write_csv, write_json_lines
from coding.store import groups, responses
from coding.store.database import Database
from coding.store.responses import Entry
from coding.workflows.blinding import Blindfold
from coding.workflows.catalogue import StoredModel, active_in, find_model
from coding.workflows.codebook_files import codebook_variables
from coding.workflows.columns import BLANKS
from coding.workflows.suggesting import complete_suggestions

_AS_NAMES = ["codes", "unknown"]
_ABOUT_THE_DECISION = ["status", "source", "coder", "unsure", "reason", "confidence"]

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,12})?")
_LABELS = {
    "id": "Respondent's id",
    "text": "Response",
    "status": "open, skipped, coded, disputed or blank",
    "source": "Where the codes come from",
    "unsure": "A coder marked it as unsure",
    "confidence": "Chance that the model's whole suggested set is right",
}


class Layout(StrEnum):
    """Of the codes in a table."""

    COLUMNS = "columns"
    NAMES = "names"


def export(
    database: Database,
    group: Group,
    out: IO[bytes],
    suffix: str,
    suggestions: bool = False,
    layout: Layout = Layout.COLUMNS,
    progress: Progress = silent,
    blindfold: Blindfold | None = None,
) -> int:
    """With `suggestions`, responses that nobody has decided get the active model's codes. Returns the row count."""
    if suffix.lower() not in SUFFIXES:
        raise SurveyCoderError(f"Exports are {', '.join(SUFFIXES)}, not “{suffix}”. Change the name.")
    if suggestions:
        find_model(database, group)  # says so if there is none
        complete_suggestions(database, group, part(progress, 0, 0.5))
    with database.read() as db:
        group = groups.get(db, group.id)
        entries = [blindfold.masked(db, e) if blindfold else e for e in responses.entries(db, group.id)]
        weight = groups.weight_column(db, group.id)
        exporter = _Exporter(group, active_in(database, db, group), suggestions)

    def reported() -> Iterator[Entry]:
        for done, entry in enumerate(entries):
            if done % 1000 == 0:
                progress(0.5 + 0.5 * done / len(entries), "Writing")
            yield entry

    if suffix.lower() == ".jsonl":
        write_json_lines(out, map(exporter.record, reported()))
    else:
        kept = list(dict.fromkeys(name for entry in entries for name in entry.kept))
        waves = any(entry.response.wave for entry in entries)
        header, rows = exporter.header(layout, kept, waves), (exporter.row(e, layout, kept, waves) for e in reported())
        if suffix.lower() == ".csv":
            write_csv(out, header, rows)
        else:
            columns = list(zip(*rows, strict=True)) or [()] * len(header)
            first, last = 3 + waves, len(header) - len(kept) - len(_ABOUT_THE_DECISION)
            flags = {*range(first, last if layout is Layout.COLUMNS else 0), last + _ABOUT_THE_DECISION.index("unsure")}
            variables = [
                Variable(name, [int(cell) if cell else None for cell in cells], _LABELS.get(name, ""), YES_NO)
                if i in flags
                else as_variable(
                    name, cells, i >= last and name in ("confidence", weight), i >= len(header) - len(kept)
                )
                for i, (name, cells) in enumerate(zip(header, columns, strict=True))
            ]
            write_dataset(out, suffix, variables, codebook_variables(group.codebook))
    return len(entries)


def as_variable(name: str, cells: Sequence[str], number: bool = False, perhaps_number: bool = False) -> Variable:
    """With `perhaps_number`, it is numeric if no cell would change by that: `007` stays text."""
    if number:
        return Variable(
            name, [None if fold(c) in BLANKS else float(c.replace(",", ".")) for c in cells], _LABELS.get(name, "")
        )
    if perhaps_number and any(cells) and all(_PLAIN_NUMBER.fullmatch(cell) for cell in cells if cell):
        return Variable(name, [(float if "." in cell else int)(cell) if cell else None for cell in cells])
    return Variable(name, cells, _LABELS.get(name, ""))


class _Exporter:
    def __init__(self, group: Group, model: StoredModel | None, suggestions: bool) -> None:
        self.codebook, self.model, self.suggestions = group.codebook, model, suggestions
        self.model_codes = frozenset(filter(None, model.code_ids if model else ()))
        self.names = dict(zip(self.codebook.ids, self.codebook.names, strict=True))

    def final(self, entry: Entry) -> tuple[CodeIds | None, CodeIds, Source | None]:
        """The codes (None while undecided or disputed), those that have a yes or no, and where they come from."""
        standing = entry.standing
        if standing.decided:
            return standing.codes, standing.judged, standing.source
        if self.suggestions and entry.suggestion and standing.status is not Status.DISPUTED:
            return entry.suggestion.codes, self.model_codes, Source.SUGGESTED
        return None, frozenset(), None

    def unknown(self, codes: CodeIds | None, judged: CodeIds) -> list[str]:
        """The codes that a decided response has neither a yes nor a no for."""
        return [] if codes is None else [code.name for code in self.codebook if code.id not in judged]

    def record(self, entry: Entry) -> dict[str, Any]:
        response, standing, suggestion, kept = entry
        codes, judged, source = self.final(entry)
        chances = self.model.chances(suggestion) if self.model and suggestion else {}
        return {
            "id": response.id,
            "question": response.question.name,
            "text": response.text,
            "wave": response.wave or None,
            "codes": None if codes is None else self.codebook.names_of(codes),
            "unknown": self.unknown(codes, judged),
            "status": standing.status,
            "source": source,
            "coder": standing.coder or None,
            "unsure": standing.unsure,
            "reason": standing.reason or None,
            "confidence": round(suggestion.confidence, 6) if suggestion else None,
            "probabilities": {self.names[code]: round(chance, 6) for code, chance in chances.items()} or None,
            "kept": kept,
        }

    def header(self, layout: Layout, kept: list[str], waves: bool) -> list[str]:
        start = ["id", "question", "text", *["wave"] * waves]
        taken = {*start, *_ABOUT_THE_DECISION, *_AS_NAMES * (layout is Layout.NAMES)}

        def own(name: str, what: str) -> str:
            while name in taken:
                name = f"{name} ({what})"
            taken.add(name)
            return name

        codes = _AS_NAMES if layout is Layout.NAMES else [own(name, "code") for name in self.codebook.names]
        return [*start, *codes, *_ABOUT_THE_DECISION, *(own(name, "kept") for name in kept)]

    def row(self, entry: Entry, layout: Layout, kept: list[str], waves: bool) -> list[str]:
        response, standing = entry.response, entry.standing
        codes, judged, source = self.final(entry)
        if layout is Layout.NAMES:
            unknown = self.unknown(codes, judged)
            cells = [
                "" if codes is None else join_names(self.codebook.names_of(codes)),
                join_names(unknown) if unknown else "",
            ]
        else:
            cells = ["1" if code in (codes or ()) else "0" if code in judged else "" for code in self.codebook.ids]
        return [
            *(response.id, response.question.name, response.text, *[response.wave] * waves),
            *cells,
            *(standing.status, source or "", standing.coder, str(int(standing.unsure)), standing.reason),
            f"{entry.suggestion.confidence:.3f}" if entry.suggestion else "",
            *(entry.kept.get(name, "") for name in kept),
        ]
