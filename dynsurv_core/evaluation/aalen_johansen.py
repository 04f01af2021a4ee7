"""The share of patients who have had each cause by each time, with censoring and competing causes allowed for."""

from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True, eq=False)
class Incidence:
    times: np.ndarray
    """Each distinct time at which a patient's follow-up ends, in rising order."""
    risks: np.ndarray
    """(causes, times)"""
    at_risk: np.ndarray
    """How many were followed just before each time."""

    def at(self, times: np.ndarray | list[float]) -> np.ndarray:
        """(causes, times). An event exactly at a time counts; past the last follow-up the curves stay flat."""
        return np.pad(self.risks, ((0, 0), (1, 0)))[:, np.searchsorted(self.times, times, "right")]


def aalen_johansen(time: np.ndarray, cause: np.ndarray, causes: int, entry: np.ndarray | None = None) -> Incidence:
    """`cause` is 0 for censored, else 1 to `causes`. With `entry`, a patient is at risk in (entry, time]."""
    if entry is not None:
        time, cause, entry = (values[entry < time] for values in (time, cause, entry))
    times, step = np.unique(time, return_inverse=True)
    ends = np.bincount(cause * len(times) + step, minlength=(causes + 1) * len(times)).reshape(causes + 1, len(times))
    entered = len(time) if entry is None else np.searchsorted(np.sort(entry), times)
    leaving = ends.sum(axis=0)
    at_risk = entered - (np.cumsum(leaving) - leaving)
    hazards = ends[1:] / at_risk
    free_before = np.append(1.0, np.cumprod(1 - hazards.sum(axis=0)))[:-1]
    return Incidence(times, np.cumsum(free_before * hazards, axis=1), at_risk)
