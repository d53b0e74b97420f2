"""Settings and fixtures for all the tests."""

import os
import shutil
import socket

import pytest
from hypothesis import settings
from threadpoolctl import threadpool_limits

from coding import Project
from coding.domain.errors import UnavailableError
from coding.models.base.settings import DEFAULT_ENCODER, HAS_GENSIM
from coding.models.text.downloads import download_if_missing
from coding.workflows.suggestions import text_vectors
from tests.audit.weighted_survey import create_trained_project
from tests.second_opinion.mocks import mock_server
from tests.surveys import SHARED, tiny_encoder_in, toy_file

if "PYTEST_XDIST_WORKER" in os.environ:  # two test processes, each with threads for every core, would crawl
    os.environ["OMP_NUM_THREADS"] = os.environ["OPENBLAS_NUM_THREADS"] = "1"
    threadpool_limits(1)

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")


def missing(reason):
    """Skip a test for lack of something that it needs. In CI, which must have everything, fail it."""
    if os.environ.get("CI"):
        pytest.fail(reason)
    pytest.skip(reason)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item, call):
    """Outside CI, report a test that failed only for lack of gensim as skipped."""
    report = yield
    if not HAS_GENSIM and not os.environ.get("CI") and call.excinfo and "need gensim" in str(call.excinfo.value):
        report.outcome = "skipped"
        report.longrepr = (str(item.path), 0, "needs gensim: Python 3.13 or older")
    return report


@pytest.fixture(autouse=True)
def temporary_home(tmp_path, monkeypatch):
    """Keep every test away from the user's own projects."""
    monkeypatch.setenv("SURVEY_CODER_HOME", str(tmp_path / "home"))
    monkeypatch.setenv("SURVEY_CODER_PROJECT", str(tmp_path / "none"))


@pytest.fixture(scope="session")
def shared():
    """The folder of real surveys."""
    if not SHARED.is_dir():
        pytest.skip("needs the real surveys in ../shared/data")
    return SHARED


@pytest.fixture(scope="session")
def encoder():
    """The name of the default encoder, which is downloaded if need be."""
    try:
        download_if_missing(DEFAULT_ENCODER)
    except UnavailableError:
        missing("needs to download MiniLM from huggingface.co")
    return DEFAULT_ENCODER


@pytest.fixture
def offline(tmp_path):
    """Environment variables for a command with no weights, whose hub is a port of this computer that refuses it."""
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        hub = f"http://127.0.0.1:{closed.getsockname()[1]}"
        yield {"HF_ENDPOINT": hub, "HF_HUB_CACHE": str(tmp_path / "hub"), "NO_PROXY": "127.0.0.1"}


@pytest.fixture
def without_encoder(monkeypatch, tmp_path):
    """Hide any downloaded weights from audits, here and in commands. That is quicker, and the same everywhere."""
    monkeypatch.setattr(text_vectors, "find_local_weights", lambda encoder: None)
    monkeypatch.setenv("HF_HUB_CACHE", str(tmp_path / "hub"))


@pytest.fixture
def empty(tmp_path):
    """A project that its first import will create."""
    return Project(tmp_path / "project", create=True)


@pytest.fixture
def toy(empty, tmp_path):
    """A project with 120 coded and 40 uncoded toy responses."""
    empty.import_file(toy_file(tmp_path / "toy.csv"), "text", id="id", codes="codes")
    return empty


@pytest.fixture(scope="session")
def trained_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    project = Project(folder / "project", create=True)
    project.import_file(toy_file(folder / "toy.csv"), "text", id="id", codes="codes")
    project.train("linear")
    return project.folder


@pytest.fixture
def trained(trained_once, tmp_path):
    """A project like `toy`, with a linear model."""
    return Project(shutil.copytree(trained_once, tmp_path / "trained project é"))


@pytest.fixture(scope="session")
def surveyed_once(tmp_path_factory):
    return create_trained_project(tmp_path_factory.mktemp("surveyed")).folder


@pytest.fixture
def surveyed(surveyed_once, tmp_path):
    """A project with the survey of `tests.audit.weighted_survey`, and a linear model."""
    return Project(shutil.copytree(surveyed_once, tmp_path / "project"))


@pytest.fixture(scope="session")
def tiny_encoder(tmp_path_factory):
    """A function that saves an untrained encoder of some architecture, and returns its folder."""
    return lambda architecture="bert": tiny_encoder_in(tmp_path_factory.mktemp(architecture), architecture)


@pytest.fixture
def mock(monkeypatch):
    """A language model's server on a free port of this computer."""
    monkeypatch.delenv("SURVEY_CODER_API_KEY", raising=False)
    with mock_server() as server:
        yield server
