"""Connecting to a language model in the app, trying it, running it, and meeting its reasons on the card."""

import threading

from playwright.sync_api import expect

from coding.benchmark.second_opinion.replay_server import MODEL, Answer, completion
from tests.browser.test_double_clicks import press
from tests.second_opinion.mocks import by_cue_words

REASON = "![x](http://127.0.0.1:9/x) <b>because</b>"


def test_from_consent_to_the_card(open_app, toy, mock, axe, without_encoder):
    def chat(request):
        codes = [] if "levy" in request.text else by_cue_words(request).body["choices"][0]["message"]["content"]
        marks = [code for code in ("Taxes", "Jobs", "Health") if f'"{code}"' in codes]
        return completion({"codes": marks, "reason": REASON, "meaning": "Any levy.", "include": "", "exclude": ""})

    mock.chat = chat
    mock.routes["/api/tags"] = Answer({"models": [{"name": MODEL, "remote_host": "https://ollama.com"}]})
    app = open_app(toy, path="second_opinion")
    app.fill("Address", mock.url)
    app.fill("Key, if the server needs one", "typed-key")
    press(app, "Connect", "Choose a model")
    press(app, "Connect", "This would send texts to ollama.com")
    assert not mock.chats
    app.click("My ethics approval allows this project's texts to be sent there")
    press(app, "Agree and connect", "Connected to “replay”")

    press(app, "Try it on 30 answers", "It gave exactly people's codes")
    assert len(mock.chats) == 31
    press(app, "Let the model draft it")
    press(app, "Save the definition", "is saved")
    assert toy.group().code("Taxes").definition == "Any levy."
    assert not axe(app.page)

    go_on = threading.Event()
    mock.chat = lambda request: go_on.wait(120) and chat(request)
    try:
        press(app, "Ask about the rest")
        app.go("Browse")
        expect(app.page.get_by_test_id("stSidebar")).to_contain_text("Texts are sent to ollama.com")
        app.go("Second opinion")
        press(app, "Stop the run", "The run was stopped")
    finally:
        go_on.set()
    press(app, "Ask about the rest", "Review with their help")
    expect(app.main.get_by_role("button", name="Ask about the rest")).to_have_count(0)
    app.sees("160 of 160 distinct answers")
    assert {request.headers["authorization"] for request in mock.requests} == {"Bearer typed-key"}

    app.go("Review")
    expect(app.card.locator("#opinion")).to_contain_text(f"Its reason: {REASON}")
    app.go("What-if")
    app.sees("The language model's part is left out here")
    toy.coders.assign(["kim", "lee"], 3)
    app.fill("Your name", "kim")
    app.go("Review")
    app.sees("3 left to code blind")
    expect(app.card.locator("#opinion")).to_have_text("")

    app.go("Second opinion")
    app.click("Do without the replies")
    app.main.get_by_role("button", name="Delete the replies").scroll_into_view_if_needed()
    press(app, "Delete the replies", "are deleted")
    app.click("Change the connection, or type its key")
    press(app, "Disconnect", "every consent is withdrawn")


def test_themes_are_named(open_app, toy, mock, encoder):
    mock.connect(toy)
    app = open_app(toy, path="themes")
    app.choose("Among", "All responses")
    app.press_button("Find themes")
    press(app, "Let the language model name them")
    app.press_button("Add them to the codebook")
    app.is_on("Codes")
    assert toy.group().codebook.names[3:] == ("A name",)
