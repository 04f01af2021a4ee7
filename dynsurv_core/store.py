"""A model to and from one safetensors file. It holds no pickle, so a stranger's model runs no code."""

import hashlib
import json
from contextlib import suppress
from pathlib import Path

import numpy as np
import safetensors.numpy

from dynsurv_core.card import Card
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import METHODS, method_class
from dynsurv_core.estimators.histories import Column
from dynsurv_core.estimators.model import Model, Weights
from dynsurv_core.files import BUNDLE, data_folder, write_whole
from dynsurv_core.record import Record
from dynsurv_core.soundness import require_sound

FORMAT = 1
SUFFIX = ".dynsurv"
MOST_BYTES = 500_000_000
MOST_HEADER_BYTES = 30_000_000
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


def from_bytes(content: bytes, name: str, home: Path | None = None) -> Model:
    """`home` is the folder whose side files count; by default, the data folder."""
    header, weights = _parse(content, name)
    kind = method_class(header.card.method)
    try:
        model = kind(**header.card.settings)
        model.card, model.columns, model.weights = header.card, header.columns, weights
        require_sound(model)
    except Exception as error:  # Arrays that do not belong together can fail in any way.
        raise InputError(f"{name} is damaged: its parts do not fit together. Train or download it again.") from error
    model.seen = _read_side_file(header.fingerprints, home)
    return model


def save(
    model: Model,
    path: str | Path,
    force: bool = False,
    home: Path | None = None,
    fingerprint_folder: Path | None = None,
) -> None:
    """A model that is saved with a `home` is for this account alone, as a side file always is."""
    path = Path(path)
    check_destination(path, force)
    write_whole(path, to_bytes(model), replace=force, private=home is not None)
    if model.seen is not None:
        with suppress(InputError):  # Without the side file, the overlap with a cohort reads "unknown".
            side_file = (fingerprint_folder or _side_files(home)) / str(_side_file_name(model.seen))
            write_whole(side_file, model.seen.astype("<u8").tobytes(), private=fingerprint_folder is None)


def check_destination(path: Path, force: bool) -> None:
    try:
        if path.is_dir():
            raise InputError(f"{path} is a folder. Name a file for the model.")
        if path.exists() and not force:
            raise InputError(f"{path} exists already. Choose another name, or replace it with --force.")
    except OSError as error:
        raise InputError(f"{path} cannot be written: {error.strerror}.") from error


def load(path: str | Path, home: Path | None = None) -> Model:
    return from_bytes(_read(Path(path)), Path(path).name, home)


def peek(path: Path) -> tuple[Card, Weights]:
    """Enough to list or recognise a model, without the time that it takes to make one."""
    header, weights = _parse(_read(path), path.name)
    return header.card, weights


def _read(path: Path) -> bytes:
    try:
        with path.open("rb") as file:
            start = file.read(9)
            # A safetensors file opens with the length of its JSON and a brace. Nothing else is read to its end.
            if not start.endswith(b"{") or path.stat().st_size > MOST_BYTES:
                raise _unusable(path.name)
            return start + file.read()
    except OSError as error:
        raise InputError(f"The model {path} could not be read: {error.strerror}.") from error


def _parse(content: bytes, name: str) -> tuple[Header, Weights]:
    if (length := int.from_bytes(content[:8], "little")) > MOST_HEADER_BYTES:
        raise _unusable(name)
    try:
        text = json.loads(content[8 : 8 + length])["__metadata__"]["dynsurv"]
        outline = json.loads(text)
        if not (newer := outline["format"] > FORMAT):
            weights = safetensors.numpy.load(content)
            if not np.array_equal(weights.pop("checksum"), _checksum(text, weights)):
                raise _unusable(name)
            newer = outline["card"]["method"] not in METHODS
        if not newer:
            return Header.model_validate_json(text), weights
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError) as error:
        raise _unusable(name) from error
    raise InputError(f"{name} was saved by a newer DynSurv. Update DynSurv to open it.")


def _unusable(name: str) -> InputError:
    return InputError(f"{name} is not a DynSurv model, or is damaged. Save or download the model again.")


def _checksum(header: str, weights: Weights) -> np.ndarray:
    """A damaged file must not give wrong risks."""
    digest = hashlib.sha256(header.encode(errors="replace"))
    for name in sorted(weights):
        digest.update(f"{name}{weights[name].dtype}{weights[name].shape}".encode() + weights[name].tobytes())
    return np.frombuffer(digest.digest(), np.uint8)


def _side_file_name(seen: np.ndarray | None) -> str | None:
    return None if seen is None else hashlib.sha256(seen.astype("<u8").tobytes()).hexdigest()[:32]


def _side_files(home: Path | None) -> Path:
    return (home or data_folder()) / "seen"


def _read_side_file(name: str | None, home: Path | None) -> np.ndarray | None:
    """A stranger's file chooses the name, so it is compared with the names at hand and never joined to a path."""
    for path in (*_side_files(home).glob("*"), *SHIPPED_FINGERPRINTS.glob("*")):
        with suppress(OSError):  # A damaged side file must not pass off a training patient as new.
            if path.name == name and _side_file_name(seen := np.fromfile(path, "<u8")) == name:
                return seen
    return None
