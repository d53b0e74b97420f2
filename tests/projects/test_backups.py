"""Backups, archives, migrations, a full disk and a second writer."""

import sqlite3
import subprocess
import sys
import threading
import zipfile
from contextlib import closing
from datetime import date, timedelta

import pytest

from coding import Project, SurveyCoderError
from coding.store import schema
from coding.store.copies import backups
from coding.store.database import Database
from tests.surveys import ROOT, command, exported, toy_file, write_csv, zipped


def occasions(project):
    return [backup.occasion for backup in project.backups()]


def test_imports_and_codebook_changes_are_backed_up_and_restored(trained, tmp_path):
    before = exported(trained, suggestions=True)
    more = tmp_path / "more.csv"
    trained.import_file(write_csv(more, [["id", "text"], ["new", "jobs"]]), "text", id="id")
    trained.import_file(more, "text", id="id")  # changes nothing, so it needs no backup
    trained.codebook.merge(["Jobs", "Taxes"], "Money")
    newer = trained.train("linear")
    after = exported(trained, suggestions=True)
    assert occasions(trained) == ["codebook", "import"]

    assert "Before an import" in Project.restore(trained.folder, trained.backups()[-1].name)
    assert exported(trained, suggestions=True) == before
    assert trained.train("linear").id > newer.id  # and sweeps away the models that nothing needs
    Project.restore(trained.folder)
    assert exported(trained, suggestions=True) == after
    assert trained.explain("jobs").suggested == ("Money",)


def test_a_damaged_project_is_restored_by_command(toy):
    toy.back_up()
    before = exported(toy)
    (toy.folder / "project.sqlite").write_bytes(b"not a database" * 100)
    assert "backup restore" in command("shares", toy.folder, check=False).stderr
    assert "On request" in command("backup", "list", toy.folder).stdout
    command("backup", "restore", toy.folder)
    assert exported(toy) == before
    assert list(toy.folder.glob("backups/*.damaged"))


def test_a_damaged_backup_is_refused(toy):
    before = exported(toy)
    backup = toy.back_up()
    backup.path.write_bytes(backup.path.read_bytes()[:9000])
    with pytest.raises(SurveyCoderError, match="damaged"):
        Project.restore(toy.folder)
    assert exported(toy) == before


def test_backups_thin_out_with_age(toy):
    toy.back_up()
    days = [f"{date(2020, 1, 1) + timedelta(offset):%Y%m%d}" for offset in range(70)]
    for name in (f"{day}-{hour:02}{minute}00-000000-import" for day in days for hour in (9, 10) for minute in (10, 30)):
        (toy.folder / "backups" / f"{name}.sqlite").touch()
    toy.back_up()
    old = [backup.name[:13] for backup in toy.backups()[backups.NEWEST_KEPT :]]
    first_of_hours = [f"{days[-3]}-1010"]
    first_of_days = [f"{day}-0910" for day in days[-3:-14:-1]]
    assert old == [*first_of_hours, *first_of_days, "20200201-0910", "20200101-0910"]


def test_the_backup_before_an_import_outlasts_many_edits_and_each_says_what_it_precedes(toy, tmp_path):
    toy.codebook.add({"War": ""})
    toy.import_file(write_csv(tmp_path / "wrong.csv", [["id", "text"], ["new", "x"]]), "text", id="id")
    for number in range(backups.NEWEST_KEPT + 2):
        toy.codebook.edit("Jobs", definition=str(number))
    toy.codebook.merge(["Jobs"], "War")
    toy.codebook.undo()
    titles = [str(backup).partition(". ")[2] for backup in toy.backups()]
    assert titles[0] == "Before a change to the codebook: Undo of: Merged “Jobs”, “War” into “War”"
    assert titles[1] == "Before a change to the codebook: Merged “Jobs”, “War” into “War”"
    assert "Before an import: “wrong.csv”" in titles


def test_an_archive_carries_the_whole_project(trained, tmp_path):
    trained.decide(130, "Jobs", "kim")
    trained.respondents.exclude("r3")
    file = tmp_path / "town.scproject"
    trained.write_archive(file)
    copy = Project.open_archive(file, tmp_path / "elsewhere é" / "town")
    assert exported(copy, suggestions=True) == exported(trained, suggestions=True)
    assert copy.explain("wages").to_json() == trained.explain("wages").to_json()
    with pytest.raises(SurveyCoderError, match="exists already"):
        Project.open_archive(file, copy.folder)


def tampered_archive(project, tmp_path, sql="", members=None):
    """Return the project's archive, with `sql` run on its database and `members` added to it."""
    file = tmp_path / "town.scproject"
    project.write_archive(file)
    with zipfile.ZipFile(file) as archive:
        content = {name: archive.read(name) for name in archive.namelist()}
    copy = tmp_path / "copy.sqlite"
    copy.write_bytes(content["project.sqlite"])
    with closing(sqlite3.connect(copy)) as db:
        db.executescript(sql)
    file.write_bytes(zipped(content | {"project.sqlite": copy.read_bytes()} | (members or {})))
    return file


@pytest.mark.parametrize(
    "change",
    [
        {"members": {"../outside.json": "{}"}},
        {"members": {"models/0123456789ab/../../../outside.json": "{}"}},
        {"members": {"models/0123456789ab/weights.pkl": ""}},
        {"members": {"project.sqlite": "no database"}},
        {"sql": "CREATE TRIGGER t AFTER INSERT ON decisions BEGIN DELETE FROM responses; END"},
        {"sql": "DROP TABLE shown"},
        {"sql": "UPDATE responses SET status = 'odd'"},
        {"sql": "UPDATE decisions SET response_id = 9999"},
        {"sql": "UPDATE models SET about = '[]'"},
        {"sql": "PRAGMA user_version = 99"},
    ],
    ids=range(10),
)
def test_an_archive_that_we_did_not_write_is_refused_whole(trained, tmp_path, change):
    file = tampered_archive(trained, tmp_path, **change)
    home = tmp_path / "projects"
    with pytest.raises(SurveyCoderError, match=r"town\.scproject"):
        Project.open_archive(file, home / "town")
    assert not list(home.iterdir())
    assert not list(tmp_path.rglob("outside.json"))


def test_an_archive_names_no_folder_and_no_process(trained, tmp_path):
    sql = "UPDATE models SET folder = '..'; INSERT INTO jobs VALUES (1, 1, '{}', 'running', 0, '', 1, 0)"
    copy = Project.open_archive(tampered_archive(trained, tmp_path, sql), tmp_path / "town")
    with Database(copy.folder).read() as db:
        assert not copy.models.all()
        assert not db.execute("SELECT * FROM jobs").fetchall()


@pytest.fixture
def next_release(monkeypatch):
    def pretend(step):
        def run_step(db):
            for statement in step.splitlines():
                db.execute(statement)

        monkeypatch.setattr(schema, "MIGRATIONS", schema.MIGRATIONS | {schema.FORMAT: run_step})
        monkeypatch.setattr(schema, "FORMAT", schema.FORMAT + 1)

    return pretend


def test_a_migration_is_backed_up_and_reaches_backups_and_archives(toy, tmp_path, next_release):
    old = toy.back_up()
    toy.write_archive(tmp_path / "old.scproject")
    next_release("UPDATE codes SET name = upper(name);\nCREATE INDEX by_coder ON responses (coder);\n")
    assert "JOBS" in Project(toy.folder).group().codebook.names
    assert occasions(toy) == ["migration", "request"]
    Project.restore(toy.folder, old.name)
    assert "JOBS" in toy.group().codebook.names
    assert occasions(Project(toy.folder)).count("migration") == 1
    assert "JOBS" in Project.open_archive(tmp_path / "old.scproject", tmp_path / "copy").group().codebook.names


def test_a_migration_that_fails_changes_nothing(toy, next_release):
    before = (toy.folder / "project.sqlite").read_bytes()
    next_release("UPDATE codes SET name = 'x';\nDELETE FROM questions;\n")
    with pytest.raises(sqlite3.IntegrityError):
        Project(toy.folder)
    assert (toy.folder / "project.sqlite").read_bytes() == before


def refusal_with_room_for(max_bytes, *arguments):
    """Run a command that must fail because no file can grow past `max_bytes`, and return its message."""
    resource = pytest.importorskip("resource")
    process = subprocess.run(
        [sys.executable, "-B", "-m", "coding", *arguments],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (max_bytes, max_bytes)),
        cwd=ROOT,
        capture_output=True,
        text=True,
    )
    assert process.returncode == 1
    assert "Traceback" not in process.stderr
    return process.stderr


@pytest.mark.parametrize("room", [0.5, 1.2])  # too little for the backup, and for the import
def test_a_full_disk_gets_a_message_and_loses_nothing(toy, tmp_path, room):
    before = exported(toy)
    max_bytes = int(room * (toy.folder / "project.sqlite").stat().st_size)
    large = toy_file(tmp_path / "large.csv", 3000)
    assert "space" in refusal_with_room_for(max_bytes, "import", toy.folder, large, "--text=text", "--wave=2")
    assert exported(toy) == before


def test_a_full_disk_is_named_as_the_cause_for_models_and_exports(trained, tmp_path, monkeypatch):
    file = tmp_path / "toy.scmodel"
    trained.models.save(file)
    assert "could not be stored" in refusal_with_room_for(2000, "train", trained.folder, "--model=linear")
    assert "could not be stored" in refusal_with_room_for(2000, "model", "load", trained.folder, file)
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setenv("TMPDIR", str(scratch))
    for name in ("out.xlsx", "out.sav", "out.dta"):
        assert "could not be written" in refusal_with_room_for(2000, "export", trained.folder, tmp_path / name)
    assert len(trained.models.all()) == 1
    assert not list(tmp_path.glob("*out.*"))
    assert not list(scratch.iterdir())


def test_writers_at_once_lose_nothing(toy):
    def code(name):
        for key in range(121, 141):
            Project(toy.folder).decide(key, "Jobs", name)

    writers = [threading.Thread(target=code, args=(name,)) for name in "abcd"]
    for writer in writers:
        writer.start()
    toy.codebook.merge(["Taxes", "Health"], "State")
    for writer in writers:
        writer.join()
    assert {frozenset(row["coder"].split("; ")) for row in exported(toy)[120:140]} == {frozenset("abcd")}


def test_a_read_within_a_read_does_not_wait_for_the_writer_that_waits_for_it(toy):
    database = Database(toy.folder)
    writer = threading.Thread(target=toy.decide, args=(130, "Jobs", "kim"))
    with database.read():
        writer.start()
        while not (toy.folder / "project.sqlite-journal").exists():
            writer.join(0.01)
        writer.join(0.2)
        assert not toy.responses()[129].standing.decided
    writer.join()
    assert toy.responses()[129].standing.decided
