"""Joining variables to respondents, excluding them, masking their contact details, and erasing them."""

import pytest

from coding import Project, SurveyCoderError
from coding.domain.masking import mask_contacts
from coding.formats.reading import read_table
from tests.surveys import command, exported, read_csv, toy_file, write_csv

SECRET = "my neighbour zanzibar quillfeather keeps goats"


@pytest.fixture
def four_respondents(empty, tmp_path):
    rows = [["id", "text", "codes", "ok"], *([f"0{i}", f"text {i}", code, i % 2] for i, code in enumerate("AABB"))]
    empty.import_file(write_csv(tmp_path / "in.csv", rows), "text", id="id", codes="codes", keep="ok")
    return empty


def share(project, **options):
    return project.shares(**options).codes["A"].estimate


def test_weights_and_variables_are_joined_by_id(four_respondents, tmp_path):
    rows = [["case", "wt", "age"], ["03", "1", "old"], ["00", "3,0", "young"], ["02", "1", "old"], ["77", "1", "old"]]
    summary = four_respondents.respondents.join(write_csv(tmp_path / "w.csv", rows), "case", weight="wt", keep="age")
    assert (summary.matched, summary.missing, summary.unknown) == (3, ["01"], ["77"])
    assert (share(four_respondents), share(four_respondents, weighted=False)) == (pytest.approx(0.6), 0.5)
    assert four_respondents.shares("age").levels["young"]["A"].estimate == 1
    assert exported(four_respondents)[0]["kept"] == {"ok": "0", "wt": "3,0", "age": "young"}


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        ([["0", "1"], ["1", "1"]], "No id .* has “0”, “1”; the project has “00”"),
        ([["00", "1"], ["00", "2"]], "repeats"),
    ],
)
def test_a_join_that_cannot_be_right_changes_nothing(four_respondents, tmp_path, rows, message):
    before = exported(four_respondents)
    with pytest.raises(SurveyCoderError, match=message):
        four_respondents.respondents.join(write_csv(tmp_path / "w.csv", [["id", "wt"], *rows]), "id", weight="wt")
    assert exported(four_respondents) == before


def test_excluded_respondents_leave_the_results_and_come_back(four_respondents, tmp_path):
    assert (
        four_respondents.respondents.exclude("00", reason="a test run")
        == "1 respondent excluded from results; 1 in all."
    )
    assert share(four_respondents) == pytest.approx(1 / 3)
    assert four_respondents.respondents.excluded() == {("00", ""): "a test run"}
    assert [record["excluded"] for record in exported(four_respondents)] == [True, False, False, False]
    four_respondents.report(tmp_path / "report.html")
    assert "Excluded from these results: 1 respondent" in (tmp_path / "report.html").read_text()
    four_respondents.respondents.exclude(where={"OK": "1"})
    assert share(four_respondents) == 0
    assert four_respondents.shares().count == 1
    assert four_respondents.respondents.include(["00", "01", "03"]) == "3 respondents brought back; 0 still excluded."
    assert share(four_respondents) == 0.5
    with pytest.raises(SurveyCoderError, match="no respondent “0”"):
        four_respondents.respondents.exclude("0")


@pytest.mark.parametrize(
    "contact",
    [
        *("kim.lee+x@mail.example.co.uk", "kim (at) example.org", "josé@example.org", "(405) 555-0111"),
        *("405.555.0111", "555-0111", "+44 20 7946 0958", "+49 (0)30/1234567", "06 12 34 56 78", "4055550111"),
    ],
)
def test_contacts_are_masked(contact):
    assert (
        mask_contacts(f"Reach me:{contact}, please.")
        == f"Reach me:{'[phone]' if contact[-1].isdigit() else '[e-mail]'}, please."
    )


@pytest.mark.parametrize(
    "text",
    [
        "2008-2016",
        "on 2024-03-01 09:15:02",
        "01/03/2024",
        "$1,250,000",
        "1 000 000 jobs",
        "0.12345678",
        "@POTUS",
        "9/11",
    ],
)
def test_other_numbers_are_not(text):
    assert mask_contacts(text) == text


def test_numbers_in_a_row_or_against_a_word_are_masked():
    assert (
        mask_contacts("555-123-4567,555-987-6543 请打电话13812345678 tel555-123-4567")
        == "[phone],[phone] 请打电话[phone] tel[phone]"
    )


def test_row_numbers_of_different_files_are_different_people(empty, tmp_path):
    for name in "ab":
        empty.in_group(name).import_file(write_csv(tmp_path / f"{name}.csv", [["text"], ["x"], [name]]), "text")
    with pytest.raises(SurveyCoderError, match="not one person") as refusal:
        empty.respondents.purge("2")
    assert refusal.value.argument == "group"
    empty.in_group("a").respondents.purge("2")
    empty.in_group("a").respondents.exclude("1")
    assert [(record["text"], record["excluded"]) for record in exported(empty.in_group("b"))] == [
        ("x", False),
        ("b", False),
    ]


def test_new_weights_reach_only_the_people_in_the_file_and_never_come_unchecked(four_respondents, tmp_path):
    for rows in ([["00", 8], ["02", 5]], [["01", 1], ["02", 1]]):
        file = write_csv(tmp_path / "w.csv", [["id", "wt"], *rows])
        four_respondents.respondents.join(file, "id", weight="wt")
    assert share(four_respondents) == 0.9
    with pytest.raises(SurveyCoderError, match="Choose it as the weight"):
        four_respondents.respondents.join(file, "id", keep="wt")


@pytest.mark.parametrize("what", ["responses", "respondents", "history", "regression"])
def test_every_export_can_be_masked(empty, tmp_path, what):
    rows = [["id", "text", "mail"], ["4055550111", "call 405-555-0199", "kim@example.org"]]
    empty.import_file(write_csv(tmp_path / "in.csv", rows), "text", id="id", keep="mail")
    empty.codebook.add({"A": ""})
    empty.decide(1, "A", "kim", reason="see lee@example.org")
    empty.export(out := tmp_path / "out.csv", what=what, mask=True)
    text = out.read_text()
    assert "call [phone]" in text
    assert "example.org" not in text
    assert read_csv(out)[0]["id"] == "4055550111"
    assert exported(empty)[0]["text"] == "call 405-555-0199"
    assert what != "responses" or not empty.import_file(out, "text", id="id", question="question").changed


def files_with(folder, word):
    return [path.name for path in folder.rglob("*") if path.is_file() and word.encode() in path.read_bytes()]


def test_a_purge_leaves_no_trace_and_retires_the_models_that_read_it(toy, tmp_path):
    earlier = toy.train("linear")
    for text in (SECRET, SECRET + " and wages"):  # the second corrects the first
        rows = [
            ["id", "text", "codes", "town"],
            ["withdrawn-77", text, "Jobs", "Ulaanbaatar"],
            ["stays", "jobs", "", ""],
        ]
        toy.import_file(write_csv(tmp_path / "late.csv", rows), "text", id="id", codes="codes", keep="town")
    toy.codebook.edit("Jobs", examples=[SECRET, "“zanzibar quillfeather keeps”", "work"])
    toy.codebook.edit("Jobs", definition="Work and pay")
    toy.train("linear", tags="binary", clusters="binary")
    toy.audit.draw(tmp_path / "audit.csv", 5)
    toy.back_up()
    others = [(record["id"], record["codes"]) for record in exported(toy) if record["id"] != "withdrawn-77"]
    assert len(files_with(toy.folder, "quillfeather")) >= 4
    assert (toy.folder / "cache").exists()

    declined = command("respondents", "purge", toy.folder, "withdrawn-77", typed="n\n", check=False)
    assert declined.returncode
    assert files_with(toy.folder, "quillfeather")
    assert "1 model" in toy.respondents.purge("withdrawn-77")
    for word in ("quillfeather", "withdrawn-77", "Ulaanbaatar"):
        assert files_with(toy.folder, word) == []
    assert [model.id for model in toy.models.all()] == [earlier.id]
    assert toy.group().active_model is None
    assert not (toy.folder / "cache").exists()
    assert toy.group().code("Jobs").examples == ("work",)
    assert [(record["id"], record["codes"]) for record in exported(toy)] == others
    Project.restore(toy.folder)
    assert [(record["id"], record["codes"]) for record in exported(toy)] == others


def test_shares_stay_valid_when_an_audited_respondent_is_purged(trained, tmp_path):
    audit = trained.audit.draw(tmp_path / "audit.csv", 20)
    trained.decide(list(audit.sample), "Jobs", "kim")
    trained.respondents.purge(read_csv(tmp_path / "audit.csv")[0]["id"])
    shares = trained.shares()
    assert shares.count == 159
    assert shares.codes["Jobs"].low < shares.codes["Jobs"].estimate
    assert trained.audit.auto_accept(0.05, dry_run=True).unread == 20


def test_a_training_that_began_before_a_purge_is_dropped(empty, tmp_path):
    empty.import_file(toy_file(tmp_path / "toy.csv"), "text", id="id", codes="codes")

    def purge_once(done, message):
        if done > 0.3 and len(empty.responses()) == 160:
            empty.respondents.purge("r0")

    with pytest.raises(SurveyCoderError, match="purged during the training"):
        empty.train("linear", progress=purge_once)
    assert not empty.models.all()
    assert not list(empty.folder.glob("models/*"))


def test_many_numbers_are_compared_in_bands_and_keep_their_wording(empty, tmp_path):
    rows = [[f"R_{age}", "x", "AB"[age < 28], age] for age in range(8, 108)] + [["R_0", "x", "A", ""]]
    header = [["ResponseId", "text", "codes", "Q1"], ["Response ID", "Why?", "Codes", "How old are you?"]]
    empty.import_file(write_csv(tmp_path / "in.csv", header + rows), "text", codes="codes", keep="Q1")
    levels = empty.shares("Q1").levels
    assert list(levels) == ["8 to 27", "28 to 47", "48 to 67", "68 to 87", "88 to 107", "(missing)"]
    assert [shares["B"].estimate for shares in levels.values()] == [1, 0, 0, 0, 0, 0]
    empty.export(out := tmp_path / "out.sav", what="respondents")
    assert read_table("out.sav", out.read_bytes()).wordings["q1"] == "How old are you?"


def test_a_row_for_each_respondent_can_hold_suggestions(trained, tmp_path):
    trained.export(out := tmp_path / "out.csv", what="respondents", suggestions=True)
    assert [row["text: source"] for row in read_csv(out)] == ["imported"] * 120 + ["suggested"] * 40


def test_a_share_is_never_below_what_people_have_coded(trained, tmp_path):
    sample = trained.audit.draw(tmp_path / "audit.csv", 8).sample
    trained.decide(list(sample), [], "kim")  # so every suggestion in the sample was a false alarm
    for code, share in trained.shares().codes.items():
        assert (
            share.estimate
            >= share.low
            >= sum(code in (record["codes"] or ()) for record in exported(trained)) / 160 - 1e-9
        )
