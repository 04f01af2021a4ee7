"""Where things live on disk, and how they are written."""

import hashlib
import json
import os
import shutil
import uuid
from contextlib import suppress
from pathlib import Path

from platformdirs import user_data_path

from dynsurv_core.errors import InputError

_PACKAGE = Path(__file__).parent
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent
"""The folder of `app.py`, `pages`, `models` and `sample_data`: inside the package once installed, else the checkout."""


def data_folder() -> Path:
    """The folder of the account that runs DynSurv, for saved models."""
    return Path(os.environ.get("DYNSURV_HOME") or user_data_path("dynsurv", appauthor=False))


def user_folder(issuer: str, subject: str) -> Path:
    """The folder of one user who has signed in. Its name is a digest, so no text of theirs becomes a path."""
    return data_folder() / "users" / hashlib.sha256(json.dumps([issuer, subject]).encode()).hexdigest()[:32]


def write_whole(path: Path, content: bytes, replace: bool = True, private: bool = False) -> None:
    """Write all of the content or, on a full disk or an interruption, leave the file as it was.

    Without `replace`, a file that appears at any moment is kept. A `private` file is for this account alone.
    """
    try:
        if replace and path.exists() and not path.is_file():  # A pipe or a device, such as /dev/stdout.
            path.write_bytes(content)
            return
        target = Path(os.path.realpath(path))
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".{uuid.uuid4().hex}.part")
        try:
            draft.touch(0o600 if private else 0o666, exist_ok=False)
            with draft.open("wb") as file:
                with suppress(OSError):  # Replacing a file must not open it to more readers.
                    shutil.copymode(target, draft)
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            (os.replace if replace else _add)(draft, target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}.") from error


def _add(draft: Path, target: Path) -> None:
    """Either way, taking the name is one step that fails if the name is taken."""
    try:
        target.hardlink_to(draft)
    except OSError:  # Memory sticks and some network drives have no hard links.
        target.touch(exist_ok=False)
        draft.replace(target)
