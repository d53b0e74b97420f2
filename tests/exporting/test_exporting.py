"""The export with one row for each response."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from coding import Project, SurveyCoderError
from coding.formats.reading import read_table
from coding.store.database import Database
from coding.workflows.importing.guessing import guess_columns
from coding.workflows.importing.importer import import_table
from tests.surveys import exported, read_csv, write_csv

NAMES = ["Jobs, wages", "#MeToo", "a;b", '"quoted"', "=1+1", "-lower taxes", "café"]
TEXTS = st.text(st.characters(exclude_categories=["Cs"], exclude_characters="\0"), max_size=12) | st.text(
    "='@-+\t\r\n\",;1 ", max_size=5
)


@given(
    rows=st.lists(st.tuples(TEXTS, st.none() | st.sets(st.sampled_from(NAMES))), min_size=1, max_size=5),
    names=st.booleans(),
)
@example(rows=[("=1+1", set(NAMES)), ("'=1+1", set()), ("@SUM(A1)", None), ("-9", {"a;b"})], names=True)
def test_importing_our_own_export_gives_the_original(rows, names):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        first = Project(folder / "first", create=True)
        second = Project(folder / "second", create=True)
        first.codebook.add(dict.fromkeys(NAMES, ""))
        source = write_csv(folder / "in.csv", [["id", "text"], *([f"={i}", text] for i, (text, _) in enumerate(rows))])
        first.import_file(source, "text", id="id")
        for key, (_, codes) in enumerate(rows, 1):
            if codes is not None:
                first.decide(key, list(codes), "kim")
        first.export(folder / "out.csv", names=names)
        for row in read_csv(folder / "out.csv"):
            for cell in [*row, *row.values()]:
                assert not cell.lstrip().startswith(("=", "+", "@", "-")) or float(cell.replace(",", ".")) <= 0
        codes = {"codes": "codes"} if names else {"code_columns": (NAMES[0], NAMES[-1])}
        second.import_file(folder / "out.csv", "text", id="id", question="question", **codes)
        reimported = [
            (record["id"], record["text"], None if record["codes"] is None else set(record["codes"]))
            for record in exported(second)
        ]
        assert reimported == [(f"={i}", *row) for i, row in enumerate(rows)]


def test_csv_tells_no_code_from_not_read(empty, tmp_path):
    source = write_csv(tmp_path / "in.csv", [["text", "source"], ["café", "web"], ["b", "phone"]])
    empty.import_file(source, "text", keep="source")
    empty.codebook.add({"Jobs": "", "text": ""})
    empty.decide(1, [], "kim", unsure=True, reason="too vague")
    assert empty.export(tmp_path / "out.csv") == 2
    assert (tmp_path / "out.csv").read_bytes().decode() == (
        "\ufeffid,question,text,Jobs,text (code),"
        "status,source,coder,unsure,reason,confidence,excluded,source (kept)\r\n"
        "1,text,café,0,0,coded,blind,kim,1,too vague,,0,web\r\n"
        "2,text,b,,,open,,,0,,,0,phone\r\n"
    )


def test_suggestions_fill_only_what_nobody_has_decided(trained):
    plain = exported(trained)
    filled = exported(trained, suggestions=True)
    assert plain[:120] == filled[:120]
    assert {record["source"] for record in plain[:120]} == {"imported"}
    assert {(record["codes"], record["source"]) for record in plain[120:]} == {(None, None)}
    for record in filled[120:]:
        explanation = trained.explain(record["text"])
        assert record["source"] == "suggested"
        assert set(record["codes"]) == set(explanation.suggested)
        assert record["probabilities"]["Jobs"] == pytest.approx(explanation.probability("Jobs"), abs=1e-5)
        assert 0 < record["confidence"] <= 1


def test_responses_added_after_training_get_suggestions_too(trained, tmp_path):
    trained.import_file(
        write_csv(tmp_path / "more.csv", [["id", "text"], ["x", "our wages"], ["y", " "]]), "text", id="id"
    )
    assert [record["codes"] for record in exported(trained, suggestions=True)[-2:]] == [["Jobs"], None]


@pytest.mark.parametrize(
    ("name", "options", "message"),
    [
        ("out.pdf", {}, "not “.pdf”"),
        (".", {}, "is a folder"),
        ("out.csv", {"suggestions": True}, "no model yet"),
        ("no/out.csv", {}, "could not be written"),
    ],
)
def test_a_failed_export_leaves_the_old_file(toy, tmp_path, name, options, message):
    (tmp_path / "out.csv").write_text("old")
    with pytest.raises(SurveyCoderError, match=message):
        toy.export(tmp_path / name, **options)
    assert [path.read_text() for path in tmp_path.glob("*out*")] == ["old"]


@pytest.mark.parametrize("names", [True, False])
def test_an_export_that_comes_back_changes_nothing(trained, tmp_path, names):
    trained.decide(121, "Jobs", "kim", unsure=True, reason="vague")
    trained.export(tmp_path / "out.csv", suggestions=True, names=names)
    before = exported(trained)
    table = read_table("out.csv", (tmp_path / "out.csv").read_bytes())
    [summary] = import_table(Database(trained.folder), table, guess_columns(table))
    assert exported(trained) == before
    assert "39 rows were only suggested" in str(summary)


def test_kept_numbers_stay_numbers(empty, tmp_path):
    numbers = ["-9", "-.25", "-1.5e-05", "-0,5"]
    empty.import_file(write_csv(tmp_path / "in.csv", [["text", "z"], *(["a", z] for z in numbers)]), "text", keep="z")
    empty.export(tmp_path / "out.csv")
    assert [row["z"] for row in read_csv(tmp_path / "out.csv")] == numbers
