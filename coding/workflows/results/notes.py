"""The notes that go with the shares: what their intervals cover, and what they take on trust."""

import numpy as np

from coding.domain.decisions import Source
from coding.domain.phrases import format_count, format_names
from coding.stats.sampling.intervals import Rows
from coding.workflows.audit.sampling import describe_missing_work
from coding.workflows.results.coded_table import CodedTable
from coding.workflows.results.tally import Breakdown, Tally


def write_notes(tally: Tally, breakdown: Breakdown) -> list[str]:
    """Return the notes that apply to these shares. They state facts only, so that a paper can quote them."""
    table = tally.table
    notes = [_uncorrected_note(tally, breakdown)] if tally.unaudited.any() else _interval_notes(tally, breakdown)
    notes += _not_asked_notes(tally)
    notes += _dispute_notes(tally)
    notes += _trust_notes(tally)
    notes += _exclusion_notes(table)
    if breakdown.weighted and table.group.weight:
        notes.append(_weight_note(table))
    return notes


def advise_on_uncorrected(tally: Tally) -> str:
    """Return what to do about shares that are uncorrected, or an empty string if there are none."""
    open_audit = tally.table.state.open_audit
    if not tally.unaudited.any():
        return "" if tally.correctable.all() else "In Review, choose the queue that asks about a new code."
    if open_audit:
        return f"The audit is not complete. {describe_missing_work(open_audit)}"
    return (
        "Draw another round to correct them."
        if tally.table.state.in_use
        else "Draw an audit to correct them, or code the rest."
    )


def _uncorrected_note(tally: Tally, breakdown: Breakdown) -> str:
    unaudited = format_count(int(tally.unaudited.sum()), breakdown.row_noun)
    return f"The shares are uncorrected: for {unaudited} they count suggestions that no audit covers."


def _interval_notes(tally: Tally, breakdown: Breakdown) -> list[str]:
    notes = []
    names = np.array(tally.names)
    if not tally.correctable.all():
        unasked = format_names(names[~tally.correctable])
        notes.append(f"These shares are uncorrected, since the sample was coded without them: {unasked}.")
    notes.append(_coverage_note(tally, breakdown))
    unjudged = tally.sample.unjudged[_in_the_estimate(tally)].any(axis=0)
    unjudged &= tally.correctable
    if unjudged.any():
        notes.append(
            f"Some coded responses have no yes or no for {format_names(names[unjudged])}. They count as no, and the "
            "interval reaches up to all of them being yes."
        )
    return notes


def _coverage_note(tally: Tally, breakdown: Breakdown) -> str:
    if tally.is_fully_read:
        if breakdown.adds_sampling_error:
            return "People read every answer. The 95% intervals cover the survey's sampling error."
        is_open = (tally.sample.disputed | tally.sample.unjudged)[tally.weights > 0].any()
        return "People read every answer" + ("." if is_open else ", so the shares are exact for these responses.")
    machine_error = "The 95% intervals cover the error of machine coding against these coders"
    if breakdown.adds_sampling_error:
        return f"{machine_error}, and the survey's sampling error."
    return f"{machine_error}, for these responses. They leave out the survey's sampling error."


def _in_the_estimate(tally: Tally) -> Rows:
    """Return the tally's rows whose decisions the shares rest on."""
    design = tally.sample.design
    uses_all_decisions = tally.is_fully_read or tally.unaudited.any()
    return np.asarray((tally.weights > 0) & (design.read if uses_all_decisions else design.corrections > 0))


def _not_asked_notes(tally: Tally) -> list[str]:
    counted = tally.weights > 0
    names = [tally.names[column] for columns, asked in tally.parts if (counted & ~asked).any() for column in columns]
    if not names:
        return []
    return [f"Not asked in every wave and question, and counted only where asked: {format_names(names)}."]


def _dispute_notes(tally: Tally) -> list[str]:
    table = tally.table
    disputed = int((table.state.in_dispute & tally.counted).sum())
    if not disputed:
        return []
    note = f"Coders still disagree on {format_count(disputed, 'response')}."
    if not tally.unaudited.any() and tally.sample.disputed[_in_the_estimate(tally)].any():
        note += " A disputed code counts as half, and its interval reaches to either outcome."
    return [note]


def _trust_notes(tally: Tally) -> list[str]:
    state = tally.table.state
    used = _in_the_estimate(tally)[tally.row_of_response] & tally.counted
    assisted = state.has_source(Source.ACCEPTED, Source.CORRECTED) & ~state.sampled
    copied = state.has_source(Source.PROPAGATED) | state.copied
    counts = {
        "coded in view of a suggestion": int((used & assisted).sum()),
        "given the codes of an identical answer": int((used & copied).sum()),
    }
    parts = [f"{format_count(count, 'response')} {how}" for how, count in counts.items() if count]
    return [f"Taken on trust: {' and '.join(parts)}."] if parts else []


def _exclusion_notes(table: CodedTable) -> list[str]:
    if not table.excluded:
        return []
    excluded = len(np.unique(table.state.respondents[table.state.with_text & ~table.counted]))
    return [f"Excluded from these results: {format_count(excluded, 'respondent')}."] if excluded else []


def _weight_note(table: CodedTable) -> str:
    note = f"Weighted by “{table.group.weight}”."
    without_weight = int((table.counted & (table.weights(weighted=True) == 0)).sum())
    if without_weight:
        note += f" Left out for lack of a weight: {format_count(without_weight, 'response')}."
    return note
