"""Starts the dashboard on loopback, and drives it as a user would. The install check and a benchmark use it too."""

import socket
import subprocess
import sys
import time
from contextlib import contextmanager

from playwright.sync_api import expect

DYNSURV = (sys.executable, "-c", "from dynsurv_core.cli import main; main()")
PATIENCE_MS = 60_000
IDLE = """() => {
    const busy = document.querySelector(
        '[data-testid=stApp]:not([data-test-script-state=notRunning]), [data-stale=true], [data-testid=stSkeleton]'
    ) || !document.querySelector('h1, [data-testid=stException]')
        || [...document.querySelectorAll('details')].some(expander => expander.getAnimations().length);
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

    def titles(self):
        """Of every page that the app offers."""
        return list(dict.fromkeys(map(str.strip, self.page.get_by_test_id("stTopNavLink").all_text_contents())))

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
        self.idle()  # The list closes on any scrolling, and an expander scrolls to the box as long as it is opening.
        box.click()
        box.fill(option)
        self.page.get_by_role("option", name=option).first.click()
        self.idle()

    def upload(self, *paths):
        self.page.locator("input[type=file]").set_input_files(paths)
        self.idle()

    def download(self, button):
        """The bytes that a click on that locator downloads."""
        self.idle()  # A run of the page withdraws the file that a button offered before.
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


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def serving(port, dynsurv=DYNSURV, **options):
    """The process of `dynsurv app`, once it listens. `options` go to `subprocess.Popen`."""
    with subprocess.Popen([*dynsurv, "app", "--no-browser", "--port", str(port)], **options) as process:
        try:
            _wait_for(port, process)
            yield process
        finally:
            process.kill()


def _wait_for(port, process):
    deadline = time.monotonic() + PATIENCE_MS / 1000
    while process.poll() is None and time.monotonic() < deadline:
        with socket.socket() as probe:
            if probe.connect_ex(("127.0.0.1", port)) == 0:
                return
        time.sleep(0.1)
    raise RuntimeError("The dashboard did not start.")
