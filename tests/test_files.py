import os
from pathlib import Path

import pytest

from dynsurv_core.errors import InputError
from dynsurv_core.files import data_folder, user_folder, write_whole

posix_only = pytest.mark.skipif(os.name != "posix", reason="Permission bits, links and pipes.")


def held(folder):
    return {each.name: each.read_bytes() for each in folder.iterdir()}


def raising(error):
    def fail(*_):
        raise error

    return fail


@pytest.mark.parametrize("hard_links", [True, False])
def test_a_file_that_appears_during_the_writing_is_kept(tmp_path, monkeypatch, hard_links):
    if not hard_links:
        monkeypatch.setattr(Path, "hardlink_to", raising(PermissionError(1, "Operation not permitted")))
    write_whole(tmp_path / "free", b"mine", replace=False)
    monkeypatch.setattr(os, "fsync", lambda _: (tmp_path / "taken").write_bytes(b"theirs"))
    with pytest.raises(InputError, match="exists"):
        write_whole(tmp_path / "taken", b"mine", replace=False)
    assert held(tmp_path) == {"free": b"mine", "taken": b"theirs"}


def test_an_interruption_leaves_the_earlier_file_and_no_draft(tmp_path, monkeypatch):
    write_whole(tmp_path / "file", b"earlier")
    monkeypatch.setattr(os, "fsync", raising(KeyboardInterrupt()))
    with pytest.raises(KeyboardInterrupt):
        write_whole(tmp_path / "file", b"later")
    assert held(tmp_path) == {"file": b"earlier"}


@posix_only
def test_a_private_file_stays_private_and_a_link_stays_a_link(tmp_path):
    write_whole(tmp_path / "file", b"earlier", private=True)
    (tmp_path / "link").symlink_to("file")
    write_whole(tmp_path / "link", b"later")
    assert held(tmp_path) == {"file": b"later", "link": b"later"}
    assert (tmp_path / "file").stat().st_mode & 0o777 == 0o600


@posix_only
def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    with os.fdopen(os.open(tmp_path / "pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_whole(tmp_path / "pipe", b"rows")
        assert reader.read() == b"rows"


def test_each_user_has_a_folder_of_their_own_whatever_they_are_called():
    users = [("a", "b"), ("a", "B"), ("c", "b"), ("ab", ""), ("a", "../../b"), ("a", "/etc"), ("a", "\0" * 999)]
    folders = {user_folder(*user) for user in users}
    assert len({folder.name.casefold() for folder in folders}) == len(users)
    assert all(folder.parent == data_folder() / "users" and folder.name.isalnum() for folder in folders)
