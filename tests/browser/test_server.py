"""The guard before every request, and a lab's accounts. All of it on this computer's loopback."""

import http.client
from contextlib import closing

import pytest
from playwright.sync_api import expect

from coding import Accounts, Project
from tests.browser.driver import Server
from tests.surveys import exported, toy_file

PASSWORD = "correct horse"
WEBSOCKET = {
    "Connection": "Upgrade",
    "Upgrade": "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": "c3VydmV5IGNvZGVyIGtleQ==",
}
ROUTES = [
    *("/", "/review", "/export", "/favicon.png", "/static/js/x.js", "/media/x.csv", "/component/x/y", "/app/static/x"),
    *(f"/_stcore/{name}" for name in ("health", "host-config", "metrics", "stream", "upload_file/a/b", "agent/mcp")),
    *("/_stcore/bidi-components/x/y", "/auth/login", "/oauth2callback", "/login/../export", "//login"),
]


def ask(server, path, method="GET", body=None, **headers):
    with closing(http.client.HTTPConnection("127.0.0.1", server.port, timeout=30)) as connection:
        connection.request(method, path, body, headers)
        return connection.getresponse()


def test_a_laptop_answers_only_to_its_own_name_and_pages(tmp_path):
    server = Server(tmp_path / "home")
    try:
        assert "default-src 'self'" in ask(server, "/").headers["Content-Security-Policy"]
        assert ask(server, "/_stcore/stream", **WEBSOCKET).status == 101
        for foreign in ({"Host": "rebound.example"}, {"Host": "a@localhost"}, {"Origin": "http://127.0.0.1:9"}):
            assert ask(server, "/", **foreign).status == 403
            assert ask(server, "/_stcore/stream", **WEBSOCKET, **foreign).status == 403
        assert ask(server, "/", **{"X-Forwarded-For": "192.0.2.1"}).status == 403  # a proxy, without accounts
    finally:
        server.kill()


@pytest.fixture
def lab(tmp_path):
    project = Project(tmp_path / "home" / "town", create=True)
    project.import_file(toy_file(tmp_path / "toy.csv"), "text", id="id", codes="codes")
    project.train("linear")
    Accounts().add("kim", PASSWORD)
    Accounts().add("lee", PASSWORD, lead=True)
    return project


def test_with_accounts_every_route_needs_a_login_and_coders_only_code(open_app, lab, axe):
    lead = open_app(login=("lee", PASSWORD))
    server = lead.server
    lead.go("Export")
    with lead.page.expect_download() as started:
        lead.press_button("Download")
    download = started.value.url.removeprefix(server.url)
    [cookie_name] = (c["name"] for c in lead.page.context.cookies() if c["name"].startswith("survey"))
    for path in [*ROUTES, download]:
        for method in ("GET", "HEAD", "POST", "PUT", "DELETE"):
            answer = ask(server, path, method, Cookie=f"{cookie_name}=made-up")
            assert answer.status == 401 or (answer.status, answer.headers["Location"]) == (303, "/login"), path
    assert ask(server, "/_stcore/stream", **WEBSOCKET).status == 403
    assert [ask(server, "/login", "POST", "name=ann&password=x").status for _ in range(4)] == [401, 401, 401, 429]

    for title, hidden in (("Overview", "a project's folder"), ("Benchmark", "whole path"), ("Train", "or folder")):
        lead.go(title)
        expect(lead.page.get_by_text(hidden)).to_have_count(0)
    lead.page.get_by_role("link", name="Log out").click()
    expect(lead.page.get_by_label("Password")).to_be_visible()
    assert not axe(lead.page)

    coder = open_app(login=("KIM", PASSWORD))
    expect(coder.page.locator(".st-key-steps a")).to_have_text(["Overview", "Data", "Codebook", "Models", "Review"])
    expect(coder.page.get_by_text("Your name").or_(coder.page.get_by_text("Start a new project"))).to_have_count(0)
    cookie = next(f"{c['name']}={c['value']}" for c in coder.page.context.cookies() if c["name"].startswith("survey"))
    assert ask(server, "/_stcore/stream", **WEBSOCKET, Cookie=cookie).status == 101
    assert {ask(server, *each, Cookie=cookie).status for each in ([download], ["/_stcore/upload_file/a/b", "PUT"])} == {
        403
    }
    coder.page.goto(f"{server.url}/export")
    coder.is_on("Overview")
    coder.page.goto(f"{server.url}/review")
    key = coder.on_card()
    coder.keys("/", *"brand new")
    expect(coder.card.locator("#matches li")).to_have_count(0)
    coder.keys("Escape", "0")
    coder.saved()
    assert exported(lab)[key - 1]["coder"] == "kim"

    Accounts().remove("kim")
    key = coder.on_card()
    coder.keys("0")
    coder.sees("You are logged out")
    assert exported(lab)[key - 1]["codes"] is None
