"""One cause, landmark and horizon: what happened to the patients at risk, and averages that allow for censoring."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from dynsurv_core.evaluation.estimate import Estimate

FEWEST_EVENTS = 5
TOO_FEW_EVENTS = f"Fewer than {FEWEST_EVENTS} events"
NOT_FOLLOWED = "Nobody was followed that long"


@dataclass(frozen=True, eq=False)
class Cell:
    """A row is a patient at a landmark. Rows come in rising order of time."""

    time: np.ndarray
    """From the landmark to the outcome."""
    censored: np.ndarray
    has_cause: np.ndarray
    horizon: float
    patient: np.ndarray
    """Each row's place among the cohort's patients."""
    patients: int

    def __len__(self) -> int:
        return len(self.time)

    def take(self, rows: np.ndarray) -> Self:
        arrays = {name: getattr(self, name)[rows] for name in ("time", "censored", "has_cause", "patient")}
        return replace(self, **arrays)

    @cached_property
    def case(self) -> np.ndarray:
        """An event exactly on the horizon counts."""
        return self.has_cause & (self.time <= self.horizon)

    @cached_property
    def events(self) -> int:
        return int(np.count_nonzero(np.bincount(self.patient[self.case])))

    @cached_property
    def size(self) -> int:
        """How many different patients the rows belong to."""
        return int(np.count_nonzero(np.bincount(self.patient)))

    @property
    def followed(self) -> bool:
        """Whether anything is known of those who are free of events just before the horizon."""
        return bool(self.time[-1] >= self.horizon or not self.censored[self.time == self.time[-1]].any())

    def total(self, values: np.ndarray | float = 1.0) -> Estimate:
        influence = np.bincount(self.patient, np.broadcast_to(values, len(self)), self.patients)
        return Estimate(float(influence.sum()), influence)

    def weighted_total(self, values: np.ndarray) -> Estimate:
        """As if nobody were censored. The influence includes that on the Kaplan-Meier weights."""
        weighted, (lost, exposed, first_later, passed) = self.weights * values, self._censorings
        # A censoring's step enters the weight of every row that outlasts it.
        resting = np.append(np.cumsum(weighted[::-1])[::-1], 0)[first_later] / np.maximum(exposed - lost, 1)
        influence = weighted - np.append(0, np.cumsum(resting * lost / exposed))[passed]
        influence[self._lost] += resting[passed[self._lost] - 1]
        return self.total(influence)

    @cached_property
    def observed(self) -> Estimate:
        """The share with the cause by the horizon; equal to the Aalen-Johansen estimate."""
        return self.weighted_total(self.case) / self.total()

    @cached_property
    def weights(self) -> np.ndarray:
        """The inverse of the chance of staying uncensored; 0 for those censored by the horizon."""
        lost, exposed, _, passed = self._censorings
        uncensored = np.append(1.0, np.cumprod(1 - lost / exposed))[passed]
        return np.divide(1, uncensored, out=np.zeros(len(self)), where=~self._lost)

    @cached_property
    def _lost(self) -> np.ndarray:
        """If the study closes exactly on the horizon, those who reach its end were followed to the horizon."""
        closes = self.time[-1] == self.horizon
        return self.censored & (self.time < self.horizon if closes else self.time <= self.horizon)

    @cached_property
    def _censorings(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """For each time of censoring: how many were lost, how many could have been, and the first later row.

        Then, for each row, how many of those times it was exposed to. An event precedes a censoring at the same time.
        """
        times, lost = np.unique(self.time[self._lost], return_counts=True)
        first_later = np.searchsorted(self.time, times, "right")
        passed = np.searchsorted(times, self.time, "left") + self._lost
        return lost, len(self) - first_later + lost, first_later, passed
