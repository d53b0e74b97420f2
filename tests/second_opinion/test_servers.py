"""The traps of each kind of server, and what a check says. Every request goes to a mock that the test has started."""

import json
import socket
import time

import pytest

from coding import UnavailableError
from coding.benchmark.second_opinion.replay_server import MODEL, Answer, completion
from coding.language_model import server
from coding.workflows.second_opinion.connecting import check_model
from tests.second_opinion.mocks import CHAT, by_cue_words, refusal
from tests.surveys import command

TAXES = {"codes": ["Taxes"], "reason": "Tax."}
TRANSPORT = completion({"codes": ["Transport"]})


@pytest.fixture
def closed_url():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{closed.getsockname()[1]}/v1"


def with_usage(answer, tokens):
    return Answer(answer.body | {"usage": {"prompt_tokens": tokens}})


def test_a_check_lists_the_models_and_tries_one(mock):
    mock.chat = lambda request: TRANSPORT
    assert "“replay”" in command("language-model", "check", "--url", mock.url).stdout
    assert not mock.chats
    assert "Texts stay on this computer" in check_model(None, f"{mock.url}/", MODEL)


@pytest.mark.parametrize(
    ("routes", "name", "said"),
    [
        ({"/v1/models": refusal(401)}, None, "wants a key"),
        ({"/v1/models": refusal(503, "Loading model")}, None, "still loading"),
        ({"/v1/models": Answer("<html>")}, None, "lists no language models"),
        ({CHAT: refusal(404, "model not found")}, "llama", "has no model “llama”. Its models: “replay”"),
        ({CHAT: refusal(400, "exceed_context_size_error")}, MODEL, "context is too short"),
        ({CHAT: completion("Transport, I think")}, MODEL, "no valid reply"),
    ],
)
def test_a_check_names_what_is_wrong(mock, routes, name, said):
    mock.routes = routes
    with pytest.raises(UnavailableError, match=said):
        check_model(None, mock.url, name)


def test_a_check_names_a_missing_v1_and_a_closed_port(mock, closed_url):
    with pytest.raises(UnavailableError, match=f"lacks /v1 at its end. Use {mock.url}"):
        check_model(None, mock.url.removesuffix("/v1"))
    done = command("language-model", "check", "--url", closed_url, check=False)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (1, "", 1)
    assert "Nothing is listening" in done.stderr


def test_looking_for_servers_lists_those_that_answer_and_sends_no_key(mock, closed_url, empty, monkeypatch):
    monkeypatch.setattr(server, "USUAL_ADDRESSES", {closed_url: "Ollama", mock.url: "LM Studio"})
    monkeypatch.setenv("SURVEY_CODER_API_KEY", "secret")
    assert empty.language_model.find() == [("LM Studio", mock.url, [MODEL])]
    assert "secret" not in str(mock.requests)


def test_a_request_has_the_form_that_the_servers_need(mock, few):
    mock.connect(few).run()
    for request in mock.chats:
        assert (request.body["temperature"], request.body["reasoning_effort"]) == (0, "none")
        assert request.body["response_format"]["json_schema"]["schema"]["required"] == ["codes", "reason"]
    assert len({request.body["messages"][0]["content"] for request in mock.chats}) == 1, "a prefix can be cached"


@pytest.mark.parametrize("refused", ["reasoning_effort", '"enum"', "response_format"])
def test_what_a_server_refuses_is_left_out_from_then_on(mock, few, refused):
    mock.chat = lambda request: refusal(400) if refused in json.dumps(request.body) else None
    assert mock.connect(few).run().answered == 3
    assert [refused in json.dumps(request.body) for request in mock.chats[-4:]] == [True, False, False, False]
    assert "json_object" not in str(mock.requests)
    assert few.language_model.runs()[0].settings["reasoning effort"] == "the server's default"


@pytest.mark.parametrize(
    "message",
    [
        {"content": "", "reasoning_content": json.dumps(TAXES)},
        {"content": f'<think>Perhaps {{"codes": []}}</think>\n```json\n{json.dumps(TAXES)}\n```'},
        {"content": '{"codes": ["taxes "], "reason": "a \\ud83d half", "confidence": 1}'},
    ],
)
def test_a_reply_is_found_among_thoughts_and_fences(mock, few, message):
    mock.chat = lambda request: completion("", message=message)
    assert {each.marked for each in mock.connect(few).trial().answers} == {("Taxes",)}


@pytest.mark.parametrize(
    "bad",
    [
        completion("I would say Taxes."),
        completion(""),
        completion({"codes": ["Taxes", "Weather"]}),
        completion({"codes": "Taxes"}),
        completion({"codes": None}),
        completion({"reason": "none"}),
        completion('{"codes": ["Taxes"], "reason": "cut o'),
        completion({"codes": []}, finish_reason="length"),
        Answer({"choices": []}),
        refusal(500),
        refusal(400),
    ],
)
def test_a_bad_reply_is_retried_then_recorded_as_failed_and_never_as_no_code(mock, few, bad):
    mock.chat = lambda request: bad if "taxes" in request.text else None
    coverage = mock.connect(few).run()
    assert (coverage.answered, coverage.failed) == (2, 1)
    assert sum("taxes" in request.text for request in mock.chats) >= 3
    mock.chat = lambda request: None
    mock.requests.clear()
    assert few.language_model.run().answered == 3
    assert [request.text for request in mock.chats] == ["lower taxes"]


@pytest.mark.parametrize("trouble", [refusal(429), refusal(503), completion("{", finish_reason="length"), "slow"])
def test_a_passing_trouble_costs_no_reply(mock, few, trouble):
    def chat(request):
        if len(mock.chats) > 1:
            return None
        return time.sleep(2) if trouble == "slow" else trouble

    mock.chat = chat
    assert mock.connect(few, timeout=1).run().answered == 3
    assert len(mock.chats) == 4


@pytest.mark.parametrize(("status", "said"), [(429, "no more requests"), (503, "still loading"), (401, "wants a key")])
def test_a_lasting_trouble_ends_the_run_and_keeps_its_replies(mock, toy, status, said):
    mock.chat = lambda request: refusal(status) if len(mock.chats) > 7 else None
    with pytest.raises(UnavailableError, match=f"{said}.*replies so far are kept"):
        mock.connect(toy).run()
    assert toy.language_model.coverage().answered == 7
    assert len(mock.chats) < 30


@pytest.mark.parametrize(("context", "tokens"), [(None, 512), (2048, 2048)])
def test_a_prompt_that_ollama_cuts_in_silence_is_noticed(mock, few, context, tokens):
    few.codebook.edit("Taxes", definition="any tax " * 500)
    mock.routes["/api/ps"] = Answer({"models": [{"name": f"{MODEL}:latest", "context_length": context}]})
    mock.chat = lambda request: with_usage(by_cue_words(request), tokens)
    with pytest.raises(UnavailableError, match="context is too short"):
        mock.connect(few).run()
    mock.chat = lambda request: with_usage(by_cue_words(request), 1400)
    assert few.language_model.run().answered == 3


def test_one_answer_that_is_too_long_for_the_context_fails_alone(mock, few, tmp_path):
    (tmp_path / "long.csv").write_text("id,text\n9," + "word " * 500)
    few.import_file(tmp_path / "long.csv", "text", id="id")
    mock.chat = lambda request: refusal(400, "exceed_context_size_error") if len(request.text) > 999 else None
    coverage = mock.connect(few).run()
    assert (coverage.answered, coverage.failed) == (3, 1)
    assert "context is too short" in str(coverage)
