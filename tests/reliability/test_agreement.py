"""Several coders: assignments, blindness, sheets and agreement."""

import json

import numpy as np
import pytest
from sklearn.metrics import cohen_kappa_score

from coding import SurveyCoderError
from coding.formats.reading import read_table
from coding.stats.agreement import alpha, coefficients, kappa
from coding.store.database import Database
from coding.workflows.review.blind_view import record_shown
from tests.surveys import command, exported, write_csv

FIRST_UNCODED_KEY = 121


def nominal(*coders):
    """Return ratings from one string of categories for each coder, with a dot where they did not judge."""
    values = np.array(list(map(list, coders))).T[:, :, None]
    return np.where(values == ".", -1, values == np.unique(values[values != "."])).astype(np.int8)


@pytest.mark.parametrize(
    ("coders", "published"),
    [
        (["0100000010", "1110010000"], 0.095),
        (["aabbdcccedda", "babbbccceddd"], 0.692),
        (["123321412...", "1233224125.3", ".3332342251.", "12332441251."], 0.743),
    ],
)
def test_alpha_equals_the_examples_of_krippendorff_2011(coders, published):
    assert coefficients(alpha, nominal(*coders))[-1].value == pytest.approx(published, abs=5e-4)


def test_kappa_equals_scikit_learns_by_code_and_overall():
    random = np.random.default_rng(0)
    first = random.integers(0, 4, 200)
    second = np.where(random.random(200) < 0.7, first, random.integers(0, 4, 200))
    *by_code, overall = coefficients(kappa, nominal(*("".join(map(str, coder)) for coder in (first, second))))
    assert overall.value == pytest.approx(cohen_kappa_score(first, second))
    assert overall.low < overall.value < overall.high
    assert [coefficient.value for coefficient in by_code] == pytest.approx(
        [cohen_kappa_score(first == code, second == code) for code in range(4)]
    )


def test_perfect_agreement_on_little_is_not_certain_and_an_unused_code_is_undefined():
    ratings = np.array([[[1, 0]] * 2] * 3 + [[[0, 0]] * 2] * 20, dtype=np.int8)
    used, unused, _ = coefficients(alpha, ratings)
    assert used.value == 1
    assert used.low < 0.7
    assert unused == (None, None, None)


@pytest.mark.parametrize("measure", [alpha, kappa])
def test_no_agreement_on_a_rare_code_is_not_certain_either(measure):
    ratings = np.array([[[1], [0]]] * 2 + [[[0], [0]]] * 200, dtype=np.int8)
    with_three_more = np.vstack([ratings, np.ones((3, 2, 1), dtype=np.int8)])
    rare = coefficients(measure, ratings)[0]
    assert rare.value <= 0
    assert rare.high == pytest.approx(coefficients(measure, with_three_more)[0].value, abs=0.01)


def waiting(project, coder):
    return project.queue("blind", 100, coder=coder)


def test_a_round_is_blind_until_each_is_done_and_agreement_is_from_before_adjudication(trained):
    trained.coders.assign(["kim", "lee"], overlap=10, each=3)
    kim, lee = ({entry.response.key for entry in waiting(trained, coder)} for coder in ("kim", "lee"))
    assert (len(kim), len(kim & lee)) == (13, 10)
    assert min(kim | lee) >= FIRST_UNCODED_KEY
    assert not kim & {entry.response.key for entry in trained.queue("file", 100, coder="kim")}
    shared = sorted(kim & lee)
    kims_codes = ["Jobs", "Taxes"] * 5
    lees_codes = ["Jobs", "Jobs", *kims_codes[2:]]
    for key, code in zip(shared, kims_codes, strict=True):
        trained.decide(key, code, "kim", propagate=True)
    assert all(entry.suggestion is None and not entry.standing.judged for entry in waiting(trained, "lee"))
    for key, code in zip(shared, lees_codes, strict=True):
        trained.decide(key, code, "lee")
    before = trained.coders.agreement(round=1)
    assert before.responses == 10
    assert before.codes["Jobs"][1].value == pytest.approx(0.8)
    assert before.codes["Health"][0].value is None
    assert [entry.response.key for entry in trained.queue("disputes")] == [shared[1]]
    assert trained.coders.agreement(with_model=True).coders == ["(the model)", "kim", "lee"]
    trained.train("linear")
    assert "(the model)" not in trained.coders.agreement(with_model=True).coders, "it has learnt these by now"
    printed = json.loads(command("agreement", trained.folder, "--json").stdout)
    assert (printed["responses"], printed["codes"]["Health"]["alpha"]) == (10, None)
    assert trained.coders.withdraw("kim").startswith("3 responses")
    assert not waiting(trained, "kim")


def test_whoever_has_seen_a_suggestion_is_not_blind_for_it(trained):
    record_shown(Database(trained.folder), "kim", range(FIRST_UNCODED_KEY, FIRST_UNCODED_KEY + 35))
    with pytest.raises(SurveyCoderError, match="5 are undecided"):
        trained.coders.assign(["kim", "lee"], overlap=6)
    trained.decide(FIRST_UNCODED_KEY, "Jobs", "kim")
    trained.decide(FIRST_UNCODED_KEY, "Jobs", "lee")
    assert trained.coders.agreement().responses == 0


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_a_sheet_goes_out_blind_and_comes_back(empty, tmp_path, suffix):
    for wave in "12":
        rows = [["id", "answer"], ["007", f"=1+{wave}"], ["008", "- a list"]]
        empty.import_file(write_csv(tmp_path / "in.csv", rows), "answer", id="id", wave=wave)
    empty.codebook.add({"Text": "About text", "+1": ""})
    empty.coders.assign(["kim", "lee"], overlap=4)
    sheet = tmp_path / f"sheet{suffix}"
    assert empty.coders.write_sheet(sheet, "lee") == 4
    table = read_table(sheet.name, sheet.read_bytes())
    marks = [["x", "", ""], ["", "1", "X"], ["", "", ""], ["", "", "x"]]
    filled = [table.columns, *(cells[:4] + row_marks for (_, cells), row_marks in zip(table.rows, marks, strict=True))]
    empty.codebook.edit("+1", name="Plus")  # while the sheet is away
    empty.coders.import_sheet(write_csv(tmp_path / "back.csv", filled), "lee")
    empty.codebook.undo()
    assert [(row["codes"], row["source"]) for row in exported(empty)] == [
        ([], "blind"),
        (["Text", "+1"], "blind"),
        (None, None),
        (["+1"], "blind"),
    ]
    assert empty.group().codebook.names == ("Text", "+1")
    assert exported(empty)[0]["text"] == "=1+1"
    filled[1][5] = "x"
    with pytest.raises(SurveyCoderError, match=r"Row 2 .* both a code"):
        empty.coders.import_sheet(write_csv(tmp_path / "back.csv", filled), "lee")
