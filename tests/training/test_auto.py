"""`auto`, from a project's coded responses to its suggestions."""

import hashlib
import http.server
import json
import threading
from pathlib import Path

import numpy as np
import pytest

from coding import SurveyCoderError
from coding.models.kinds.tuned import model as tuned
from coding.workflows.training import auto
from tests.surveys import command, exported, toy_file, write_csv


@pytest.fixture
def tiny(tiny_encoder):
    return {"encoder": tiny_encoder(), "epochs": 6, "learning_rate": 0.002}


def test_the_sample_is_coded_first_quickly_then_better(empty, encoder):
    empty.load_sample()
    active = []
    final = empty.train(encoder=encoder, epochs=3, progress=lambda *_: active.append(empty.group().active_model))
    assert list(dict.fromkeys(active)) == [None, 1, 2]
    assert (final.id, final.about.kind) == (3, "tuned")
    assert final.about.evaluation.scores["sample_f1"] > 0.8

    text = "Unbelievably loud motorbikes, and no playground"
    why = empty.explain(text, question="change")
    strongest = why.words[why.values_for("Parks and nature").argmax()]
    assert why.unit == "probability"
    assert text[strongest.start : strongest.end] == "playground"
    row = next(row for row in exported(empty, suggestions=True) if row["source"] == "suggested")
    again = empty.explain(row["text"], question=row["question"])
    assert set(again.suggested) == set(row["codes"])
    np.testing.assert_allclose(again.probabilities, list(row["probabilities"].values()), atol=0.02)


def test_a_worse_fine_tuned_model_does_not_take_over(toy, tiny, monkeypatch):
    monkeypatch.setattr(tuned.TunedModel, "probabilities", lambda self, batch: np.full((len(batch), 3), 0.4))
    model = toy.train(**tiny)
    assert model.about.kind == "quick"
    assert "did worse" in model.about.notes[0]
    assert toy.models.all() == [model]


def test_with_nothing_coded_names_give_uncalibrated_suggestions(empty, tmp_path, encoder):
    texts = ["my doctor is too far away", "nobody is hiring", "the government takes half my pay"]
    empty.import_file(write_csv(tmp_path / "in.csv", [["text"], *zip(texts)]), "text")
    with pytest.raises(SurveyCoderError, match="no codes yet"):
        empty.train()
    empty.codebook.add({"Health care": "", "Jobs": "", "C3": "Taxes taken by the government"})
    assert "uncalibrated" in command("train", empty.folder).stdout
    assert [row["codes"] for row in exported(empty, suggestions=True)] == [["Health care"], ["Jobs"], ["C3"]]
    empty.decide(2, "C3", "kim")
    before = empty.explain("nobody is hiring here").probability("C3")
    empty.train()
    assert empty.explain("nobody is hiring here").probability("C3") > before + 0.2
    assert len(empty.models.all()) == 1


def test_retraining_carries_on_and_never_tests_on_what_it_has_read(empty, tmp_path, tiny, monkeypatch):
    empty.import_file(toy_file(tmp_path / "toy.csv", coded=600), "text", id="id", codes="codes")
    plans = []
    train = tuned.train
    monkeypatch.setattr(tuned, "train", lambda *given: plans.append(given[3]) or train(*given))
    monkeypatch.setattr(auto, "_is_better", lambda *_: True)
    first = empty.train(**tiny)
    for key in range(601, 631):
        empty.decide(key, list(empty.explain(empty.responses()[key - 1].response.text).suggested), "kim")
    second = empty.train(**tiny)
    assert plans[2].rows_read < plans[0].rows_read / 5
    assert second.about.evaluation.scores["sample_f1"] > 0.9
    assert 0 < second.about.evaluation.held_out - first.about.evaluation.held_out < 15
    empty.train(effort="thorough", **tiny)
    assert [plan.replayed for plan in plans[4:]] == [0, 0]


def test_without_a_network_it_reads_n_grams_and_says_so(toy, offline):
    done = command("train", toy.folder, **offline)
    assert "could not be downloaded" in done.stdout
    assert "downloads" in done.stderr
    assert "MB" in done.stderr
    assert toy.explain("our wages").suggested == ("Jobs",)
    assert not toy.models.all()[0].about.settings["embeddings"]
    refused = command("train", toy.folder, "--encoder", "someone/else", check=False, **offline)
    assert refused.returncode == 1
    assert "“someone/else” could not be loaded" in refused.stderr


def test_a_download_says_its_size_fetches_no_code_and_happens_once(toy, tiny_encoder, offline):
    files = {path.name: path.read_bytes() for path in Path(tiny_encoder()).iterdir()} | {
        "modeling.py": b"exit()",
        "merges.txt": b" " * 3_000_000,
    }
    asked = []

    class Hub(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            name = self.path.partition("?")[0].rpartition("/")[2]
            asked.append(name)
            listing = {"id": "lab/tiny", "siblings": [{"rfilename": name} for name in files]}
            body = files.get(name) or json.dumps(listing).encode()
            self.send_response(200)
            for header in (
                ("Content-Length", len(body)),
                ("ETag", hashlib.sha1(body).hexdigest()),
                ("X-Repo-Commit", "a" * 40),
            ):
                self.send_header(*header)
            self.end_headers()
            if self.command == "GET":
                self.wfile.write(body)

        do_HEAD = do_GET

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Hub) as hub:
        threading.Thread(target=hub.serve_forever, daemon=True).start()
        variables = offline | {"HF_ENDPOINT": f"http://127.0.0.1:{hub.server_port}"}
        done = command("train", toy.folder, "--model", "quick", "--encoder", "lab/tiny", **variables)
        hub.shutdown()
    assert "once: 3 MB" in done.stderr
    assert "modeling.py" not in asked
    command("train", toy.folder, "--model", "quick", "--encoder", "lab/tiny", **offline)


def test_suggestions_obey_the_codebooks_rules_at_once(trained):
    def suggested():
        return [row["codes"] for row in exported(trained, suggestions=True)[120:]]

    assert any("Health" in codes and len(codes) > 1 for codes in suggested())
    trained.codebook.edit("Health", exclusive=True)
    assert all(codes == ["Health"] or "Health" not in codes for codes in suggested())
    assert ["Health"] in suggested()
    trained.codebook.require_one_code()
    assert {len(codes) for codes in suggested()} == {1} == {len(trained.explain("taxes and jobs").suggested)}


def test_a_repeat_of_a_coded_answer_is_calibrated_apart(toy, tmp_path):
    rows = [["more jobs please", "Jobs"]] * 8
    rows += [["jobs we need", codes] for codes in ["Jobs", "Jobs;Taxes", "Jobs;Health"] * 3]
    rows += [[text, ""] for text in ("More  jobs please", "jobs we need", "please more jobs")]
    toy.import_file(write_csv(tmp_path / "in.csv", [["text", "codes"], *rows]), "text", codes="codes", wave="2")
    toy.train("linear")
    agreed, contested, new = (row["confidence"] for row in exported(toy)[-3:])
    assert agreed > new > contested
    assert contested < 0.5


def test_the_estimate_grows_with_the_effort_and_the_curve_with_the_coding(empty, encoder):
    empty.load_sample()
    quick, standard, thorough = (
        empty.models.estimate(effort).seconds[1] for effort in ("quick", "standard", "thorough")
    )
    assert quick < standard < thorough
    curve = empty.models.curve()
    assert curve.points[0][1] < curve.points[-1][1]
    assert 0 < curve.gain < 0.1
    assert "200 more" in str(curve)
