"""The models at hand: those that ship, and those that the user has saved in the data folder."""

import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from dynsurv_core import store
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import METHODS
from dynsurv_core.estimators.model import Model
from dynsurv_core.files import data_folder
from dynsurv_core.samples import SAMPLES, SHIPPED_METHODS, Sample

LONGEST_FILE_NAME = 200
_UNSAFE = re.compile(r'(?i)[<>:"/\\|?*%\x00-\x1f]|^\.|^(?=(?:con|prn|aux|nul|com\d|lpt\d) *(?:\.|$)).')
"""What some file system would take for a folder, a hidden file or a device."""


@dataclass(frozen=True)
class Entry:
    name: str
    path: Path
    sample: Sample | None = None
    """For a shipped model, the cohort that it was trained on."""

    def load(self) -> Model:
        return store.load(self.path)


def folder() -> Path:
    return data_folder() / "models"


def shipped() -> list[Entry]:
    """The first sample's default model comes first."""
    return [
        Entry(model_name(method, sample.name), sample.model_path(method), sample)
        for sample in SAMPLES.values()
        for method in SHIPPED_METHODS
    ]


def saved() -> list[Entry]:
    """The newest first."""
    paths = sorted(folder().glob(f"*{store.SUFFIX}"), key=lambda path: -path.stat().st_mtime)
    return [Entry(name_of(path.name), path) for path in paths]


def model_name(method: str, cohort_name: str) -> str:
    return f"{METHODS[method].label} on {cohort_name}"


def file_name(name: str) -> str:
    """Any name makes one plain file name, from which `name_of` reads the name back."""
    return _UNSAFE.sub(lambda match: f"%{ord(match[0]):02X}", name.strip()) + store.SUFFIX


def name_of(file: str) -> str:
    return unquote(file.removesuffix(store.SUFFIX))


def listing(entries: list[Entry]) -> pd.DataFrame:
    """A row a model. A file that cannot be read says why, so that it can still be found and deleted."""
    rows = []
    for entry in entries:
        row: list[object] = [entry.name, "shipped" if entry.sample else "saved"]
        try:
            card = entry.load().card
            verdict = card.validation.line if card.validation else "none"
            rows.append([*row, METHODS[card.method].label, card.training.patients, card.trained_on, verdict])
        except InputError as error:
            rows.append([*row, "unreadable", None, None, str(error)])
    return pd.DataFrame(rows, columns=["Name", "Kind", "Method", "Patients", "Trained", "Validation"])


def save(model: Model, name: str) -> Entry:
    """Never replaces a model."""
    if not name.strip():
        raise InputError("Give the model a name.")
    if len(file_name(name).encode()) > LONGEST_FILE_NAME:
        raise InputError("That name is too long for a file. Choose a shorter one.")
    path = folder() / file_name(name)
    if path.exists():
        raise InputError(f'A model is already saved as "{name.strip()}". Choose another name, or delete that one.')
    store.save(model, path)
    return Entry(name.strip(), path)


def delete(entry: Entry) -> None:
    if entry.sample:
        raise InputError(f'"{entry.name}" ships with DynSurv and cannot be deleted.')
    try:
        entry.path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{entry.path} could not be deleted: {error.strerror}.") from error


def same(model: Model, other: Model) -> bool:
    return model.card == other.card and all(
        np.array_equal(array, other.weights.get(name, ())) for name, array in model.weights.items()
    )


def copies(model: Model) -> list[Entry]:
    """The entries whose files hold this model."""
    found = []
    for entry in (*saved(), *shipped()):
        with suppress(InputError):
            if same(model, entry.load()):
                found.append(entry)
    return found


def update(old: Model, new: Model) -> None:
    """Wherever the user has saved `old`, keep `new`: the same model, which has gained its validation."""
    for entry in copies(old):
        if not entry.sample:
            store.save(new, entry.path, force=True)
