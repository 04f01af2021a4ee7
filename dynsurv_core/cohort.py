"""Patients' visits and outcomes."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import Any, Self

import numpy as np
import pandas as pd

from dynsurv_core.description import Covariate, Description, Kind

CENSORED = "censored"
SIMULATED_ID = "SIM-"
"""Starts each simulated patient's id, so that the cohort is known for simulated under any file name."""
ROLES = ("id", "time", "event_time", "event")


@dataclass(frozen=True, eq=False)
class Cohort:
    """Never changed in place, so whatever is computed from a cohort can be cached by its identity."""

    visits: pd.DataFrame
    """`id`, `time` and the covariates. A patient's rows are adjacent, in order of time, and precede any event."""
    outcomes: pd.DataFrame
    """`event_time` and `event`, indexed by id in the order of `visits`. Both are blank where the outcome is unknown."""
    description: Description
    origins: pd.Series | None = None
    """By id, the date at which a patient's `time` is zero, if the file had dates."""
    landmark: float | pd.Series | None = None
    """Set by `at`."""

    @classmethod
    def from_tidy(cls, table: pd.DataFrame, origins: pd.Series | None = None, **description: Any) -> Self:
        """From a table that is known to be sound; anything else goes through `intake.read`.

        Patients are sorted by id, so the order of the rows changes nothing.
        """
        patient, ids = pd.factorize(table["id"].astype(str))
        rank = np.argsort(np.lexsort((ids.to_numpy(), ids.str.len())))
        table = table.take(np.lexsort((table["time"], rank[patient]))).reset_index(drop=True)
        table = table.astype({"id": str, "time": float})
        columns = {name: _typed(table[name]) for name in table if name not in ROLES}
        covariates = tuple(Covariate.named(name, _kind(column)) for name, column in columns.items())
        outcomes = table.reindex(columns=["id", "event_time", "event"]).drop_duplicates("id").set_index("id")
        return cls(
            visits=pd.DataFrame({"id": table["id"], "time": table["time"], **columns}, copy=False),
            outcomes=outcomes.astype({"event_time": float, "event": str}),
            description=Description(covariates=covariates, **description),
            origins=origins,
        )

    def __len__(self) -> int:
        return len(self.outcomes)

    def __repr__(self) -> str:
        return f"<Cohort of {len(self):,} patients and {len(self.visits):,} visits>"

    @property
    def ids(self) -> pd.Index:
        return self.outcomes.index

    @property
    def covariates(self) -> tuple[Covariate, ...]:
        return self.description.covariates

    @cached_property
    def causes(self) -> tuple[str, ...]:
        """The commonest first."""
        counts = self.outcomes["event"].value_counts().drop(CENSORED, errors="ignore")
        return tuple(sorted(counts.index, key=lambda cause: (-counts[cause], cause)))

    @cached_property
    def bounds(self) -> np.ndarray:
        """Patient i has the rows bounds[i]:bounds[i + 1] of `visits`."""
        ids = self.visits["id"]
        return np.append(np.flatnonzero(ids.ne(ids.shift())), len(ids))

    @property
    def visit_counts(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def times(self) -> np.ndarray:
        return self.visits["time"].to_numpy()

    @property
    def entry_times(self) -> np.ndarray:
        return self.times[self.bounds[:-1]]

    @property
    def landmarks(self) -> np.ndarray:
        """The time from which each patient's risk counts: the last visit, unless `at` named another."""
        return self.times[self.bounds[1:] - 1] if self.landmark is None else self._by_patient(self.landmark)

    @property
    def follow_up(self) -> np.ndarray:
        """Each patient's time from the first visit to the outcome."""
        return self.outcomes["event_time"].to_numpy() - self.entry_times

    def at(self, landmark: float | pd.Series) -> Self:
        """The past of those still at risk at one time, or at a time of their own (a series by id).

        Their outcomes stay attached, for scoring. A patient with no known outcome counts as at risk.
        """
        moment = self._by_patient(landmark)
        at_risk = (self.entry_times <= moment) & ~(self.outcomes["event_time"].to_numpy() <= moment)
        past = self.times <= np.repeat(np.where(at_risk, moment, -np.inf), self.visit_counts)
        visits = self.visits[past].reset_index(drop=True)
        return replace(self, visits=visits, outcomes=self.outcomes[at_risk], landmark=landmark)

    def take(self, patients: np.ndarray) -> Self:
        """Some of the patients, by a mask or by distinct positions."""
        positions = np.arange(len(self))[patients]
        rows = spans(self.bounds[positions], self.visit_counts[positions])
        visits = self.visits.take(rows).reset_index(drop=True)
        return replace(self, visits=visits, outcomes=self.outcomes.take(positions))

    def patient(self, patient_id: str) -> Self:
        return self.take(np.array([self.ids.get_loc(patient_id)]))

    def sample(self, most: int, seed: int = 0) -> Self:
        """At most that many patients, drawn at random."""
        if len(self) <= most:
            return self
        return self.take(np.sort(np.random.default_rng(seed).choice(len(self), most, replace=False)))

    def batches(self, visits: int) -> Iterator[Self]:
        """Whole patients, about that many visits at a time."""
        if len(self.visits) <= visits:
            yield self
            return
        cuts = np.unique(np.append(np.searchsorted(self.bounds, np.arange(0, len(self.visits), visits)), len(self)))
        for start, stop in pairwise(cuts):
            yield self.take(np.arange(start, stop))

    def without_outcomes(self) -> Self:
        return replace(self, outcomes=self.outcomes.iloc[:0].reindex(self.ids))

    def described(self, **changes: Any) -> Self:
        return replace(self, description=self.description.but(**changes))

    def tidy(self) -> pd.DataFrame:
        """One row a visit: id, time, event_time, event and the covariates."""
        table = self.visits.join(self.outcomes, on="id")
        return table[[*ROLES, *(covariate.name for covariate in self.covariates)]]

    def _by_patient(self, time: float | pd.Series) -> np.ndarray:
        return (
            time.reindex(self.ids).to_numpy(float) if isinstance(time, pd.Series) else np.full(len(self), time, float)
        )


def latest_flagged(flags: np.ndarray) -> np.ndarray:
    """For each row, the last flagged row up to it, or -1. Each column of a table is taken alone."""
    return np.maximum.accumulate(np.where(flags.T, np.arange(len(flags)), -1).T)


def spans(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """The ranges start:start + length, one after another."""
    return np.arange(lengths.sum()) + np.repeat(starts - (np.cumsum(lengths) - lengths), lengths)


def _typed(column: pd.Series) -> pd.Series:
    if pd.api.types.is_numeric_dtype(column):
        return column.astype(float)
    if isinstance(column.dtype, pd.CategoricalDtype) and column.cat.categories.dtype == "str":
        used = column.cat.remove_unused_categories()
        return used.cat.reorder_categories(sorted(used.cat.categories), ordered=False)
    return column.astype(str).astype("category")


def _kind(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return "categorical"
    values = column.to_numpy()
    return "binary" if ((values == 0) | (values == 1) | np.isnan(values)).all() else "numeric"
