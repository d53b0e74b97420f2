"""Changing a group's codebook, with each change kept in its history, and describing the group's questions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from typing import Literal

from coding.domain.changes import Change, Edit, structural_changes
from coding.domain.codebook import Code, Codebook
from coding.domain.decisions import Status
from coding.domain.errors import InvalidInputError, NameTakenError, NotReadyError, SurveyCoderError
from coding.domain.groups import Group
from coding.domain.limits import check_codes
from coding.domain.phrases import DRY_RUN_NOTICE, format_count, format_names
from coding.domain.responses import Question
from coding.formats.table import Reading
from coding.store import codes, decisions, groups, responses
from coding.store.database import Connection, Database
from coding.store.history import imports
from coding.store.responses import Filter
from coding.workflows.codebook.files import read_codes_from_file, validate_codes
from coding.workflows.suggestions.predicting import redecode_suggestions


@dataclass(frozen=True)
class AdditionSummary:
    """What adding codes did to the codebook."""

    added: int
    updated: int
    notes: tuple[str, ...] = ()
    """What had to be guessed or passed over in a file."""
    overwritten: tuple[str, ...] = ()
    """The names of the codes that had another definition, number, category or examples before."""
    dry_run: bool = False
    """Whether this only says what an import would do."""

    @property
    def changes_existing(self) -> bool:
        """Whether anything that the codebook said is replaced."""
        return bool(self.overwritten)

    @property
    def counts(self) -> str:
        """One sentence with the numbers of codes."""
        return f"{format_count(self.added, 'code')} added, {self.updated:,} updated."

    def __str__(self) -> str:
        lines = [DRY_RUN_NOTICE, self.counts] if self.dry_run else [self.counts]
        if self.overwritten:
            lines.append(f"Earlier descriptions are replaced for {format_names(self.overwritten)}.")
        return "\n".join([*lines, *self.notes])


@dataclass(frozen=True)
class ChangeSummary:
    """A change that was just made to the codebook, undone or redone."""

    summary: str
    """The change's line in the codebook's history."""
    step: Literal["", "Undone", "Redone"] = ""

    def __str__(self) -> str:
        return f"{self.step}: {self.summary}." if self.step else f"{self.summary}."


def add_codes(database: Database, group: str | None, incoming: Sequence[Code], coder: str = "") -> AdditionSummary:
    """Add the new codes and fill in the known ones. A retired code comes back with its decisions."""
    incoming = validate_codes(incoming)
    with codebook_transaction(database, group) as (db, before):
        return _add_codes(db, before, incoming, coder)


def import_codes(
    database: Database,
    group: str | None,
    name: str,
    content: bytes,
    coder: str = "",
    *,
    reading: Reading = Reading(),
    dry_run: bool = False,
) -> AdditionSummary:
    """Add the codes from the file with this name and content, as `add_codes` does, as an import to take back."""
    with database.read() as db:
        existing = groups.find(db, group)
    incoming, notes = read_codes_from_file(name, content, existing.codebook if existing else Codebook(), reading)
    with imports.recording(database, "codebook", dry_run=dry_run) as db:
        before = groups.ensure(db, group)
        summary = _add_codes(db, before, incoming, coder)
        _resolve_standings_if_due(db, before)
        if summary.added or summary.updated:
            imports.finish(db, "codebook", name, f"“{before.name}”: {summary.counts}")
    if not dry_run:
        follow_codebook(database, before)
    return replace(summary, notes=tuple(notes), dry_run=dry_run)


def _add_codes(db: Connection, before: Group, incoming: Sequence[Code], coder: str) -> AdditionSummary:
    restore_retired_codes(db, before, incoming)
    after = add_or_update_codes(db, groups.get(db, before.id), incoming, coder)
    by_id = dict(zip(after.ids, after, strict=True))
    updated = [code for code in before.codebook if code != by_id[code.id]]
    overwritten = [
        code.name
        for code in updated
        if any(value and value != getattr(by_id[code.id], name) for name, value in vars(code).items() if name != "name")
    ]
    return AdditionSummary(len(after) - len(before.codebook), len(updated), overwritten=tuple(overwritten))


def restore_retired_codes(db: Connection, group: Group, incoming: Sequence[Code]) -> bool:
    """Undo the retirement of any codes with these names, and return whether there were any.

    If there were, the caller must resolve the responses' standings again.
    """
    incoming_codebook = Codebook(tuple(incoming))
    former_codes = {code.id: code for code in codes.of_group(db, group.id, active=False)}
    for change in reversed(group.changes):
        if change.edit is not Edit.RETIRE or change.undone:
            continue
        name = former_codes[change.old[0]].name
        if incoming_codebook.find(name) and not groups.get(db, group.id).codebook.find(name):
            codes.undo(db, change)
    return groups.get(db, group.id).changes != group.changes


def add_or_update_codes(db: Connection, group: Group, incoming: Sequence[Code], coder: str = "") -> Codebook:
    """Add the new codes and update the known ones inside an open transaction, and return the resulting codebook.

    A known code keeps every field that the incoming code leaves empty.
    """
    incoming_codebook = Codebook(tuple(incoming))
    new = []
    updated = []
    for code in incoming:
        known = group.codebook.find(code.name)
        if known:
            fields = {field: value for field, value in vars(code).items() if value and field not in ("name", "id")}
            updated.append(replace(known, **fields))
            continue
        # If the responses came first, with numbers for codes, then the codes go by those numbers so far.
        named_by_number = group.codebook.find(code.number) if code.number else None
        if named_by_number and not incoming_codebook.find(named_by_number.name):
            updated.append(replace(code, id=named_by_number.id))
        else:
            new.append(code)
    _update_codes(db, group, updated, group.codebook.one_code, coder)
    if new:
        check_codes(len(group.codebook) + len(new))
        new_ids = tuple(codes.add(db, group.id, code) for code in new)
        summary = f"Added {format_names(code.name for code in new)}"
        codes.record(db, group.id, Change(Edit.ADD, summary, new=new_ids, coder=coder), Codebook())
        validate_codes(codes.of_group(db, group.id))
    return groups.get(db, group.id).codebook


def edit_codes(
    database: Database, group: Group, edited: Sequence[Code], one_code: bool | None = None, coder: str = ""
) -> None:
    """Replace the names, definitions and other fields of the codes with these ids, and set the one-code rule if given.

    Decisions and models follow a rename.
    """
    with codebook_transaction(database, group) as (db, group):
        _update_codes(db, group, edited, group.codebook.one_code if one_code is None else one_code, coder)


def merge_codes(database: Database, group: Group, names: Sequence[str], into: str, coder: str = "") -> ChangeSummary:
    """Merge the named codes into one code called `into`, which has all their definitions and examples.

    If a code is called `into` already, it is merged too.
    """
    with codebook_transaction(database, group) as (db, group):
        sources = list(dict.fromkeys(filter(None, [*map(group.code, names), group.codebook.find(into)])))
        if len(sources) < 2:
            raise InvalidInputError("A merge needs two codes or more. Choose another.")
        template = Codebook(tuple(sources)).find(into) or sources[0]
        merged = replace(
            template,
            name=into,
            definition=" ".join(dict.fromkeys(code.definition for code in sources)),
            examples=tuple(dict.fromkeys(text for code in sources for text in code.examples)),
            exclusive=all(code.exclusive for code in sources),
        )
        summary = f"Merged {format_names(code.name for code in sources)} into “{into.strip()}”"
        return _replace_codes(db, group, Change(Edit.MERGE, summary, coder=coder), sources, [merged])


def split_code(database: Database, group: Group, name: str, into: Sequence[Code], coder: str = "") -> ChangeSummary:
    """Split the named code into new codes, whose category is by default the old code's category or else its name."""
    with codebook_transaction(database, group) as (db, group):
        source = group.code(name)
        if len(into) < 2:
            raise InvalidInputError("A split needs two new codes or more. Name another.")
        children = [replace(code, parent=code.parent or source.parent or source.name) for code in into]
        summary = f"Split “{source.name}” into {format_names(code.name for code in into)}"
        return _replace_codes(db, group, Change(Edit.SPLIT, summary, coder=coder), [source], children)


def retire_codes(database: Database, group: Group, names: Sequence[str], coder: str = "") -> ChangeSummary:
    """Take the named codes out of the codebook, each as a change of its own. Their decisions are kept."""
    with codebook_transaction(database, group) as (db, group):
        retired = list(dict.fromkeys(map(group.code, names)))
        if not retired:
            raise InvalidInputError("No code is named. Choose the codes to retire.")
        for code in retired:
            _replace_codes(db, group, Change(Edit.RETIRE, f"Retired “{code.name}”", coder=coder), [code], [])
        return ChangeSummary(f"Retired {format_names(code.name for code in retired)}")


def undo_change(database: Database, group: Group) -> ChangeSummary:
    """Undo the latest change to the codebook that is not undone yet."""
    with codebook_transaction(database, group) as (db, group):
        change = next((change for change in reversed(group.changes) if not change.undone), None)
        if change is None:
            raise NotReadyError("The codebook has no change to undo.")
        if change.edit is Edit.ADD:
            _check_unused(db, group, [code for code in group.codebook if code.id in change.new])
        codes.undo(db, change, redoable=True)
        return ChangeSummary(change.summary, "Undone")


def find_redoable_change(database: Database, group: Group) -> Change | None:
    """Return the change that `redo_change` would put back, or None."""
    with database.read() as db:
        return codes.next_redo(db, group.id)


def redo_change(database: Database, group: Group) -> ChangeSummary:
    """Put back the change that was undone last, unless the codebook has been changed since."""
    with codebook_transaction(database, group) as (db, group):
        change = codes.next_redo(db, group.id)
        if change is None:
            raise NotReadyError("The codebook has no change to redo: none was undone since its last change.")
        codes.redo(db, change)
        return ChangeSummary(change.summary, "Redone")


def edit_questions(database: Database, group: Group, edited: Sequence[Question]) -> None:
    """Store new wordings and attributes for the questions with these names. Attributes count from the next training."""
    with database.write() as db:
        for question in edited:
            stripped = [attribute.strip() for attribute in question.attributes]
            attributes = tuple(dict.fromkeys(filter(None, stripped)))
            name = group.question(question.name).name
            groups.update_question(db, group.id, Question(name, question.wording.strip(), attributes))


@contextmanager
def codebook_transaction(database: Database, group: Group | str | None) -> Iterator[tuple[Connection, Group]]:
    """Open a write, and yield it with the group as it is inside the transaction. A name may be that of a new group.

    Afterwards, the final codes and the suggestions are brought in line with whatever was changed.
    """
    with database.write(backup="codebook") as db:
        before = groups.get(db, group.id) if isinstance(group, Group) else groups.ensure(db, group)
        yield db, before
        _resolve_standings_if_due(db, before)
        changed = [change for change in codes.history(db, before.id) if change not in before.changes]
        db.purpose = "; ".join(f"Undo of: {each.summary}" if each.undone else each.summary for each in changed)
    follow_codebook(database, before)


def _resolve_standings_if_due(db: Connection, before: Group) -> None:
    changes = codes.history(db, before.id)
    if structural_changes(before.changes) != structural_changes(changes):
        decisions.resolve_all_standings(db, before.id, changes)


def follow_codebook(database: Database, before: Group) -> None:
    """Work out the suggestions again, if the codebook has changed since `before` in a way that matters to them."""
    with suppress(SurveyCoderError):  # the group may be gone, and a damaged model is reported where it is used
        with database.read() as db:
            after = groups.get(db, before.id)
        restructured = structural_changes(before.changes) != structural_changes(after.changes)
        if restructured or _suggestion_rules(before.codebook) != _suggestion_rules(after.codebook):
            redecode_suggestions(database, after.id)


def _suggestion_rules(codebook: Codebook) -> tuple[bool, list[int]]:
    return codebook.one_code, [code.id for code in codebook if code.exclusive]


def _update_codes(db: Connection, group: Group, edited: Sequence[Code], one_code: bool, coder: str) -> None:
    """Store the edited codes and the one-code rule, as one change in the history, if anything differs."""
    codebook = group.codebook
    edited_by_id = {code.id: code for code in edited}
    _check_names_free(codebook, edited_by_id)
    updated = validate_codes([edited_by_id.get(code.id, code) for code in codebook]) if edited_by_id else codebook
    changed = [(old, new) for old, new in zip(codebook, updated, strict=True) if old != new]

    phrases = [f"Renamed “{old.name}” to “{new.name}”" for old, new in changed if old.name != new.name]
    not_renamed = [new.name for old, new in changed if old.name == new.name]
    if not_renamed:
        phrases.append(f"Edited {format_names(not_renamed)}")
    if one_code != codebook.one_code:
        phrases.append("Set exactly one code for each response" if one_code else "Allowed several codes for a response")
    if not phrases:
        return

    before = Codebook(tuple(old for old, _ in changed), codebook.one_code)
    codes.record(db, group.id, Change(Edit.DESCRIBE, "; ".join(phrases), coder=coder), before)
    codes.set_one_code(db, group.id, one_code)
    for _, code in changed:
        codes.update(db, code)


def _check_names_free(codebook: Codebook, edited_by_id: dict[int, Code]) -> None:
    """Raise `NameTakenError` if a code is renamed to the name of another code that keeps its name."""
    renamed = [code for code in codebook if edited_by_id.get(code.id, code).name != code.name]
    renamed_ids = {code.id for code in renamed}
    for code in renamed:
        holder = codebook.find(edited_by_id[code.id].name)
        if holder and holder.id not in renamed_ids:
            raise NameTakenError(code.name, holder.name)


def _check_unused(db: Connection, group: Group, added: Sequence[Code]) -> None:
    for code in added:
        count = responses.count(db, group.id, Filter(code=code.id, statuses=(Status.CODED, Status.DISPUTED)))
        if count:
            raise InvalidInputError(
                f"“{code.name}” has been given to {format_count(count, 'response')}, so adding it cannot be undone. "
                "Retire it instead, which keeps those decisions."
            )


def _replace_codes(
    db: Connection, group: Group, change: Change, old: Sequence[Code], new: Sequence[Code]
) -> ChangeSummary:
    """Put the new codes in the place of the old ones, and record the change."""
    if new:
        remaining = [code for code in group.codebook if code not in old]
        new = validate_codes([*remaining, *new])[len(remaining) :]
    old_ids = tuple(code.id for code in old)
    new_ids = tuple(codes.add(db, group.id, code, in_place_of=old_ids[0]) for code in new)
    codes.record(db, group.id, replace(change, old=old_ids, new=new_ids), Codebook())
    return ChangeSummary(change.summary)
