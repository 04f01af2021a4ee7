"""A server that asks for sign-in, as behind a reverse proxy. It and its OpenID provider listen on loopback only."""

import io
import os
import re
import signal
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from playwright.sync_api import expect

from dynsurv_core.files import BUNDLE
from tests.browser.driver import free_port, serving
from tests.browser.provider import CLIENT, provider
from tests.explanation.known_model import visits

FIRST, SECOND = "../../first", "second"


@pytest.fixture
def shared(browser, tmp_path):
    port, home, log = free_port(), tmp_path / "home", tmp_path / "log"
    environment = os.environ | {"DYNSURV_HOME": str(home), "PYTHONPATH": str(BUNDLE)}
    with provider() as issuer, log.open("wb") as output:
        (tmp_path / ".streamlit").mkdir()
        (tmp_path / ".streamlit" / "secrets.toml").write_text(
            f'[auth]\nredirect_uri = "http://127.0.0.1:{port}/oauth2callback"\n'
            f'cookie_secret = "{os.urandom(32).hex()}"\n'
            f'client_id = "{CLIENT}"\nclient_secret = "unchecked"\nserver_metadata_url = "{issuer}/metadata"\n'
        )
        command = [sys.executable, "-m", "tests.browser.watched"]
        with serving(port, command, cwd=tmp_path, env=environment, stdout=output, stderr=output) as process:
            yield SimpleNamespace(url=f"http://127.0.0.1:{port}", process=process, home=home, log=log)


@pytest.fixture
def server(shared):
    return shared.url


def sign_in(user, name):
    user.page.get_by_role("button", name="Sign in").click()
    user.page.get_by_label("User").fill(name)
    user.page.keyboard.press("Enter")
    user.shows("Sign out")


def logged(shared, line, count):
    deadline = time.monotonic() + 30
    while shared.log.read_text().count(line) < count and time.monotonic() < deadline:
        time.sleep(0.05)
    return shared.log.read_text().count(line) == count


def train_for_hours(user):
    user.page.get_by_text("Options", exact=True).click()
    user.page.get_by_text("Change the method's settings").click()
    user.page.get_by_role("spinbutton", name="Steps").fill("100000")
    user.page.get_by_role("button", name="Train", exact=True).click()
    user.shows("Training the network")


def test_two_users_sign_in_share_nothing_and_lose_nothing_to_a_reload_or_ctrl_c(new_dashboard, shared):
    first, second = new_dashboard(), new_dashboard()
    first.open("models")  # The server's first visit, which Streamlit sends past app.py.
    assert first.main.inner_text().split("\n\n") == ["DynSurv", "Sign in to see patients and models.", "Sign in"]
    sign_in(first, FIRST)
    second.open()
    sign_in(second, SECOND)

    first.go("Data")
    table = visits().assign(id=lambda table: "confidential-" + table["id"].astype(str))
    content = table.to_csv(index=False).encode() + b"\n" * 2**20  # Large enough for a temporary file.
    first.upload({"name": "ward.csv", "mimeType": "text/csv", "buffer": content})
    first.shows("Cohort: ward.csv")
    tidy = first.download(first.page.get_by_role("tabpanel").get_by_role("button", name="Download as CSV").first)
    assert set(pd.read_csv(io.BytesIO(tidy))["id"]) == set(table["id"])
    first.go("Models")
    first.choose("Method", "Cox")
    first.click("Train")
    first.shows("Model: Cox on ward")
    first.click("Save")
    first.shows("Saved as")

    second.go("Models")
    second.shows(re.compile("Cohort: Mayo.*Model: Dynamic hazard on Mayo"))
    assert b"ward" not in second.download(second.page.get_by_role("button", name="Download as CSV"))
    [saved] = shared.home.rglob("*.dynsurv")
    assert saved.parents[2] == shared.home / "users"

    assert logged(shared, "Ends a job", 2)  # Training and validation.
    first.choose("Method", "Dynamic hazard")
    train_for_hours(first)
    first.page.reload()
    first.shows("Cohort: Mayo")
    assert logged(shared, "Ends a job", 3)
    assert b"Cox on ward" in first.download(first.page.get_by_role("button", name="Download as CSV"))

    first.page.get_by_role("button", name="Sign out").click()
    first.shows("Sign in to see")
    expect(first.main.get_by_text("Cohort")).to_have_count(0)

    before = saved.read_bytes()
    if os.name == "posix":
        train_for_hours(second)
        shared.process.send_signal(signal.SIGINT)
        assert shared.process.wait(30) == 0
    log = shared.log.read_text()
    assert saved.read_bytes() == before
    assert not re.search("Traceback|confidential|ward", log)
    assert set(re.findall("Calls (.*)", log)) == {"127.0.0.1"}
    written = {Path(path) for path in re.findall("Writes (.*)", log)} - {Path(os.devnull)}
    assert {path.parent for path in written} == {saved.parent, saved.parents[1] / "seen"}
