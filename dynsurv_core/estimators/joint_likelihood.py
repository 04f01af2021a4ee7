"""The likelihood that markers and events share, and its maximisation by accelerated EM.

Given what is hidden of a patient, their markers and their outcome are independent. The hidden part is summed out over
a fixed list of candidates: integration nodes for `joint`, the classes for `latent-class-joint`.
"""

from dataclasses import dataclass
from itertools import count, pairwise
from typing import NamedTuple, Protocol

import numpy as np

from dynsurv_core.estimators.event_model import Hazards, Outcomes, Penalty, Pieces
from dynsurv_core.estimators.mixed_model import Measurements, Moments, Posterior, Trends
from dynsurv_core.progress import Progress, Step, part

WARM_UP_STEPS = 8
MOST_ROUNDS = 25
TOLERANCE = 1e-4
"""Estimation stops when a round gains less log likelihood than this for each patient."""


class Hidden(Protocol):
    """What links a patient's markers to their hazards."""

    @property
    def links(self) -> int: ...

    def candidates(self, posterior: Posterior) -> tuple[np.ndarray, np.ndarray]:
        """Their lines, and their log likelihood given the markers alone (patients, candidates)."""

    def moments(self, posterior: Posterior, lines: np.ndarray, weights: np.ndarray) -> Moments:
        """Of the effects, under these weights on the candidates."""


class Estimate(NamedTuple):
    trends: Trends
    coefficients: np.ndarray

    def flat(self) -> np.ndarray:
        return np.concatenate([array.ravel() for array in (*self.trends, self.coefficients)])

    def like(self, flat: np.ndarray) -> "Estimate":
        arrays = (*self.trends, self.coefficients)
        parts = np.split(flat, np.cumsum([array.size for array in arrays])[:-1])
        *trends, coefficients = (part.reshape(array.shape) for part, array in zip(parts, arrays, strict=True))
        return Estimate(Trends(*trends), coefficients)


@dataclass(frozen=True, eq=False)
class Likelihood:
    hidden: Hidden
    measured: Measurements
    covariates: np.ndarray
    outcomes: Outcomes
    pieces: Pieces
    weight: np.ndarray
    """How many patients each one stands for."""

    def maximise(self, starts: list[Trends], causes: int, progress: Progress) -> Estimate:
        """The highest peak that these starts lead to."""
        shares = pairwise(np.linspace(0, 1, len(starts) + 1))
        peaks = [
            self._climb(start, causes, part(progress, *share)) for start, share in zip(starts, shares, strict=True)
        ]
        return max(peaks, key=lambda peak: peak[0])[1]

    def _climb(self, start: Trends, causes: int, progress: Progress) -> tuple[float, Estimate]:
        """The first steps also learn the penalties. Later rounds take two steps and leap along their path (SQUAREM)."""
        penalty = Penalty(causes, len(self.pieces.starts), self.covariates.shape[1], self.hidden.links)
        estimate, steps = Estimate(start, np.zeros_like(penalty.variances)), count(1)
        events = np.bincount(self.outcomes.cause, self.weight, causes + 1)[1:]
        estimate.coefficients[:, 0] = np.log(events / (self.weight @ self.outcomes.follow_up))

        def step(estimate: Estimate, learn: bool = False) -> tuple[float, Estimate]:
            progress(Step(1 - 0.95 ** next(steps), "Fitting the markers and the events together"))
            return self.step(estimate, penalty, learn)

        for done in range(WARM_UP_STEPS):
            _, estimate = step(estimate, learn=done > 0)
        reach, before = 4.0, -np.inf
        for _ in range(MOST_ROUNDS):
            height, once = step(estimate)
            if height - before < TOLERANCE * self.weight.sum():
                break
            floor, twice = step(once)
            pace = once.flat() - estimate.flat()
            bend = twice.flat() - once.flat() - pace
            leap = np.clip(np.sqrt(pace @ pace / (bend @ bend + 1e-30)), 1, reach)
            landed, after = step(estimate.like(estimate.flat() + 2 * leap * pace + leap**2 * bend))
            estimate, reach = (after, min(2 * reach, 32)) if landed >= floor else (twice, max(leap / 2, 1))
            before = height
        return height, estimate

    def step(self, estimate: Estimate, penalty: Penalty, learn: bool = False) -> tuple[float, Estimate]:
        """The penalised log likelihood of this estimate, and a better estimate."""
        posterior = estimate.trends.posterior(self.measured, self.covariates)
        lines, log_likelihood = self.hidden.candidates(posterior)
        hazards = Hazards(self.pieces, estimate.coefficients, self.covariates, lines)
        accrued = hazards.accrued(self.outcomes.follow_up)
        chances, log_totals = normalised(log_likelihood + self.outcomes.log_likelihood(hazards, accrued))
        height = self.weight @ log_totals - estimate.trends.penalty() - penalty.of(estimate.coefficients)
        weights, coefficients = chances * self.weight[:, None], []
        for cause, start in enumerate(estimate.coefficients):
            gradient, curvature = self.outcomes.expand(hazards, cause, accrued[cause], weights)
            if learn:
                penalty.learn(cause, start, gradient, curvature)
            coefficients.append(penalty.climb(cause, start, gradient, curvature))
        trends = Trends.fit(self.measured, self.covariates, self.hidden.moments(posterior, lines, weights))
        return height, Estimate(trends, np.stack(coefficients))


def normalised(log_likelihood: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each candidate's chance, and the log of each patient's total. No chance is so small as to slow arithmetic."""
    top = log_likelihood.max(axis=1, keepdims=True)
    odds = np.exp(np.maximum(log_likelihood - top, -50))
    total = odds.sum(axis=1, keepdims=True)
    return odds / total, (top + np.log(total))[:, 0]
