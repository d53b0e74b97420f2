"""Keeping apart the people of files whose ids start again, such as one file for each country."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from coding.store import groups, responses
from coding.store.database import Connection
from coding.store.respondents import variables
from coding.workflows.importing.parsing import ImportBatch
from coding.workflows.respondents.variables import is_same_text

_ROWS_COMPARED = 200


def prefix_ids_of_other_people(db: Connection, batches: Sequence[ImportBatch], constants: Mapping[str, str]) -> str:
    """Put the file's constant before its ids, if those ids belong to other people. Return that prefix, if any."""
    constants = {name.strip(): value.strip() for name, value in constants.items()}
    if not constants or not any(_ids_are_taken(db, batch, constants) for batch in batches):
        return ""
    prefix = "".join(f"{value}-" for value in constants.values())
    for batch in batches:
        batch.rows = [row._replace(response=replace(row.response, id=prefix + row.response.id)) for row in batch.rows]
    batches[0].notes.append(f"Other people in the project have this file's ids, so its ids now begin with “{prefix}”.")
    return prefix


def _ids_are_taken(db: Connection, batch: ImportBatch, constants: Mapping[str, str]) -> bool:
    """Return whether the group has mostly other answers under the batch's ids, and under another constant."""
    group = groups.find(db, batch.group)
    if group is None:
        return False
    question_ids = groups.question_ids(db, group.id)
    is_other_text: list[bool] = []
    for response, *_ in batch.rows:
        question = group.find_question(response.question.name)
        stored = question and responses.find(db, question_ids[question.name], response.wave, response.id)
        if stored and (stored.text.strip() or response.text.strip()):
            known = variables.of_response(db, stored.key)
            if any(known.value(name) != value for name, value in constants.items()):
                is_other_text.append(not is_same_text(stored.text, response.text))
        if len(is_other_text) == _ROWS_COMPARED:
            break
    return 2 * sum(is_other_text) > len(is_other_text)
