"""One server and one Chromium for all the browser tests. The `dashboard` fixture is a fresh session in a fresh tab."""

import os
import shutil
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.browser.driver import PATIENCE_MS, Dashboard, free_port, serving


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        found = (shutil.which(name) for name in ("chromium", "chromium-browser", playwright.chromium.executable_path))
        path = next(filter(None, found), None)
        if path is None:
            (pytest.fail if os.environ.get("CI") else pytest.skip)("Chromium is not installed.")
        expect.set_options(timeout=PATIENCE_MS)
        chromium = playwright.chromium.launch(executable_path=path)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session")
def server(browser, tmp_path_factory):
    """The address of `dynsurv app`, started outside the checkout. It shows the text of any error, for the report."""
    port, environment = free_port(), os.environ | {"STREAMLIT_CLIENT_SHOW_ERROR_DETAILS": "full"}
    with serving(port, cwd=tmp_path_factory.mktemp("elsewhere"), env=environment):
        yield f"http://127.0.0.1:{port}"


@pytest.fixture
def new_dashboard(browser, server):
    """Makes users, each with a browser of their own. The test fails if any of them asks another host for anything."""
    contexts, elsewhere = [], []

    def note(request):
        if urlsplit(request.url).hostname not in ("127.0.0.1", None):
            elsewhere.append(request.url)

    def make(theme="light"):
        contexts.append(browser.new_context(viewport={"width": 1366, "height": 1000}, color_scheme=theme))
        contexts[-1].set_default_timeout(PATIENCE_MS)
        contexts[-1].on("request", note)
        return Dashboard(contexts[-1].new_page(), server)

    yield make
    for context in contexts:
        context.close()
    assert elsewhere == []


@pytest.fixture
def dashboard(new_dashboard):
    """A blank tab: start with `dashboard.open()`."""
    return new_dashboard()
