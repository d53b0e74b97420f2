"""The real `party` responses, through the command line alone. The slow models are in `tests/performance/`."""

import json

import pytest

from coding.samples.anes import PAPER_QUESTION, PAPER_SENTENCES
from tests.surveys import anes_file, command, f1_of_export


@pytest.fixture(scope="module", params=["linear --set penalty=0.4", "quick --set embeddings=false"])
def party(request, shared, tmp_path_factory):
    folder = tmp_path_factory.mktemp("party")
    arguments, truth = anes_file(folder / "party.csv", "party")
    command("import", folder / "project", folder / "party.csv", *arguments)
    command("train", folder / "project", "--model", *request.param.split())
    return folder, truth


def test_sample_f1_on_the_test_rows(party):
    folder, truth = party
    command("export", folder / "project", folder / "out.jsonl", "--suggestions")
    assert f1_of_export(folder / "out.jsonl", truth) >= 0.65


def test_gay_rights_are_credited_for_liberty(party):
    def explain(text):
        done = command("explain", party[0] / "project", text, "--question", PAPER_QUESTION, "--json")
        return json.loads(done.stdout)

    whole = explain(PAPER_SENTENCES[0])
    shorter = explain(PAPER_SENTENCES[0].replace("gay rights ", ""))
    liberty = whole["codes"]["Policy-Liberty"]
    strongest = max(zip(liberty["values"], (word["text"] for word in whole["words"]), strict=True))[1]
    assert "Policy-Liberty" in whole["suggested"]
    assert strongest in ("gay", "rights")
    assert shorter["codes"]["Policy-Liberty"]["probability"] < liberty["probability"] - 0.3
