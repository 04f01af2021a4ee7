"""Why a patient's risk differs from the average: the SHAP contribution of each covariate's whole history.

Other patients' histories are first moved onto this patient's visit times, which is the contribution of `TIME`. They
are then turned into this patient's, one covariate at a time.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Horizons, Model
from dynsurv_core.explanation.shapley import CELLS, affordable_starts, walk
from dynsurv_core.explanation.trajectory import one_patient
from dynsurv_core.variants import names_of, reference_patients, values_of

TIME = "time"
"""The part that belongs to the clock and to the number and spacing of the visits. No covariate has this name."""
FEWEST_PATIENTS = 30
MOST_VISITS = 8000


@dataclass(frozen=True, eq=False)
class Background:
    """The visits whose average risk an explanation starts from."""

    cohort: Cohort
    from_training: bool
    """True if the file had too few patients, so that reference patients stand in for them."""
    horizons: tuple[float, ...]
    values: np.ndarray
    """(covariates, visits)"""
    risks: np.ndarray
    """(visits, causes, horizons)"""
    order: np.ndarray
    """The visits from the lowest risks to the highest, whichever the horizons."""

    def spread(self, count: int, seed: int) -> np.ndarray:
        """That many visits, one from each of as many equal parts of the range of risks."""
        places = (np.arange(count) + np.random.default_rng(seed).random(count)) / count
        return self.order[(places * len(self.order)).astype(int)]

    def histories(self, visits: np.ndarray, length: int) -> np.ndarray:
        """The history up to each visit, cut to a length or led in by its first values: (covariates, visits, length)."""
        rows = np.maximum(visits[:, None] + np.arange(1 - length, 1), self._first[visits, None])
        values = self.values[:, rows]
        values[:, :, 0] = self._last_known[:, rows[:, 0]]
        return values

    @cached_property
    def _first(self) -> np.ndarray:
        return np.repeat(self.cohort.bounds[:-1], self.cohort.visit_counts)

    @cached_property
    def _last_known(self) -> np.ndarray:
        return pd.DataFrame(self.values.T).groupby(self._first).ffill().to_numpy().T


@dataclass(frozen=True, eq=False)
class Contributions:
    patient: Cohort
    background: Background
    causes: tuple[str, ...]
    names: tuple[str, ...]
    """The covariates, then `TIME`."""
    parts: np.ndarray
    """(names, causes, horizons)"""
    base: np.ndarray
    """(causes, horizons): the average risk over the background's visits."""
    risk: np.ndarray
    """(causes, horizons): `base` and all the parts."""
    interval: np.ndarray | None
    """Of `risk`: (2, causes, horizons)."""

    def table(self, horizon: float) -> pd.DataFrame:
        """`cause, covariate, contribution, base, risk, risk_low, risk_high`, with each cause's largest first."""
        at = self.background.horizons.index(horizon)
        table = parts_table(self.causes, self.names, self.parts[:, :, at])
        low, high = (np.nan, np.nan) if self.interval is None else self.interval[:, :, at]
        ends = {"base": self.base[:, at], "risk": self.risk[:, at], "risk_low": low, "risk_high": high}
        return table.join(pd.DataFrame(ends, self.causes), on="cause")


def background(model: Model, cohort: Cohort, horizons: Horizons) -> Background:
    """It serves every patient of the cohort, and more horizons cost next to nothing more."""
    horizons, few = model.check_horizons(horizons), len(cohort) < FEWEST_PATIENTS
    most = max(FEWEST_PATIENTS, MOST_VISITS * len(cohort) // max(1, len(cohort.visits)))
    cohort = reference_patients(model) if few else cohort.sample(most)
    risks = model.predict_every_visit(cohort, [*horizons, model.card.training.follow_up[50]])
    usual = risks[:, :, -1]
    order = np.argsort((usual / np.maximum(usual.mean(axis=0), 1e-12)).sum(axis=1).round(4), kind="stable")
    return Background(cohort, few, tuple(horizons.tolist()), values_of(model, cohort), risks[:, :, :-1], order)


def contributions(
    model: Model, patient: Cohort, background: Background, cells: int = CELLS, seed: int = 0
) -> Contributions:
    """For a cohort of one patient, at its landmark. `cells` bounds the work."""
    (risk,), ends = model.predict_with_interval(patient, background.horizons)
    visits = background.spread(affordable_starts(model, patient, cells), seed)
    shares = walk(model, patient, background.histories(visits, len(patient.visits)), risk, background.horizons, seed)
    weights = _weights(background.risks[visits], background.risks.mean(axis=0))
    base, parts = (weights * background.risks[visits]).sum(axis=0), (weights[:, None] * shares).sum(axis=0)
    parts = np.concatenate([parts, [risk - base - parts.sum(axis=0)]])
    interval = None if ends is None else ends[:, 0]
    return Contributions(patient, background, model.causes, (*names_of(model), TIME), parts, base, risk, interval)


def explain(model: Model, cohort: Cohort, patient_id: str, horizon: float) -> Contributions:
    """One patient at their last visit, against the average of the cohort."""
    return contributions(model, one_patient(cohort, patient_id), background(model, cohort, [horizon]))


def parts_table(causes: tuple[str, ...], names: tuple[str, ...], parts: np.ndarray) -> pd.DataFrame:
    """`cause, covariate, contribution` from (names, causes), with each cause's largest first."""
    order = np.argsort(-np.abs(parts), axis=0, kind="stable")
    return pd.DataFrame(
        {
            "cause": np.repeat(causes, len(names)),
            "covariate": np.array(names)[order.T.ravel()],
            "contribution": np.take_along_axis(parts, order, axis=0).T.ravel(),
        }
    )


def _weights(risks: np.ndarray, average: np.ndarray) -> np.ndarray:
    """The weights nearest to equal under which a few visits' risks have the average of them all."""
    apart = risks - risks.mean(axis=0)
    return 1 / len(risks) + apart * (average - risks.mean(axis=0)) / np.maximum((apart**2).sum(axis=0), 1e-14)
