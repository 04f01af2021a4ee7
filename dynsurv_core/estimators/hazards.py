"""Cause-specific hazards that are constant within intervals of the time since the landmark.

Every method answers in this form, with the axes (landmarks, causes, intervals). Risks computed from it lie in 0..1,
never fall as the horizon grows and sum to at most 1, whatever the method. A grid is the start of each interval: the
first is 0, and the last interval has no end.
"""

import numpy as np


def quantile_grid(event_times: np.ndarray, intervals: int) -> np.ndarray:
    """At most that many intervals, with about equal numbers of events."""
    cuts = np.quantile(event_times, np.arange(1, intervals) / intervals, method="inverted_cdf")
    return np.unique(np.append(0.0, cuts[cuts < event_times.max()]))


def interval_of(time: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """An interval includes its end, as a horizon does."""
    return np.maximum(np.searchsorted(grid, time, side="left") - 1, 0)


def exposure(time: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """How much of each interval has passed by each time: (times, intervals)."""
    return np.clip(time[:, None] - grid, 0, np.append(np.diff(grid), np.inf))


def incidence(hazards: np.ndarray, grid: np.ndarray, horizons: np.ndarray) -> np.ndarray:
    """The risk of each cause by each horizon: (..., causes, intervals) to (..., causes, horizons)."""
    # Cut at the horizons too, so that each risk is a sum of whole pieces.
    edges = np.union1d(grid[grid < horizons.max()], np.append(0, horizons))
    # NumPy's loops run along the last axis, so the short ones go in front: (pieces, causes, landmarks).
    rates = hazards.reshape(-1, *hazards.shape[-2:]).T.take(interval_of(edges[1:], grid), axis=0)
    rates *= np.diff(edges).astype(hazards.dtype)[:, None, None]
    total = np.maximum(rates.sum(axis=1, keepdims=True), 1e-30)
    earlier = np.tri(len(rates), k=-1, dtype=hazards.dtype)
    rates *= np.exp(-np.tensordot(earlier, total, 1)) * -np.expm1(-total) / total
    risks = np.tensordot((edges[1:] <= horizons[:, None]).astype(hazards.dtype), rates, 1)
    return np.minimum(risks, 1).T.reshape(*hazards.shape[:-1], len(horizons))


def hazards_from_risks(risks: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The hazards that give these risks (landmarks, causes, ends) at the ends of the intervals.

    Their grid is 0 and all but the last of `ends`. Where the risks would sum above 1, the causes share what is left.
    """
    gained = np.maximum(np.diff(risks, axis=2, prepend=0), 0).astype(float)
    total = gained.sum(axis=1, keepdims=True)
    free = np.maximum(1 - (np.cumsum(total, axis=2) - total), 1e-12)
    rate = -np.log1p(-np.minimum(total / free, 1 - 1e-9)) / np.diff(ends, prepend=0)
    return rate * gained / np.maximum(total, 1e-300)
