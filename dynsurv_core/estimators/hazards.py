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
    rates = hazards[..., interval_of(edges[1:], grid)] * np.diff(edges).astype(hazards.dtype)
    total = np.maximum(rates.sum(axis=-2, keepdims=True), 1e-30)
    earlier = np.triu(np.ones((len(edges) - 1,) * 2, hazards.dtype), 1)
    gained = rates * (np.exp(-np.tensordot(total, earlier, 1)) * -np.expm1(-total) / total)
    return np.minimum(np.tensordot(gained, (edges[1:, None] <= horizons).astype(hazards.dtype), 1), 1)


def hazards_from_risks(risks: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """The hazards that give these risks (landmarks, causes, ends) at the ends of the intervals.

    Their grid is 0 and all but the last of `ends`. Where the risks would sum above 1, the causes share what is left.
    """
    gained = np.maximum(np.diff(risks, axis=2, prepend=0), 0).astype(float)
    total = gained.sum(axis=1, keepdims=True)
    free = np.maximum(1 - (np.cumsum(total, axis=2) - total), 1e-12)
    rate = -np.log1p(-np.minimum(total / free, 1 - 1e-9)) / np.diff(ends, prepend=0)
    return rate * gained / np.maximum(total, 1e-300)
