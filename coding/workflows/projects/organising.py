"""Renaming, deleting and recovering a project's question groups and questions."""

from coding.domain.errors import InvalidInputError, NotFoundError, NotReadyError
from coding.domain.groups import Group
from coding.domain.phrases import format_count, unused_name
from coding.domain.tokens import normalize_text
from coding.store import decisions, groups, jobs
from coding.store.database import Connection, Database
from coding.store.history import deletions, removal
from coding.store.history.deletions import Deletion
from coding.workflows.jobs import control


def rename_group(database: Database, group: Group, name: str) -> str:
    """Give a group another name, and return a sentence that says so."""
    name = _tidy_name(name, "question group")
    with database.write() as db:
        old_name = groups.get(db, group.id).name
        holder = groups.find(db, name)
        if holder and holder.id != group.id:
            raise InvalidInputError(f"There is a group “{holder.name}” already. Choose another name.")
        groups.rename(db, group.id, name)
    return f"The group “{old_name}” is now called “{name}”."


def rename_question(database: Database, group: Group, question_name: str, name: str) -> str:
    """Give a question another name, and return a sentence that says so. Models and files may still use the old one."""
    name = _tidy_name(name, "question")
    with database.write() as db:
        group = groups.get(db, group.id)
        question = group.question(question_name)
        if any(other != question and normalize_text(other.name) == normalize_text(name) for other in group.questions):
            raise InvalidInputError(f"The group has a question “{name}” already. Choose another name.")
        question_id = groups.question_ids(db, group.id)[question.name]
        groups.rename_question(db, question_id, name, list(dict.fromkeys([*question.former_names, question.name])))
    return f"The question “{question.name}” is now called “{name}”."


def _tidy_name(name: str, noun: str) -> str:
    if not name.strip():
        raise InvalidInputError(f"A {noun} needs a name. Type one.")
    return " ".join(name.split())


def delete_group(database: Database, group: Group) -> str:
    """Delete a group so that it can be recovered, and return a sentence that says so. Its job is cancelled."""
    _cancel_jobs(database, group)
    with database.write() as db:
        deletions.delete_group(db, group.id, groups.get(db, group.id).name)
        return _describe_latest(db, f"The group “{group.name}”")


def delete_question(database: Database, group: Group, question_name: str) -> str:
    """Delete a question and its responses so that they can be recovered, and return a sentence that says so."""
    name = group.question(question_name).name
    _cancel_jobs(database, group)
    with database.write() as db:
        name = groups.get(db, group.id).question(name).name
        deletions.delete_question(db, group.id, groups.question_ids(db, group.id)[name], name)
        removal.forget_derived_facts(db)
        return _describe_latest(db, f"The question “{name}”")


def _cancel_jobs(database: Database, group: Group) -> None:
    with database.read() as db:
        job_ids = jobs.running_ids(db, group.id)
    for job_id in job_ids:
        control.cancel(database, job_id)


def _describe_latest(db: Connection, what: str) -> str:
    responses = format_count(deletions.all_deletions(db)[0].responses, "response")
    return f"{what} is deleted, with {responses}. It can be recovered."


def list_deletions(database: Database) -> list[Deletion]:
    """Return the deleted groups and questions, newest first."""
    with database.read() as db:
        return deletions.all_deletions(db)


def recover(database: Database, number: int | None = None) -> str:
    """Recover the deletion with that number, or the latest, and return a sentence that says so.

    If its name has been taken meanwhile, it gets a number after the name.
    """
    with database.write() as db:
        deletion = _require_deletion(db, number)
        hidden_id, origin_id = deletions.groups_of(db, deletion.number)
        if origin_id is None:
            name = unused_name(deletion.group, (group.name for group in groups.all_groups(db)))
            deletions.recover_group(db, hidden_id, name)
            return f"The group “{name}” is back."
        if origin_id not in groups.ids(db):
            raise NotReadyError(f"The question's group “{deletion.group}” is deleted too. Recover the group first.")
        return f"The question “{_recover_question(db, hidden_id, groups.get(db, origin_id))}” is back."


def _require_deletion(db: Connection, number: int | None) -> Deletion:
    available = deletions.all_deletions(db)
    if not available:
        raise NotReadyError("No group or question of this project is deleted, so there is nothing to recover.")
    for deletion in available:
        if number in (None, deletion.number):
            return deletion
    numbers = ", ".join(str(deletion.number) for deletion in available)
    raise NotFoundError(f"There is no deletion {number}. Choose from {numbers}.")


def _recover_question(db: Connection, holder: int, group: Group) -> str:
    [(question_id, question)] = groups.questions(db, holder).items()
    taken = [name for other in group.questions for name in (other.name, other.first_name)]
    name = unused_name(question.name, taken)
    if name != question.name or unused_name(question.first_name, taken) != question.first_name:
        deletions.give_new_identity(db, question_id, name)
    deletions.recover_question(db, holder, group.id)
    decisions.resolve_all_standings(db, group.id, group.changes)
    removal.forget_derived_facts(db)
    return name
