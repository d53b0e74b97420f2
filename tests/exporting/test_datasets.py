"""The exports for statistics programs, by respondent, of the history and for regression."""

import pytest

from coding import SurveyCoderError
from coding.formats.reading import read_table
from tests.audit.weighted_survey import CODED, ROWS, complete_audit, true_codes
from tests.r_scripts import run_in_r
from tests.surveys import read_csv, write_csv


def test_haven_reads_the_spss_and_stata_files_whole(empty, tmp_path):
    texts = ["=1+1", "", "Żółć 税 💩\nline two", "long é " * 2000 + "end"]
    rows = [
        [f"00{i}", text, *marks, "1,5"]
        for i, (text, marks) in enumerate(zip(texts, ["10", "  ", "0 ", "01"], strict=True))
    ]
    file = write_csv(tmp_path / "in.csv", [["id", "text", "1 Tax / “é”", "By", "w"], *rows])
    empty.import_file(file, "text", id="id", code_columns=("1 Tax / “é”", "By"), weight="w")
    for suffix in ("sav", "dta", "xlsx"):
        empty.export(tmp_path / f"out.{suffix}")
    script = """library(haven)
        for (d in list(read_sav("out.sav"), read_dta("out.dta"))) writeLines(paste(c(
            d$id, nchar(d$text), d$text[3] == "\\u017b\\u00f3\\u0142\\u0107 \\u7a0e \\U1F4A9\\nline two",
            as.character(as_factor(d[[4]])),
            as.numeric(d[[5]]), attr(d[[4]], "label"), sum(d$w)), collapse = "|"))"""
    expected = f"000|001|002|003|{'|'.join(str(len(text)) for text in texts)}|TRUE|Yes|NA|No|No|0|NA|NA|1|1 Tax / “é”|6"
    assert run_in_r(script, tmp_path) == [expected] * 2
    book = read_table("out.xlsx", (tmp_path / "out.xlsx").read_bytes())
    assert book.values("id") == [row[0] for row in rows]
    assert book.values("text") == texts
    assert book.values("By") == ["0", "", "", "1"]


def test_exports_by_respondent_of_the_history_and_for_regression(surveyed, tmp_path, without_encoder):
    def rows(what):
        surveyed.export(tmp_path / "out.csv", what=what)
        return read_csv(tmp_path / "out.csv")

    with pytest.raises(SurveyCoderError, match="complete audit"):
        rows("regression")
    complete_audit(surveyed, 200)
    later = next(entry.response.key for entry in surveyed.responses() if not entry.standing.decided)
    surveyed.decide(later, "Jobs", "lee")
    regression = rows("regression")
    assert [row["inclusion_probability"] for row in regression[:CODED]] == ["1.0"] * CODED
    by_unit = {row["sampling_unit"]: float(row["inclusion_probability"]) for row in regression[CODED:]}
    assert sum(by_unit.values()) == pytest.approx(200)
    assert len({row["sampling_unit"] for row in regression[CODED:] if row["coded Jobs"]}) == 200
    assert regression[later - 1]["labelled"] == "0"
    people = rows("respondents")
    assert len(people) == ROWS / 2
    assert people[0]["q1: Jobs"] == str(int("Jobs" in true_codes(1)))
    assert people[1]["party"] == "B"
    surveyed.undo("lee")
    assert [(row["action"], row["undone"]) for row in rows("history") if row["coder"] == "lee"] == [
        ("code", "1"),
        ("undo", "0"),
    ]
    for suffix in ("sav", "dta"):
        assert surveyed.export(tmp_path / f"out.{suffix}", what="respondents") == ROWS / 2


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"what": "everything"}, "no export called “everything”. Choose from .*responses.*regression"),
        ({"what": "history", "names": True}, "“history” cannot put code names"),
        ({"what": "history", "suggestions": True}, "“history” cannot be filled with suggestions"),
    ],
)
def test_an_unknown_export_or_an_option_that_it_lacks_is_refused(toy, tmp_path, options, message):
    with pytest.raises(SurveyCoderError, match=message):
        toy.export(tmp_path / "out.csv", **options)


def test_a_code_added_after_the_audit_has_probabilities_of_its_own(surveyed, tmp_path, without_encoder):
    complete_audit(surveyed, 100)
    surveyed.codebook.add({"Later": ""})
    complete_audit(surveyed, 100)
    surveyed.export(tmp_path / "out.csv", what="regression")
    rows = read_csv(tmp_path / "out.csv")
    assert {row["sample"] for row in rows} == {"", "decided", "round 1", "round 2"}
    assert {row["inclusion_probability Later"] for row in rows if row["sample"] in ("decided", "round 1")} == {"0.0"}
    assert [row for row in rows if row["inclusion_probability Later"] == "1.0" and not row["coded Later"]] == []
    by_unit = {row["sampling_unit"]: float(row["inclusion_probability Later"]) for row in rows}
    assert sum(by_unit.values()) == pytest.approx(100)
    assert [row["inclusion_probability Jobs"] for row in rows] == [row["inclusion_probability"] for row in rows]
