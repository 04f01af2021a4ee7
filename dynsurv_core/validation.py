"""What a model file keeps of its validation: figures about groups of patients, and the verdict drawn from them."""

from typing import Literal, NamedTuple

import pandas as pd

from dynsurv_core.record import Record

Basis = Literal["cross-validation", "later period", "other patients", "overlap unknown", "training patients"]
Standing = Literal["better", "worse", "no clear difference", "useful", "ranks only", "not useful", "unknown"]


class Score(NamedTuple):
    """The cause, landmark or horizon is None where the figure spans them all."""

    method: str
    cause: str | None
    landmark: float | None
    horizon: float | None
    metric: str
    value: float | None
    low: float | None
    high: float | None
    events: int
    patients: int
    note: str = ""
    """Why there is no value."""


class RiskGroup(NamedTuple):
    """A point of a calibration curve. A landmark of None pools them all."""

    method: str
    cause: str
    landmark: float | None
    horizon: float
    patients: int
    expected: float
    observed: float
    low: float
    high: float


class Threshold(NamedTuple):
    """A point of a decision curve. `flagged`, `caught` and `missed` are shares of all the patients at risk."""

    method: str
    cause: str
    landmark: float | None
    horizon: float
    threshold: float
    flagged: float
    caught: float
    missed: float
    net_benefit: float
    low: float
    high: float


class Validation(Record):
    line: str
    """The verdict in one sentence."""
    headline: str = ""
    details: tuple[str, ...] = ()
    standing: Standing = "unknown"
    miscalibrated: bool = False
    basis: Basis = "cross-validation"
    from_entry: bool = False
    """Whether the landmarks count from each patient's first visit, rather than on the cohort's clock."""
    scores: tuple[Score, ...] = ()
    """The method on which the verdict rests comes first."""
    calibration: tuple[RiskGroup, ...] = ()
    decisions: tuple[Threshold, ...] = ()

    def score_table(self) -> pd.DataFrame:
        return _table(self.scores, Score._fields).assign(basis=self.basis)

    def calibration_table(self) -> pd.DataFrame:
        return _table(self.calibration, RiskGroup._fields)

    def decision_table(self) -> pd.DataFrame:
        return _table(self.decisions, Threshold._fields)


def _table(rows: tuple[tuple[object, ...], ...], columns: tuple[str, ...]) -> pd.DataFrame:
    types = {"cause": "str"} | dict.fromkeys({"landmark", "horizon", "value", "low", "high"} & set(columns), "float")
    return pd.DataFrame(rows, columns=columns).astype(types)
