"""The export of the final codes, with one row for each response, in import order."""

from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from typing import IO, Any

from coding.domain.decisions import CodeIds
from coding.domain.errors import InvalidInputError
from coding.domain.groups import Group
from coding.domain.progress import Progress, no_progress, sub_progress
from coding.domain.responses import Respondent
from coding.formats.writers.datasets import EXPORT_SUFFIXES, write_dataset
from coding.formats.writers.rows import write_csv, write_json_lines
from coding.formats.writers.variables import YES_NO, Variable
from coding.store import groups, responses
from coding.store.database import Database
from coding.store.respondents import exclusions
from coding.store.respondents.variables import variable_wordings
from coding.store.responses import Entry
from coding.workflows.codebook.files import codebook_variables
from coding.workflows.exporting.columns import (
    COLUMN_LABELS,
    ExportOptions,
    code_name_cells,
    final_codes,
    kept_variable,
    text_variable,
    unjudged_names,
    with_source_types,
    without_contacts,
)
from coding.workflows.review.blind_view import BlindView
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import StoredModel, find_model, read_active_model

_RESPONSE_HEADINGS = ("id", "question", "text")
_CODE_NAME_HEADINGS = ("codes", "unknown")
_DECISION_HEADINGS = ("status", "source", "coder", "unsure", "reason", "confidence", "excluded")
_PREDICTING_SHARE = 0.5  # of the progress bar; writing takes the rest
_ROWS_BETWEEN_PROGRESS = 1000
_JSON_CONFIDENCE_DECIMALS = 6


def export_responses(
    database: Database,
    group: Group,
    out: IO[bytes],
    suffix: str,
    options: ExportOptions,
    progress: Progress = no_progress,
    blind_view: BlindView | None = None,
) -> int:
    """Write the group's responses and their final codes to `out`, and return the number of rows.

    With a `blind_view`, the responses that its coder is to code blind show that coder's own decisions only.
    """
    if suffix.lower() not in EXPORT_SUFFIXES:
        raise InvalidInputError(f"Exports are {', '.join(EXPORT_SUFFIXES)}, not “{suffix}”. Change the name.")
    if options.suggestions:
        find_model(database, group)  # raises an error if the group has no model
        complete_suggestions(database, group, sub_progress(progress, 0, _PREDICTING_SHARE))
    with database.read() as db:  # read everything before writing, since a reader keeps coders from saving
        group = groups.get(db, group.id)
        wordings = variable_wordings(db)
        entries = [blind_view.masked(db, entry) if blind_view else entry for entry in responses.entries(db, group.id)]
        model = read_active_model(database, db, group)
        excluded = exclusions.of_group(db, group.id)
    layout = _RowLayout(group, entries, model, excluded, options)

    def entries_to_write() -> Iterator[Entry]:
        for done, entry in enumerate(entries):
            if done % _ROWS_BETWEEN_PROGRESS == 0:
                progress(_PREDICTING_SHARE + (1 - _PREDICTING_SHARE) * done / len(entries), "Writing")
            yield without_contacts(entry, group) if options.mask else entry

    if suffix.lower() == ".jsonl":
        write_json_lines(out, map(layout.to_record, entries_to_write()))
    elif suffix.lower() == ".csv":
        write_csv(out, layout.header, map(layout.to_row, entries_to_write()))
    else:
        variables = layout.to_variables(entries_to_write(), wordings)
        write_dataset(out, suffix, with_source_types(database, variables), codebook_variables(group.codebook))
    return len(entries)


class _RowLayout:
    """Turns entries into JSON records, rows of text, or typed columns."""

    def __init__(
        self,
        group: Group,
        entries: list[Entry],
        model: StoredModel | None,
        excluded: Container[Respondent],
        options: ExportOptions,
    ) -> None:
        self._codebook = group.codebook
        self._code_names = dict(zip(group.codebook.ids, group.codebook.names, strict=True))
        self._weight_column = group.weight
        self._model = model
        self._model_codes = model.known_codes if model and options.suggestions else None
        self._excluded = excluded
        self._codes_by_name = options.names
        self._has_waves = any(entry.response.wave for entry in entries)
        self._kept_names = list(dict.fromkeys(name for entry in entries for name in entry.kept))

        taken = {*_RESPONSE_HEADINGS, "wave", *_DECISION_HEADINGS, *_CODE_NAME_HEADINGS}
        self._indicator_headings = [] if options.names else _claim_headings(group.codebook.names, "code", taken)
        self._kept_headings = _claim_headings(self._kept_names, "kept", taken)
        self.header = [
            *_RESPONSE_HEADINGS,
            *(["wave"] if self._has_waves else []),
            *(_CODE_NAME_HEADINGS if options.names else self._indicator_headings),
            *_DECISION_HEADINGS,
            *self._kept_headings,
        ]

    def to_record(self, entry: Entry) -> dict[str, Any]:
        """Return the entry as a record for JSON Lines, which also holds every code's probability."""
        response, standing, suggestion, kept = entry
        codes, judged, source = final_codes(entry, self._model_codes)
        by_code = self._model.chances(suggestion) if self._model and suggestion else {}
        return {
            "id": response.id,
            "question": response.question.name,
            "text": response.text,
            "wave": response.wave or None,
            "codes": None if codes is None else self._codebook.names_of(codes),
            "unknown": unjudged_names(self._codebook, codes, judged),
            "status": standing.status,
            "source": source,
            "coder": standing.coder or None,
            "unsure": standing.unsure,
            "reason": standing.reason or None,
            "confidence": round(suggestion.confidence, _JSON_CONFIDENCE_DECIMALS) if suggestion else None,
            "probabilities": {self._code_names[code]: probability for code, probability in by_code.items()} or None,
            "excluded": response.respondent in self._excluded,
            "kept": kept,
        }

    def to_row(self, entry: Entry) -> list[str]:
        """Return the entry as one cell of text for each heading in `header`."""
        response, standing, suggestion, kept = entry
        codes, judged, source = final_codes(entry, self._model_codes)
        cells = [response.id, response.question.name, response.text]
        if self._has_waves:
            cells.append(response.wave)
        cells += self._code_cells(codes, judged)
        cells += [
            standing.status,
            source or "",
            standing.coder,
            str(int(standing.unsure)),
            standing.reason,
            f"{suggestion.confidence:.3f}" if suggestion else "",
            str(int(response.respondent in self._excluded)),
        ]
        cells += [kept.get(name, "") for name in self._kept_names]
        return cells

    def to_variables(self, entries: Iterable[Entry], wordings: Mapping[str, str]) -> list[Variable]:
        """Return the entries' rows as typed and labelled columns."""
        columns = list(zip(*map(self.to_row, entries), strict=True)) or [()] * len(self.header)
        kept_names = dict(zip(self._kept_headings, self._kept_names, strict=True))
        variables = []
        for heading, cells in zip(self.header, columns, strict=True):
            label = COLUMN_LABELS.get(heading, "")
            if heading in kept_names:
                name = kept_names[heading]
                variable = kept_variable(
                    heading, name, cells, wordings.get(name, ""), is_weight=name == self._weight_column
                )
            elif heading in self._indicator_headings or heading in ("unsure", "excluded"):
                variable = Variable(heading, [int(cell) if cell else None for cell in cells], label, YES_NO)
            elif heading == "confidence":
                variable = Variable(heading, [float(cell) if cell else None for cell in cells], label)
            else:
                variable = text_variable(heading, cells)
            variables.append(variable)
        return variables

    def _code_cells(self, codes: CodeIds | None, judged: CodeIds) -> list[str]:
        if not self._codes_by_name:
            given = codes or ()
            return ["1" if code in given else "0" if code in judged else "" for code in self._codebook.ids]
        return code_name_cells(self._codebook, codes, judged)


def _claim_headings(names: Sequence[str], qualifier: str, taken: set[str]) -> list[str]:
    """Return an unused heading for each name, and add it to `taken`. A name in use gets the qualifier in brackets."""
    headings = []
    for name in names:
        heading = name
        while heading in taken:
            heading = f"{heading} ({qualifier})"
        taken.add(heading)
        headings.append(heading)
    return headings
