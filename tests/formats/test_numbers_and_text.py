"""One way of reading numbers for each column, and text in the encodings that spreadsheets save."""

import csv

import pandas as pd
import pyreadstat
import pytest

from coding import Reading, SurveyCoderError
from coding.formats.numbers import read_numbers
from coding.formats.reading import read_table
from coding.store.respondents.arrangements import Arrangement
from coding.workflows.results.levels import Levels, arrange
from tests.surveys import write_csv


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["2.750", "640,5"], [2750, 640.5]),
        (["2,750", "640.5"], [2750, 640.5]),
        (["2.750", "640"], [2750, 640]),
        (["2.750", "0.8"], [2.75, 0.8]),
        (["2,750", "0,8"], [2.75, 0.8]),
        (["2,750", "1"], [2.75, 1]),
        (["1.234.567", "2.750"], [1234567, 2750]),
        (["1 234,5", "1'000", "−2"], [1234.5, 1000, -2]),
        (["12,34,567", "1e3"], [1234567, 1000]),
        (["1,5", "2.5", "NA"], [1.5, 2.5]),
        (["125%"], [1.25]),
    ],
)
def test_a_column_is_read_one_way(cells, numbers):
    assert read_numbers(cells) == (dict(zip(cells, numbers, strict=False)), "")


@pytest.mark.parametrize("cells", [["2.751", "640"], ["2.750", "0,8"]])
def test_what_the_column_does_not_settle_is_refused_as_a_weight(empty, tmp_path, cells):
    file = write_csv(tmp_path / "a.csv", [["text", "w"], *(["a", cell] for cell in cells)])
    with pytest.raises(SurveyCoderError, match="thousands separator"):
        empty.import_file(file, "text", weight="w")


def test_weights_with_thousands_give_the_right_share(empty, tmp_path):
    file = write_csv(
        tmp_path / "a.csv", [["text", "w", "codes"], ["a", "3.000", "A"], ["b", "999,5", "B"], ["c", "0,5", "B"]]
    )
    assert "weighted by “w”" in str(empty.import_file(file, "text", weight="w", codes="codes"))
    assert empty.shares().to_json()["codes"]["A"]["estimate"] == pytest.approx(0.75)


def test_incomes_with_thousands_are_banded_and_ordered_by_their_size():
    incomes = Levels.of([f"{income:,}" for income in range(500, 4500, 100)])
    assert arrange(incomes, Arrangement(), is_time=False).names[::4] == ["500 to 1200", "3700 to 4400"]
    brackets = ["$500 to 999", "$1,000 to 9,999", "$10,000 or more"]
    assert arrange(Levels.of(brackets[::-1]), Arrangement(), is_time=False).names == brackets


@pytest.mark.parametrize(
    ("encoding", "texts"),
    [
        ("cp1250", ["Za mało autobusów i pociągów", "Wysokie czynsze, brak mieszkań", "Więcej zieleni"]),
        ("cp1251", ["Мало автобусов", "Высокая арендная плата", "Больше парков"]),
        ("cp1252", ["Très peu de bus", "Loyers élevés à Paris"]),
        ("cp1252", ["Größere Wohnungen", "Mehr Grünflächen"]),
        ("cp1252", ["Más autobuses", "El niño pequeño"]),
        ("cp1252", ["I don’t know – it’s “too much”", "It costs £5, and that’s a lot"]),
        ("cp1253", ["Περισσότερα λεωφορεία", "Χαμηλότερα ενοίκια"]),
        ("utf-16", ["バスが少ない", "家賃が高い"]),
    ],
)
def test_the_encoding_is_found_and_named(encoding, texts):
    content = "id;text\n" + "".join(f"{number};{text}\n" for number, text in enumerate(texts))
    table = read_table("a.csv", content.encode(encoding))
    assert table.values("text") == texts
    assert (f"Windows-{encoding[2:]}" in "".join(table.notes)) == encoding.startswith("cp")


def test_an_accent_far_down_a_file_is_seen():
    content = "id,text\n" + "1,plain words\n" * 30_000 + "2,un café très cher\n"
    assert read_table("a.csv", content.encode("cp1252")).values("text")[-1] == "un café très cher"


def test_a_stray_byte_is_replaced_and_its_row_named(tmp_path):
    table = read_table("a.csv", "id,text\n1,señor\n".encode() + b"2,se\xf1or\n", Reading(encoding="utf-8"))
    assert (table.values("text"), "row 3" in table.notes[0]) == (["señor", "se�or"], True)
    pyreadstat.write_sav(pd.DataFrame({"text": ["señor", "seXor"]}), tmp_path / "a.sav")
    content = (tmp_path / "a.sav").read_bytes().replace(b"seXor", b"se\xf1or")
    table = read_table("a.sav", content, Reading(encoding="utf-8"))
    assert (table.values("text"), "row 2" in table.notes[0]) == (["señor", "se�or"], True)


def test_reading_leaves_the_limit_of_pythons_csv_as_it_was():
    read_table("a.csv", b"id,picture\n1," + b"x" * 200_000)
    assert csv.field_size_limit() == 128 * 1024
