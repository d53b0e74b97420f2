import os
import shutil
import sys
from functools import partial
from pathlib import Path

import pytest
from playwright.sync_api import Error, sync_playwright

from tests.browser.driver import App, Server, serious_faults
from tests.conftest import missing


@pytest.fixture(scope="module")
def browser():
    found = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    with sync_playwright() as playwright:
        for where in [{"executable_path": found}] if found else [{"channel": "chrome"}, {"channel": "msedge"}]:
            try:
                launched = playwright.chromium.launch(**where)
            except Error:
                continue
            yield launched
            return
        missing("needs Chromium, Chrome or Edge; the variable CHROMIUM can name one")


@pytest.fixture
def open_app(browser, tmp_path):
    """Starts a server at the first call; each call opens a tab on it."""
    context = browser.new_context(viewport={"width": 1366, "height": 768})
    servers, tabs = [], []

    def open_app(*project, path="", login=None, **options):
        if not servers:
            servers.append(Server(tmp_path / "home", *(opened.folder for opened in project), **options))
        tabs.append(App(context.new_page(), servers[0], path, login))
        return tabs[-1]

    yield open_app
    context.close()
    for server in servers:
        server.kill(with_workers=True)
        assert "Traceback" not in server.log.read_text(errors="replace")
    for tab in tabs:
        assert not tab.errors
        assert not [url for url in tab.requests if not url.startswith((tab.server.url, "data:", "blob:"))]


@pytest.fixture(scope="session")
def axe():
    """Lists a page's serious faults of accessibility, outside the widgets that are Streamlit's to mend."""
    script = Path(sys.prefix, "node_modules", "axe-core", "axe.min.js")
    if not script.is_file():
        missing(f"needs axe-core: npm install --prefix {sys.prefix} axe-core")
    return partial(serious_faults, script=script.read_text(encoding="utf-8"))
