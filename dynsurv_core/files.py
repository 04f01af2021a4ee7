"""Where things live on disk, and how they are written."""

import os
import uuid
from pathlib import Path

from platformdirs import user_data_path

from dynsurv_core.errors import InputError

_PACKAGE = Path(__file__).parent
BUNDLE = _PACKAGE / "bundle" if (_PACKAGE / "bundle").is_dir() else _PACKAGE.parent
"""The folder of `app.py`, `pages`, `models` and `sample_data`: inside the package once installed, else the checkout."""


def data_folder() -> Path:
    """The user's own folder, for saved models."""
    return Path(os.environ.get("DYNSURV_HOME") or user_data_path("dynsurv", appauthor=False))


def write_whole(path: Path, content: bytes) -> None:
    """Write all of the content or, on a full disk or an interruption, leave the file as it was."""
    draft = path.with_name(f".{uuid.uuid4().hex}.part")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        try:
            with draft.open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
            draft.replace(path)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{path} could not be written: {error.strerror}.") from error
