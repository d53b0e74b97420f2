"""The export with one row for each respondent, across all question groups."""

from collections.abc import Sequence

from coding.domain.codebook import Codebook
from coding.domain.decisions import CodeIds
from coding.domain.groups import Group
from coding.domain.responses import Question, Respondent
from coding.formats.writers.variables import YES_NO, Variable
from coding.store import responses
from coding.store.database import Database
from coding.store.respondents import exclusions
from coding.store.responses import Entry
from coding.workflows.codebook.files import codebook_variables
from coding.workflows.exporting.columns import (
    UNDECIDED_CODES,
    ExportOptions,
    code_name_cells,
    final_codes,
    identifying_variables,
    kept_variables,
    masked_entries,
)
from coding.workflows.projects.question_groups import list_groups
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import read_active_model

_GroupEntries = Sequence[tuple[Group, list[Entry]]]


def respondent_variables(database: Database, options: ExportOptions) -> list[Variable]:
    """Return the export's columns: the text, source and final codes of every group's questions, side by side."""
    groups = list_groups(database)
    if options.suggestions:
        for group in groups:
            complete_suggestions(database, group)
    with database.read() as db:
        entries_by_group = [
            (group, masked_entries(responses.entries(db, group.id), group, mask=options.mask)) for group in groups
        ]
        models = {group.id: read_active_model(database, db, group) for group in groups if options.suggestions}
        excluded = exclusions.of_group(db, None)

    first_entries = _first_entry_by_respondent(entries_by_group)
    variables = identifying_variables(list(first_entries.values()), with_text=False)
    if len({(respondent.id, respondent.wave) for respondent in first_entries}) < len(first_entries):
        numberings = [respondent.numbering for respondent in first_entries]
        variables.append(Variable("numbered in", numberings, "The file whose row number is the id"))
    is_excluded = [int(respondent in excluded) for respondent in first_entries]
    variables.append(Variable("excluded", is_excluded, value_labels=YES_NO))
    for group, entries in entries_by_group:
        model = models.get(group.id)
        model_codes = model.known_codes if model else None
        for question in group.questions:
            needs_group_name = len(groups) > 1 and group.name != question.name
            prefix = f"{group.name} {question.name}" if needs_group_name else question.name
            by_respondent = {
                entry.response.respondent: entry for entry in entries if entry.response.question.name == question.name
            }
            answers = [by_respondent.get(respondent) for respondent in first_entries]
            variables += _question_variables(group, question, prefix, answers, model_codes, names=options.names)
    weight_column = next((group.weight for group in groups if group.weight), "")
    return variables + kept_variables(database, _merge_kept_values(entries_by_group), weight_column)


def codebooks_of_all_groups(database: Database) -> list[Variable]:
    """Return the codebooks one below the other, with a column that names each code's group."""
    groups = list_groups(database)
    all_codes = Codebook(tuple(code for group in groups for code in group.codebook))
    return [*codebook_variables(all_codes), Variable("group", [group.name for group in groups for _ in group.codebook])]


def _first_entry_by_respondent(entries_by_group: _GroupEntries) -> dict[Respondent, Entry]:
    first_entries: dict[Respondent, Entry] = {}
    for _, entries in entries_by_group:
        for entry in entries:
            first_entries.setdefault(entry.response.respondent, entry)
    return first_entries


def _merge_kept_values(entries_by_group: _GroupEntries) -> list[dict[str, str]]:
    """Return each respondent's kept values from all groups, with the respondents in order of first appearance."""
    by_respondent: dict[Respondent, dict[str, str]] = {}
    for group, entries in entries_by_group:
        for entry in entries:
            values = by_respondent.setdefault(entry.response.respondent, {})
            for name, value in entry.kept.items():
                if value and values.setdefault(name, value) != value:  # another group has a variable of that name
                    values[f"{name} ({group.name})"] = value
    return list(by_respondent.values())


def _question_variables(
    group: Group,
    question: Question,
    prefix: str,
    answers: Sequence[Entry | None],
    model_codes: CodeIds | None,
    *,
    names: bool,
) -> list[Variable]:
    """Return one question's columns. `answers` has each respondent's entry, or None if they have no such response."""
    finals = [final_codes(entry, model_codes) if entry else UNDECIDED_CODES for entry in answers]
    variables = [
        Variable(f"{prefix}: text", [entry.response.text if entry else "" for entry in answers], question.label),
        Variable(f"{prefix}: source", [str(final.source or "") for final in finals]),
    ]
    if names:
        cells = [code_name_cells(group.codebook, codes, judged) for codes, judged, _ in finals]
        variables.append(Variable(f"{prefix}: codes", [cell for cell, _ in cells]))
        return [*variables, Variable(f"{prefix}: unknown", [cell for _, cell in cells])]
    for code in group.codebook:
        marks = [int(code.id in (given or ())) if code.id in judged else None for given, judged, _ in finals]
        variables.append(Variable(f"{prefix}: {code.name}", marks, value_labels=YES_NO))
    return variables
