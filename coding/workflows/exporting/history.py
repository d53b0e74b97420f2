"""The export of the decision log, with one row for each decision."""

from coding.domain.codebook import Codebook
from coding.domain.decisions import Action, CodeIds
from coding.domain.groups import Group
from coding.domain.masking import mask_contacts
from coding.formats.cells import join_names
from coding.formats.writers.variables import YES_NO, Variable
from coding.store import codes, decisions, responses
from coding.store.database import Database
from coding.workflows.exporting.columns import identifying_variables, masked_entries, text_variable


def history_variables(database: Database, group: Group, *, mask: bool) -> list[Variable]:
    """Return the export's columns. Retired codes appear too, and every code has the name that it had last."""
    with database.read() as db:
        entries = masked_entries(responses.entries(db, group.id), group, mask=mask)
        logs_by_key = decisions.of_group(db, group.id)
        all_codes = Codebook((*group.codebook, *codes.of_group(db, group.id, active=False)))
    row_entries = []
    log = []
    for entry in entries:
        for decision in logs_by_key.get(entry.response.key, ()):
            row_entries.append(entry)
            log.append(decision)
    undone_requests = {decision.undoes for decision in log}

    def format_codes(code_ids: CodeIds | None) -> str:
        return "" if code_ids is None else join_names(all_codes.names_of(code_ids))

    text_columns = {
        "time": [decision.time for decision in log],
        "action": [str(decision.action) for decision in log],
        "coder": [decision.coder for decision in log],
        "source": [str(decision.source or "") for decision in log],
        "codes": [format_codes(decision.codes) if decision.action is Action.CODE else "" for decision in log],
        "suggestion": [format_codes(decision.suggestion) for decision in log],
        "reason": [mask_contacts(decision.reason) if mask else decision.reason for decision in log],
    }
    return [
        *identifying_variables(row_entries),
        *(text_variable(name, cells) for name, cells in text_columns.items()),
        Variable("codes considered", [len(decision.judged) for decision in log]),
        Variable("model", [decision.model for decision in log]),
        Variable("unsure", [int(decision.unsure) for decision in log], value_labels=YES_NO),
        Variable("undone", [int(decision.request in undone_requests) for decision in log], value_labels=YES_NO),
        Variable(
            "seen before",
            [int(decision.seen_before) for decision in log],
            "The coder had once seen this sampled response's suggestion",
            YES_NO,
        ),
    ]
