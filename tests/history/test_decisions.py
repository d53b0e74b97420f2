"""A decision keeps its meaning through any history, and belongs to its coder."""

import pytest

from coding import InvalidInputError, NotReadyError
from coding.domain.changes import Change, Edit
from coding.domain.decisions import Decision
from coding.domain.resolution import resolve_standing
from tests.history.conftest import codes_of, texts_of
from tests.surveys import command, exported, read_csv, write_csv


def import_export(project, file, names, **options):
    header = list(read_csv(file)[0])
    codes = {"codes": "codes"} if names else {"code_columns": (header[3], header[header.index("status") - 1])}
    return project.import_file(file, "text", **codes, **options)


@pytest.mark.parametrize("names", [True, False])
def test_our_own_export_changes_nothing_after_a_merge(three, tmp_path, names):
    three.codebook.merge(["Tax", "Fees"], "Money")
    three.codebook.add({"Parks": ""})
    before = exported(three)
    three.export(file := tmp_path / "out.csv", names=names)
    assert import_export(three, file, names).coded == 0
    assert exported(three) == before
    assert codes_of(three) == ["Money", "Money", "Roads"]


@pytest.mark.parametrize("names", [True, False])
def test_an_old_export_changes_nothing_either(three, csv_file, tmp_path, names):
    three.codebook.add({"Slip": ""})
    three.export(file := tmp_path / "out.csv", names=names)
    three.codebook.undo()
    three.decide(1, "Roads", "kim")
    three.codebook.split("Fees", ["Tolls", "Fines"])
    three.import_file(csv_file("id,text", "3,potholes!"), "text", id="id")
    three.rename_question("text", "problem")
    before = exported(three), three.group()
    assert "3 rows with nothing but earlier" in str(import_export(three, file, names))
    assert (exported(three), three.group()) == before


def test_what_was_edited_in_an_export_counts(three, tmp_path):
    three.codebook.merge(["Tax", "Fees"], "Money")
    three.codebook.add({"Parks": ""})
    three.export(file := tmp_path / "out.csv", names=True)
    rows = read_csv(file)
    rows[2]["codes"] = "Money; Buses"
    write_csv(file, [list(rows[0]), *(row.values() for row in rows)])
    assert import_export(three, file, names=True).recoded == 1
    assert codes_of(three) == ["Money", "Money", "Money;Buses"]
    assert exported(three)[2]["unknown"] == ["Parks"]


@pytest.fixture
def disputed(three):
    three.decide(1, "Tax", "Ann")
    three.decide(1, "Roads", "Kim")
    return three


def test_a_split_of_a_settled_yes_is_unknown_and_queued(disputed):
    disputed.coders.settle(1, "Tax", "lead")
    disputed.codebook.split("Tax", ["Income", "Sales"])
    assert exported(disputed)[0]["unknown"] == ["Income", "Sales"]
    assert [entry.response.key for entry in disputed.queue("new-code", code="Income")] == [1]


@pytest.mark.parametrize("overruled", ["opinion", "import"])
def test_what_was_overruled_does_not_return_through_a_merge(three, overruled):
    if overruled == "opinion":
        three.decide(1, "Tax", "Ann")
    three.decide(1, "Roads", "Kim")
    if overruled == "opinion":
        three.coders.settle(1, "Roads", "lead")
    three.codebook.add({"Levies": ""})
    three.codebook.merge(["Tax", "Levies"], "Money")
    assert (exported(three)[0]["codes"], exported(three)[0]["unknown"]) == (["Roads"], ["Money"])


def test_an_overruled_automatic_code_does_not_return_through_a_merge(trained, tmp_path, without_encoder):
    names_of = trained.group().codebook.names_of
    suggested = {entry.response.key: names_of(entry.suggestion.codes) for entry in trained.responses()}
    for key in trained.audit.draw(tmp_path / "round.csv", 25).sample:
        trained.decide(key, suggested[key], "kim")
    trained.audit.auto_accept(0.5)
    row = next(row for row, each in enumerate(exported(trained)) if each["source"] == "automatic" and each["codes"])
    wrong = exported(trained)[row]["codes"][0]
    trained.decide(row + 1, [], "kim")
    trained.codebook.add({"New": ""})
    trained.codebook.merge([wrong, "New"], "Both")
    assert exported(trained)[row]["codes"] == []


def test_a_code_is_merged_into_another(three):
    command("codebook", "merge", three.folder, "Fees", "--into", "Tax")
    assert codes_of(three) == ["Tax", "Tax", "Roads"]


def test_changes_to_the_codebook_are_redone_until_another_is_made(three):
    three.codebook.merge(["Tax", "Fees"], "Money")
    three.codebook.edit("Money", name="Cash", definition="Any")
    after = three.group().codebook
    three.codebook.undo()
    three.codebook.undo()
    assert three.codebook.redo() == "Redone: Merged “Tax”, “Fees” into “Money”."
    assert "Renamed" in command("codebook", "redo", three.folder).stdout
    assert (three.group().codebook, codes_of(three)) == (after, ["Cash", "Cash", "Roads"])
    three.codebook.undo()
    assert codes_of(three)[0] == "Money"
    three.codebook.add({"Cash": ""})
    with pytest.raises(NotReadyError, match="no change to redo"):
        three.codebook.redo()


def test_undo_says_what_it_undid_and_has_a_redo(three):
    three.decide([1, 2], "Roads", "kim")
    three.decide(3, "Tax", "kim")
    assert three.undo("kim") == "Undone: the decision on response 3."
    assert three.undo("kim") == "Undone: 2 decisions that were made at once."
    assert three.redo("kim") == "Redone: 2 decisions that were made at once."
    assert codes_of(three) == ["Roads", "Roads", "Roads"]
    three.redo("kim")
    assert codes_of(three) == ["Roads", "Roads", "Tax"]
    three.undo("kim")
    three.undo("kim")
    assert codes_of(three) == ["Tax", "Fees", "Roads"]
    three.decide(1, [], "kim")
    with pytest.raises(NotReadyError, match="nothing to redo"):
        three.redo("kim")


def test_a_decision_is_not_redone_on_a_new_text(three, csv_file):
    three.decide(1, "Roads", "kim")
    three.undo("kim")
    three.import_file(csv_file("id,text", "1,tax is higher"), "text", id="id")
    with pytest.raises(InvalidInputError, match="cannot be redone"):
        three.redo("kim")
    assert (texts_of(three)[0], codes_of(three)[0]) == ("tax is higher", None)


def test_spellings_of_one_name_are_one_coder(toy):
    toy.coders.assign(["Kim", "lee", "KIM"], 2)
    [first, _] = toy.queue("blind", coder="kim")
    toy.decide(first.response.key, "Jobs", "kim")
    toy.decide(first.response.key, "Taxes", " KIM")
    assert len(toy.queue("blind", coder="Kim")) == 1
    toy.undo("kIm")
    record = exported(toy)[first.response.key - 1]
    assert (record["coder"], record["codes"]) == ("Kim", ["Jobs"])


def test_withdrawing_takes_one_round(toy):
    toy.coders.assign("kim", 0, 2)
    toy.coders.assign("kim", 0, 3)
    assert toy.coders.withdraw("kim", round=2) == "3 responses withdrawn from “kim”."
    assert len(toy.queue("blind", coder="kim")) == 2


def test_a_review_whose_opinion_an_undone_merge_contradicts_leaves_the_code_unknown():
    rent, food, costs = frozenset([1]), frozenset([2]), frozenset([3])
    log = [
        Decision(1, codes=food, judged=rent | food, imported=True),
        Decision(1, judged=rent, coder="ann"),
        Decision(1, codes=food, judged=food, coder="bob"),
        Decision(1, codes=costs, judged=costs, coder="cy"),
    ]
    merge = Change(Edit.MERGE, "Merged", old=(1, 2), new=(3,), undone=True)
    standing = resolve_standing(log, blank=False, changes=[merge])
    assert (standing.codes, standing.judged) == (food, food)
