"""Saving a model as one file, and loading it into another project."""

import io
import json
import zipfile

import pytest

from coding import SurveyCoderError
from coding.domain.errors import UnavailableError
from tests.surveys import exported, write_csv


@pytest.fixture
def model_file(trained, tmp_path):
    trained.models.save(tmp_path / "toy.scmodel")
    return tmp_path / "toy.scmodel"


@pytest.fixture
def next_wave(empty, tmp_path):
    empty.import_file(write_csv(tmp_path / "wave.csv", [["text"], ["our wages and taxes"], ["doctors"]]), "text")
    return empty


def test_codes_are_matched_by_name_and_the_rest_are_named(model_file, next_wave, trained):
    next_wave.codebook.add({"Climate": "", "JOBS": "", "taxes": ""})
    model = next_wave.models.load(model_file)
    first, second = exported(next_wave, suggestions=True)
    assert (first["codes"], first["unknown"], second["codes"]) == (["JOBS", "taxes"], ["Climate"], [])
    assert next_wave.explain("wages").probability("JOBS") == trained.explain("wages").probability("Jobs")
    left_out, unknown = model.mismatches(next_wave.group())
    assert left_out.endswith("“Health”.")
    assert unknown.endswith("“Climate”.")


def test_a_group_without_a_codebook_takes_the_models(model_file, next_wave, trained):
    assert next_wave.models.load(model_file).mismatches(next_wave.group()) == []
    assert next_wave.group().codebook.names == trained.group().codebook.names


@pytest.mark.parametrize("kind", ["lstm", "vectors", "encoder", "quick", "tuned"])
def test_other_kinds_travel_too(trained, tmp_path, next_wave, kind, tiny_encoder):
    small = {"lstm": {"epochs": 1}, "vectors": {"dimensions": 8}, "encoder": {"epochs": 1, "encoder": tiny_encoder()}}
    small |= {"quick": {"encoder": tiny_encoder()}, "tuned": small["encoder"]}
    trained.train(kind, **small[kind])
    trained.models.save(tmp_path / "model")
    next_wave.models.load(tmp_path / "model")
    assert next_wave.explain("our wages").to_json() == trained.explain("our wages").to_json()


def test_a_model_with_no_code_in_common_is_refused(model_file, next_wave):
    next_wave.codebook.add({"Climate": ""})
    with pytest.raises(SurveyCoderError, match="None of the codes"):
        next_wave.models.load(model_file)
    assert next_wave.models.all() == []


def rezipped(content, change):
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    out = io.BytesIO()
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in (members | change(members)).items():
            if data is not None:
                archive.writestr(name, data)
    return out.getvalue()


def edited(name, **changes):
    return lambda content: rezipped(content, lambda files: {name: json.dumps(json.loads(files[name]) | changes)})


def read_folder(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


DAMAGE = {
    "empty": lambda content: b"",
    "cut short": lambda content: content[: len(content) // 2],
    "a flipped byte": lambda content: content[:200] + bytes([content[200] ^ 1]) + content[201:],
    "no weights": lambda content: rezipped(content, lambda _: {"weights.safetensors": None}),
    "torn weights": lambda content: rezipped(
        content, lambda files: {"weights.safetensors": files["weights.safetensors"][:-9]}
    ),
    "a path outside": lambda content: rezipped(content, lambda _: {"../../outside.json": "{}"}),
    "a program": lambda content: rezipped(content, lambda _: {"pytorch_model.bin": "x"}),
    "other codes": edited("model.json", codes=["A"]),
    "fewer features": edited("model.json", features={"unigrams": []}),
    "a kind that is no name": edited("about.json", kind=["linear"]),
    "no scores": edited("about.json", evaluation={"held_out": 1, "assisted": 0, "scores": {}, "intervals": {}}),
    "no date": edited("about.json", trained="yesterday"),
    "strange settings": edited("about.json", settings={"x": 1}),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_gets_one_message_and_changes_nothing(model_file, trained, damage):
    model_file.write_bytes(DAMAGE[damage](model_file.read_bytes()))
    before = read_folder(trained.folder)
    with pytest.raises(SurveyCoderError, match=r"“toy\.scmodel” is damaged"):
        trained.models.load(model_file)
    assert read_folder(trained.folder) == before


@pytest.mark.parametrize("kind", ["forest", "os.system"])
def test_an_unknown_kind_is_refused_in_words_and_changes_nothing(model_file, trained, kind):
    model_file.write_bytes(edited("about.json", kind=kind)(model_file.read_bytes()))
    before = read_folder(trained.folder)
    with pytest.raises(UnavailableError, match=f"“{kind}”.*made by a newer Survey Coder. Update"):
        trained.models.load(model_file)
    assert read_folder(trained.folder) == before


def test_a_newer_format_is_refused_by_name(model_file, trained):
    model_file.write_bytes(edited("about.json", format=99)(model_file.read_bytes()))
    with pytest.raises(SurveyCoderError, match="format 99"):
        trained.models.load(model_file)


def test_a_stored_model_that_has_been_damaged(trained):
    (trained.models.all()[0].folder / "weights.safetensors").unlink()
    with pytest.raises(SurveyCoderError, match="missing or damaged"):
        trained.explain("jobs")
    assert len(exported(trained)) == 160


def test_the_file_follows_a_rename(trained, next_wave, tmp_path):
    trained.codebook.edit("Jobs", name="Employment")
    trained.models.save(tmp_path / "model")
    next_wave.codebook.add({"Employment": ""})
    next_wave.models.load(tmp_path / "model")
    assert next_wave.explain("wages").suggested == ("Employment",)
