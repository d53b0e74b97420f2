"""The notes that go with the shares: what their intervals cover, and what they take on trust."""

import numpy as np

from coding.domain.decisions import Source
from coding.domain.phrases import format_count, format_names
from coding.workflows.audit.sampling import describe_missing_work
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.tally import Breakdown, Tally


def write_notes(tally: Tally, breakdown: Breakdown) -> list[str]:
    """Return the notes that apply to these shares."""
    table = tally.table
    notes = [_uncorrected_note(tally, breakdown)] if tally.unaudited.any() else _interval_notes(tally, breakdown)
    notes += _trust_notes(table)
    notes += _exclusion_notes(table)
    if breakdown.weighted and table.group.weight:
        notes.append(_weight_note(table))
    return notes


def _uncorrected_note(tally: Tally, breakdown: Breakdown) -> str:
    open_audit = tally.table.open_audit
    if open_audit:
        next_step = f"The audit is not complete. {describe_missing_work(open_audit)}"
    else:
        next_step = "Draw an audit to correct them."
    unaudited = format_count(int(tally.unaudited.sum()), breakdown.row_noun)
    return (
        f"These shares are uncorrected: for {unaudited} they count suggestions that no audit covers, which can be "
        f"well off. {next_step}"
    )


def _interval_notes(tally: Tally, breakdown: Breakdown) -> list[str]:
    notes = []
    names = np.array(tally.names)
    if not tally.correctable.all():
        unasked = format_names(names[~tally.correctable])
        notes.append(f"These are uncorrected until the audit's responses have been asked about them: {unasked}.")
    notes.append(_coverage_note(tally, breakdown))
    unjudged = tally.unjudged[tally.weights > 0].any(axis=0)
    if unjudged.any():
        notes.append(
            f"Some coded responses have no yes or no for {format_names(names[unjudged])}. They count as no, and the "
            "interval reaches up to all of them being yes."
        )
    return notes


def _coverage_note(tally: Tally, breakdown: Breakdown) -> str:
    if tally.unframed[tally.weights > 0].all():
        exact = "People decided every response, so these shares are exact for these responses."
        if breakdown.adds_sampling_error:
            return f"{exact} The 95% intervals cover the survey's sampling error."
        return exact
    machine_error = "The 95% intervals cover the error of machine coding against these coders"
    if breakdown.adds_sampling_error:
        return f"{machine_error}, and the survey's sampling error."
    return f"{machine_error}, for these responses. They leave out the survey's sampling error."


def _trust_notes(table: CodedTable) -> list[str]:
    counts = {
        "coded in view of a suggestion": table.count(Source.ACCEPTED, Source.CORRECTED),
        "given the codes of an identical answer": table.count(Source.PROPAGATED),
    }
    parts = [f"{format_count(count, 'response')} {how}" for how, count in counts.items() if count]
    return [f"Taken on trust, without an audit: {' and '.join(parts)}."] if parts else []


def _exclusion_notes(table: CodedTable) -> list[str]:
    if not table.excluded:
        return []
    excluded = len(np.unique(table.respondents[table.with_text & ~table.counted]))
    return [f"Excluded from these results: {format_count(excluded, 'respondent')}."] if excluded else []


def _weight_note(table: CodedTable) -> str:
    note = f"Weighted by “{table.group.weight}”."
    without_weight = int((table.counted & (table.weights(weighted=True) == 0)).sum())
    if without_weight:
        note += f" Left out for lack of a weight: {format_count(without_weight, 'response')}."
    return note
