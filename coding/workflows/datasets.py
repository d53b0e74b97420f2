"""Exports for analysis, beside the one with a row for each response."""

from collections.abc import Iterable, Sequence
from typing import IO

import numpy as np

from coding.domain.codebook import Codebook
from coding.domain.decisions import Action
from coding.domain.errors import SurveyCoderError, listed
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES
from coding.domain.masking import masked
from coding.formats.cells import join_names
from coding.formats.datasets import YES_NO, Variable, write_dataset
from coding.store import codes, decisions, groups, respondents, responses
from coding.store.database import Database
from coding.store.responses import Entry
from coding.workflows.catalogue import active_in
from coding.workflows.census import Census
from coding.workflows.exporting import Wanted, as_variable, final_codes, kept_variable, without_contacts
from coding.workflows.suggesting import complete_suggestions


def _identifying(entries: Sequence[Entry], with_text: bool = True) -> list[Variable]:
    fields = {
        "id": [e.response.id for e in entries],
        "question": [e.response.question.name for e in entries],
        "text": [e.response.text for e in entries],
        "wave": [e.response.wave for e in entries],
    }
    wanted = {"id": True, "question": with_text, "text": with_text, "wave": any(fields["wave"])}
    return [as_variable(name, values) for name, values in fields.items() if wanted[name]]


def _masked(entries: Iterable[Entry], group: Group, mask: bool) -> list[Entry]:
    return [without_contacts(entry, group) if mask else entry for entry in entries]


def _kept(database: Database, rows: Sequence[dict[str, str]], weight: str) -> list[Variable]:
    with database.read() as db:
        wordings = respondents.wordings(db)
    names = dict.fromkeys(name for row in rows for name in row)
    own = {name: f"{name} (kept)" if name in ("id", "question", "text", "wave", "excluded") else name for name in names}
    return [
        kept_variable(own[name], [row.get(name, "") for row in rows], wordings.get(name, ""), name == weight)
        for name in names
    ]


def by_respondent(database: Database, wanted: Wanted) -> list[Variable]:
    """Across all groups: each question's text, source and final codes, side by side."""
    with database.read() as db:
        every = groups.all_groups(db)
    for one in every if wanted.suggestions else ():
        complete_suggestions(database, one)
    with database.read() as db:
        found = [(one, _masked(responses.entries(db, one.id), one, wanted.mask)) for one in every]
        models = {one.id: active_in(database, db, one) for one in every if wanted.suggestions}
        weight, excluded = next(filter(None, (one.weight for one, _ in found)), ""), respondents.excluded(db, None)
    first: dict[tuple[str, str], Entry] = {}
    kept: dict[tuple[str, str], dict[str, str]] = {}
    for one, entry in ((one, entry) for one, entries in found for entry in entries):
        first.setdefault(who := (entry.response.wave, entry.response.id), entry)
        own_values = kept.setdefault(who, {})
        for name, value in entry.kept.items():
            if value and own_values.setdefault(name, value) != value:  # another group has a variable of that name
                own_values[f"{name} ({one.name})"] = value
    variables = _identifying(list(first.values()), with_text=False)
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
    return variables + _kept(database, list(kept.values()), weight)


def history(database: Database, group: Group, mask: bool) -> list[Variable]:
    """Every entry of the decision log, with the codes under the names that they had last."""
    with database.read() as db:
        entries, logs = _masked(responses.entries(db, group.id), group, mask), decisions.of_group(db, group.id)
        ever = Codebook((*group.codebook, *codes.of_group(db, group.id, active=False)))
    pairs = [(entry, decision) for entry in entries for decision in logs.get(entry.response.key, ())]
    made, undone = [decision for _, decision in pairs], {decision.undoes for _, decision in pairs}
    fields = {
        "time": [d.time for d in made],
        "action": [str(d.action) for d in made],
        "coder": [d.coder for d in made],
        "source": [str(d.source or "") for d in made],
        "codes": [join_names(ever.names_of(d.codes)) * (d.action is Action.CODE) for d in made],
        "suggestion": ["" if d.suggestion is None else join_names(ever.names_of(d.suggestion)) for d in made],
        "reason": [masked(d.reason) if mask else d.reason for d in made],
    }
    return [
        *_identifying([entry for entry, _ in pairs]),
        *(as_variable(name, values) for name, values in fields.items()),
        Variable("codes considered", [len(d.judged) for d in made]),
        Variable("model", [d.model for d in made]),
        Variable("unsure", [int(d.unsure) for d in made], value_labels=YES_NO),
        Variable("undone", [int(d.request in undone) for d in made], value_labels=YES_NO),
    ]


def regression(database: Database, group: Group, mask: bool) -> list[Variable]:
    """Predictions, people's codes where they are a random sample or were made before it, and the chance of that."""
    census = Census.of(database, group)
    labels, predicted = census.labels.copy(), census.as_they_stand.copy()
    chance = np.where(census.read, 1.0, np.nan)
    for frame in census.frames:
        rows = census.rows_of(frame)
        labels[rows], predicted[rows] = np.where(frame.sampled[:, None], frame.labels, UNKNOWN), frame.predicted
        chance[rows] = len(set(frame.units[frame.sampled])) / (frame.units.max() + 1)
    rows = np.flatnonzero(census.counted)
    if np.isnan(chance[rows]).any():
        raise SurveyCoderError(
            "This export needs every response to be decided, or covered by a complete audit. Draw one."
        )
    entries = _masked((census.entries[row] for row in rows), group, mask)
    variables = [
        *_identifying(entries),
        Variable(
            "labelled", (labels[rows] != UNKNOWN).any(axis=1).astype(int).tolist(), "People's codes are given", YES_NO
        ),
        Variable("inclusion_probability", chance[rows].tolist(), "Chance that people's codes would be given"),
    ]
    for column, name in enumerate(group.codebook.names):
        given = [None if label == UNKNOWN else int(label == YES) for label in labels[rows, column].tolist()]
        variables.append(Variable(f"coded {name}", given, value_labels=YES_NO))
        variables.append(
            Variable(f"predicted {name}", predicted[rows, column].astype(int).tolist(), value_labels=YES_NO)
        )
    return variables + _kept(database, [entry.kept for entry in entries], census.group.weight)


def export_dataset(
    database: Database, group: str | None, what: str, out: IO[bytes], suffix: str, wanted: Wanted
) -> int:
    """`respondents` needs no group. Returns the number of rows."""
    if wanted.names or (wanted.suggestions and what != "respondents"):
        raise SurveyCoderError(
            f"{'Code names' if wanted.names else 'Suggestions'} are no choice for “{what}”. Drop them."
        )
    if what == "respondents":
        variables = by_respondent(database, wanted)
    elif what in ("history", "regression"):
        with database.read() as db:
            found = groups.require(db, group)
        variables = (history if what == "history" else regression)(database, found, wanted.mask)
    else:
        known = listed(["responses", "respondents", "history", "regression"])
        raise SurveyCoderError(f"There is no export called “{what}”. Choose from {known}.")
    write_dataset(out, suffix, variables)
    return len(variables[0].values)
