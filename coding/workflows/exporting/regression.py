"""The export for regression on the codes, with inclusion probabilities."""

import numpy as np
from numpy.typing import NDArray

from coding.domain.errors import NotReadyError
from coding.domain.groups import Group
from coding.domain.labels import UNKNOWN, YES
from coding.formats.writers.variables import YES_NO, Variable
from coding.stats.sampling.design import Design, combine_rounds
from coding.store.database import Database
from coding.workflows.exporting.columns import identifying_variables, kept_variables, masked_entries
from coding.workflows.results.coded_table import CodedTable, load_complete_table


def regression_variables(database: Database, group: Group, *, mask: bool) -> list[Variable]:
    """Return the export's columns: predictions, people's codes, and the probability that people coded each row.

    They are the estimator's own inputs. The mean of `probability + labelled * (coded - probability) /
    inclusion_probability` is the unweighted share.
    """
    table = load_complete_table(database, group)
    sample = table.sample
    rows = np.flatnonzero(table.counted)
    if sample.design.uncovered[rows].any():
        raise NotReadyError("This export needs every response to be decided, or covered by a complete audit. Draw one.")
    is_labelled, inclusion_probability = _inclusion(sample.design, table.group.id)
    by_code = [
        _inclusion(_design_of_code(table, column), table.group.id) for column in range(len(table.group.codebook))
    ]
    is_given = np.array([given for given, _ in by_code], dtype=bool).reshape(-1, len(is_labelled)).T
    labels = np.where(is_given, table.state.labels, UNKNOWN)[rows]
    predicted = (table.predictions.sets if table.predictions else table.current_codes)[rows]
    probabilities = sample.trusted_predictions.astype(np.float64)
    fit = sample.fit(table.counted.astype(np.float64))
    probabilities[fit.rows] = fit.predictions

    entries = masked_entries((table.entries[row] for row in rows), group, mask=mask)
    has_labels = is_labelled[rows] & (labels != UNKNOWN).any(axis=1)
    variables = [
        *identifying_variables(entries),
        Variable("labelled", has_labels.astype(int).tolist(), "People's codes are given", YES_NO),
        Variable(
            "inclusion_probability", inclusion_probability[rows].tolist(), "Chance that people's codes would be given"
        ),
    ]
    for column, name in enumerate(group.codebook.names):
        coded_marks = [None if label == UNKNOWN else int(label == YES) for label in labels[:, column].tolist()]
        variables.append(Variable(f"coded {name}", coded_marks, value_labels=YES_NO))
        variables.append(Variable(f"predicted {name}", predicted[:, column].astype(int).tolist(), value_labels=YES_NO))
    variables += kept_variables(database, [entry.kept for entry in entries], table.group.weight)
    variables.append(Variable("sampling_unit", sample.design.units[rows].tolist(), "Rows that are drawn together"))
    for column, name in enumerate(group.codebook.names):
        variables.append(Variable(f"probability {name}", probabilities[rows, column].round(6).tolist()))
    variables.append(
        Variable("sample", _name_samples(table, is_labelled)[rows].tolist(), "Why people's codes are given")
    )
    for name, (_, probability) in zip(group.codebook.names, by_code, strict=True):
        variables.append(Variable(f"inclusion_probability {name}", probability[rows].tolist()))
    return variables


def _design_of_code(table: CodedTable, column: int) -> Design:
    """Return the design for one code. A code that was added later has only the rounds in which it was judged."""
    state = table.state
    is_known = (state.labels[:, column] != UNKNOWN) | ~state.with_text
    if is_known[state.is_read].all():
        return table.sample.design
    return combine_rounds([each for each in state.rounds if is_known[each.drawn & state.is_read].all()], is_known)


def _name_samples(table: CodedTable, is_labelled: NDArray[np.bool_]) -> NDArray[np.object_]:
    """Return the round that drew each response, or "decided" for another labelled one."""
    names = np.where(is_labelled, "decided", "").astype(object)
    for number, one_round in enumerate(table.state.rounds, 1):
        names[one_round.drawn & is_labelled] = f"round {number}"
    return names


def _inclusion(design: Design, seed: int) -> tuple[NDArray[np.bool_], NDArray[np.float64]]:
    """Return whether each response's codes are given, and the probability of that.

    A decision made by choice between two rounds has a weight between 0 and 1, which is the inverse of no probability.
    It is given as certain with a chance equal to that weight, which keeps every estimate unbiased.
    """
    lots = np.random.default_rng(seed).random(len(design.corrections))
    is_labelled = lots < design.corrections
    return is_labelled, np.where(is_labelled & (design.corrections <= 1), 1, design.inclusion)
