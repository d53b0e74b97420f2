"""Changing a group's codebook, each change in its history, and describing its questions."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace

from coding.domain.changes import Change, Edit
from coding.domain.codebook import Code, Codebook
from coding.domain.decisions import Status
from coding.domain.errors import NameTakenError, SurveyCoderError
from coding.domain.groups import Group
from coding.domain.limits import check_codes
from coding.domain.phrases import format_count, format_names
from coding.domain.responses import Question
from coding.store import codes, decisions, groups, responses
from coding.store.database import Connection, Database
from coding.store.responses import Filter
from coding.workflows.codebook.files import read_codes_from_file, validate_codes
from coding.workflows.suggestions.predicting import redecode_suggestions


@contextmanager
def _changing(database: Database, name: str | None) -> Iterator[tuple[Connection, Group]]:
    """The group as it is inside the transaction. Final codes and suggestions then follow whatever was changed."""
    with database.write(backup="codebook") as db:
        before = groups.ensure(db, name)
        yield db, before
        after = groups.get(db, before.id)
        restructured = _structure(before) != _structure(after)
        if restructured:
            decisions.resolve_all_standings(db, after.id, after.changes)
    if restructured or _rules(before.codebook) != _rules(after.codebook):
        with suppress(SurveyCoderError):  # a damaged model is reported where it is used
            redecode_suggestions(database, after.id)


def _structure(group: Group) -> list[Change]:
    return [change for change in group.changes if change.old or (change.new and change.undone)]


def _rules(codebook: Codebook) -> tuple[bool, list[int]]:
    return codebook.one_code, [code.id for code in codebook if code.exclusive]


def add_codes(database: Database, group: str | None, given: Sequence[Code], coder: str = "") -> str:
    """Add the new codes, fill in the known ones, and say what was done. A retired code comes back, whole."""
    given = validate_codes(given)
    with _changing(database, group) as (db, before):
        restore_retired_codes(db, before, given)
        after = add_or_update_codes(db, groups.get(db, before.id), given, coder)
    changed = len(set(before.codebook) - set(after))
    return f"{format_count(len(after) - len(before.codebook), 'code')} added, {changed:,} updated."


def import_codes(database: Database, group: str | None, name: str, content: bytes, coder: str = "") -> str:
    given, notes = read_codes_from_file(name, content)
    return "\n".join([add_codes(database, group, given, coder), *notes])


def restore_retired_codes(db: Connection, group: Group, given: Sequence[Code]) -> bool:
    """Undo the retirement of codes with these names. The responses must then be settled again."""
    wanted, former = Codebook(tuple(given)), {code.id: code for code in codes.of_group(db, group.id, active=False)}
    for change in (change for change in group.changes[::-1] if change.edit is Edit.RETIRE and not change.undone):
        name = former[change.old[0]].name
        if wanted.find(name) and not groups.get(db, group.id).codebook.find(name):
            codes.undo(db, change)
    return groups.get(db, group.id).changes != group.changes


def add_or_update_codes(db: Connection, group: Group, given: Sequence[Code], coder: str = "") -> Codebook:
    """A known code keeps whatever is not given anew."""
    new, filled = [], []
    for code in given:
        if known := group.codebook.find(code.name):
            fields = {key: value for key, value in vars(code).items() if value and key not in ("name", "id")}
            filled.append(replace(known, **fields))
        elif code.number and (bare := group.codebook.find(code.number)) and not Codebook(tuple(given)).find(bare.name):
            filled.append(replace(code, id=bare.id))  # the responses came first, with numbers for codes
        else:
            new.append(code)
    _describe(db, group, filled, group.codebook.one_code, coder)
    if new:
        check_codes(len(group.codebook) + len(new))
        ids = tuple(codes.add(db, group.id, code) for code in new)
        codes.record(
            db, group.id, Change(Edit.ADD, f"Added {format_names(c.name for c in new)}", (), ids, coder), Codebook()
        )
        validate_codes(codes.of_group(db, group.id))
    return groups.get(db, group.id).codebook


def edit_codes(
    database: Database, group: Group, edited: Sequence[Code], one_code: bool | None = None, coder: str = ""
) -> None:
    """New names, definitions and the rest, by id. Decisions and models follow a rename."""
    with _changing(database, group.name) as (db, group):
        _describe(db, group, edited, group.codebook.one_code if one_code is None else one_code, coder)


def _describe(db: Connection, group: Group, edited: Sequence[Code], one_code: bool, coder: str) -> None:
    by_id = {code.id: code for code in edited}
    renamed = {old.id for old in group.codebook if old.id in by_id and by_id[old.id].name != old.name}
    for old in (code for code in group.codebook if code.id in renamed):
        if (other := group.codebook.find(by_id[old.id].name)) and other.id not in renamed:
            raise NameTakenError(old.name, other.name)
    now = validate_codes([by_id.get(code.id, code) for code in group.codebook]) if by_id else group.codebook
    pairs = [(old, new) for old, new in zip(group.codebook, now, strict=True) if old != new]
    said = [f"Renamed “{old.name}” to “{new.name}”" for old, new in pairs if old.name != new.name]
    if others := [new.name for old, new in pairs if old.name == new.name]:
        said.append(f"Edited {format_names(others)}")
    if one_code != group.codebook.one_code:
        said.append("Set exactly one code for each response" if one_code else "Allowed several codes for a response")
    if said:
        before = Codebook(tuple(old for old, _ in pairs), group.codebook.one_code)
        codes.record(db, group.id, Change(Edit.DESCRIBE, "; ".join(said), coder=coder), before)
        codes.set_one_code(db, group.id, one_code)
        for _, code in pairs:
            codes.update(db, code)


def merge_codes(database: Database, group: Group, names: Sequence[str], into: str, coder: str = "") -> str:
    with _changing(database, group.name) as (db, group):
        sources = list(dict.fromkeys(map(group.code, names)))
        if len(sources) < 2:
            raise SurveyCoderError("A merge needs two codes or more. Choose another.")
        kept = Codebook(tuple(sources)).find(into) or sources[0]
        merged = replace(
            kept,
            name=into,
            definition=" ".join(dict.fromkeys(code.definition for code in sources)),
            examples=tuple(dict.fromkeys(text for code in sources for text in code.examples)),
            exclusive=all(code.exclusive for code in sources),
        )
        summary = f"Merged {format_names(code.name for code in sources)} into “{into.strip()}”"
        return _replace(db, group, Change(Edit.MERGE, summary, coder=coder), sources, [merged])


def split_code(database: Database, group: Group, name: str, into: Sequence[Code], coder: str = "") -> str:
    with _changing(database, group.name) as (db, group):
        source = group.code(name)
        if len(into) < 2:
            raise SurveyCoderError("A split needs two new codes or more. Name another.")
        children = [replace(code, parent=code.parent or source.parent or source.name) for code in into]
        summary = f"Split “{source.name}” into {format_names(code.name for code in into)}"
        return _replace(db, group, Change(Edit.SPLIT, summary, coder=coder), [source], children)


def retire_code(database: Database, group: Group, name: str, coder: str = "") -> str:
    with _changing(database, group.name) as (db, group):
        code = group.code(name)
        return _replace(db, group, Change(Edit.RETIRE, f"Retired “{code.name}”", coder=coder), [code], [])


def _replace(db: Connection, group: Group, change: Change, old: Sequence[Code], new: Sequence[Code]) -> str:
    if new:
        new = validate_codes([*(code for code in group.codebook if code not in old), *new])[-len(new) :]
    ids = tuple(codes.add(db, group.id, code, in_place_of=old[0].id) for code in new)
    codes.record(db, group.id, replace(change, old=tuple(code.id for code in old), new=ids), Codebook())
    return f"{change.summary}."


def undo_change(database: Database, group: Group) -> str:
    """The latest that is not undone yet."""
    with _changing(database, group.name) as (db, group):
        change = next((change for change in reversed(group.changes) if not change.undone), None)
        if change is None:
            raise SurveyCoderError("The codebook has no change to undo.")
        for code in (code for code in group.codebook if change.edit is Edit.ADD and code.id in change.new):
            if given := responses.count(db, group.id, Filter(code=code.id, statuses=(Status.CODED, Status.DISPUTED))):
                raise SurveyCoderError(
                    f"“{code.name}” has been given to {format_count(given, 'response')}, so adding it cannot be undone. "
                    "Retire it instead, which keeps those decisions."
                )
        codes.undo(db, change)
        return f"Undone: {change.summary}."


def edit_questions(database: Database, group: Group, edited: Sequence[Question]) -> None:
    """New wordings and attributes, by name. Attributes take effect at the next training."""
    with database.write() as db:
        for question in edited:
            attributes = tuple(dict.fromkeys(filter(None, map(str.strip, question.attributes))))
            name = group.question(question.name).name
            groups.update_question(db, group.id, Question(name, question.wording.strip(), attributes))
