"""A model to and from one safetensors file. It holds no pickle, so a stranger's model runs no code."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy

from dynsurv_core.card import Card
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import method_class
from dynsurv_core.estimators.histories import Column
from dynsurv_core.estimators.model import Model, Weights
from dynsurv_core.files import BUNDLE, data_folder, write_whole
from dynsurv_core.record import Record

FORMAT = 1
SUFFIX = ".dynsurv"
MOST_BYTES = 500_000_000
SHIPPED_FINGERPRINTS = BUNDLE / "models" / "seen"


class Header(Record):
    format: int
    card: Card
    columns: tuple[Column, ...]
    fingerprints: str | None
    """The name of the side file, which stays on the machine that trained the model."""


def to_bytes(model: Model) -> bytes:
    weights = {name: np.array(array, order="C") for name, array in model.weights.items()}
    header = Header(format=FORMAT, card=model.card, columns=model.columns, fingerprints=_side_file_name(model.seen))
    text = header.model_dump_json()
    return safetensors.numpy.save(weights | {"checksum": _checksum(text, weights)}, {"dynsurv": text})


def from_bytes(content: bytes, name: str) -> Model:
    unusable = InputError(f"{name} is not a DynSurv model, or is damaged. Save or download the model again.")
    try:
        weights = safetensors.numpy.load(content)
        text = json.loads(content[8 : 8 + int.from_bytes(content[:8], "little")])["__metadata__"]["dynsurv"]
        header = None if json.loads(text)["format"] > FORMAT else Header.model_validate_json(text)
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise unusable from error
    if header is None:
        raise InputError(f"{name} was saved by a newer DynSurv. Update DynSurv to open it.")
    if not np.array_equal(weights.pop("checksum", ()), _checksum(text, weights)):
        raise unusable
    model = method_class(header.card.method)(**header.card.settings)
    model.card, model.columns, model.weights = header.card, header.columns, weights
    model.seen = _read_side_file(header.fingerprints)
    return model


def save(model: Model, path: str | Path, force: bool = False, fingerprint_folder: Path | None = None) -> None:
    path = Path(path)
    check_destination(path, force)
    write_whole(path, to_bytes(model))
    if model.seen is not None:
        with suppress(InputError):  # Without the side file, the overlap with a cohort reads "unknown".
            folder = fingerprint_folder or data_folder() / "seen"
            write_whole(folder / str(_side_file_name(model.seen)), model.seen.astype("<u8").tobytes())


def check_destination(path: Path, force: bool) -> None:
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file for the model.")
    if path.exists() and not force:
        raise InputError(f"{path} exists already. Choose another name, or replace it with --force.")


def load(path: str | Path) -> Model:
    path = Path(path)
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path.name} is over {MOST_BYTES // 10**6} MB, so it is not a DynSurv model.")
        return from_bytes(path.read_bytes(), path.name)
    except OSError as error:
        raise InputError(f"The model {path} could not be read: {error.strerror}.") from error


def _checksum(header: str, weights: Weights) -> np.ndarray:
    """A damaged file must not give wrong risks."""
    digest = hashlib.sha256(header.encode(errors="replace"))
    for name in sorted(weights):
        digest.update(f"{name}{weights[name].dtype}{weights[name].shape}".encode() + weights[name].tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def _side_file_name(seen: np.ndarray | None) -> str | None:
    return None if seen is None else hashlib.sha256(seen.astype("<u8").tobytes()).hexdigest()[:32]


def _read_side_file(name: str | None) -> np.ndarray | None:
    """A stranger's file chooses the name, so it is compared with the names at hand and never joined to a path."""
    at_hand = (*(data_folder() / "seen").glob("*"), *SHIPPED_FINGERPRINTS.glob("*"))
    return next((np.fromfile(path, "<u8") for path in at_hand if path.name == name), None)
