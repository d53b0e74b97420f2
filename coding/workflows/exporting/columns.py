"""What all exports share: their options, and the columns that describe a response or a respondent."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from coding.domain.decisions import CodeIds, Source, Status
from coding.domain.groups import Group
from coding.domain.masking import mask_contacts
from coding.domain.tokens import normalize_text
from coding.formats.cells import BLANKS
from coding.formats.dataset_writers import Variable
from coding.store import respondents
from coding.store.database import Database
from coding.store.responses import Entry
from coding.workflows.respondents.variables import parse_weight

_PLAIN_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,11})(\.[0-9]{1,12})?")
_LABELS = {
    "id": "Respondent's id",
    "text": "Response",
    "status": "open, skipped, coded, disputed or blank",
    "source": "Where the codes come from",
    "unsure": "A coder marked it as unsure",
    "excluded": "The respondent is left out of results",
    "confidence": "Chance that the model's whole suggested set is right",
}


@dataclass(frozen=True)
class ExportOptions:
    suggestions: bool = False
    """Responses that nobody has decided get the active model's codes."""
    names: bool = False
    """A table has one column of code names, and not a column for each code."""
    mask: bool = False
    """Likely e-mail addresses and phone numbers are replaced."""


def without_contacts(entry: Entry, group: Group) -> Entry:
    """Ids stay, since they are what an export is joined by."""
    return entry._replace(
        response=replace(entry.response, text=mask_contacts(entry.response.text)),
        standing=replace(entry.standing, reason=mask_contacts(entry.standing.reason)),
        kept={name: value if name == group.weight else mask_contacts(value) for name, value in entry.kept.items()},
    )


def as_variable(name: str, cells: Sequence[str]) -> Variable:
    return Variable(name, cells, _LABELS.get(name, ""))


def kept_variable(name: str, cells: Sequence[str], wording: str, is_weight: bool = False) -> Variable:
    """It is numeric if no cell would change by that: `007` stays text."""
    if is_weight:
        return Variable(
            name, [None if normalize_text(cell) in BLANKS else parse_weight(cell) for cell in cells], wording
        )
    if any(cells) and all(_PLAIN_NUMBER.fullmatch(cell) for cell in cells if cell):
        return Variable(name, [(float if "." in cell else int)(cell) if cell else None for cell in cells], wording)
    return Variable(name, cells, wording)


def final_codes(entry: Entry, model_codes: CodeIds | None) -> tuple[CodeIds | None, CodeIds, Source | None]:
    """The codes (None while undecided or disputed), those that have a yes or no, and where they come from.

    Given the codes that the active model knows, its suggestion stands in where nobody has decided.
    """
    standing = entry.standing
    if standing.decided:
        return standing.codes, standing.judged, standing.source
    if model_codes is not None and entry.suggestion and standing.status is not Status.DISPUTED:
        return entry.suggestion.codes, model_codes, Source.SUGGESTED
    return None, frozenset(), None


def identifying_variables(entries: Sequence[Entry], with_text: bool = True) -> list[Variable]:
    fields = {
        "id": [e.response.id for e in entries],
        "question": [e.response.question.name for e in entries],
        "text": [e.response.text for e in entries],
        "wave": [e.response.wave for e in entries],
    }
    wanted = {"id": True, "question": with_text, "text": with_text, "wave": any(fields["wave"])}
    return [as_variable(name, values) for name, values in fields.items() if wanted[name]]


def masked_entries(entries: Iterable[Entry], group: Group, mask: bool) -> list[Entry]:
    return [without_contacts(entry, group) if mask else entry for entry in entries]


def kept_variables(database: Database, rows: Sequence[dict[str, str]], weight: str) -> list[Variable]:
    with database.read() as db:
        wordings = respondents.wordings(db)
    names = dict.fromkeys(name for row in rows for name in row)
    own = {name: f"{name} (kept)" if name in ("id", "question", "text", "wave", "excluded") else name for name in names}
    return [
        kept_variable(own[name], [row.get(name, "") for row in rows], wordings.get(name, ""), name == weight)
        for name in names
    ]
