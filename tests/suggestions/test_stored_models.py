"""Finding and opening a group's models."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pytest

from coding import Project, SurveyCoderError
from coding.domain.errors import UnavailableError
from coding.store.database import Database
from coding.workflows.projects import backups
from coding.workflows.training.background import retrain_if_due
from tests.surveys import exported

NEWER = "“forest”.*made by a newer Survey Coder. Update"


def test_choosing_the_active_model(trained):
    first = exported(trained, suggestions=True)
    trained.train("rnn", epochs=2, hidden=4, dimensions=4)
    assert exported(trained, suggestions=True) != first
    assert trained.explain("jobs").unit == "probability"
    assert trained.explain("jobs", model="linear").unit == "log-odds"
    assert trained.explain("jobs", gradients=True).unit == "attribution"
    trained.models.use(1)
    assert exported(trained, suggestions=True) == first
    with pytest.raises(SurveyCoderError, match="no “lstm” model"):
        trained.explain("jobs", model="lstm")


def test_everything_follows_a_rename_and_a_changed_attribute_waits_for_training(empty):
    empty.load_sample()
    empty.train("linear", penalty=0.1)
    before = empty.explain("more buses", question="change")
    empty.codebook.edit("Public transport", name="Transit")
    empty.describe_question("change", attributes=["wish"])
    after = empty.explain("more buses", question="change")
    assert after.suggested == ("Transit",)
    assert np.array_equal(after.values, before.values)
    assert exported(empty)[1]["codes"] == ["Transit"]
    assert "Transit" in exported(empty)[1]["probabilities"]
    assert ("wish",) in [question.attributes for question in empty.train("linear", penalty=0.1).about.questions]


@pytest.fixture
def newer(trained):
    """A project with a linear model, and an active second model of a kind that this version does not know."""
    model = trained.train("linear")
    about = json.dumps(model.about.model_dump(mode="json") | {"kind": "forest", "settings": {"trees": 9}})
    (model.folder / "about.json").write_text(about, encoding="utf-8")
    with closing(sqlite3.connect(Database(trained.folder).path)) as connection, connection:
        connection.execute("UPDATE models SET about = ? WHERE id = ?", [about, model.id])
    return Project(trained.folder)


def test_a_project_with_an_unknown_kind_lists_and_uses_its_other_models(newer):
    assert [model.id for model in newer.models.all()] == [1]
    assert len(exported(newer, suggestions=True)) == 160
    newer.models.use("linear")
    assert newer.explain("our wages").suggested == ("Jobs",)


@pytest.mark.parametrize("which", [None, 2, "forest"])
def test_an_unknown_kind_is_refused_in_words(newer, which):
    with pytest.raises(UnavailableError, match=NEWER):
        newer.explain("our wages", model=which)


def test_an_unknown_kind_is_not_made_active(newer):
    newer.models.use(1)
    with pytest.raises(UnavailableError, match=NEWER):
        newer.models.use(2)
    assert newer.group().active_model == 1


def test_an_active_model_of_unknown_kind_is_not_refreshed_away(newer):
    assert not retrain_if_due(Database(newer.folder), newer.group())


def test_an_archive_with_an_unknown_kind_opens(newer, tmp_path):
    with (tmp_path / "archive").open("w+b") as file:
        backups.write_archive(Database(newer.folder), file)
        file.seek(0)
        backups.open_archive("archive", file, tmp_path / "copy")
    assert [model.id for model in Project(tmp_path / "copy").models.all()] == [1]
