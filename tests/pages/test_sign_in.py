"""Who is admitted. No server is started, so the addresses here are settings that nothing listens on."""

import re
import time
from unittest.mock import patch

import pytest
import streamlit as st
from streamlit import config
from streamlit.runtime.context import ContextProxy
from streamlit.runtime.secrets import Secrets
from streamlit.testing.v1 import AppTest
from streamlit.testing.v1.util import patch_config_options

from dynsurv_core.files import BUNDLE, data_folder, user_folder
from pages.shared.sign_in import AUTH_SETTINGS

PAGES = sorted(path.name for path in (BUNDLE / "pages").glob("*.py"))
AUTH = dict.fromkeys(AUTH_SETTINGS, "set")
USER = {"is_logged_in": True, "iss": "https://issuer.example", "sub": "one", "iat": time.time()}
NOT_SET_UP, SIGN_IN = "sign-in, which is not set up", "Sign in to see"


def gate():
    import streamlit as st

    from pages.shared.sign_in import admit

    st.text(admit())


def shown(app=None, auth=None, options=None):
    """All the text of the page."""
    app = app or AppTest.from_function(gate)
    app.secrets = {"auth": auth} if auth is not None else {}
    with patch_config_options(options or {}), patch("streamlit.get_option", config.get_option):
        app.run(timeout=60)
    assert not app.exception
    return " | ".join(
        str(each.label if each.type == "button" else each.value) for each in app.main if hasattr(each, "value")
    )


@pytest.mark.parametrize("address", ["127.0.0.1", "127.0.0.2", "::1", "localhost"])
def test_this_machine_alone_needs_no_sign_in(address):
    assert shown(options={"server.address": address}) == str(data_folder())


@pytest.mark.parametrize(
    "options",
    [
        *({"server.address": each} for each in (None, "", "0.0.0.0", "::", "192.0.2.1", "127.0.0.1.example", "ward")),
        *({"server.allowedHosts": each} for each in ([], ["*"], ["localhost", "dynsurv.example"])),
    ],
    ids=str,
)
def test_any_wider_reach_shows_nothing_without_sign_in(options):
    assert NOT_SET_UP in shown(options=options)
    assert SIGN_IN in shown(auth=AUTH, options=options)


def test_a_visitor_through_a_proxy_is_not_on_this_machine(monkeypatch):
    monkeypatch.setattr(ContextProxy, "headers", {"X-Forwarded-For": "192.0.2.1"})
    assert NOT_SET_UP in shown()


@pytest.mark.parametrize("auth", [{}, "yes", AUTH | {"cookie_secret": ""}], ids=["empty", "no table", "incomplete"])
def test_half_set_up_sign_in_shows_nothing_even_on_loopback(auth):
    assert NOT_SET_UP in shown(auth=auth)


def test_a_mistyped_secrets_file_shows_nothing_even_on_loopback(monkeypatch, tmp_path):
    (tmp_path / "secrets.toml").write_text('[auth]\nclient_secret = "unclosed')
    monkeypatch.setattr(st, "secrets", Secrets())
    assert NOT_SET_UP in shown(options={"secrets.files": [str(tmp_path / "secrets.toml")]})


@pytest.mark.parametrize("lack", [{"is_logged_in": False}, {"iss": None}, {"sub": ""}, {"iat": time.time() - 86400}])
def test_only_a_recent_sign_in_with_an_issuer_and_a_subject_counts(monkeypatch, lack):
    monkeypatch.setattr("streamlit.user_info._get_user_info", lambda: USER)
    assert shown(auth=AUTH) == str(user_folder(USER["iss"], USER["sub"]))
    monkeypatch.setattr("streamlit.user_info._get_user_info", lambda: USER | lack)
    assert SIGN_IN in shown(auth=AUTH)


@pytest.mark.parametrize("page", PAGES)
def test_every_page_is_closed_whether_reached_through_the_app_or_past_it(page):
    through = AppTest.from_file(BUNDLE / "app.py").switch_page(f"pages/{page}")
    assert shown(through, AUTH) == "DynSurv | Sign in to see patients and models. | Sign in"
    past = AppTest.from_file(BUNDLE / "pages" / page)
    assert re.fullmatch(f"DynSurv \\| [^|]*{NOT_SET_UP}[^|]*", shown(past, options={"server.address": "0.0.0.0"}))
    assert "workspace" not in through.session_state
    assert "workspace" not in past.session_state
