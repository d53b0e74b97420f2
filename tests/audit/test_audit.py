"""From an audit to accepted codes, shares, the report and the exports."""

import json
import os
import shutil
import subprocess

import numpy as np
import pytest

from coding import Project, SurveyCoderError
from coding.formats.reading import read_table
from coding.stats.shares import score_bounds
from tests.conftest import missing
from tests.surveys import command, exported, read_csv, toy_rows, write_csv

ROWS, CODED = 900, 100
TOY = toy_rows(ROWS)


def truth_of(row):
    """Coders also see Health in a word that the model has never met."""
    return sorted({*TOY[row][1], *["Health"] * (row >= CODED and row % 100 == 0)})


@pytest.fixture(scope="module")
def surveyed_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("surveyed")
    rows = [
        [
            f"r{i // 2}",
            f"q{i % 2}",
            text + " é nurses" * (truth_of(i) != sorted(codes)),
            (";".join(codes) or "(no code)") * (i < CODED),
            *[1 + i // 2 % 3, "AB"[i // 2 % 2], i // 300, i // 20],
        ]
        for i, (text, codes) in enumerate(TOY)
    ]
    file = write_csv(folder / "in.csv", [["id", "q", "text", "codes", "w", "party", "stratum", "psu"], *rows])
    project = Project(folder / "project", create=True)
    project.import_file(
        file, "text", id="id", question="q", codes="codes", weight="w", keep=["party", "stratum", "psu"]
    )
    project.train("linear")
    return project.folder


@pytest.fixture
def surveyed(surveyed_once, tmp_path):
    return Project(shutil.copytree(surveyed_once, tmp_path / "project"))


def code_blind(project, keys, coder="kim"):
    rows = [
        [r["id"], r["question"], r["text"], ";".join(truth_of(i)) or "(no code)"]
        for i, r in enumerate(exported(project))
        if i + 1 in keys
    ]
    file = write_csv(project.folder.parent / "blind.csv", [["id", "question", "text", "codes"], *rows])
    project.import_file(file, "text", id="id", question="question", codes="codes", coder=coder)


def audit(project, size, **options):
    drawn = project.audit.draw(project.folder.parent / "audit.csv", size, **options)
    code_blind(project, drawn.sample)
    return drawn


def true_share(code, rows=range(ROWS)):
    return np.average([code in truth_of(row) for row in rows], weights=[1 + row // 2 % 3 for row in rows])


def test_by_the_command_line_from_the_draw_to_the_report(surveyed, tmp_path):
    def shares():
        return json.loads(command("shares", surveyed.folder, "--json").stdout)["codes"]["Health"]

    assert shares()["low"] is None and "±" in str(surveyed.audit.plan(400))
    command("audit", "draw", surveyed.folder, tmp_path / "audit.csv", "--size", 400, "--seed", 1)
    sample = surveyed.audit.all()[0].sample
    assert list(read_csv(tmp_path / "audit.csv")[0]) == ["id", "question", "text"] and min(sample) > CODED
    code_blind(surveyed, sample[1:])
    assert "1 of its 400" in command("auto-accept", surveyed.folder, "--max-error", 0.05, check=False).stderr
    with pytest.raises(SurveyCoderError, match="under way"):
        surveyed.audit.draw(tmp_path / "other.csv", 10)
    code_blind(surveyed, sample[:1])
    corrected = shares()
    assert (
        corrected["uncorrected"] < corrected["estimate"]
        and corrected["low"] <= true_share("Health") <= corrected["high"]
    )

    surveyed.train("linear")
    assert shares()["estimate"] == corrected["estimate"], "retraining must not spoil an audit"
    found = json.loads(command("auto-accept", surveyed.folder, "--max-error", 0.05, "--json").stdout)
    marked = [(row["codes"], truth_of(i)) for i, row in enumerate(exported(surveyed)) if row["source"] == "automatic"]
    assert len(marked) == found["accepted"] > 200
    assert np.mean([sorted(codes) != truth for codes, truth in marked]) <= found["error_bound"] <= 0.05
    assert shares()["estimate"] == corrected["estimate"] and surveyed.train("linear").about.trained_on == CODED + 400

    surveyed.codebook.edit("Jobs", definition="<script>alert(1)</script>")
    command("report", surveyed.folder, tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert (
        f"{found['accepted']} predictions were accepted unread" in report and f"{corrected['estimate']:.1%}" in report
    )
    assert "<script" not in report and "http://" not in report and "https://" not in report
    assert surveyed.audit.undo_auto_accept() == found["accepted"] and "automatic" not in {
        r["source"] for r in exported(surveyed)
    }


def test_nothing_qualifies_says_what_would_change_it(surveyed):
    audit(surveyed, 20)
    found = surveyed.audit.auto_accept(0.05)
    assert found.accepted == 0 and "a larger audit" in str(found)


def test_later_decisions_count_only_in_whole_bands_and_a_census_is_exact(surveyed):
    rest = sorted(set(range(CODED + 1, ROWS + 1)) - set(audit(surveyed, 100).sample))
    before = surveyed.shares().codes["Health"]
    code_blind(surveyed, [key for key in rest if key % 100 == 1])
    assert surveyed.shares().codes["Health"][:3] == before[:3], "errors put right one by one must not count twice"
    code_blind(surveyed, rest)
    assert surveyed.shares().codes["Health"] == pytest.approx([true_share("Health")] * 4)


def test_nothing_is_copied_within_an_open_audit(surveyed, tmp_path):
    surveyed.import_file(write_csv(tmp_path / "in.csv", [["text"], *[["same"]] * 3]), "text", wave="2")
    surveyed.audit.draw(tmp_path / "audit.csv", 5)
    surveyed.decide(ROWS + 1, "Jobs", "kim", propagate=True)
    assert [row["source"] for row in exported(surveyed)[-3:]] == ["blind", None, None]


def test_added_responses_and_new_codes_are_uncorrected_until_audited(surveyed, tmp_path):
    first = audit(surveyed, 60)
    surveyed.codebook.add({"Pets": ""})
    found = surveyed.shares()
    assert found.codes["Pets"].low is None and found.codes["Jobs"].low is not None
    assert {entry.response.key for entry in surveyed.queue("new-code", 30, code="Pets")} <= set(first.sample)
    surveyed.decide(first.sample, [], "kim", among="Pets")
    assert surveyed.shares(weighted=False).codes["Pets"].high > CODED / ROWS, "the first hundred were never asked"

    surveyed.import_file(
        write_csv(tmp_path / "in.csv", [["text"], *([f"jobs {i}"] for i in range(30))]), "text", wave="2"
    )
    assert surveyed.shares(weighted=False).codes["Jobs"].low is None
    second = surveyed.audit.draw(tmp_path / "audit.csv", 10)
    surveyed.decide(second.sample, "Jobs", "kim")
    assert min(second.sample) > ROWS and surveyed.shares("wave", weighted=False).levels["2"]["Jobs"].estimate == 1


def test_subgroups_categories_and_respondents(surveyed):
    audit(surveyed, 50)
    with pytest.raises(SurveyCoderError, match="whole respondents"):
        surveyed.shares(per_respondent=True)
    assert len(audit(surveyed, 200, by_respondent=True, seed=2).sample) > 330
    people = [("Health" in truth_of(row) + truth_of(row + 1), 1 + row // 2 % 3) for row in range(0, ROWS, 2)]
    share = surveyed.shares(per_respondent=True).codes["Health"]
    assert share.low <= np.average([has for has, _ in people], weights=[w for _, w in people]) <= share.high

    found = surveyed.shares("party")
    a, b = (true_share("Health", [row for row in range(ROWS) if row // 2 % 2 == side]) for side in (0, 1))
    difference = found.differences["A", "B"]["Health"]
    assert (
        found.levels["A"]["Health"].low <= a <= found.levels["A"]["Health"].high
        and difference.low <= a - b <= difference.high
    )
    for code in ("Taxes", "Jobs"):
        surveyed.codebook.edit(code, parent="Economy")
    either = np.mean([bool({"Taxes", "Jobs"} & set(truth_of(row))) for row in range(ROWS)])
    assert surveyed.shares(categories=True, weighted=False).codes["Economy"].estimate == pytest.approx(either)


def in_r(script, folder):
    if (
        not shutil.which("Rscript")
        or subprocess.run(["Rscript", "-e", "library(survey); library(haven)"], capture_output=True).returncode
    ):
        missing("needs R with survey and haven")
    done = subprocess.run(
        ["Rscript", "-e", script],
        cwd=folder,
        capture_output=True,
        encoding="utf-8",
        env=os.environ | {"LC_ALL": "C.UTF-8"},
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


def test_weighted_shares_and_their_sampling_error_equal_rs_survey(surveyed, tmp_path):
    code_blind(surveyed, range(ROWS + 1))
    surveyed.export(tmp_path / "codes.csv")
    script = """library(survey, quietly = TRUE, warn.conflicts = FALSE)
        codes <- read.csv("codes.csv", fileEncoding = "UTF-8-BOM")
        design <- svydesign(~psu, strata = ~stratum, weights = ~w, data = codes)
        for (d in list(design, subset(design, party == "A"))) {
            m <- svymean(~Health, d)
            cat(format(c(coef(m), SE(m)), digits = 12), "\\n")
        }"""
    found = surveyed.shares("party", strata="stratum", clusters="psu")
    for line, share in zip(in_r(script, tmp_path), (found.codes["Health"], found.levels["A"]["Health"]), strict=True):
        mean, error = map(float, line.split())
        count = mean * (1 - mean) / error**2
        assert share[:3] == pytest.approx([mean, *score_bounds(np.array(mean), np.array(count))], abs=1e-9)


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
    assert in_r(script, tmp_path) == [expected] * 2
    book = read_table("out.xlsx", (tmp_path / "out.xlsx").read_bytes())
    assert (book.values("id"), book.values("text"), book.values("By")) == (
        [r[0] for r in rows],
        texts,
        ["0", "", "", "1"],
    )


def test_exports_by_respondent_of_the_history_and_for_regression(surveyed, tmp_path):
    def rows(what):
        surveyed.export(tmp_path / "out.csv", what=what)
        return read_csv(tmp_path / "out.csv")

    with pytest.raises(SurveyCoderError, match="complete audit"):
        rows("regression")
    sample = audit(surveyed, 200).sample
    later = next(key for key in range(CODED + 1, ROWS) if key not in sample)
    surveyed.decide(later, "Jobs", "lee")
    found = rows("regression")
    assert [row["inclusion_probability"] for row in found] == ["1.0"] * CODED + ["0.25"] * (ROWS - CODED)
    assert sum(row["coded Jobs"] != "" for row in found) == CODED + 200 and found[later - 1]["labelled"] == "0"
    people = rows("respondents")
    assert (
        len(people) == ROWS / 2
        and people[0]["q1: Jobs"] == str(int("Jobs" in truth_of(1)))
        and people[1]["party"] == "B"
    )
    surveyed.undo("lee")
    assert [(row["action"], row["undone"]) for row in rows("history") if row["coder"] == "lee"] == [
        ("code", "1"),
        ("undo", "0"),
    ]
    for suffix in ("sav", "dta"):
        assert surveyed.export(tmp_path / f"out.{suffix}", what="respondents") == ROWS / 2


def test_each_audit_is_accepted_in_turn_and_a_failure_takes_nothing_back(surveyed, tmp_path):
    audit(surveyed, 200)
    surveyed.import_file(
        write_csv(tmp_path / "in.csv", [["id", "text"], ["-x", "jobs"], ["=y", "wages"]]), "text", id="id"
    )
    surveyed.audit.draw(tmp_path / "audit.csv", 2)
    back = [["id", "question", "text", "c"], *([*row.values(), "Jobs"] for row in read_csv(tmp_path / "audit.csv"))]
    surveyed.import_file(
        write_csv(tmp_path / "back.csv", back), "text", id="id", question="question", codes="c", coder="kim"
    )
    contested = next(entry.response.key for entry in surveyed.queue("most-sure"))
    surveyed.decide(contested, "Jobs", "kim")
    surveyed.decide(contested, "Taxes", "lee")
    accepted = surveyed.audit.auto_accept(0.2).accepted
    assert surveyed.audit.auto_accept(0.0001).accepted == 0
    assert sum(row["source"] == "automatic" for row in exported(surveyed)) == accepted == ROWS - CODED - 201


def test_each_group_keeps_its_own_weight_and_an_audit_can_be_abandoned(surveyed, tmp_path):
    before = surveyed.shares().codes
    other = write_csv(tmp_path / "b.csv", [["text", "w2"], ["x", 3]])
    surveyed.in_group("b").import_file(other, "text", weight="w2")
    surveyed = surveyed.in_group("main")
    assert surveyed.shares().codes == before != surveyed.shares(weighted=False).codes
    surveyed.decide(surveyed.audit.draw(tmp_path / "a.csv", 5).sample[0], [], "kim")
    surveyed.audit.abandon()
    assert surveyed.audit.all() == []
