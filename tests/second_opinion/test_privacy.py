"""No text leaves the computer without consent, and no key is stored. Mocks stand in for other computers."""

import zipfile

import pytest

from coding import InvalidInputError, NotReadyError, Project, UnavailableError
from coding.benchmark.second_opinion.replay_server import MODEL, Answer
from coding.language_model import server
from coding.language_model.server import Server
from coding.store.database import Database
from coding.workflows.jobs import control
from coding.workflows.second_opinion import running
from coding.workflows.second_opinion.connecting import Choice, check_model
from tests.jobs.test_jobs import wait
from tests.second_opinion.mocks import mock_server, refusal
from tests.surveys import command

KEY = "sk-a-very-secret-key"


@pytest.fixture
def elsewhere(mock, monkeypatch):
    """The mock, taken for another computer."""
    monkeypatch.setattr(server, "is_loopback", lambda host: False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return mock


def stored_bytes(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize(
    ("url", "computer"),
    [
        ("localhost:11434/v1", ""),
        ("http://[::1]:1/v1", ""),
        ("http://127.0.0.1.example.org/v1", "127.0.0.1.example.org"),
        ("https://LLM.example.org:8443/v1", "llm.example.org:8443"),
        ("http://192.168.1.5/v1", "192.168.1.5"),
    ],
)
def test_which_addresses_are_off_this_computer(url, computer):
    assert Server(url).other_computer == computer


@pytest.mark.parametrize(
    "url", ["http://localhost@example.org/v1", "http://localhost/v1?key=x", "file:///x", "http://a:b", ""]
)
def test_an_address_that_could_mislead_or_hold_a_key_is_refused(url):
    with pytest.raises(InvalidInputError):
        Server(url)


def test_another_computer_gets_no_request_at_all_without_consent(elsewhere, few, tmp_path):
    for attempt in (lambda: elsewhere.connect(few), lambda: check_model(None, elsewhere.url, MODEL)):
        with pytest.raises(NotReadyError, match="off this computer"):
            attempt()
    assert elsewhere.requests == []
    assert elsewhere.connect(few, consent=True).run().answered == 3
    few.report(tmp_path / "report.html")
    report = (tmp_path / "report.html").read_text(encoding="utf-8")
    assert f"Texts were sent to {Server(elsewhere.url).other_computer}" in report
    assert "Any tax" in report.partition("<pre")[2].partition("</pre>")[0]

    few.write_archive(tmp_path / "copy.scproject")
    copy = Project.open_archive(tmp_path / "copy.scproject", tmp_path / "copy")
    assert (copy.language_model.runs(), copy.language_model.coverage().answered) == (few.language_model.runs(), 3)
    few.language_model.disconnect()
    elsewhere.requests.clear()
    for attempt in (
        copy.language_model.trial,
        lambda: copy.language_model.draft_definition("Jobs"),
        lambda: elsewhere.connect(few),
    ):
        with pytest.raises(NotReadyError, match="off this computer"):
            attempt()
    assert elsewhere.requests == []


@pytest.mark.parametrize(
    ("name", "records"),
    [
        ("big:120b-cloud", []),
        ("big:cloud", []),
        ("alias", [{"name": "alias:latest", "remote_host": "https://ollama.com:443"}]),
    ],
)
def test_a_model_that_a_local_server_forwards_needs_consent(mock, few, name, records):
    mock.routes["/api/tags"] = Answer({"models": records})
    arguments = ["language-model", "run", few.folder, "--url", mock.url, "--name", name]
    refused = command(*arguments, check=False)
    assert (refused.returncode, mock.chats) == (1, [])
    assert "ollama.com" in refused.stderr
    assert "--consent" in refused.stderr
    assert "Texts are sent to ollama.com" in command(*arguments, "--consent").stderr
    assert few.language_model.runs()[0].destination == "ollama.com"


def test_neither_a_proxy_nor_a_redirect_takes_texts_elsewhere(mock, few, monkeypatch):
    with mock_server() as other:
        for name in ("HTTP_PROXY", "http_proxy", "ALL_PROXY"):
            monkeypatch.setenv(name, other.url.removesuffix("/v1"))
        for name in ("NO_PROXY", "no_proxy"):
            monkeypatch.delenv(name, raising=False)
        mock.chat = lambda request: Answer({}, 307, {"Location": f"{other.url}/chat/completions"})
        with pytest.raises(UnavailableError, match="never followed"):
            mock.connect(few).run()
    assert (len(mock.chats), other.requests) == (1, [])


def test_contact_details_are_masked_in_answers_and_examples(mock, few):
    few.codebook.edit("Jobs", examples=["ask lee@example.org for work"])
    mock.connect(few, mask=True).run()
    assert len(mock.chats) == 3
    assert "@example.org" not in str(mock.requests)


def test_a_key_reaches_the_server_and_no_file_even_if_the_server_repeats_it(mock, few, tmp_path, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-server")
    mock.connect(few)
    mock.chat = lambda request: refusal(400 if len(mock.chats) < 9 else 404, f"Bad: {request.headers['authorization']}")
    job = running.start_run(Database(few.folder), few.group(), Choice(mock.url, MODEL), KEY)
    try:
        ended = wait(few, lambda job: job.state != "running", "second opinion")
    finally:
        control.cancel(Database(few.folder), job.id)
    assert "Bearer [key]" in ended.message
    assert mock.chats[0].headers["authorization"] == f"Bearer {KEY}"
    assert "meant-for" not in str(mock.requests)
    few.write_archive(tmp_path / "copy.scproject")
    zipfile.ZipFile(tmp_path / "copy.scproject").extractall(tmp_path / "unpacked")
    assert KEY.encode() not in stored_bytes(tmp_path)


def test_erasing_a_respondent_erases_the_reply_and_leaves_no_example_in_the_record(mock, few):
    few.codebook.edit("Jobs", examples=["jobs and doctors"])
    mock.connect(few).run()
    assert b"It says jobs and doc" in stored_bytes(few.folder)
    few.respondents.purge(["3"])
    assert b"jobs and doc" not in stored_bytes(few.folder)
