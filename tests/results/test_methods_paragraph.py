"""Every number in the methods paragraph is borne out by the exports, whatever was done to the project."""

import html
import re
import tempfile
from collections import Counter
from contextlib import suppress
from pathlib import Path

import numpy as np
import pytest
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from coding import Project, SurveyCoderError, __version__
from coding.store.database import Database
from coding.workflows.review.batch import confirm_batch
from coding.workflows.review.blind_view import record_shown
from tests.surveys import CUES, exported, read_csv, toy_rows, write_csv

pytestmark = pytest.mark.usefixtures("without_encoder")

DISTINCT = toy_rows(70)
ROWS = [DISTINCT[row % 70] for row in range(90)] + [("", [])] * 2
TAKEN_ON_TRUST = "coded in view|given the codes"
NOTES_ON_SHARES = f"disagree|these results|{TAKEN_ON_TRUST}"
STEPS = [
    "decide",
    "copy",
    "assist",
    "dispute",
    "second coder",
    "look",
    "round",
    "half a round",
    "accept",
    "undo",
    "exclude",
]


def paragraph_of(project):
    project.report(project.folder / "report.html")
    page = (project.folder / "report.html").read_text(encoding="utf-8")
    return html.unescape(re.search("<blockquote>(.*)</blockquote>", page)[1])


def new_project(folder, coded):
    rows = [[text, (";".join(codes) or "(no code)") * (row < coded)] for row, (text, codes) in enumerate(ROWS)]
    project = Project(folder / "project", create=True)
    project.codebook.add(dict.fromkeys(CUES, ""))
    project.import_file(write_csv(folder / "in.csv", [["text", "codes"], *rows]), "text", codes="codes")
    return project


def take_step(project, step, random):
    keys = (1 + random.permutation(90)[:4]).tolist()
    database = Database(project.folder)
    if step in ("round", "half a round"):
        keys = project.audit.draw(project.folder / "round.csv", 24).sample[: 24 if step == "round" else 12]
    if step in ("decide", "copy", "second coder", "round", "half a round", "dispute"):
        for key in keys:
            project.decide(key, ROWS[key - 1][1], "kim", propagate=step == "copy")
    if step in ("second coder", "dispute"):
        for key in keys[:2]:
            project.decide(key, set(ROWS[key - 1][1]) ^ ({"Jobs"} if step == "dispute" else set()), "lee")
    elif step == "assist":
        group = project.group()
        last = {entry.response.key: entry.standing.last_request for entry in project.responses()}
        chosen = {key: (frozenset(map(group.code_id, ROWS[key - 1][1])), last[key]) for key in keys}
        confirm_batch(database, group, chosen, "kim", propagate=False)
    elif step == "look":
        record_shown(database, "kim", range(1, 50))
    elif step == "accept":
        project.audit.auto_accept(min_kappa=0.3)
    elif step == "undo":
        project.undo("kim")
    elif step == "exclude":
        project.respondents.exclude(str(keys[0]))


def true_numbers(project):
    """Return what each phrase's numbers must be, by a pattern that finds the phrase."""
    records = [record for record in exported(project) if record["text"]]
    sources = Counter(record["source"] for record in records)
    project.export(project.folder / "history.csv", what="history")
    history = read_csv(project.folder / "history.csv")
    blind = [row for row in history if row["source"] == "blind" and row["undone"] == "0"]
    coders = Counter(
        identity for identity, _ in {(row["id"], row["coder"]) for row in blind if row["seen before"] == "0"}
    )
    rounds = [audit for audit in project.audit.all() if audit.complete]
    sampled = {str(key) for audit in rounds for key in audit.sample}
    counted = [record for record in records if not record["excluded"]]
    used = counted
    with suppress(SurveyCoderError):  # there is no such export while the shares are uncorrected
        project.export(project.folder / "rows.csv", what="regression")
        rows = read_csv(project.folder / "rows.csv")
        if any(record["source"] in (None, "automatic") and record["status"] != "disputed" for record in counted):
            used = [record for record, row in zip(counted, rows, strict=True) if row["labelled"] == "1"]
    assisted = sum(record["source"] in ("accepted", "corrected") and record["id"] not in sampled for record in used)
    return {
        r"(\d+) open-ended": len(records),
        r"to (\d+) question": len({record["question"] for record in records}),
        r"of (\d+) codes": len(CUES),
        r"(\d+) came with": sources["imported"],
        r"(\d+) w\w+ coded by people with no": sources["blind"],
        r"(\d+) w\w+ coded by people with a": sources["accepted"] + sources["corrected"],
        r"(\d+) w\w+ adjudicated": sources["adjudicated"],
        r"(\d+) took the codes": sources["propagated"],
        r"(\d+) w\w+ coded by a model": sources["automatic"],
        r"(\d+) ha\w+ no final": sources[None],
        r"On (\d+) responses? that": sum(count > 1 for count in coders.values()),
        r"sample with (\d+)": len(sampled),
        r"in (\d+) round": len(rounds),
        r"For (\d+) of these": len({row["id"] for row in blind if row["seen before"] == "1"} & sampled),
        r"disagree on (\d+)": sum(record["status"] == "disputed" for record in counted),
        r"these results: (\d+)": len(records) - len(counted),
        r"(\d+) responses? coded in view": assisted,
        r"(\d+) responses? given the codes": sum(record["source"] == "propagated" for record in used),
    }


@settings(max_examples=25, phases=[Phase.generate])
@given(st.sampled_from([0, 12]), st.lists(st.sampled_from([*STEPS, "round"]), max_size=7), st.integers(0, 99))
def test_each_number_in_the_paragraph_is_that_of_the_exports(coded, steps, seed):
    random = np.random.default_rng(seed)
    with tempfile.TemporaryDirectory() as folder:
        project = new_project(Path(folder), coded)
        for step in steps:
            with suppress(SurveyCoderError):  # a step may come at the wrong time
                take_step(project, step, random)
        paragraph = paragraph_of(project)
        unchecked = paragraph
        several_rounds = steps.count("round") + steps.count("half a round") > 1
        has_shares = shares_exist(project)
        for pattern, number in true_numbers(project).items():
            found = re.search(pattern, paragraph)
            stated = int(found[1]) if found else 0
            if re.search(NOTES_ON_SHARES, pattern) and not has_shares:
                assert not found, (pattern, paragraph)
            elif re.search(TAKEN_ON_TRUST, pattern) and several_rounds:
                # A decision between two rounds has a part of a weight, and the export rounds that at random.
                assert stated >= number, (pattern, paragraph)
            else:
                assert stated == number, (pattern, paragraph)
            unchecked = re.sub(pattern, "", unchecked)
        unchecked = check_coefficients(project, unchecked)
        assert not re.search(r"\d", re.sub(rf"{re.escape(__version__)}|95%|2021|L6-v2|10 folds", "", unchecked)), (
            paragraph
        )
        assert not re.search("Draw|Review|not complete", paragraph)


def shares_exist(project):
    try:
        return bool(project.shares())
    except SurveyCoderError:
        return False


def check_coefficients(project, paragraph):
    """Check the paragraph's agreement, bound and uncovered responses, and return it without them."""
    coefficients = re.search(r"codes was (.*?) and Cohen's kappa (.*?), with", paragraph)
    if coefficients:
        stated = [float(number) for number in re.findall(r"-?[\d.]+", " ".join(coefficients.groups()))]
        assert stated == pytest.approx(np.ravel(project.coders.agreement().overall), abs=0.0051)
    bound = re.search(r"is at least (\d\.\d\d)", paragraph)
    if bound:
        [acceptance] = [audit.acceptance for audit in project.audit.all() if audit.acceptance]
        assert 0.3 <= float(bound[1]) <= acceptance["kappa_bound"]
    for found in filter(None, (coefficients, bound)):
        paragraph = paragraph.replace(found[0], "")
    return paragraph


def test_a_model_is_named_only_if_it_had_a_part(tmp_path):
    project = new_project(tmp_path, coded=40)
    title = project.train("linear").title
    paragraph = paragraph_of(project)
    assert title in paragraph
    assert "We analysed 90 open-ended responses" in paragraph
    assert "for 50 responses they count suggestions" in paragraph
    assert "Draw an audit" not in paragraph
    for key in range(41, 91):
        project.decide(key, ROWS[key - 1][1], "kim")
    assert "model" not in paragraph_of(project).lower()


def test_only_decisions_that_the_estimate_rests_on_are_taken_on_trust(tmp_path):
    project = new_project(tmp_path, coded=0)

    def assist(count):
        entries = [entry for entry in project.responses()[:70] if not entry.standing.decided][:count]
        chosen = {entry.response.key: (frozenset(), "") for entry in entries}
        confirm_batch(Database(project.folder), project.group(), chosen, "kim", propagate=False)

    assist(5)
    take_step(project, "round", np.random.default_rng(0))
    assist(12)
    assert "Taken on trust: 5 responses coded in view" in paragraph_of(project)


def test_a_quick_model_that_replaced_its_forerunner_is_named_as_retrained(tmp_path):
    project = new_project(tmp_path, coded=40)
    project.train("quick", embeddings=False)
    take_step(project, "assist", np.random.default_rng(0))
    assert "retrained" not in paragraph_of(project)
    project.train("quick", embeddings=False)
    paragraph = paragraph_of(project)
    assert "came from a quick model that was retrained as coding went on" in paragraph
    assert "no longer holds" not in paragraph
