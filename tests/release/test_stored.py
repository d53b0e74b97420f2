"""What a released Survey Coder stored opens, whole, in this one."""

import json
import shutil

import pytest

from coding import Project
from coding.models.kinds.registry import KINDS
from coding.store.schema import FORMAT
from tests.stored.make import HERE, what_it_says


def holds(now, then):
    """Later releases may say more, and processors round differently."""
    if isinstance(then, dict):
        return all(holds(now[key], then[key]) for key in then)
    if isinstance(then, list):
        return all(holds(*pair) for pair in zip(now, then, strict=True))
    return now == (pytest.approx(then, abs=0.01) if isinstance(then, float) else then)


def test_todays_format_is_stored_with_every_kind_of_model():
    assert set(json.loads((HERE / f"format-{FORMAT}" / "says.json").read_bytes())["models"]) == set(KINDS)


@pytest.mark.parametrize("stored", sorted(HERE.glob("format-*")), ids=lambda folder: folder.name)
def test_it_opens_as_an_archive_and_as_a_folder(stored, tmp_path):
    said = json.loads((stored / "says.json").read_bytes())
    shutil.unpack_archive(stored / "weights.zip", tmp_path / "home")
    shutil.unpack_archive(stored / "project.scproject", tmp_path / "folder", "zip")
    for project in (Project(tmp_path / "folder"), Project.open_archive(stored / "project.scproject", tmp_path / "new")):
        assert holds(what_it_says(project), said)
    project.models.load(stored / "linear.scmodel")
    assert holds(project.explain("we need more wages").probabilities.tolist(), said["models"]["linear"])
