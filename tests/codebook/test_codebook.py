"""A codebook that changes while it is used."""

import shutil
import tempfile
from contextlib import suppress
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from coding import Project, SurveyCoderError
from coding.domain.decisions import Action, Decision
from coding.store.database import Database
from coding.workflows.review.recording import DecisionRequest, record_decisions
from tests.surveys import command, exported, write_csv

OPEN = 121


@pytest.fixture
def small(empty, tmp_path):
    """Every pair of yes, no and unknown on A and B."""
    rows = [[f"text {a}/{b}", a, b, 0] for a in ("1", "0", "") for b in ("1", "0", "")]
    empty.import_file(write_csv(tmp_path / "in.csv", [["text", "A", "B", "C"], *rows]), "text", code_columns=("A", "C"))
    return empty


def labels(project, code):
    return "".join("?" if code in row["unknown"] else "1" if code in row["codes"] else "0" for row in exported(project))


def test_a_merge_is_yes_if_any_was_and_no_only_if_all_were(small):
    small.codebook.merge(["A", "B"], "AB")
    assert small.group().codebook.names == ("AB", "C")
    assert labels(small, "AB") == "11110?1??"


def test_a_split_keeps_the_noes_and_asks_about_the_rest(small):
    small.codebook.split("A", ["A1", "A2"])
    assert labels(small, "A1") == labels(small, "A2") == "???000???"
    assert small.group().code("A1").parent == "A"
    assert {entry.response.key for entry in small.queue("new-code", code="A1")} == {1, 2, 3, 7, 8, 9}
    small.decide(1, "A2", "kim", among=["A1", "A2"])
    first = exported(small)[0]
    assert (first["codes"], first["unknown"]) == (["A2", "B"], []), "the imported codes must survive the answer"
    small.decide(7, "A1", "kim", among=["A1", "A2"])
    small.codebook.undo()
    assert labels(small, "A") == "1110001??"


def test_decisions_on_a_merged_code_carry_back_when_the_merge_is_undone(small):
    small.codebook.merge(["A", "B"], "AB")
    for key, codes in ((1, []), (2, "AB"), (5, "AB")):
        small.decide(key, codes, "kim")
    small.codebook.undo()
    assert (labels(small, "A")[:5], labels(small, "B")[:5]) == ("0110?", "00?1?")


def test_a_dispute_between_two_codes_ends_when_they_are_merged(toy):
    toy.decide(OPEN, "Taxes", "kim")
    toy.decide(OPEN, "Jobs", "lee")
    toy.codebook.merge(["Taxes", "Jobs"], "Economy")
    assert exported(toy)[OPEN - 1]["codes"] == ["Economy"]


def test_a_late_decision_and_an_old_file_still_count_after_a_merge(toy, tmp_path):
    late = Decision(OPEN, Action.CODE, frozenset([toy.group().code_id("Jobs")]), frozenset([1, 2, 3]), "kim")
    toy.codebook.merge(["Taxes", "Jobs"], "Economy")
    record_decisions(Database(toy.folder), toy.group(), [DecisionRequest(late)])
    toy.import_file(write_csv(tmp_path / "old.csv", [["text", "c"], ["levy", "Taxes"]]), "text", codes="c", wave="2")
    assert [exported(toy)[row]["codes"] for row in (OPEN - 1, -1)] == [["Economy"]] * 2
    assert set(toy.group().codebook.names) == {"Economy", "Health"}


def test_a_model_suggests_the_merged_code_and_not_the_retired_one(trained):
    trained.codebook.merge(["Taxes", "Jobs"], "Economy")
    trained.codebook.retire("Health")
    assert trained.explain("wages").suggested == trained.explain("levy doctors").suggested == ("Economy",)
    rows = exported(trained, suggestions=True)[120:]
    assert all((row["codes"] == ["Economy"]) == (row["probabilities"]["Economy"] > 0.5) for row in rows)


def test_a_retired_code_comes_back_whole_and_a_used_one_cannot_be_unadded(small):
    before = exported(small)
    small.codebook.retire("A")
    assert all("A" not in row["codes"] for row in exported(small))
    small.codebook.add({"a": ""})
    assert exported(small) == before
    with pytest.raises(SurveyCoderError, match="Retire it instead"):
        small.codebook.undo()


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda project: project.codebook.merge(["A", "a"], "X"), "two codes or more"),
        (lambda project: project.codebook.split("A", ["X", "c"]), "the same code"),
        (lambda project: project.codebook.split("A", ["X"]), "two new codes"),
        (lambda project: project.codebook.retire("Z"), "no code “Z”"),
    ],
)
def test_an_impossible_change_changes_nothing(small, change, message):
    before = small.group()
    with pytest.raises(SurveyCoderError, match=message):
        change(small)
    assert small.group() == before


def test_a_codebook_travels_whole_by_the_command_line(small, tmp_path):
    options = ["--definition", "=1+1", "--number", "07", "--parent", "P", "--example", "a; b", "--example", '"c"']
    command("codebook", "edit", small.folder, "A", "--name", "Ä", "--exclusive", *options)
    command("codebook", "merge", small.folder, "B", "C", "--into", "BC")
    command("codebook", "export", small.folder, tmp_path / "codes.csv")
    other = Project(tmp_path / "other", create=True)
    other.codebook.import_file(tmp_path / "codes.csv")
    ours, theirs = ([vars(code) | {"id": 0} for code in project.group().codebook] for project in (small, other))
    assert ours == theirs
    assert ours[0]["examples"] == ("a; b", '"c"')
    assert "Renamed “A” to “Ä”" in command("codebook", "history", small.folder).stdout


KINDS = ["decide"] * 3 + ["ask", "batch", "add", "rename", "merge", "split", "retire", "rule"]
KEYS = st.sampled_from([1, 2, OPEN, OPEN + 1, 161])
STEPS = st.tuples(
    st.sampled_from(KINDS), KEYS, st.lists(st.integers(0, 9), max_size=3), st.sampled_from(["kim", "lee"])
)


def take_step(project, number, kind, key, picks, coder):
    """Take one step, and return the function that undoes it, or None if the step changed nothing."""
    names = project.group().codebook.names
    history = project.group().changes
    codes = [names[pick % len(names)] for pick in picks if names]
    new = f"New {number}"
    if kind in ("decide", "ask", "batch"):
        among = list(names[:2]) if kind == "ask" else None
        project.decide([key, 3, OPEN + 2] if kind == "batch" else key, codes, coder, among=among, propagate=True)
        return lambda: project.undo(coder)
    with suppress(SurveyCoderError, IndexError):
        {
            "add": lambda: project.codebook.add({new: ""}),
            "rename": lambda: project.codebook.edit(codes[0], name=new, exclusive=True),
            "merge": lambda: project.codebook.merge(codes, new),
            "split": lambda: project.codebook.split(codes[0], [new, f"{new}b"]),
            "retire": lambda: project.codebook.retire(codes[0]),
            "rule": project.codebook.require_one_code,
        }[kind]()
    return project.codebook.undo if project.group().changes != history else None


@settings(max_examples=40)
@given(steps=st.lists(STEPS, min_size=2, max_size=8))
def test_undoing_any_decisions_and_changes_restores_the_export_step_by_step(trained_once, steps):
    with tempfile.TemporaryDirectory() as folder:
        project = Project(shutil.copytree(trained_once, Path(folder) / "project"))
        identical = [["text"], *[[project.responses()[OPEN - 1].response.text.upper()]] * 2]
        project.import_file(write_csv(Path(folder) / "identical.csv", identical), "text", wave="2")

        def state():  # confidence is worked out again from probabilities stored in 32 bits
            rows = exported(project, suggestions=True)
            return [row | {"confidence": pytest.approx(row["confidence"], abs=1e-4)} for row in rows]

        done = [(state(), take_step(project, number, *step)) for number, step in enumerate(steps)]
        for before, undo in reversed(done):
            if undo:
                undo()
            assert exported(project, suggestions=True) == before


@pytest.mark.parametrize("coder", ["", "kim"])
def test_importing_a_file_again_after_a_rename_and_a_merge_changes_nothing(empty, tmp_path, coder):
    file = write_csv(tmp_path / "in.csv", [["text", "c"], ["a", "Tax"], ["b", "Jobs"], ["c", "War"]])
    empty.import_file(file, "text", codes="c", coder=coder)
    empty.decide(1, "War", "kim")
    empty.codebook.merge(["Tax", "Jobs"], "Tax")
    empty.codebook.edit("War", name="Wars")
    before = exported(empty), empty.group()
    empty.import_file(file, "text", codes="c", coder=coder)
    assert (exported(empty), empty.group()) == before


def test_a_model_is_not_sure_of_no_code_where_a_split_code_would_apply(trained):
    trained.codebook.split("Health", ["Doctors", "Hospitals"])
    about_health = [row for row in exported(trained)[120:] if "doctors" in row["text"]]
    assert {row["confidence"] for row in about_health} == {0}
    assert trained.explain("doctors").incomplete


def test_a_retired_name_typed_on_the_card_brings_the_code_back(small):
    before = labels(small, "A")
    small.codebook.retire("A")
    record_decisions(
        Database(small.folder), small.group(), [DecisionRequest(Decision(9, coder="kim"), new_codes=("a",))]
    )
    assert labels(small, "A") == before[:-1] + "1"
