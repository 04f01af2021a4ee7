"""One server and one Chromium for all the browser tests. The `dashboard` fixture is a fresh session in a fresh tab."""

import os
import shutil
import socket
import subprocess
import sys
import time
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

PATIENCE_MS = 60_000
IDLE = """() => {
    const busy = document.querySelector(
        '[data-testid=stApp]:not([data-test-script-state=notRunning]), [data-stale=true], [data-testid=stSkeleton]'
    ) || !document.querySelector('h1, [data-testid=stException]');
    if (busy || !window.idleSince) window.idleSince = performance.now();
    return performance.now() - window.idleSince > 200;
}"""


class Dashboard:
    """`page` is Playwright's. Each helper returns once the app has answered."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.main = page.get_by_test_id("stMain")

    def open(self, path=""):
        """Load an address such as "data". This starts a new session; `go` keeps the present one."""
        self.page.goto(f"{self.url}/{path}")
        self.idle()

    def go(self, title):
        self.page.get_by_test_id("stTopNavLink").filter(has_text=title, visible=True).first.click()
        expect(self.page.get_by_role("heading", name=title, exact=True, level=1)).to_be_visible()
        self.idle()

    def click(self, name, role="button"):
        self.page.get_by_role(role, name=name, exact=True).click()
        self.idle()

    def choose(self, label, option):
        """In the select box with that label."""
        box = self.page.get_by_role("combobox", name=label)
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.idle()

    def upload(self, *paths):
        self.page.locator("input[type=file]").set_input_files(paths)
        self.idle()

    def download(self, button):
        """The bytes that a click on that locator downloads."""
        with self.page.expect_download() as download:
            button.click()
        return download.value.path().read_bytes()

    def shows(self, text):
        """Wait for some text or a pattern, such as the result of a job in the background."""
        expect(self.main.get_by_text(text).filter(visible=True).first).to_be_visible()

    def idle(self):
        """Wait until the script has run and stayed still; fail if it showed a traceback."""
        self.page.evaluate("window.idleSince = 0")
        self.page.wait_for_function(IDLE, polling=20)
        assert self.page.get_by_test_id("stException").all_inner_texts() == []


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
    """The address of `dynsurv app`, started outside the checkout."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-c", "from dynsurv_core.cli import main; main()", "app", "--no-browser", "--port"]
    with subprocess.Popen([*command, str(port)], cwd=tmp_path_factory.mktemp("elsewhere")) as process:
        try:
            _wait_for(port, process)
            yield f"http://127.0.0.1:{port}"
        finally:
            process.kill()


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


def _wait_for(port, process):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    pytest.fail("The dashboard did not start.")
