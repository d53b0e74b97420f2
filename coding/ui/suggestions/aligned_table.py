"""Several explanations of one text side by side, as a table with a row for each word."""

from collections.abc import Sequence
from html import escape
from typing import NamedTuple

import numpy as np

from coding.domain.explanation import Explanation, Unit
from coding.formats.word_chart import BLUE, RED, colour_limit

_UNIT_WORDS = {
    Unit.LOG_ODDS: "weights, which add up to the log-odds",
    Unit.PROBABILITY: "the probability at each word",
    Unit.ATTRIBUTION: "what each word adds to the log-odds",
}
_FULLEST_COLOUR = 55  # per cent, so that the value stays readable
_LEAST_PRINTED_VALUE = 0.005


class Panel(NamedTuple):
    """One explanation, under its title."""

    title: str
    explanation: Explanation


def aligned_table(panels: Sequence[Panel], codes: Sequence[str]) -> str:
    """Return the table as HTML. A code that a model does not know gets no column under it."""
    columns = [(panel.explanation, [code for code in codes if code in panel.explanation.codes]) for panel in panels]
    titles = "".join(
        f'<th scope="colgroup" colspan="{len(own)}" class="sc-first">{escape(panel.title)}'
        f"<small>: {_UNIT_WORDS[panel.explanation.unit]}</small></th>"
        for panel, (_, own) in zip(panels, columns, strict=True)
        if own
    )
    names = "".join(
        f'<th scope="col" dir="auto"{_first(code == own[0])}>{escape(code)}'
        f"<b>{'✓ ' if code in explanation.suggested else ''}{explanation.probability(code):.0%}</b></th>"
        for explanation, own in columns
        for code in own
    )
    limits = [colour_limit([explanation], own) for explanation, own in columns]

    def row(heading: str, values: Sequence[np.ndarray | None]) -> str:
        """`values` holds, for each panel, a value for each of its model's codes."""
        cells = [
            _cell(None if by_code is None else by_code[explanation.codes.index(code)], limit, is_first=code == own[0])
            for (explanation, own), by_code, limit in zip(columns, values, limits, strict=True)
            for code in own
        ]
        return f'<tr><th scope="row" dir="auto">{escape(heading)}</th>{"".join(cells)}</tr>'

    rows = [
        row(word.text, [explanation.values[:, position] for explanation, _ in columns])
        for position, word in enumerate(panels[0].explanation.words)
    ]
    for heading, field in (("[bias]", "bias"), ("[question]", "question"), ("[second opinion]", "second_opinion")):
        constants = [getattr(explanation, field) for explanation, _ in columns]
        if any(values is not None and values.any() for values in constants):
            rows.append(row(heading, constants))
    return (
        '<div class="sc-aligned" role="region" tabindex="0" aria-label="What each word counts for each code"><table>'
        f'<thead><tr><th scope="col" rowspan="2">Word</th>{titles}</tr><tr>{names}</tr></thead>'
        f"<tbody>{''.join(rows)}</tbody></table></div>"
    )


def _first(is_first: bool) -> str:
    return ' class="sc-first"' if is_first else ""


def _cell(value: float | None, limit: float, *, is_first: bool) -> str:
    if value is None or abs(value) < _LEAST_PRINTED_VALUE:
        return f"<td{_first(is_first)}></td>"
    share = _FULLEST_COLOUR * min(abs(value) / limit, 1)
    colour = f"color-mix(in srgb, {BLUE if value > 0 else RED} {share:.0f}%, transparent)"
    number = f"{value:.2f}".replace("-", "−")
    return f'<td{_first(is_first)} style="background: {colour}">{number}</td>'
