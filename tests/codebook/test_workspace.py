"""Arranging codes, counting their use, and the keys that they keep."""

import pytest

from coding import InvalidInputError
from coding.store.database import Database
from coding.workflows.codebook.usage import count_uses, find_examples
from coding.workflows.review.code_keys import CODE_KEYS, choose_code_key, read_code_keys
from tests.surveys import command, exported, toy_rows, write_csv


def test_a_move_changes_order_and_category_and_is_undone_whole(trained):
    before = trained.group().codebook
    suggested = exported(trained, suggestions=True)
    first, second, third = before.names
    command("codebook", "move", trained.folder, third, "--before", first, "--parent", "Care")
    moved = trained.group().codebook
    assert [(code.name, code.parent) for code in moved] == [(third, "Care"), (first, ""), (second, "")]
    assert [set(row["codes"]) for row in exported(trained, suggestions=True)] == [
        set(row["codes"]) for row in suggested
    ]
    assert trained.explain("our wages").suggested == ("Jobs",)
    trained.codebook.undo()
    assert trained.group().codebook == before
    trained.codebook.redo()
    trained.codebook.add({"Later": ""})
    assert trained.group().codebook.names == (*moved.names, "Later")


def test_a_new_order_changes_no_share(surveyed, tmp_path, without_encoder):
    names = surveyed.group().codebook.names
    for number, key in enumerate(surveyed.audit.draw(tmp_path / "round.csv", 40).sample):
        surveyed.decide(key, names[number % 2], "kim")
    before = {name: share.estimate for name, share in surveyed.shares().codes.items()}
    surveyed.codebook.move(names[-1], before=names[0])
    assert {name: share.estimate for name, share in surveyed.shares().codes.items()} == pytest.approx(before, abs=0.005)


@pytest.mark.parametrize("place", [{"parent": "Jobs"}, {"parent": "taxes"}, {"before": "Taxes"}, {}])
def test_a_move_to_nowhere_or_under_itself_is_refused(toy, place):
    toy.codebook.edit("Jobs", parent="Taxes")
    with pytest.raises(InvalidInputError):
        toy.codebook.move("Taxes", **place)


def test_a_parent_counts_each_response_once(trained):
    trained.codebook.move(["Jobs", "Taxes"], parent="Money")
    has_either = [bool({"Jobs", "Taxes"} & set(row["codes"])) for row in exported(trained, suggestions=True)]
    assert count_uses(Database(trained.folder), trained.group())["Money"] == (
        sum(has_either[:120]),
        sum(has_either[120:]),
    )


def test_typical_answers_have_the_code_and_leave_hidden_ones_out(trained):
    whose = Database(trained.folder), trained.group(), trained.group().code("Health")
    typical = [entry.response for entry, _ in find_examples(*whose).typical]
    assert len({response.text for response in typical}) == 5
    assert all("doctors" in response.text or "hospitals" in response.text for response in typical)
    assert typical[0] not in [entry.response for entry, _ in find_examples(*whose, [typical[0].key]).typical]


def keys_by_name(project, coder="kim"):
    keys = read_code_keys(Database(project.folder), project.group(), coder)
    return {code.name: keys[code.id] for code in project.group().codebook if code.id in keys}


def test_a_key_outlives_changes_to_the_codebook(empty):
    empty.codebook.add(dict.fromkeys("ABCD", ""))
    assert keys_by_name(empty) == {"A": "1", "B": "2", "C": "3", "D": "4"}
    empty.codebook.retire("A")
    empty.codebook.move("D", before="B")
    empty.codebook.merge(["B", "C"], "BC")
    assert keys_by_name(empty) == {"BC": "2", "D": "4"}
    choose_code_key(Database(empty.folder), empty.group(), "Kim", empty.group().code_id("D"), "2")
    assert keys_by_name(empty) == {"BC": "4", "D": "2"}
    assert keys_by_name(empty, "lee") == {"D": "1", "BC": "2"}


def test_the_commonest_codes_get_the_keys_of_a_large_codebook(empty, tmp_path):
    empty.codebook.add({f"Code {number}": "" for number in range(74)})
    empty.import_file(write_csv(tmp_path / "in.csv", [["text", "codes"], ["x", "Code 70"]]), "text", codes="codes")
    keys = keys_by_name(empty)
    assert keys["Code 70"] == "1"
    assert sorted(keys.values()) == sorted(CODE_KEYS)


def test_misfits_are_found_before_any_model_exists(empty, tmp_path, encoder):
    strays = [
        f"my {pet} is {mood}"
        for pet in ("dog", "cat", "parrot", "goldfish")
        for mood in ("cute", "old", "noisy", "lazy")
    ]
    texts = [text for text, codes in toy_rows(60) if len(codes) == 1] + strays
    empty.import_file(write_csv(tmp_path / "in.csv", [["text"], *zip(texts)]), "text")
    empty.codebook.add(dict.fromkeys(["Taxes", "Jobs", "Hospitals", "Schools", "Crime", "Roads", "War", "Rent"], ""))
    clustered = set(empty.codebook.themes(2, misfits=True).theme_of)
    assert len(clustered & set(strays)) >= 10
    assert len(clustered - set(strays)) <= 3


def test_the_second_look_is_a_shortlist(empty, tmp_path, without_encoder):
    rows = [[text, ["A", "B", "C"][number % 3]] for number, (text, _) in enumerate(toy_rows(200))]
    empty.import_file(write_csv(tmp_path / "in.csv", [["text", "codes"], *rows]), "text", codes="codes")
    assert 0 < len(empty.queue("second-look", 200)) <= 10
