"""The export for regression on the codes, with inclusion probabilities."""

import numpy as np

from coding.domain.errors import SurveyCoderError
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES
from coding.formats.dataset_writers import YES_NO, Variable
from coding.store.database import Database
from coding.workflows.exporting.columns import (
    identifying_variables,
    kept_variables,
    masked_entries,
)
from coding.workflows.results.coded_table import CodedTable


def regression_variables(database: Database, group: Group, mask: bool) -> list[Variable]:
    """Predictions, people's codes where they are a random sample or were made before it, and the chance of that."""
    table = CodedTable.of(database, group)
    labels, predicted = table.labels.copy(), table.current_codes.copy()
    chance = np.where(table.read, 1.0, np.nan)
    for frame in table.frames:
        rows = table.rows_of(frame)
        labels[rows], predicted[rows] = np.where(frame.sampled[:, None], frame.labels, UNKNOWN), frame.predicted
        chance[rows] = len(set(frame.units[frame.sampled])) / (frame.units.max() + 1)
    rows = np.flatnonzero(table.counted)
    if np.isnan(chance[rows]).any():
        raise SurveyCoderError(
            "This export needs every response to be decided, or covered by a complete audit. Draw one."
        )
    entries = masked_entries((table.entries[row] for row in rows), group, mask)
    variables = [
        *identifying_variables(entries),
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
    return variables + kept_variables(database, [entry.kept for entry in entries], table.group.weight)
