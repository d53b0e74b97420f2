"""The export of the decision log, with one row for each decision."""

from coding.domain.codebook import Codebook
from coding.domain.decisions import Action
from coding.domain.groups import Group
from coding.domain.masking import mask_contacts
from coding.formats.cells import join_names
from coding.formats.dataset_writers import YES_NO, Variable
from coding.store import codes, decisions, responses
from coding.store.database import Database
from coding.workflows.exporting.columns import (
    as_variable,
    identifying_variables,
    masked_entries,
)


def history_variables(database: Database, group: Group, mask: bool) -> list[Variable]:
    """Every entry of the decision log, with the codes under the names that they had last."""
    with database.read() as db:
        entries, logs = masked_entries(responses.entries(db, group.id), group, mask), decisions.of_group(db, group.id)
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
        "reason": [mask_contacts(d.reason) if mask else d.reason for d in made],
    }
    return [
        *identifying_variables([entry for entry, _ in pairs]),
        *(as_variable(name, values) for name, values in fields.items()),
        Variable("codes considered", [len(d.judged) for d in made]),
        Variable("model", [d.model for d in made]),
        Variable("unsure", [int(d.unsure) for d in made], value_labels=YES_NO),
        Variable("undone", [int(d.request in undone) for d in made], value_labels=YES_NO),
    ]
