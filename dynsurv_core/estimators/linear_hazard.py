"""One part of the default method: a regression of each cause's hazard on summaries of the history."""

import numpy as np

from dynsurv_core.estimators.hazards import exposure
from dynsurv_core.estimators.histories import Column, Histories
from dynsurv_core.estimators.landmarks import Episodes, Followed, Landmarks
from dynsurv_core.estimators.latest import CLOCK_INPUTS, clock_inputs, in_gaps
from dynsurv_core.estimators.model import Weights
from dynsurv_core.estimators.regression import Design, regress
from dynsurv_core.estimators.summaries import Summary, summaries, summary_layout
from dynsurv_core.profile import Profile
from dynsurv_core.progress import Progress, part

PRIOR_VARIANCE = {"level": 0.05, "below": 0.02, "above": 0.02, "far above": 0.05, "smoothed": 0.03}
PRIOR_VARIANCE |= {"tested": 0.03, "clock": 0.1}
OTHER_PRIOR_VARIANCE = 0.005
EVIDENCE = 1.1
"""The landmarks before one event tell a little more than one would, since each sees other values."""
LATE_DISCOUNT = 0.7
"""Interval b counts 1 / (1 + this * b): many landmarks share one late event, and their values are stale by then."""
RESAMPLES = 50
ESTIMATE, EVERY_FIT = slice(1), slice(None)
WARNING_RATIO = 1.25
VALUES_AT_ONCE = 200_000


class LinearHazard:
    """Its weights live in the model's own: "centre", "lateness", "baseline" and "slopes"."""

    def __init__(self, columns: tuple[Column, ...], training: Profile, weights: Weights) -> None:
        self.columns, self.training, self.weights = columns, training, weights

    def fit(
        self, followed: Followed, episodes: Episodes, fifth: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> np.ndarray:
        """Returns the log hazards at each landmark from a refit without its `fifth` of the patients."""
        grid, causes = self.weights["grid"], len(self.training.events)
        exposed = (episodes.weight[:, None] * exposure(episodes.remaining, grid)).astype(np.float32)
        inputs, lateness = self._inputs(followed.histories, episodes), self._lateness(followed.histories, episodes)
        mean = np.average(lateness, weights=exposed)
        spread = np.average((lateness - mean) ** 2, weights=exposed) ** 0.5
        self.weights["lateness"] = np.array([mean, max(spread, 0.05)], np.float32)
        self.weights["centre"] = np.append(inputs[:, :-1].mean(axis=0), 0).astype(np.float32)
        inputs -= self.weights["centre"]
        resamples = rng.poisson(1, (RESAMPLES, len(followed))).astype(np.float32)[:, episodes.patient]
        design = self._design(inputs, self.lateness(followed.histories, episodes), fifth, resamples)
        events, fits = episodes.events(causes, grid) * episodes.weight[:, None, None].astype(np.float32), []
        discount = 1 / (1 + LATE_DISCOUNT * np.arange(len(grid), dtype=np.float32))
        for cause in range(causes):
            # A patient's one event follows many landmarks. Kish's rule gives it the weight that its variance allows.
            each = np.bincount(episodes.patient, events[:, cause] @ discount)
            scale = discount * np.float32(EVIDENCE * each.sum() / (each @ each))
            share = part(progress, cause / causes, (cause + 1) / causes)
            fits.append(regress(design, scale * events[:, cause], scale * exposed, rng, share))
        self.weights["baseline"] = np.stack([fit.baseline for fit in fits], axis=1, dtype=np.float32)
        self.weights["slopes"] = np.stack([fit.slopes for fit in fits], axis=2, dtype=np.float32)
        return np.stack([fit.unseen for fit in fits], axis=1)

    def log_hazards(self, histories: Histories, landmarks: Landmarks, fits: slice = ESTIMATE) -> np.ndarray:
        """(fits, landmarks, causes, intervals)"""
        inputs, lateness = self._inputs(histories, landmarks), self.lateness(histories, landmarks)
        inputs -= self.weights["centre"]
        # In memory the landmarks come last, along which NumPy's loops run.
        now, later = np.tensordot(self.weights["slopes"][fits].T, inputs, (2, 1))
        terms = now + later * np.ascontiguousarray(lateness.T)[:, None, None]
        return (self.weights["baseline"][fits].T[..., None] + terms).transpose(2, 3, 1, 0)

    def warning_tests(self) -> list[str]:
        """The covariates whose mere measurement raises some cause's hazard, if together by `WARNING_RATIO` or more."""
        layout = summary_layout(self.columns)
        tests = [index for index, summary in enumerate(layout) if summary.kind == "tested"]
        slopes = self.weights["slopes"][0, tests, :, 0]
        telling = (slopes.sum(axis=0) >= np.log(WARNING_RATIO)) & (slopes >= slopes.max(axis=0, initial=0) / 4)
        return [self.columns[layout[index].column].covariate for index in np.compress(telling.any(axis=1), tests)]

    def lateness(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        """(landmarks, intervals): how old the last visit is by the middle of each interval, standardised."""
        mean, spread = self.weights["lateness"]
        return (self._lateness(histories, landmarks) - mean) / spread

    def _lateness(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        grid = self.weights["grid"]
        widths = np.diff(grid)
        middles = grid + np.append(widths, widths[-1] if len(widths) else 0) / 2
        waited = landmarks.time - histories.times[landmarks.visit]
        return in_gaps(waited[:, None] + middles, self.training).astype(np.float32)

    def _inputs(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        """The summaries, the clock and a constant. Summaries are made a few patients at a time, to spare memory."""
        inputs = np.ones((len(landmarks), len(summary_layout(self.columns)) + CLOCK_INPUTS + 1), np.float32)
        inputs[:, -1 - CLOCK_INPUTS : -1] = clock_inputs(histories, landmarks, self.training)
        patient = histories.patient[landmarks.visit]
        batch = histories.bounds[patient] // (VALUES_AT_ONCE // len(self.columns))
        for rows in (np.flatnonzero(batch == each) for each in np.unique(batch)):
            patients, owner = np.unique(patient[rows], return_inverse=True)
            some = histories.take(patients)
            visits = some.bounds[owner] + histories.position[landmarks.visit[rows]]
            inputs[rows, : -1 - CLOCK_INPUTS] = summaries(some, self.columns, visits)
        return inputs

    def _design(self, inputs: np.ndarray, lateness: np.ndarray, fifth: np.ndarray, resamples: np.ndarray) -> Design:
        clock = [Summary("clock", len(self.columns) + index) for index in range(CLOCK_INPUTS + 1)]
        kinds, column = map(np.array, zip(*summary_layout(self.columns), *clock, strict=True))
        return Design(
            inputs,
            lateness,
            variance=np.array([PRIOR_VARIANCE.get(kind, OTHER_PRIOR_VARIANCE) for kind in kinds]),
            kind=np.unique(kinds, return_inverse=True)[1],
            covariate=column,
            fades=np.isin(kinds, ["level", "clock"]),
            of_clock=kinds == "clock",
            only_raises=kinds == "tested",
            fifth=fifth,
            resamples=resamples,
        )
