"""A project of format 3 becomes one of today's format, whole or not at all."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from coding import InvalidInputError, Project
from coding.store import schema
from coding.store.history.removal import TABLES_ABOUT_GROUPS, TABLES_ABOUT_RESPONSES
from tests.respondents.test_respondents import files_with
from tests.surveys import ROOT, read_csv

STORED = ROOT / "tests" / "stored" / "migration-3"
EXPORTS = sorted(STORED.glob("*.csv"))

KILLED_AT_STATEMENT = """
import itertools, os, sys
from coding import Project
from coding.store import schema

def migrate_until_killed(db, step=schema.MIGRATIONS[3], statements=itertools.count()):
    db.execute("PRAGMA cache_size = 1")  # so that the unfinished work reaches the file, as in a large project
    db.set_trace_callback(lambda _: next(statements) == int(sys.argv[2]) and os._exit(9))
    step(db)

schema.MIGRATIONS[3] = migrate_until_killed
Project(sys.argv[1])
"""


@pytest.fixture
def folder(tmp_path):
    shutil.unpack_archive(STORED / "project.zip", tmp_path / "old")
    return tmp_path / "old"


def assert_export_is_kept(folder, stored):
    what, _, group = stored.stem.partition("-")
    Project(folder, group or None).export(file := folder.parent / "now.csv", what=what)
    then = read_csv(stored)
    assert [{column: row[column] for column in then[0]} for row in read_csv(file)] == then


@pytest.mark.parametrize("stored", EXPORTS, ids=lambda path: path.stem)
def test_every_export_keeps_its_columns_and_values(folder, stored):
    assert_export_is_kept(folder, stored)


@pytest.mark.parametrize("statement", [5, 30, 80])
def test_a_kill_during_the_migration_loses_nothing(folder, statement):
    killed = subprocess.run([sys.executable, "-c", KILLED_AT_STATEMENT, folder, str(statement)], cwd=ROOT)
    assert killed.returncode == 9
    for stored in EXPORTS:
        assert_export_is_kept(folder, stored)


def columns_and_indexes(path):
    with closing(sqlite3.connect(path)) as db:
        columns = {table: {row[1] for row in db.execute(f"PRAGMA table_info({table})")} for table in schema.tables(db)}
        return columns, sorted(db.execute("SELECT name FROM sqlite_master WHERE type = 'index'"))


def test_a_migrated_project_has_the_tables_of_a_new_one(folder, toy):
    assert columns_and_indexes(Project(folder).folder / "project.sqlite") == columns_and_indexes(
        toy.folder / "project.sqlite"
    )


def test_removing_rows_knows_every_table_that_refers_to_them(toy):
    columns, _ = columns_and_indexes(toy.folder / "project.sqlite")
    assert {table for table in columns if "response_id" in columns[table]} == set(TABLES_ABOUT_RESPONSES)
    needing_questions = {"questions", "responses", "audits"}
    assert {table for table in columns if "group_id" in columns[table]} - needing_questions == set(TABLES_ABOUT_GROUPS)


def test_erasing_reaches_a_backup_of_format_3(folder):
    Project(folder).respondents.purge("p19")
    assert files_with(folder, "p19") == []


def test_row_numbers_of_different_files_become_different_people(folder):
    with closing(sqlite3.connect(folder / "project.sqlite")) as db:
        db.executescript(
            """DELETE FROM excluded; UPDATE groups SET numbered_from = 'data.csv';
               UPDATE responses SET respondent = substr(respondent, 2) + 1"""
        )
    with pytest.raises(InvalidInputError, match=r"“data.csv:1”, “data.csv \(2\):1”, “data.csv \(3\):1”"):
        Project(folder).respondents.purge("1")
