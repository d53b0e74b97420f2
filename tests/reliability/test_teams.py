"""A team's routine: files from each coder, a merged typo, a consensus, and one table of agreement."""

import random
from itertools import permutations

import pytest
from lxml import html

from coding import Project, SurveyCoderError
from coding.domain.resolution import resolve_standing
from coding.store import decisions
from coding.store.database import Database
from tests.surveys import command, exported, read_csv, write_csv
from tests.tables.studies import import_rows

CODINGS = {"Ann": ["Price", "Staff", "Price", "Staff"], "Bob": ["Price", "Staff", "Price;Slow", "Staff;Slow"]}


def import_coding(project, coder, codes, question="why"):
    rows = [[row, question, f"answer {row}", given] for row, given in enumerate(codes)]
    import_rows(project, [["id", "question", "text", "codes"], *rows], coder=coder)


@pytest.fixture
def team(empty):
    for coder, codes in CODINGS.items():
        import_coding(empty, coder, codes)
    return empty


def alpha_of(project):
    return project.coders.agreement().overall[0].value


def statuses(project):
    return [record["status"] for record in exported(project)]


def test_agreement_and_disputes_do_not_depend_on_the_order_of_imports(tmp_path):
    for order in permutations(CODINGS):
        project = Project(tmp_path / order[0], create=True)
        for coder in order:
            import_coding(project, coder, CODINGS[coder])
        assert alpha_of(project) == pytest.approx(0.68, abs=0.005)
        assert statuses(project) == ["coded", "coded", "disputed", "disputed"]


def test_a_review_that_was_undone_does_not_hide_a_later_dispute(empty):
    import_coding(empty, "Ann", ["Price", "Price", "Price", "Price"])
    empty.decide(empty.responses()[0].response.key, [], "Ann")
    empty.undo("Ann")
    import_coding(empty, "Bob", ["Price;Staff", "Price", "Price", "Price"])
    assert statuses(empty) == ["disputed", "coded", "coded", "coded"]


@pytest.mark.parametrize("order", [("Ann", "Bob"), ("Bob", "Ann")])
def test_merging_a_typo_gives_the_agreement_on_the_merged_code(empty, order):
    codings = {"Ann": ["Price", "Staff", "Price", "Staff"], "Bob": ["Prcie", "Staff", "Prcie", "Staff"]}
    for coder in order:
        import_coding(empty, coder, codings[coder])
    empty.codebook.merge(["Price", "Prcie"], "Price")
    assert empty.coders.agreement().codes["Price"][0].value == 1
    assert statuses(empty) == ["coded"] * 4


def test_a_consensus_file_settles_the_disputes_and_agreement_stays(team, tmp_path):
    before = alpha_of(team)
    file = write_csv(tmp_path / "agreed.csv", [["id", "codes"], [2, "Price;Slow"], [3, "Staff"], [9, "Staff"]])
    assert team.coders.settle_from_file(file, dry_run=True).settled == 2
    assert statuses(team).count("disputed") == 2
    said = command("settle", team.folder, "--file", file).stdout
    assert "2 disputes settled, 0 left" in said
    assert "“9”" in said
    assert [(record["codes"], record["source"]) for record in exported(team)[2:]] == [
        (["Price", "Slow"], "adjudicated"),
        (["Staff"], "adjudicated"),
    ]
    assert (alpha_of(team), list(team.coders.agreement().coders)) == (before, ["Ann", "Bob"])


def test_a_primary_coder_settles_all_at_once_and_that_can_be_taken_back(team):
    before = alpha_of(team)
    with pytest.raises(SurveyCoderError, match="“Ann”"):
        team.coders.settle_all("Cy")
    assert team.coders.settle_all("bob").settled == 2
    assert [record["codes"] for record in exported(team)[2:]] == [["Price", "Slow"], ["Staff", "Slow"]]
    assert alpha_of(team) == before
    team.imports.undo(team.imports.all()[0].number)
    assert statuses(team).count("disputed") == 2


def test_one_table_has_agreement_by_group_question_code_and_parent(team, tmp_path):
    for coder, codes in (("Ann", ["Staff", "Price"]), ("Bob", ["Slow", "Price"])):
        import_coding(team, coder, codes, question="what else")
    for code in ("Staff", "Slow"):
        team.codebook.edit(code, parent="Service")
    name = team.group().name
    for coder in CODINGS:
        import_coding(team.in_group("shops"), coder, ["Near", "Far"], question="where")
    command("agreement", team.folder, "--out", tmp_path / "agreement.csv")
    rows = {(row["group"], row["question"], row["code"]): row for row in read_csv(tmp_path / "agreement.csv")}
    assert rows["Whole study", "All questions", "All codes"]["responses coded twice"] == "8"
    assert float(rows[name, "why", "All codes"]["alpha"]) == pytest.approx(0.68, abs=0.005)
    assert float(rows[name, "what else", "Service (net)"]["kappa"]) == 1
    assert float(rows[name, "what else", "Staff"]["kappa"]) == 0
    slow = rows[name, "All questions", "Slow"]
    assert (slow["responses coded twice"], slow["given the code"]) == ("6", "3")


def test_each_column_of_the_reports_agreement_table_has_one_meaning(team, tmp_path):
    team.report(tmp_path / "report.html")
    [table] = html.parse(tmp_path / "report.html").xpath("//table[.//th[contains(., 'alpha')]]")
    rows = {row[0].text_content(): [cell.text_content() for cell in row[1:3]] for row in table.iter("tr")}
    assert (rows["All codes"], rows["Slow"]) == (["4", ""], ["4", "2"])


@pytest.mark.parametrize("seed", range(4))
def test_a_large_teams_stored_standings_are_those_of_its_logs(empty, seed):
    chance = random.Random(seed)
    for coder in ("Eve", "Ann", "Dan", "Bob", "Ann", "Cy"):
        lists = ["Price"] * 8 + [
            "Price;Staff",
            "Staff",
            "(no code)",
            "",
            f"Price;Only {coder}" if seed % 2 else "Price",
        ]
        import_coding(empty, coder, chance.choices(lists, k=12))
        with Database(empty.folder).read() as db:
            from_logs = [
                resolve_standing(decisions.log(db, each.response.key), blank=False) for each in empty.responses()
            ]
        assert [each.standing for each in empty.responses()] == from_logs
