"""Any table of ids, texts and codes survives export and import, in every format."""

import tempfile
from pathlib import Path

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from coding import Project
from coding.domain.codebook import code_key
from coding.formats.cells import NO_CODE
from coding.formats.reading import read_table
from coding.formats.table import Table
from coding.store.database import Database
from coding.workflows.importing.columns import Columns
from coding.workflows.importing.guessing import guess_columns
from coding.workflows.importing.importer import import_table
from tests.surveys import exported, write_csv

AWKWARD = [
    *("NA", "None", "007", "1e5", "9007199254740993", "=1+1", "'=x", "@SUM(A1)", "-lower taxes", "+1", "_x000D_"),
    *("Jobs, wages", "#MeToo", "a;b", '"quoted"', "status", "Coder", "codes", "text", "wave", "Total", "Source: me"),
    *("💩 taxes 🤦🏼‍♂️", "İstanbul", "الضرائب", "<script>", "two\nlines", "b'x'", "Open-Ended Response"),
]
texts = st.sampled_from(AWKWARD) | st.text(st.characters(codec="utf-8", exclude_characters="\0"), max_size=30)
names = texts.map(lambda text: " ".join(text.split())).filter(lambda name: name and code_key(name) != NO_CODE)


@st.composite
def surveys(draw):
    """Each row is an id, a text, and for each code yes, no or unknown."""
    codes = draw(st.lists(names, min_size=1, max_size=4, unique_by=code_key))
    marks = st.lists(st.sampled_from([True, False, None]), min_size=len(codes), max_size=len(codes))
    row = st.tuples(texts.map(str.strip).filter(bool), texts, marks)
    return codes, draw(st.lists(row, min_size=1, max_size=5, unique_by=lambda row: row[0]))


def comparable_rows(project, ignore_padding):
    rows = []
    for record in exported(project):
        text = record["text"].rstrip(" ") if ignore_padding else record["text"]
        codes = record["codes"] and sorted(record["codes"])
        rows.append((record["id"], record["question"], text, codes, set(record["unknown"])))
    return rows


@pytest.mark.parametrize(
    ("suffix", "by_name"),
    [(".csv", False), (".csv", True), (".xlsx", False), (".sav", False), (".dta", False), (".jsonl", True)],
)
@settings(max_examples=30, report_multiple_bugs=False)
@given(survey=surveys())
@example(survey=(["Jobs, wages", "#MeToo", "a;b"], [(text, text, [True] * 3) for text in AWKWARD]))
@example(survey=(AWKWARD[:-3], [("1", "é" * 500, [True] * (len(AWKWARD) - 3))]))
def test_a_table_survives(suffix, by_name, survey):
    codes, rows = survey
    with tempfile.TemporaryDirectory() as scratch:
        first = Project(Path(scratch) / "first", create=True)
        second = Project(Path(scratch) / "second", create=True)
        cells = [(number, [key, text]) for number, (key, text, _) in enumerate(rows, 2)]
        import_table(
            Database(first.folder, create=True), Table("made up", ["key", "Q1"], cells), Columns(["Q1"], "key")
        )
        first.codebook.add(dict.fromkeys(codes, ""))
        for key, (_, text, marks) in enumerate(rows, 1):
            judged = {code: mark for code, mark in zip(codes, marks, strict=True) if mark is not None}
            if judged and text.strip():
                first.decide(key, [code for code in judged if judged[code]], "kim", among=list(judged))
        file = Path(scratch) / f"out{suffix}"
        first.export(file, names=by_name)

        table = read_table(file.name, file.read_bytes())
        if by_name:  # a list of names says nothing of a code that every response lacks
            second.codebook.add(dict.fromkeys(codes, ""))
        import_table(Database(second.folder, create=True), table, guess_columns(table))
        pads = suffix in (".sav", ".dta")  # with spaces, so that a text's own last spaces cannot be told from those
        assert comparable_rows(second, pads) == comparable_rows(first, pads)


def test_our_export_is_not_taken_for_surveymonkeys(empty, tmp_path):
    rows = [["id", "text"], ["1", "parks"], ["Open-Ended Response", "Open-Ended Response"]]
    empty.import_file(write_csv(tmp_path / "in.csv", rows), "text", id="id")
    empty.respondents.purge("1")
    empty.export(tmp_path / "out.csv")
    again = Project(tmp_path / "again", create=True)
    assert again.import_file(tmp_path / "out.csv", "text", id="id", question="question").added == 1
