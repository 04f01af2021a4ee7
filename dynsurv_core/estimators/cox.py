"""Cause-specific Cox regression on the last known values, with time counted from the landmark."""

import numpy as np
from pydantic import Field

from dynsurv_core.estimators.hazards import exposure, quantile_grid
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Episodes, Followed, Landmarks
from dynsurv_core.estimators.latest import latest_inputs
from dynsurv_core.estimators.model import Model, Settings, Weights
from dynsurv_core.estimators.partial_likelihood import Regression, RiskSets
from dynsurv_core.progress import Progress, Step

RIDGES = tuple(4096 / 2.0**step for step in range(13))
FAINT_RIDGE = 0.1
"""Enough to keep a hazard ratio finite when a level has no events, too little to narrow its interval."""
LANDMARKS_A_PATIENT = 5
FEWEST_LANDMARKS, MOST_LANDMARKS = 6_000, 200_000
MOST_INTERVALS = 30


class CoxSettings(Settings):
    ridge: float | None = Field(None, ge=0)
    """The penalty on standardised coefficients. By default, training chooses one for each cause."""


class Cox(Model):
    method = "cox"
    settings_class = CoxSettings

    def _fit(self, followed: Followed, rng: np.random.Generator, progress: Progress) -> Weights:
        # With one visit each there is nothing to update, and the textbook model says all that landmarks could.
        from_visit = bool((followed.histories.counts == 1).all())
        count = int(np.clip(LANDMARKS_A_PATIENT * len(followed), FEWEST_LANDMARKS, MOST_LANDMARKS))
        episodes = followed.at_last_visits() if from_visit else followed.draw(count, rng)
        episodes = episodes.take(np.argsort(episodes.remaining, kind="stable"))
        inputs = latest_inputs(followed.histories, episodes, self.card.training).astype(float)
        centre = inputs.mean(axis=0)
        inputs -= centre
        fits = []
        for cause in range(1, len(self.causes) + 1):
            progress(Step((cause - 1) / len(self.causes), "Fitting the Cox model"))
            fits.append(self._regressions(inputs, episodes, cause))
        coefficients = np.stack([shrunken.coefficients for shrunken, _ in fits])
        grid, baseline = baseline_hazards(episodes, inputs @ coefficients.T)
        return {
            "from_visit": np.array([from_visit]),
            "centre": centre,
            "coefficients": coefficients,
            "grid": grid,
            "baseline": baseline,
            "log_ratios": np.stack([plain.coefficients for _, plain in fits]),
            "log_ratio_covariance": np.stack([plain.covariance for _, plain in fits]),
        }

    def _regressions(self, inputs: np.ndarray, episodes: Episodes, cause: int) -> tuple[Regression, Regression]:
        """The fit that predicts best, and one for hazard ratios: a shrunken fit's intervals would be too narrow."""
        start = np.zeros(inputs.shape[1])
        if not (episodes.cause == cause).any():
            return (Regression(start, np.zeros((len(start), len(start))), 0),) * 2
        sets = RiskSets(episodes.remaining, episodes.cause == cause, episodes.weight)
        if self.settings.ridge is not None:
            return (Regression.fit(sets, inputs, episodes.patient, self.settings.ridge, start),) * 2
        best = Regression.fit(sets, inputs, episodes.patient, RIDGES[0], start)
        for ridge in RIDGES[1:]:
            lighter = Regression.fit(sets, inputs, episodes.patient, ridge, best.coefficients)
            if lighter.held_out_likelihood < best.held_out_likelihood:
                break
            best = lighter
        return best, Regression.fit(sets, inputs, episodes.patient, FAINT_RIDGE, best.coefficients)

    def _hazards(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        baseline = self.weights["baseline"]
        if self.weights["from_visit"].item():
            at_visit = Landmarks(landmarks.visit, histories.times[landmarks.visit])
            baseline, landmarks = self._baseline_after(landmarks.time - at_visit.time), at_visit
        inputs = latest_inputs(histories, landmarks, self.card.training) - self.weights["centre"]
        return np.exp(inputs @ self.weights["coefficients"].T)[..., None] * baseline

    def _baseline_after(self, waited: np.ndarray) -> np.ndarray:
        """The baseline of those who have been free of events for that long since their visit."""
        edges = np.append(self.grid, self.card.training.longest_follow_up)
        knots = np.append(self.grid, edges[-1] + waited.max())
        cumulative = self.weights["baseline"] @ exposure(knots, self.grid).T
        shifted = np.stack([np.interp(waited[:, None] + edges, knots, each) for each in cumulative], axis=1)
        return np.diff(shifted) / np.diff(edges)


def baseline_hazards(episodes: Episodes, log_hazards: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A grid, and the baseline (causes, intervals) for these log hazards (episodes in order of time, causes).

    A rare cause is averaged over longer stretches, so that its hazard is nowhere zero by chance.
    """
    sets = RiskSets(episodes.remaining, episodes.cause > 0, episodes.weight)
    curves = []
    for cause, log_hazard in enumerate(log_hazards.T, start=1):
        counted = episodes.cause == cause
        intervals = min(int(np.sqrt(len(np.unique(episodes.patient[counted])))), MOST_INTERVALS)
        starts = quantile_grid(episodes.remaining[counted], intervals) if intervals else np.zeros(1)
        knots = np.append(starts, episodes.remaining[-1])
        curves.append((knots, sets.baseline(log_hazard, counted, knots)))
    edges = np.unique(np.concatenate([knots for knots, _ in curves]))
    return edges[:-1], np.stack([np.diff(np.interp(edges, *curve)) / np.diff(edges) for curve in curves])
