"""Cause-specific Cox regression on the last known values, with time counted from the landmark."""

import numpy as np
from pydantic import Field

from dynsurv_core.estimators.hazards import quantile_grid
from dynsurv_core.estimators.landmarking import LandmarkModel
from dynsurv_core.estimators.landmarks import Episodes, Followed
from dynsurv_core.estimators.model import Settings, Weights
from dynsurv_core.estimators.partial_likelihood import Regression, RiskSets
from dynsurv_core.progress import Progress, part

FAINT_RIDGE = 0.1
"""Enough to keep a hazard ratio finite when a level has no events, too little to narrow its interval."""
MOST_INTERVALS = 30


class CoxSettings(Settings):
    ridge: float | None = Field(None, ge=0)
    """The penalty on standardised coefficients. By default, training chooses one for each cause."""


class Cox(LandmarkModel):
    method = "cox"
    settings_class = CoxSettings

    def _fit_rows(
        self, inputs: np.ndarray, episodes: Episodes, followed: Followed, rng: np.random.Generator, progress: Progress
    ) -> Weights:
        centre, causes = inputs.mean(axis=0, dtype=float), len(self.causes)
        inputs = inputs - centre
        fits = [
            self._regressions(inputs, episodes, cause + 1, part(progress, cause / causes, (cause + 1) / causes))
            for cause in range(causes)
        ]
        coefficients = np.stack([shrunken.coefficients for shrunken, _ in fits])
        grid, baseline = baseline_hazards(episodes, inputs @ coefficients.T)
        return {
            "centre": centre,
            "coefficients": coefficients,
            "grid": grid,
            "baseline": baseline,
            "log_ratios": np.stack([plain.coefficients for _, plain in fits]),
            "log_ratio_covariance": np.stack([plain.covariance for _, plain in fits]),
        }

    def _regressions(
        self, inputs: np.ndarray, episodes: Episodes, cause: int, progress: Progress
    ) -> tuple[Regression, Regression]:
        """The fit that predicts best, and one for hazard ratios: a shrunken fit's intervals would be too narrow."""
        if not (episodes.cause == cause).any():
            return (Regression(np.zeros(inputs.shape[1]), np.zeros((inputs.shape[1],) * 2), 0),) * 2
        sets = RiskSets(episodes.remaining, episodes.cause == cause, episodes.weight)
        best = Regression.best(sets, inputs, episodes.patient, self.settings.ridge, progress)
        if self.settings.ridge is not None:
            return best, best
        return best, Regression.fit(sets, inputs, episodes.patient, FAINT_RIDGE, best.coefficients)

    def _hazards_of_rows(self, inputs: np.ndarray) -> np.ndarray:
        log_hazards = (inputs - self.weights["centre"]) @ self.weights["coefficients"].T
        return np.exp(log_hazards)[..., None] * self.weights["baseline"]


def baseline_hazards(episodes: Episodes, log_hazards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A grid, and the baseline (causes, intervals) for these log hazards (episodes in order of time, causes)."""
    sets = RiskSets(episodes.remaining, episodes.cause > 0, episodes.weight)
    edges, cumulative = cumulative_baselines(episodes, [sets] * log_hazards.shape[1], log_hazards)
    return edges[:-1], np.diff(cumulative) / np.diff(edges)


def cumulative_baselines(
    episodes: Episodes, risk_sets: list[RiskSets], log_hazards: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Times from 0, and each cause's cumulative baseline by them.

    A rare cause is averaged over longer stretches, so that its hazard is nowhere zero by chance.
    """
    curves = []
    for cause, (sets, log_hazard) in enumerate(zip(risk_sets, log_hazards.T, strict=True), start=1):
        counted = episodes.cause == cause
        intervals = min(int(np.sqrt(len(np.unique(episodes.patient[counted])))), MOST_INTERVALS)
        starts = quantile_grid(episodes.remaining[counted], intervals) if intervals else np.zeros(1)
        knots = np.append(starts, episodes.remaining[-1])
        curves.append((knots, sets.baseline(log_hazard, counted, knots) if intervals else np.zeros(2)))
    edges = np.unique(np.concatenate([knots for knots, _ in curves]))
    return edges, np.stack([np.interp(edges, *curve) for curve in curves])
