"""Who may see a page. Only a dashboard that nobody beyond this machine can reach does without sign-in."""

import time
from collections.abc import Mapping
from ipaddress import ip_address
from pathlib import Path
from typing import Any, NoReturn

import streamlit as st
from streamlit.errors import StreamlitSecretNotFoundError

from dynsurv_core.files import data_folder, user_folder
from pages.shared.text import escape

AUTH_SETTINGS = ("redirect_uri", "cookie_secret", "client_id", "client_secret", "server_metadata_url")
PROXY_HEADERS = ("Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Real-IP")
LONGEST_SIGN_IN = 12 * 3600
"""In seconds. Streamlit's cookie lasts a month, which would outlive an account that the hospital has closed."""


def admit() -> Path:
    """The folder of the user's saved models. The page ends here unless they may see it."""
    auth = _auth_settings()
    if auth is None and _this_machine_only():
        return data_folder()
    if not (auth and all(auth.get(name) for name in AUTH_SETTINGS)):
        _turn_away(
            "This dashboard needs sign-in, which is not set up, so it shows nothing. Whoever runs it can start it "
            "for one computer with `dynsurv`, or complete `[auth]` in `.streamlit/secrets.toml` with "
            f"{', '.join(f'`{name}`' for name in AUTH_SETTINGS)}."
        )
    user: dict[str, Any] = st.user.to_dict()
    # Work in an open tab is not cut short.
    current = "workspace" in st.session_state or time.time() - user.get("iat", 0) < LONGEST_SIGN_IN
    if not (user.get("is_logged_in") is True and user.get("iss") and user.get("sub") and current):
        _turn_away("Sign in to see patients and models.", can_sign_in=True)
    return user_folder(user["iss"], user["sub"])


def signed_in() -> bool:
    return st.user.get("is_logged_in") is True


def sign_out_button() -> None:
    if signed_in():
        name = st.user.get("name") or st.user.get("email") or st.user.get("sub")
        st.button("Sign out", type="tertiary", help=f"Signed in as {escape(str(name))}", on_click=st.logout)


def is_loopback(address: str | None) -> bool:
    """No address at all means every interface."""
    try:
        return address == "localhost" or ip_address(address or "").is_loopback
    except ValueError:
        return False


def _this_machine_only() -> bool:
    """A reverse proxy reaches loopback too. It shows in the names that the server answers to, or in its headers."""
    names = st.get_option("server.allowedHosts") or [None]
    addresses = (st.get_option("server.address"), *names)
    return all(map(is_loopback, addresses)) and not any(header in st.context.headers for header in PROXY_HEADERS)


def _auth_settings() -> Mapping[str, Any] | None:
    """None if sign-in is not wanted. A secrets file that cannot be read may want it, so counts as incomplete."""
    try:
        auth = st.secrets.get("auth")
    except StreamlitSecretNotFoundError as error:
        return None if error.error_id == "no-secrets-found" else {}
    return auth if auth is None or isinstance(auth, Mapping) else {}


def _turn_away(message: str, can_sign_in: bool = False) -> NoReturn:
    st.session_state.clear()
    st.set_page_config(page_title="DynSurv")
    st.title("DynSurv", anchor=False)
    (st.info if can_sign_in else st.error)(message)
    if can_sign_in:
        st.button("Sign in", type="primary", on_click=st.login)
    st.stop()
