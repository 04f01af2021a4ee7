"""Files to a Cohort, with a report of what was found, changed and left out."""

import io
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from dynsurv_core.card import Card
from dynsurv_core.cohort import Cohort
from dynsurv_core.description import UNKNOWN_UNIT
from dynsurv_core.intake.findings import Ambiguity, Finding, Level, ScaleMismatch
from dynsurv_core.reading import Reading

__all__ = ["Ambiguity", "Finding", "Intake", "Level", "ScaleMismatch", "Upload", "read"]


class Upload(NamedTuple):
    name: str
    content: bytes


@dataclass(frozen=True)
class Intake:
    cohort: Cohort
    findings: tuple[Finding, ...]


def read(
    *sources: str | Path | Upload | pd.DataFrame,
    reading: Reading | None = None,
    like: Card | None = None,
    accept_scale: bool = False,
) -> Intake:
    """Read a tidy table. Judging it against a model is left to the caller: see `drift.check_drift`."""
    source, reading = sources[0], reading or Reading()
    if isinstance(source, pd.DataFrame):
        table, name = source, "Cohort"
    elif isinstance(source, Upload):
        table, name = pd.read_csv(io.BytesIO(source.content), dtype={"id": str, "event": str}), source.name
    else:
        table, name = pd.read_csv(source, dtype={"id": str, "event": str}), Path(source).name
    unit = reading.time_unit or (like.description.time_unit if like else UNKNOWN_UNIT)
    cohort = Cohort.from_tidy(table, name=name, time_unit=unit, reading=reading)
    return Intake(cohort.described(covariates=like.description.covariates) if like else cohort, ())
