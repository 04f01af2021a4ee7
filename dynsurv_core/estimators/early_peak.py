"""A correction for a hazard that peaks at the start of the clock, as it does after surgery or a transplant.

Most methods take the hazard to change smoothly with the landmark. A short peak follows only the very first landmarks,
so they spread it thinly over the later ones. Where training finds such a peak, the clock is cut into stretches. For
the landmarks of each, the hazard in each later stretch is multiplied by its observed over its expected events.
If the peak follows each patient's entry rather than a time on the cohort's clock, the clock here starts at entry.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from dynsurv_core.estimators.hazards import exposure, interval_of
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Episodes, Followed, Landmarks

EARLY_SHARE, FEWEST_EARLY = 0.1, 10
PEAK = 3.0
"""A cause peaks early if the rate of its first tenth of events, and at least ten, is this many times the later rate."""
STRETCHES = 10
IMAGINED_EVENTS = 0.5
"""Added to the observed and to the expected, so that no factor is 0 or infinite."""
CHANCE = 2.0
"""A gap between them with a smaller chi-square changes nothing, and a larger one counts the more the larger it is."""
MOST_PATIENTS, PATIENTS_AT_ONCE = 20_000, 500


@dataclass(frozen=True, eq=False)
class EarlyPeak:
    starts: np.ndarray
    """Of the stretches, on the clock. They grow by a constant factor, and the last has no end."""
    factors: np.ndarray
    """(the landmark's stretch, causes, stretches)"""
    from_entry: bool = False

    @classmethod
    def fit(
        cls,
        followed: Followed,
        hazards_of: Callable[[Histories, Landmarks], np.ndarray],
        grid: np.ndarray,
        rng: np.random.Generator,
    ) -> Self | None:
        """None unless a cause peaks early."""
        from_entry = (edges := _edges(followed, 0)) is None
        if (edges := _edges(followed, followed.entry) if from_entry else edges) is None:
            return None
        starts, causes = edges[:-1], followed.cause.max()
        observed, expected = np.full((2, STRETCHES, causes, STRETCHES), IMAGINED_EVENTS)
        for histories, episodes in _episodes(followed, edges, from_entry, rng):
            hazards, now = hazards_of(histories, episodes), _clock(histories, episodes, from_entry)
            own = _stretch_of(now, starts)
            reached = np.clip(np.append(starts, np.inf)[:, None] - now, 0, episodes.remaining)
            accrued = np.stack([np.einsum("lci,li->lc", hazards, exposure(times, grid)) for times in reached], axis=2)
            np.add.at(expected, own, np.diff(accrued))
            on_clock = replace(episodes, remaining=now + episodes.remaining)
            np.add.at(observed, own, on_clock.events(causes, starts))
        beyond_chance = 1 - CHANCE * expected / np.maximum((observed - expected) ** 2, CHANCE * expected)
        return cls(starts, (observed / expected) ** beyond_chance, from_entry)

    @classmethod
    def among(cls, weights: dict[str, np.ndarray]) -> Self | None:
        if "peak.starts" not in weights:
            return None
        starts, factors = weights["peak.starts"].reshape(STRETCHES), weights["peak.factors"]
        return cls(starts, factors, bool(weights["peak.from_entry"].item()))

    @property
    def weights(self) -> dict[str, np.ndarray]:
        return {
            "peak.starts": self.starts,
            "peak.factors": self.factors,
            "peak.from_entry": np.array([self.from_entry]),
        }

    def finer(self, grid: np.ndarray) -> np.ndarray:
        """The method's grid, cut where the stretches begin for a landmark at the start of the clock."""
        return np.union1d(grid, self.starts - self.starts[0])

    def clock(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        return _clock(histories, landmarks, self.from_entry)

    def corrected(self, hazards: np.ndarray, grid: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
        """(..., landmarks, causes, intervals), from the method's grid to the finer one. Landmarks are on `clock`."""
        finer, starts = self.finer(grid), self.starts - self.starts[0]
        edges = np.append(finer, 2 * finer[-1])
        # A landmark before any in training counts as the earliest.
        times = np.maximum(landmarks - self.starts[0], 0)[:, None] + edges
        passed = np.diff(exposure(times.ravel(), starts).reshape(*times.shape, STRETCHES), axis=1)
        shares = passed / np.maximum(passed.sum(axis=2, keepdims=True), 1e-300)
        factors = self.factors.reshape(STRETCHES, hazards.shape[-2], STRETCHES)[_stretch_of(landmarks, self.starts)]
        return hazards[..., interval_of(edges[1:], grid)] * (factors @ shares.mT)


def _clock(histories: Histories, landmarks: Landmarks, from_entry: bool) -> np.ndarray:
    return landmarks.time - from_entry * histories.times[histories.bounds[histories.patient[landmarks.visit]]]


def _stretch_of(landmarks: np.ndarray, starts: np.ndarray) -> np.ndarray:
    return np.searchsorted(starts[1:], landmarks, side="right")


def _edges(followed: Followed, zero: np.ndarray | float) -> np.ndarray | None:
    """Of the stretches, if any cause peaks early. With one visit each, the method's own grid shows a peak."""
    if (followed.histories.counts == 1).all():
        return None
    entry, end, ends = followed.entry - zero, followed.end - zero, []
    for cause in np.unique(followed.cause[followed.cause > 0]):
        times = np.sort(end[followed.cause == cause])
        count = max(FEWEST_EARLY, round(EARLY_SHARE * len(times)))
        if len(times) > count:
            early = np.maximum(np.minimum(end, times[count - 1]) - entry, 0).sum()
            later = np.sum(end - entry) - early
            if count * later > PEAK * (len(times) - count) * early:
                ends.append(times[count - 1])
    if not ends:
        return None
    origin = entry.min()
    return origin + np.append(0, np.geomspace(min(ends) - origin, end.max() - origin, STRETCHES))


def _episodes(
    followed: Followed, edges: np.ndarray, from_entry: bool, rng: np.random.Generator
) -> Iterator[tuple[Histories, Episodes]]:
    """For each patient at risk, one landmark in each stretch: at entry in the first, and anywhere in the others."""
    patients = rng.permutation(len(followed))[:MOST_PATIENTS]
    for start in range(0, len(patients), PATIENTS_AT_ONCE):
        some = followed.take(patients[start : start + PATIENTS_AT_ONCE])
        histories, into = some.histories, rng.random((len(some), STRETCHES)) * (np.arange(STRETCHES) > 0)
        own = edges + from_entry * some.entry[:, None]
        time = np.maximum(own[:, :-1] + into * np.diff(edges), some.entry[:, None])
        past = np.add.reduceat(histories.times[:, None] <= time[histories.patient], histories.bounds[:-1], dtype=int)
        visit, inside = histories.bounds[:-1, None] + past - 1, time < own[:, 1:]
        if len(episodes := some.episodes(visit[inside], time[inside], np.ones(inside.sum()))):
            yield histories, episodes
