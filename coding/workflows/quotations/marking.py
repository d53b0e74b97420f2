"""Marking passages as quotations for a code, writing memos, and listing both under the codes as they are now."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

from coding.domain.changes import backward_replacements, descendants_of, successor_of
from coding.domain.errors import InvalidInputError, NotFoundError
from coding.domain.groups import Group
from coding.domain.limits import CHARACTERS
from coding.domain.masking import MaskedText, mask_contacts
from coding.domain.responses import Response
from coding.store import annotations, coders, responses
from coding.store.annotations import QuotationRow
from coding.store.database import Connection, Database
from coding.store.responses import Entry, Filter
from coding.workflows.review.blind_view import BlindView


@dataclass(frozen=True)
class Quotation:
    """A whole answer or a passage that illustrates a code."""

    number: int
    """The number by which it is removed."""
    code: str
    """The code's name."""
    response: Response
    """The response that it comes from."""
    start: int
    """Where the passage begins in the response's text, in code points from 0."""
    end: int
    """Where it ends. The passage is `response.text[start:end]`."""
    variables: dict[str, str]
    """The respondent's variables."""
    coder: str
    """Who marked it."""

    @property
    def text(self) -> str:
        """The quoted words, with an ellipsis where words of the answer are left out."""
        whole = self.response.text
        before = "… " if re.search(r"\w", whole[: self.start]) else ""
        after = " …" if re.search(r"\w", whole[self.end :]) else ""
        return f"{before}{whole[self.start : self.end].strip()}{after}"

    def masked(self) -> "Quotation":
        """Return the quotation without likely e-mail addresses and phone numbers, even one that it cuts through."""
        masked = MaskedText(self.response.text)
        start, end = masked.span(self.start, self.end)
        variables = {name: mask_contacts(value) for name, value in self.variables.items()}
        return replace(
            self, response=replace(self.response, text=masked.text), start=start, end=end, variables=variables
        )


@dataclass(frozen=True)
class Memo:
    """A note on a code or on a response."""

    number: int
    """The number by which it is removed."""
    text: str
    """The note."""
    code: str | None
    """The name of the code that it is about, or None."""
    response: Response | None
    """The response that it is about, or None."""
    coder: str
    """Who wrote it."""
    time: str
    """When it was written, in UTC and in ISO 8601 form."""


def _require_entry(db: Connection, group: Group, key: int) -> Entry:
    entry = next(responses.entries(db, group.id, Filter(keys=(key,))), None)
    if entry is None:
        raise NotFoundError(f"The group has no response with the key {key}. Choose one of its responses.")
    return entry


def add_quotation(database: Database, group: Group, key: int, code: str, passage: str = "", coder: str = "") -> str:
    """Mark a passage of a response, or all of it, as a quotation for a code. Return a sentence that says so."""
    chosen = group.code(code)
    with database.write() as db:
        text = _require_entry(db, group, key).response.text
        words = (passage.strip() or text).split()
        found = re.search(r"\s+".join(map(re.escape, words)), text) if words else None
        if found is None:
            raise InvalidInputError("A quotation is a run of the answer's own words. Cut it, but change nothing in it.")
        annotations.add_quotation(db, key, chosen.id, found.start(), found[0], coders.register(db, coder))
    return f"Marked as a quotation for “{chosen.name}”."


def list_quotations(database: Database, group: Group, blind_view: BlindView | None = None) -> list[Quotation]:
    """Return the group's quotations, in codebook order. With a blind view, others' on hidden responses are left out."""
    with database.read() as db:
        rows = [row for row in annotations.quotations(db, group.id) if _is_visible(row.key, row.coder, blind_view)]
        entries = responses.entries(db, group.id, Filter(keys=tuple(row.key for row in rows)))
        by_key = {entry.response.key: entry for entry in entries}
    distinct: dict[tuple[str, int, int, int], Quotation] = {}
    for row in rows:
        response, _, _, variables = entry = by_key[row.key]
        if response.text.startswith(row.passage, row.start):  # unless the text has been replaced since
            for code in _current_codes(group, row, entry, blind_view):
                end = row.start + len(row.passage)
                quotation = Quotation(row.id, code, response, row.start, end, variables, row.coder)
                distinct.setdefault((code, row.key, row.start, end), quotation)
    return sorted(distinct.values(), key=lambda quotation: group.codebook.names.index(quotation.code))


def _is_visible(key: int | None, coder: str, blind_view: BlindView | None) -> bool:
    return blind_view is None or key not in blind_view.hidden or coder == blind_view.coder


def _current_codes(group: Group, row: QuotationRow, entry: Entry, blind_view: BlindView | None) -> list[str]:
    """Return the code that a quotation's code has become or, after a split, the parts that its response may have."""
    if successor := successor_of(row.code_id, group.changes):
        return group.codebook.names_of(frozenset([successor]))
    parts = descendants_of(frozenset([row.code_id]), group.changes)
    is_hidden = blind_view is not None and row.key in blind_view.hidden
    return group.codebook.names_of(parts if is_hidden else parts - (entry.standing.judged - entry.standing.codes))


def remove_quotation(database: Database, group: Group, number: int) -> str:
    """Unmark a quotation, and any that a merge has made the same as it. Return a sentence that says so."""
    with database.write() as db:
        rows = annotations.quotations(db, group.id)
        _require_number(number, [row.id for row in rows], "quotation")

        def identity(row: QuotationRow) -> object:
            return row.key, row.start, row.passage, successor_of(row.code_id, group.changes) or row.code_id

        [chosen] = (row for row in rows if row.id == number)
        for row in rows:
            if identity(row) == identity(chosen):
                annotations.remove_quotation(db, row.id)
    return f"No longer a quotation: “{chosen.passage}”"


def add_memo(
    database: Database, group: Group, text: str, *, key: int | None = None, code: str | None = None, coder: str = ""
) -> str:
    """Write a memo on a response or on a code, and return a sentence that says so."""
    if (key is None) == (code is None):
        raise InvalidInputError("A memo is about either a code or a response. Name one of the two.")
    if not 0 < len(text.strip()) <= CHARACTERS:
        raise InvalidInputError(f"A memo needs a text, of {CHARACTERS:,} characters at most. Type one.")
    with database.write() as db:
        about = f"response {_require_entry(db, group, key).response.id}" if key is not None else f"“{code}”"
        code_id = None if code is None else group.code_id(code)
        annotations.add_memo(db, key, code_id, text.strip(), coders.register(db, coder))
    return f"The memo on {about} is saved."


def list_memos(database: Database, group: Group, blind_view: BlindView | None = None) -> list[Memo]:
    """Return the group's memos, oldest first. One on a code that has been split stands under each of its parts."""
    with database.read() as db:
        rows = [row for row in annotations.memos(db, group.id) if _is_visible(row.key, row.coder, blind_view)]
        entries = responses.entries(db, group.id, Filter(keys=tuple(row.key for row in rows if row.key)))
        by_key = {entry.response.key: entry.response for entry in entries}
    memos = []
    for row in rows:
        if row.code_id is None:
            memos.append(Memo(row.id, row.text, None, by_key[row.key or 0], row.coder, row.time))
            continue
        # A memo on a code that has been undone goes back to the codes that it was made from.
        origins = frozenset([row.code_id])
        for sources, targets in backward_replacements(group.changes):
            origins |= frozenset(targets if origins.intersection(sources) else ())
        names = group.codebook.names_of(descendants_of(origins, group.changes))
        memos += [Memo(row.id, row.text, name, None, row.coder, row.time) for name in names]
    return memos


def remove_memo(database: Database, group: Group, number: int) -> str:
    """Delete a memo, and return its text in a sentence, so that it can be written again."""
    with database.write() as db:
        texts = {row.id: row.text for row in annotations.memos(db, group.id)}
        _require_number(number, texts, "memo")
        annotations.remove_memo(db, number)
    return f"Removed the memo: {texts[number]}"


def _require_number(number: int, numbers: Collection[int], noun: str) -> None:
    if number not in numbers:
        raise NotFoundError(f"The group has no {noun} {number}. List them to see their numbers.")
