"""Penalised regression of one cause's hazard, with penalties that the data sets.

    log hazard = baseline[interval] + inputs @ now + lateness * (inputs @ later)

`lateness` measures, for each interval, how long ago the last visit will be by then, so effects may fade or grow.

Each coefficient has a normal prior. Its variance is a starting value times three learned factors: one for its kind
(level, highest so far, ...), one for its covariate and one of its own. The factors maximise the marginal likelihood by
MacKay's fixed-point rule, so one fit finds what a search over penalties would, and useless inputs shrink.
"""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import block_diag, cho_factor, cho_solve, lapack
from scipy.special import softmax

from dynsurv_core.progress import Progress, Step

NEWTON_STEPS = 6
PRIOR_UPDATES = 3
BASELINE_STEP_VARIANCE = 0.1
LATER_VARIANCE = 0.02
COMMON_FADING_VARIANCE = 0.04
SHUT_VARIANCE = 1e-8
SCALES, AMPLE_SCALE = 4.0 ** -np.arange(5), 0.3


@dataclass(frozen=True)
class Design:
    inputs: np.ndarray
    """(landmarks, inputs), centred but for a constant."""
    lateness: np.ndarray
    """(landmarks, intervals)"""
    variance: np.ndarray
    """Where each input's prior variance starts."""
    kind: np.ndarray
    covariate: np.ndarray
    fades: np.ndarray
    """Which inputs get a `later` coefficient of their own. All of them share one more, in proportion to `now`."""
    of_clock: np.ndarray
    only_raises: np.ndarray
    """Which inputs may not have a negative coefficient."""
    fifth: np.ndarray
    """Of each landmark's patient."""
    resamples: np.ndarray
    """(resamples, landmarks): how often each resample draws the landmark's patient."""


@dataclass(frozen=True)
class Coefficients:
    """Along the first axis come the estimate, then one refit for each resample."""

    baseline: np.ndarray
    """(fits, intervals)"""
    slopes: np.ndarray
    """(fits, inputs, 2): `now` and `later`."""
    unseen: np.ndarray
    """(landmarks, intervals): the log hazards from a refit without the landmark's fifth."""


def regress(
    design: Design, events: np.ndarray, exposure: np.ndarray, rng: np.random.Generator, progress: Progress
) -> Coefficients:
    """`events` and `exposure` are weighted, with the axes (landmarks, intervals)."""
    inputs, intervals = design.inputs.shape[1], events.shape[1]
    prior = _Prior(design, intervals)
    # The parameters: `now`, each own `later`, the common fading, the baseline.
    estimate = np.zeros(len(prior.variance) + 1 + intervals)
    estimate[-intervals:] = np.log(events.sum() / exposure.sum())
    for step in range(NEWTON_STEPS):
        now = estimate[:inputs] * ~design.only_raises
        fading = np.column_stack([design.inputs[:, design.fades], design.inputs @ now.astype(np.float32)])
        surface = _Surface(design, fading, events, exposure)
        curvature = surface.curvature(estimate)
        pull = surface.gradients(estimate, np.ones((1, len(events)), np.float32))[0] + curvature @ estimate
        if step == 0:
            prior.narrow(curvature, pull)
        for _ in range(PRIOR_UPDATES if 0 < step < NEWTON_STEPS - 1 else 0):
            prior.update(curvature, pull)
        target = cho_solve(cho_factor(curvature + prior.precision), pull)
        estimate = surface.climb(estimate, target, prior.precision)
        progress(Step((step + 1) / NEWTON_STEPS, "Weighing the covariates"))
    left_out = (design.fifth == np.arange(5)[:, None]).astype(np.float32)
    steps = cho_solve(cho_factor(0.8 * curvature + prior.precision), surface.gradients(estimate, left_out).T).T
    unseen = np.choose(design.fifth[:, None], [surface.log_hazards(estimate - step) for step in steps])
    # A refit is one Newton step from the estimate. Its prior gets a new centre too, or every refit would share
    # the estimate's shrinkage and the intervals would not allow for it. It is not narrowed: few events hide effects.
    prior.variance /= prior.narrowing
    pulls = surface.gradients(estimate, design.resamples - 1)
    pulls[:, : len(prior.variance)] += rng.normal(0, prior.variance**-0.5, (len(pulls), len(prior.variance)))
    fits = np.vstack([estimate, estimate + cho_solve(cho_factor(curvature + prior.precision), pulls.T).T])
    fits[:, :inputs] = np.where(design.only_raises, fits[:, :inputs].clip(0), fits[:, :inputs])
    later = now * fits[:, -intervals - 1, None]
    later[:, design.fades] += fits[:, inputs : -intervals - 1]
    return Coefficients(fits[:, -intervals:], np.stack([fits[:, :inputs], later], axis=2), unseen)


class _Prior:
    def __init__(self, design: Design, intervals: int) -> None:
        fading = design.fades.sum()
        self.variance = np.append(design.variance, np.full(fading, LATER_VARIANCE))
        self.groups = (
            np.append(design.kind, design.kind[design.fades] + design.kind.max() + 1),
            np.append(design.covariate, design.covariate[design.fades]),
            np.arange(len(self.variance)),
        )
        self.only_raises = np.flatnonzero(design.only_raises)
        self.of_clock = np.append(design.of_clock, design.of_clock[design.fades])
        self.factors = [np.ones(group.max() + 1) for group in self.groups]
        steps = np.diff(np.eye(intervals), axis=0)
        self.fixed = block_diag(1 / COMMON_FADING_VARIANCE, steps.T @ steps / BASELINE_STEP_VARIANCE)
        self.fixed += 1e-3 * np.eye(intervals + 1)

    @property
    def precision(self) -> np.ndarray:
        return block_diag(np.diag(1 / self.variance), self.fixed)

    def narrow(self, curvature: np.ndarray, pull: np.ndarray) -> None:
        """Start lower if the covariates as a whole show little effect, which `update` alone would fit to noise.

        The scale is a posterior mean, taken before any factor has been tuned. It is squared because the imagined
        coefficients, and those that chance favours, raise the variances again.
        """
        start, evidence = self.variance, []
        for scale in SCALES:
            self.variance = start * np.where(self.of_clock, 1, scale)
            root = cho_factor(curvature + self.precision)
            fit = pull @ cho_solve(root, pull) - np.log(self.variance).sum()
            evidence.append(fit / 2 - np.log(root[0].diagonal()).sum())
        scale = np.exp(softmax(evidence) @ np.log(SCALES))
        self.narrowing = np.where(self.of_clock, 1, min(1, scale / AMPLE_SCALE) ** 2)
        self.variance = start * self.narrowing

    def update(self, curvature: np.ndarray, pull: np.ndarray) -> None:
        """Each factor counts one imagined coefficient of the starting size, which keeps it from 0 and from infinity."""
        learned = len(self.variance)
        root = cho_factor(curvature + self.precision)
        estimate = cho_solve(root, pull)[:learned]
        determined = np.clip(1 - lapack.dpotri(root[0])[0].diagonal()[:learned] / self.variance, 0, 1)
        for group, factor in zip(self.groups, self.factors, strict=True):
            rest = self.variance / factor[group]
            factor[:] = (np.bincount(group, estimate**2 / rest) + 1) / (np.bincount(group, determined) + 1)
            self.variance = rest * factor[group]
        self.variance[self.only_raises[estimate[self.only_raises] < 0]] = SHUT_VARIANCE


@dataclass(frozen=True)
class _Surface:
    """The Poisson log likelihood as a function of the parameters."""

    design: Design
    fading: np.ndarray
    events: np.ndarray
    exposure: np.ndarray

    def log_hazards(self, estimate: np.ndarray) -> np.ndarray:
        now, later, baseline = np.split(
            estimate.astype(np.float32), [self.design.inputs.shape[1], -self.events.shape[1]]
        )
        log_hazards = (
            baseline + (self.design.inputs @ now)[:, None] + self.design.lateness * (self.fading @ later)[:, None]
        )
        return np.minimum(log_hazards, 40)

    def gradients(self, estimate: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """One for each way to count the landmarks: (ways, parameters)."""
        excess = self.events - self.exposure * np.exp(self.log_hazards(estimate))
        now, later = counts * excess.sum(1), counts * (excess * self.design.lateness).sum(1)
        return np.hstack([now @ self.design.inputs, later @ self.fading, counts @ excess], dtype=float)

    def curvature(self, estimate: np.ndarray) -> np.ndarray:
        """Minus the Hessian."""
        inputs, fading, lateness = self.design.inputs, self.fading, self.design.lateness
        expected = self.exposure * np.exp(self.log_hazards(estimate))
        late = expected * lateness
        scaled = inputs * np.sqrt(expected.sum(1, keepdims=True))
        cross = inputs.T @ np.hstack([fading * late.sum(1, keepdims=True), expected])
        fading_cross = fading.T @ np.hstack([fading * (late * lateness).sum(1, keepdims=True), late])
        rest = np.block([[fading_cross], [fading_cross[:, fading.shape[1] :].T, np.diag(expected.sum(0, float))]])
        curvature = np.block([[scaled.T @ scaled, cross], [cross.T, rest]])
        # Single precision would otherwise leave collinear inputs with a slightly negative curvature.
        return curvature + np.diag(1e-5 * curvature.diagonal())

    def climb(self, start: np.ndarray, target: np.ndarray, precision: np.ndarray) -> np.ndarray:
        """Towards the target, as far as improves the penalised likelihood."""

        def height(estimate: np.ndarray) -> float:
            log_hazards = self.log_hazards(estimate)
            likelihood = np.sum(self.events * log_hazards - self.exposure * np.exp(log_hazards), dtype=float)
            return likelihood - estimate @ precision @ estimate / 2

        floor = height(start) - 0.01
        tries = (start + (target - start) / 2**halvings for halvings in range(12))
        return next((estimate for estimate in tries if height(estimate) > floor), start)
