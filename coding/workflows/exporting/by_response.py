"""The final codes, one row per response in import order."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from typing import IO, Any

from coding.domain.decisions import CodeIds
from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.formats.cells import join_names
from coding.formats.dataset_writers import SUFFIXES, YES_NO, Variable, write_dataset
from coding.formats.writing import write_csv, write_json_lines
from coding.store import groups, respondents, responses
from coding.store.database import Database
from coding.store.respondents import RespondentKey
from coding.store.responses import Entry
from coding.workflows.codebook.files import codebook_variables
from coding.workflows.exporting.columns import (
    _LABELS,
    ExportOptions,
    as_variable,
    final_codes,
    kept_variable,
    without_contacts,
)
from coding.workflows.review.blind_view import BlindView
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import StoredModel, find_model, read_active_model

_AS_NAMES = ["codes", "unknown"]
_ABOUT_THE_DECISION = ["status", "source", "coder", "unsure", "reason", "confidence", "excluded"]


def export_responses(
    database: Database,
    group: Group,
    out: IO[bytes],
    suffix: str,
    wanted: ExportOptions,
    progress: Progress = no_progress,
    blind_view: BlindView | None = None,
) -> int:
    """Returns the number of rows."""
    if suffix.lower() not in SUFFIXES:
        raise SurveyCoderError(f"Exports are {', '.join(SUFFIXES)}, not “{suffix}”. Change the name.")
    if wanted.suggestions:
        find_model(database, group)  # says so if there is none
        complete_suggestions(database, group, sub_progress(progress, 0, 0.5))
    with database.read() as db:  # all at once, since a reader keeps coders from saving
        group, wordings = groups.get(db, group.id), respondents.wordings(db)
        entries = [blind_view.masked(db, e) if blind_view else e for e in responses.entries(db, group.id)]
        exporter = _Exporter(
            group, entries, read_active_model(database, db, group), respondents.excluded(db, group.id), wanted
        )

    def reported() -> Iterator[Entry]:
        for done, entry in enumerate(entries):
            if done % 1000 == 0:
                progress(0.5 + 0.5 * done / len(entries), "Writing")
            yield without_contacts(entry, group) if wanted.mask else entry

    if suffix.lower() == ".jsonl":
        write_json_lines(out, map(exporter.record, reported()))
    elif suffix.lower() == ".csv":
        write_csv(out, exporter.header, map(exporter.row, reported()))
    else:
        write_dataset(out, suffix, exporter.variables(reported(), wordings), codebook_variables(group.codebook))
    return len(entries)


class _Exporter:
    def __init__(
        self,
        group: Group,
        entries: list[Entry],
        model: StoredModel | None,
        excluded: Container[RespondentKey],
        wanted: ExportOptions,
    ) -> None:
        self.codebook, self.weight, self.model = group.codebook, group.weight, model
        self.excluded, self.wanted = excluded, wanted
        self.kept = list(dict.fromkeys(name for entry in entries for name in entry.kept))
        self.waves = any(entry.response.wave for entry in entries)
        self.model_codes = model.known_codes if model and wanted.suggestions else None
        self.names = dict(zip(self.codebook.ids, self.codebook.names, strict=True))

    def unknown(self, codes: CodeIds | None, judged: CodeIds) -> list[str]:
        """The codes that a decided response has neither a yes nor a no for."""
        return [] if codes is None else [code.name for code in self.codebook if code.id not in judged]

    def record(self, entry: Entry) -> dict[str, Any]:
        response, standing, suggestion, kept = entry
        codes, judged, source = final_codes(entry, self.model_codes)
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
            "probabilities": {self.names[code]: chance for code, chance in chances.items()} or None,
            "excluded": (response.id, response.wave) in self.excluded,
            "kept": kept,
        }

    @cached_property
    def header(self) -> list[str]:
        start = ["id", "question", "text", *["wave"] * self.waves]
        taken = {*start, "wave", *_ABOUT_THE_DECISION, *_AS_NAMES}

        def own(name: str, what: str) -> str:
            while name in taken:
                name = f"{name} ({what})"
            taken.add(name)
            return name

        codes = _AS_NAMES if self.wanted.names else [own(name, "code") for name in self.codebook.names]
        return [*start, *codes, *_ABOUT_THE_DECISION, *(own(name, "kept") for name in self.kept)]

    def row(self, entry: Entry) -> list[str]:
        response, standing = entry.response, entry.standing
        codes, judged, source = final_codes(entry, self.model_codes)
        if self.wanted.names:
            unknown = self.unknown(codes, judged)
            cells = [
                "" if codes is None else join_names(self.codebook.names_of(codes)),
                join_names(unknown) if unknown else "",
            ]
        else:
            cells = ["1" if code in (codes or ()) else "0" if code in judged else "" for code in self.codebook.ids]
        return [
            *(response.id, response.question.name, response.text, *[response.wave] * self.waves),
            *cells,
            *(standing.status, source or "", standing.coder, str(int(standing.unsure)), standing.reason),
            f"{entry.suggestion.confidence:.3f}" if entry.suggestion else "",
            str(int((response.id, response.wave) in self.excluded)),
            *(entry.kept.get(name, "") for name in self.kept),
        ]

    def variables(self, entries: Iterable[Entry], wordings: Mapping[str, str]) -> list[Variable]:
        """The rows again, as typed and labelled columns."""
        header = self.header
        columns = dict(zip(header, list(zip(*map(self.row, entries), strict=True)) or [()] * len(header), strict=True))
        codes = [] if self.wanted.names else header[3 + self.waves : header.index("status")]
        kept = dict(zip(header[len(header) - len(self.kept) :], self.kept, strict=True))

        def typed(name: str, cells: Sequence[str]) -> Variable:
            if name in kept:
                return kept_variable(name, cells, wordings.get(kept[name], ""), kept[name] == self.weight)
            if name in (*codes, "unsure", "excluded"):
                return Variable(name, [int(cell) if cell else None for cell in cells], _LABELS.get(name, ""), YES_NO)
            if name == "confidence":
                return Variable(name, [float(cell) if cell else None for cell in cells], _LABELS[name])
            return as_variable(name, cells)

        return [typed(name, cells) for name, cells in columns.items()]
