"""The models at hand: those that ship, and those that one user has saved."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pandas as pd

from dynsurv_core import store
from dynsurv_core.card import Card
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import METHODS
from dynsurv_core.estimators.model import Model, Weights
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
    home: Path | None = None
    """For a saved model, its owner's folder."""

    def load(self) -> Model:
        return store.load(self.path, self.home)


@dataclass(frozen=True)
class Library:
    """One user's saved models, with the side files that tell which patients those have seen."""

    home: Path = field(default_factory=data_folder)

    @property
    def folder(self) -> Path:
        return self.home / "models"

    def saved(self) -> list[Entry]:
        """The newest first."""
        changed = {}
        for path in self.folder.glob(f"*{store.SUFFIX}"):
            with suppress(OSError):  # Another tab may just have deleted it.
                changed[path] = path.stat().st_mtime
        return [self._entry(path) for path in sorted(changed, key=lambda path: -changed[path])]

    def save(self, model: Model, name: str) -> Entry:
        """Never replaces a model."""
        if not name.strip():
            raise InputError("Give the model a name.")
        if len(file_name(name).encode()) > LONGEST_FILE_NAME:
            raise InputError("That name is too long for a file. Choose a shorter one.")
        path = self.folder / file_name(name)
        if path.exists():
            raise InputError(f'A model is already saved as "{name.strip()}". Choose another name, or delete that one.')
        store.save(model, path, home=self.home)
        return self._entry(path)

    def open(self, content: bytes, name: str) -> Model:
        """An uploaded model file."""
        return store.from_bytes(content, name, self.home)

    def copies(self, model: Model) -> list[Entry]:
        """The entries, saved or shipped, whose files hold this model."""
        found = []
        for entry in (*self.saved(), *shipped()):
            with suppress(InputError):
                if _holds(model, *store.peek(entry.path)):
                    found.append(entry)
        return found

    def update(self, old: Model, new: Model) -> None:
        """Wherever the user has saved `old`, keep `new`: the same model, which has gained its validation."""
        for entry in self.copies(old):
            if not entry.sample:
                store.save(new, entry.path, force=True, home=self.home)

    def _entry(self, path: Path) -> Entry:
        return Entry(name_of(path.name), path, home=self.home)


def shipped() -> list[Entry]:
    """The first sample's default model comes first."""
    return [
        Entry(model_name(method, sample.name), sample.model_path(method), sample)
        for sample in SAMPLES.values()
        for method in SHIPPED_METHODS
    ]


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
            card, _ = store.peek(entry.path)
            verdict = card.validation.line if card.validation else "none"
            rows.append([*row, METHODS[card.method].label, card.training.patients, card.trained_on, verdict])
        except InputError as error:
            rows.append([*row, "unreadable", None, None, str(error)])
    return pd.DataFrame(rows, columns=["Name", "Kind", "Method", "Patients", "Trained", "Validation"])


def delete(entry: Entry) -> None:
    if entry.sample:
        raise InputError(f'"{entry.name}" ships with DynSurv and cannot be deleted.')
    try:
        entry.path.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"{entry.path} could not be deleted: {error.strerror}.") from error


def same(model: Model, other: Model) -> bool:
    return _holds(model, other.card, other.weights)


def _holds(model: Model, card: Card, weights: Weights) -> bool:
    return model.card == card and all(
        np.array_equal(array, weights.get(name, ())) for name, array in model.weights.items()
    )
