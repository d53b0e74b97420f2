"""Exports merge into the SPSS, Stata or R data that the responses came from."""

from datetime import date

import pandas as pd
import pyreadstat
import pytest

from coding import SurveyCoderError
from coding.formats.reading import read_table
from tests.surveys import write_csv

PARTIES = {1.0: "Left", 2.0: "Right", 300.0: "Other"}
READERS = {".sav": pyreadstat.read_sav, ".dta": pyreadstat.read_dta}


@pytest.fixture
def source(empty, tmp_path):
    frame = pd.DataFrame(
        {
            "caseid": [101.0, 20000000002.0, 103.0],
            "why": ["rent", "buses", "size"],
            "party": [1.0, 300.0, 7.0],
            "zip": ["10115", "20095", "80331"],
            "day": [date(2024, 3, 1), None, date(2024, 3, 2)],
            "w": [0.004, 1.5, 2.0],
            "codes": ["Class", "Local", "Größe"],
        }
    )
    pyreadstat.write_sav(frame, tmp_path / "survey.sav", variable_value_labels={"party": PARTIES})
    empty.import_file(
        tmp_path / "survey.sav", "why", id="caseid", codes="codes", weight="w", keep=["party", "zip", "day"]
    )
    return frame


@pytest.mark.parametrize("what", ["responses", "respondents"])
@pytest.mark.parametrize("suffix", READERS)
def test_ids_and_variables_keep_their_types_and_labels(empty, source, tmp_path, what, suffix):
    empty.export(tmp_path / f"out{suffix}", what=what)
    frame, metadata = READERS[suffix](tmp_path / f"out{suffix}")
    merged = source.merge(frame, left_on=["caseid", "party", "zip"], right_on=["id", "party", "zip"])
    assert len(merged) == 3
    assert metadata.variable_value_labels["party"] == PARTIES
    assert frame["day"][2] == date(2024, 3, 2)


def test_values_that_no_longer_fit_their_type_stay_text(empty, source, tmp_path):
    later = write_csv(tmp_path / "later.csv", [["id", "why", "party"], ["007", "noise", "Centre"]])
    empty.import_file(later, "why", id="id", keep="party")
    empty.export(tmp_path / "out.sav")
    frame, _ = pyreadstat.read_sav(tmp_path / "out.sav")
    assert (frame["id"].tolist()[::3], frame["party"].tolist()[::3]) == (["101", "007"], ["Left", "Centre"])


def test_codes_named_like_reserved_words_are_labelled_in_stata(empty, source, tmp_path):
    empty.export(tmp_path / "out.dta")
    _, metadata = pyreadstat.read_dta(tmp_path / "out.dta")
    assert [metadata.column_names_to_labels[name] for name in ("_class", "_local", "größe")] == [
        "Class",
        "Local",
        "Größe",
    ]
    assert metadata.variable_value_labels["_class"] == {0: "No", 1: "Yes"}


def test_spss_shows_small_weights_and_keeps_letters_in_names(empty, source, tmp_path):
    empty.export(tmp_path / "out.sav")
    _, metadata = pyreadstat.read_sav(tmp_path / "out.sav")
    assert (metadata.original_variable_types["w"], metadata.column_names_to_labels["größe"]) == ("F5.3", "Größe")


def test_long_texts_differ_in_their_first_eight_characters(empty, tmp_path):
    file = write_csv(tmp_path / "a.csv", [["comments1", "comments2"], ["a" * 600, "b" * 600]])
    empty.import_file(file, ["comments1", "comments2"])
    empty.export(tmp_path / "out.sav", what="respondents")
    frame, _ = pyreadstat.read_sav(tmp_path / "out.sav")
    assert len({name[:8] for name in frame if len(str(frame[name][0])) == 600}) == 2


def test_the_table_of_respondents_has_names_and_a_codebook(empty, source, tmp_path):
    empty.export(tmp_path / "out.xlsx", what="respondents", names=True)
    table = read_table("out.xlsx", (tmp_path / "out.xlsx").read_bytes())
    assert (table.values("why: codes"), table.sheets) == (["Class", "Local", "Größe"], ["Responses", "Codebook"])


def test_a_path_may_start_at_home(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("USERPROFILE", str(tmp_path))
    toy.export("~/out.csv")
    assert (tmp_path / "out.csv").is_file()


def test_the_report_is_not_written_under_the_name_of_a_word_file(toy, tmp_path):
    with pytest.raises(SurveyCoderError, match="use `tables`"):
        toy.report(tmp_path / "report.docx")
