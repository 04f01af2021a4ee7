import io
import logging

import pytest
from streamlit.runtime.media_file_manager import MediaFileManager
from streamlit.runtime.memory_media_file_storage import MemoryMediaFileStorage
from streamlit.testing.v1 import AppTest

from dynsurv_core.files import BUNDLE
from pages.shared import download_button


@pytest.mark.parametrize("where", ["page", "callback"])
def test_an_unforeseen_error_is_logged_by_kind_and_place_without_its_text(where, monkeypatch):
    def script(where):
        import streamlit as st

        from pages.shared.server import keep_data_in_memory

        def look_up():
            try:
                return {}[st.session_state["patient"]]
            except KeyError as error:
                raise ValueError(error) from error

        keep_data_in_memory()
        if st.button("Look up", on_click=look_up if where == "callback" else None):
            look_up()

    log, app = io.StringIO(), AppTest.from_function(script, args=(where,))
    monkeypatch.setattr(logging.getLogger("streamlit.error_util"), "handlers", [logging.StreamHandler(log)])
    app.session_state["patient"] = "confidential"
    assert app.run().button[0].click().run().exception
    assert "in look_up" in log.getvalue()
    assert "ValueError" in log.getvalue()
    assert "confidential" not in log.getvalue()


def test_large_downloads_that_differ_in_one_cell_are_not_taken_for_each_other(monkeypatch):
    storage, served = MemoryMediaFileStorage("/media"), []
    files = MediaFileManager(storage)

    def click(label, content, file_name, mime, *rest, **options):
        served.append(files.execute_deferred(files.add_deferred(content, mime, "here", file_name)))

    monkeypatch.setattr("streamlit.download_button", click)
    contents = [b"0" * 100_000 + cell + b"0" * 2_000_000 for cell in (b"1", b"2")]
    for content in contents:
        download_button("Download", content.decode, "tidy.csv", "text/csv")
    assert [storage.get_file(url.removeprefix("/media/")).content for url in served] == contents


@pytest.mark.parametrize("call", ["st.download_button", "st.cache_data", "unsafe_allow_html", "st.html", "Library("])
def test_pages_go_round_none_of_the_shared_safeguards(call):
    """Each of these would share something between users, or let their text act."""
    users = {path.name for path in (BUNDLE / "pages").rglob("*.py") if call in path.read_text("utf-8")}
    assert users == {"st.download_button": {"widgets.py"}, "Library(": {"workspace.py"}}.get(call, set())
