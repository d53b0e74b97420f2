"""Renaming, deleting and recovering questions, groups and projects."""

import pytest

from coding import InvalidInputError, NotFoundError, NotReadyError, Project
from coding.cli.main import expand_shorthands
from tests.history.conftest import codes_of, texts_of
from tests.surveys import command, exported, toy_rows


@pytest.fixture
def two_questions(empty, csv_file):
    lines = [
        f"{number},{'ab'[number % 2]},{text},{(';'.join(codes) or '(no code)') * (number < 80)}"
        for number, (text, codes) in enumerate(toy_rows(120))
    ]
    empty.import_file(csv_file("id,q,text,codes", *lines), "text", id="id", question="q", codes="codes")
    return empty


def test_a_renamed_question_keeps_its_models_its_identical_answers_and_its_files(two_questions, csv_file):
    model = two_questions.train("linear")
    before = two_questions.explain("more wages", question="a").probabilities.tolist()
    command("question", two_questions.folder, "a", "--rename", "likes")
    assert two_questions.explain("more wages", question="likes").probabilities.tolist() == before
    assert not model.mismatches(two_questions.group())
    file = csv_file("id,q,text", f"new,a,{texts_of(two_questions)[100]}")
    two_questions.import_file(file, "text", id="id", question="q")
    two_questions.decide(101, "Jobs", "kim", propagate=True)
    assert (exported(two_questions)[-1]["question"], codes_of(two_questions)[-1]) == ("likes", "Jobs")
    with pytest.raises(InvalidInputError, match="already"):
        two_questions.rename_question("b", "LIKES")


def test_a_deleted_question_leaves_the_results_and_comes_back_whole(two_questions, tmp_path, without_encoder):
    two_questions.decide(list(two_questions.audit.draw(tmp_path / "round.csv", 20).sample), "Jobs", "kim")
    before = exported(two_questions), two_questions.shares().to_json()
    command("question", two_questions.folder, "a", "--delete")
    assert {record["question"] for record in exported(two_questions)} == {"b"}
    assert two_questions.shares().count == 60
    assert "the question “a” of “main”, with 60 responses" in command("deleted", "list", two_questions.folder).stdout
    command("deleted", "recover", two_questions.folder)
    assert (exported(two_questions), two_questions.shares().to_json()) == before


def test_a_recovered_question_follows_the_codebook_and_gives_way_to_a_namesake(three, csv_file):
    three.delete_question("text")
    three.codebook.merge(["Tax", "Fees"], "Money")
    three.import_file(csv_file("id,text", "1,potholes"), "text", id="id")
    assert three.deleted.recover() == "The question “text (2)” is back."
    assert codes_of(three) == ["Money", "Money", "Roads", None]
    three.decide(3, "Money", "kim", propagate=True)
    assert codes_of(three)[-1] is None


def test_a_group_is_renamed_deleted_and_recovered(three, csv_file):
    before = exported(three)
    command("group", "rename", three.folder, "main", "problems")
    command("group", "delete", three.folder, "problems")
    assert three.groups() == []
    three.in_group("problems").import_file(csv_file("text", "x"), "text")
    assert three.deleted.recover() == "The group “problems (2)” is back."
    recovered = three.in_group("problems (2)")
    with pytest.raises(InvalidInputError, match="already"):
        recovered.rename_group("Problems")
    recovered.rename_group("first")
    assert exported(recovered) == before
    assert command("group", "list", three.folder).stdout == "first\ttext\nproblems\ttext\n"


def test_a_question_needs_its_group_back_first(three):
    three.delete_question("text")
    three.delete_group()
    with pytest.raises(NotReadyError, match="Recover the group first"):
        three.deleted.recover(1)


def test_a_project_is_renamed_deleted_and_recovered(three, tmp_path):
    before = exported(three)
    three.rename("town: 2026")
    assert three.folder == tmp_path / "town 2026"
    assert exported(three) == before
    assert "can be recovered" in command("project", "delete", three.folder).stdout
    with pytest.raises(NotFoundError, match="moved, renamed or deleted"):
        three.responses()
    command("project", "recover", three.folder)
    command("project", "rename", three.folder, "town")
    assert exported(Project(tmp_path / "town")) == before


def test_a_folder_that_is_more_than_a_project_is_not_moved(three):
    (three.folder / "thesis").mkdir()
    with pytest.raises(InvalidInputError, match="“thesis”"):
        three.delete()


def test_a_project_in_a_folder_called_project_still_opens_in_the_app(three, monkeypatch):
    monkeypatch.chdir(three.folder.parent)
    assert expand_shorthands(["project", "--port=1"]) == ["app", "project", "--port=1"]
    assert expand_shorthands(["project", "delete", "project"])[0] == "project"
