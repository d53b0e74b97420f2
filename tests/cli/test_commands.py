"""The command as a whole: the main job, its errors, its shorthands and its start-up."""

import json
import subprocess
import sys

import pytest

import coding
from tests.surveys import ROOT, command, read_csv, toy_file, write_csv


def test_the_main_job(tmp_path):
    project = tmp_path / "my prøject"
    command("codebook", "import", project, write_csv(tmp_path / "codes.csv", [["name"], ["Taxes"], ["Unused"]]))
    imported = command(
        "import", project, toy_file(tmp_path / "toy.csv"), "--text", "text", "--id", "id", "--codes", "codes"
    )
    assert "160 responses added, 120 coded" in imported.stdout
    trained = command("train", project, "--model", "linear", "--seed", 3, "--set", "bigrams=off")
    assert "sample F1" in trained.stdout
    assert "%" in trained.stderr

    explained = json.loads(command("explain", project, "💩 TAXES", "--json", "--model", "linear").stdout)
    assert explained["words"] == [{"text": "💩", "start": 0, "end": 1}, {"text": "TAXES", "start": 2, "end": 7}]
    assert explained["suggested"] == ["Taxes"]
    assert set(explained["codes"]) == {"Taxes", "Unused", "Jobs", "Health"}
    assert explained["codes"]["Taxes"]["unit"] == "log-odds"
    assert explained["codes"]["Taxes"]["values"][1] > 2
    assert "Taxes: taxes" in command("explain", project, "taxes").stdout

    command("model", "save", project, tmp_path / "toy.scmodel")
    assert "#2 is now the active" in command("model", "load", project, tmp_path / "toy.scmodel").stdout
    command("model", "use", project, 1)
    assert [line[0] for line in command("model", "list", project).stdout.splitlines()] == [" ", "*"]
    command("export", project, tmp_path / "out.csv", "--suggestions")
    assert [row["source"] for row in read_csv(tmp_path / "out.csv")] == ["imported"] * 120 + ["suggested"] * 40


def test_several_columns_after_one_flag_and_colons_in_names(tmp_path):
    file = write_csv(tmp_path / "in.csv", [["a", "b", "c", "Q1: x", "Q1: y"], ["one", "two", "three", 1, 0]])
    assert "3 responses added" in command("import", tmp_path / "p", file, "--text", "a", "b", "--text", "c").stdout
    assert (
        "2 new codes" in command("import", tmp_path / "p", file, "--text", "a", "--code-columns", "Q1: x:Q1: y").stdout
    )


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["import", "{new}", "{file}", "--text", "answer"], "no column “answer”"),
        (["import", "{new}", "{new}.csv", "--text", "text"], "cannot be read"),
        (["train", "{new}"], "not a Survey Coder project"),
        (["explain", "{project}", "jobs"], "no model yet"),
        (["train", "{project}", "--search", "0"], "at least one trial"),
        (["export", "{project}", "{new}.csv", "--group", "other"], "no group “other”"),
        (["{project}", "--host", "0.0.0.0"], "account add"),
    ],
)
def test_an_error_is_one_plain_message(toy, tmp_path, arguments, message):
    names = {"new": tmp_path / "new", "file": tmp_path / "toy.csv", "project": toy.folder}
    done = command(*(argument.format(**names) for argument in arguments), check=False)
    assert done.returncode == 1
    assert done.stdout == ""
    assert not names["new"].exists()
    [line] = done.stderr.splitlines()
    assert message in line


@pytest.mark.parametrize(
    ("code", "heavy"),
    [
        ("import coding.cli.main", {"numpy", "torch", "streamlit"}),
        ("from coding import Project", {"torch", "sklearn", "scipy.stats", "streamlit"}),
        (
            "import pkgutil, coding.ui; "
            "[__import__(m.name) for m in pkgutil.walk_packages(coding.ui.__path__, 'coding.ui.')]",
            {"torch"},
        ),
    ],
)
def test_heavy_libraries_wait_until_they_are_needed(code, heavy):
    loaded = subprocess.check_output(
        [sys.executable, "-c", f"{code}; import sys; print(*sys.modules)"], cwd=ROOT, text=True
    )
    assert not heavy & set(loaded.split())


def test_version_completion_and_a_mistyped_command():
    assert command("--version").stdout == f"survey-coder {coding.__version__}\n"
    typed = {"_SURVEY_CODER_COMPLETE": "complete_bash", "COMP_WORDS": "survey-coder codebook me", "COMP_CWORD": "2"}
    assert command(**typed).stdout.split() == ["merge"]
    assert "Did you mean 'train'" in command("trian", "town", check=False).stderr
