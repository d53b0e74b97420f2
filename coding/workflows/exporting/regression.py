"""The export for regression on the codes, with inclusion probabilities."""

import numpy as np
from numpy.typing import NDArray

from coding.domain.errors import NotReadyError
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES, CodeSets, Labels
from coding.formats.dataset_writers import YES_NO, Variable
from coding.store.database import Database
from coding.workflows.exporting.columns import identifying_variables, kept_variables, masked_entries
from coding.workflows.results.coded_table import CodedTable


def regression_variables(database: Database, group: Group, *, mask: bool) -> list[Variable]:
    """Return the export's columns: predictions, people's codes, and the probability that people coded each row.

    People's codes are given only where they belong to an audit's random sample, or were decided before the audit.
    """
    table = CodedTable.of(database, group)
    labels, predicted, inclusion_probability = _apply_audits(table)
    rows = np.flatnonzero(table.counted)
    if np.isnan(inclusion_probability[rows]).any():
        raise NotReadyError("This export needs every response to be decided, or covered by a complete audit. Draw one.")
    entries = masked_entries((table.entries[row] for row in rows), group, mask=mask)
    is_labelled = (labels[rows] != UNKNOWN).any(axis=1)
    variables = [
        *identifying_variables(entries),
        Variable("labelled", is_labelled.astype(int).tolist(), "People's codes are given", YES_NO),
        Variable(
            "inclusion_probability", inclusion_probability[rows].tolist(), "Chance that people's codes would be given"
        ),
    ]
    for column, name in enumerate(group.codebook.names):
        coded_marks = [None if label == UNKNOWN else int(label == YES) for label in labels[rows, column].tolist()]
        predicted_marks = predicted[rows, column].astype(int).tolist()
        variables.append(Variable(f"coded {name}", coded_marks, value_labels=YES_NO))
        variables.append(Variable(f"predicted {name}", predicted_marks, value_labels=YES_NO))
    return variables + kept_variables(database, [entry.kept for entry in entries], table.group.weight)


def _apply_audits(table: CodedTable) -> tuple[Labels, CodeSets, NDArray[np.float64]]:
    """Return the labels and the predictions, both responses × codes, and each response's inclusion probability.

    Within an audit's frame, only the sample has labels, and the predictions are the frozen ones. The probability is
    NaN for a response that nobody has decided and no audit covers.
    """
    labels = table.labels.copy()
    predicted = table.current_codes.copy()
    inclusion_probability = np.where(table.read, 1.0, np.nan)
    for frame in table.frames:
        rows = table.rows_of(frame)
        labels[rows] = np.where(frame.sampled[:, None], frame.labels, UNKNOWN)
        predicted[rows] = frame.predicted
        inclusion_probability[rows] = len(set(frame.units[frame.sampled])) / (frame.units.max() + 1)
    return labels, predicted, inclusion_probability
