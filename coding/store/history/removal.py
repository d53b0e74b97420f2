"""Deleting rows for good, with whatever refers to them. Only a purge and taking back an import do so."""

import json
from collections.abc import Collection

from coding.store.conditions import IN_JSON_LIST, NOT_COPIED_OR_AUTOMATIC
from coding.store.database import Connection

TABLES_ABOUT_RESPONSES = (
    "decisions",
    "suggestions",
    "assignments",
    "shown",
    "frames",
    "layers",
    "quotations",
    "memos",
    "replies",
)
"""Every table with a `response_id` column. A purge leaves behind the rows of a table that is missing here."""
TABLES_ABOUT_GROUPS = (
    "weightings",
    "deletions",
    "exclusions",
    "codes",
    "changes",
    "models",
    "jobs",
    "rounds",
    "language_model_runs",
)
"""Every table with a `group_id` column that can still have rows when a group has no question."""


def remove_responses(db: Connection, keys: Collection[int]) -> None:
    """Delete responses, and the respondents and audits that have none left."""
    values = [json.dumps(list(keys))]
    for table in TABLES_ABOUT_RESPONSES:
        db.execute(f"DELETE FROM {table} WHERE response_id {IN_JSON_LIST}", values)
    db.execute(f"DELETE FROM responses WHERE id {IN_JSON_LIST}", values)
    for table, column in (("layers", "respondent_id"), ("exclusions", "respondent_id"), ("respondents", "id")):
        db.execute(f"DELETE FROM {table} WHERE {column} NOT IN (SELECT respondent_id FROM responses)")
    audit_ids = "SELECT id FROM audits EXCEPT SELECT audit_id FROM frames WHERE sampled"
    db.execute(f"DELETE FROM frames WHERE audit_id IN ({audit_ids})")
    db.execute(f"DELETE FROM audits WHERE id IN ({audit_ids})")


def remove_decisions(db: Connection, decision_ids: Collection[int]) -> set[int]:
    """Delete entries of the log, with whatever followed from them. Return the keys of their responses."""
    query = f"""DELETE FROM decisions WHERE id {IN_JSON_LIST} OR (batch != '' AND batch IN (
                    SELECT request FROM decisions WHERE id {IN_JSON_LIST} AND imported)) RETURNING response_id"""
    keys = {key for [key] in db.execute(query, [json.dumps(list(decision_ids))] * 2)}
    db.execute("DELETE FROM decisions WHERE action = 'undo' AND undoes NOT IN (SELECT request FROM decisions)")
    return keys


def copies_without_original(db: Connection) -> list[int]:
    """Return the ids of the copied codings in force for which no person has coded an identical answer."""
    query = f"""SELECT d.id FROM decisions d CROSS JOIN responses r ON r.id = d.response_id
                WHERE d.source = 'propagated' AND d.action = 'code' AND NOT EXISTS (
                    SELECT 1 FROM decisions u WHERE u.response_id = r.id AND u.action = 'reopen' AND u.id > d.id)
                AND (r.group_id, r.answer) NOT IN (
                    SELECT group_id, answer FROM responses WHERE id IN (
                        SELECT response_id FROM decisions WHERE action = 'code' AND {NOT_COPIED_OR_AUTOMATIC}))"""
    return [decision for [decision] in db.execute(query)]


def groups_sampling(db: Connection, keys: Collection[int], decision_ids: Collection[int]) -> set[int]:
    """Return the ids of the groups whose audit has drawn any of these responses, or rests on any of these decisions."""
    query = f"""SELECT group_id FROM audits JOIN frames ON audit_id = id WHERE sampled AND (response_id {IN_JSON_LIST}
                OR response_id IN (SELECT response_id FROM decisions WHERE id {IN_JSON_LIST}))"""
    return {group_id for [group_id] in db.execute(query, [json.dumps(list(keys)), json.dumps(list(decision_ids))])}


def remove_empty_questions(db: Connection) -> None:
    """Delete the questions that have no response, and the hidden groups that held them."""
    db.execute("DELETE FROM questions WHERE id NOT IN (SELECT question_id FROM responses)")
    _remove_groups(db, "id IN (SELECT group_id FROM deletions WHERE from_group)")


def remove_empty_groups(db: Connection) -> list[str]:
    """Delete the groups that an undone import made, if they have neither questions nor codes. Return their names."""
    return _remove_groups(db, "import_id IN (SELECT id FROM imports WHERE undone)")


def _remove_groups(db: Connection, condition: str) -> list[str]:
    query = f"""SELECT id, coalesce((SELECT name FROM deletions WHERE group_id = g.id), name) FROM groups g
                WHERE {condition} AND id NOT IN (
                    SELECT group_id FROM questions UNION SELECT group_id FROM codes WHERE active
                    UNION SELECT from_group FROM deletions WHERE from_group)"""
    names = dict(db.execute(query))
    values = [json.dumps(list(names))]
    db.execute(f"DELETE FROM memos WHERE code_id IN (SELECT id FROM codes WHERE group_id {IN_JSON_LIST})", values)
    for table in TABLES_ABOUT_GROUPS:
        db.execute(f"DELETE FROM {table} WHERE group_id {IN_JSON_LIST}", values)
    db.execute(f"DELETE FROM groups WHERE id {IN_JSON_LIST}", values)
    return list(names.values())


def forget_derived_facts(db: Connection) -> None:
    """Delete the notes that were worked out from responses and decisions, some of which are gone."""
    db.execute("DELETE FROM facts WHERE name LIKE 'second look%' OR name LIKE 'search of%' OR name LIKE 'refresh of%'")
