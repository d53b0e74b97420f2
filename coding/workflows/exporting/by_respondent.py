"""The export with one row for each respondent, across all question groups."""

from coding.formats.dataset_writers import YES_NO, Variable
from coding.store import groups, respondents, responses
from coding.store.database import Database
from coding.store.responses import Entry
from coding.workflows.exporting.columns import (
    ExportOptions,
    final_codes,
    identifying_variables,
    kept_variables,
    masked_entries,
)
from coding.workflows.suggestions.predicting import complete_suggestions
from coding.workflows.suggestions.stored_models import read_active_model


def respondent_variables(database: Database, wanted: ExportOptions) -> list[Variable]:
    """Across all groups: each question's text, source and final codes, side by side."""
    with database.read() as db:
        every = groups.all_groups(db)
    for one in every if wanted.suggestions else ():
        complete_suggestions(database, one)
    with database.read() as db:
        found = [(one, masked_entries(responses.entries(db, one.id), one, wanted.mask)) for one in every]
        models = {one.id: read_active_model(database, db, one) for one in every if wanted.suggestions}
        weight, excluded = next(filter(None, (one.weight for one, _ in found)), ""), respondents.excluded(db, None)
    first: dict[tuple[str, str], Entry] = {}
    kept: dict[tuple[str, str], dict[str, str]] = {}
    for one, entry in ((one, entry) for one, entries in found for entry in entries):
        first.setdefault(who := (entry.response.wave, entry.response.id), entry)
        own_values = kept.setdefault(who, {})
        for name, value in entry.kept.items():
            if value and own_values.setdefault(name, value) != value:  # another group has a variable of that name
                own_values[f"{name} ({one.name})"] = value
    variables = identifying_variables(list(first.values()), with_text=False)
    variables.append(Variable("excluded", [int((key, wave) in excluded) for wave, key in first], "", YES_NO))
    for one, entries in found:
        for question in one.questions:
            own = {(e.response.wave, e.response.id): e for e in entries if e.response.question.name == question.name}
            answers, model = [own.get(who) for who in first], models.get(one.id)
            prefix = f"{one.name} " * (len(found) > 1 and one.name != question.name) + question.name
            known = model.known_codes if model else None
            finals = [final_codes(e, known) if e else (None, frozenset(), None) for e in answers]
            variables += [
                Variable(f"{prefix}: text", [e.response.text if e else "" for e in answers], question.label),
                Variable(f"{prefix}: source", [str(source or "") for _, _, source in finals]),
            ]
            for code in one.codebook:
                marks = [int(code.id in (given or ())) if code.id in judged else None for given, judged, _ in finals]
                variables.append(Variable(f"{prefix}: {code.name}", marks, value_labels=YES_NO))
    return variables + kept_variables(database, list(kept.values()), weight)
