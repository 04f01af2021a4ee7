"""The events' half of a joint model. For each cause, in each piece of the time since the first visit:

    log hazard = baseline[piece] + covariates @ log_ratios + (levels + slopes * time) @ links

The levels and slopes, or "lines", are not known. Each patient has several candidates for them, with the axes
(patients, candidates, 2 * links). A cause's coefficients are one row: the baseline's first value and its steps, the log
ratios, the links.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from dynsurv_core.estimators.hazards import exposure, hazards_from_risks, interval_of, quantile_grid

MOST_QUANTILES = 8
EVEN_PIECES = 8
ROUNDING = 1e-7
LARGEST_LOG_HAZARD = 15.0
LARGEST_STEP = 0.7
FIRST_VARIANCE, STEP_VARIANCE, RATIO_VARIANCE, LINK_VARIANCE = 100.0, 0.1, 0.05, 2.0
ALL_RATIOS_VARIANCE = 0.5
"""Many covariates share this between them at the start, or a small cohort would be learned by heart."""
LIKENESS = 2.0
"""How strongly the covariates' variances are drawn together."""


@dataclass(frozen=True, eq=False)
class Pieces:
    starts: np.ndarray
    middles: np.ndarray
    """The average time at risk within each piece. The lines are read there."""

    @classmethod
    def of(cls, follow_up: np.ndarray, cause: np.ndarray) -> Self:
        """Short where events crowd, and nowhere so long that a line moves far within one.

        Cuts lie just after recorded times, so that none splits a tick of a coarse clock or times that rounding parts.
        """
        events, times = follow_up[cause > 0], np.unique(follow_up)
        edges = np.append(quantile_grid(events, min(MOST_QUANTILES, int(np.sqrt(len(events))))), times[-1])
        parts = np.ceil(np.diff(edges) / times[-1] * EVEN_PIECES).astype(int)
        cuts = np.concatenate([np.linspace(edges[at], edges[at + 1], count, False) for at, count in enumerate(parts)])
        cuts = times[interval_of(cuts[1:] + ROUNDING, times)] + ROUNDING
        starts = np.append(0, cuts[(np.diff(cuts, prepend=-1) > ROUNDING) & (cuts < times[-1])])
        spent = exposure(follow_up, starts)
        return cls(starts, starts + (spent**2).sum(axis=0) / spent.sum(axis=0) / 2)


@dataclass(frozen=True, eq=False)
class Hazards:
    pieces: Pieces
    coefficients: np.ndarray
    """(causes, coefficients)"""
    covariates: np.ndarray
    lines: np.ndarray

    def parts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The baseline, the log ratios and the links, each with a row a cause."""
        pieces = len(self.pieces.starts)
        steps, ratios, links = np.split(self.coefficients, [pieces, pieces + self.covariates.shape[1]], axis=1)
        return np.cumsum(steps, axis=1), ratios, links

    def log_lines(self) -> tuple[np.ndarray, np.ndarray]:
        """The log hazard over the baseline at time 0, and its slope. Both are (causes, patients, candidates)."""
        _, ratios, links = self.parts()
        levels, slopes = (np.tensordot(links, half, (1, 2)) for half in np.split(self.lines, 2, axis=2))
        return (levels + (ratios @ self.covariates.T)[..., None]).astype(np.float32), slopes.astype(np.float32)

    def accrued(self, until: np.ndarray) -> np.ndarray:
        """The hazard accrued in each piece by those times: (causes, pieces, patients, candidates)."""
        levels, slopes = self.log_lines()
        spent = np.exp(self.parts()[0])[..., None] * exposure(until, self.pieces.starts).T
        accrued = slopes[:, None] * self.pieces.middles.astype(np.float32)[:, None, None]
        accrued += levels[:, None]
        accrued = _bounded_exp(accrued)
        accrued *= spent.astype(np.float32)[..., None]
        return accrued

    def forecast(self, chances: np.ndarray, now: np.ndarray, ends: np.ndarray) -> np.ndarray:
        """(patients, causes, intervals that end this long after `now`): the hazards of a mixture of the candidates.

        The riskier candidates leave first, so it is their risks that are averaged, and not their hazards.
        """
        (levels, slopes), baseline = self.log_lines(), np.exp(self.parts()[0])
        alive, gains, start = chances.astype(np.float32), [], now
        for end in ends:
            stop = now + end
            spent = baseline @ (exposure(stop, self.pieces.starts) - exposure(start, self.pieces.starts)).T
            accrued = _bounded_exp(levels + slopes * ((start + stop) / 2).astype(np.float32)[:, None])
            accrued *= spent.astype(np.float32)[..., None]
            total = np.maximum(accrued.sum(axis=0), 1e-30)
            leaving = alive * -np.expm1(-total)
            gains.append((accrued * (leaving / total)).sum(axis=2, dtype=float).T)
            alive, start = alive - leaving, stop
        return hazards_from_risks(np.cumsum(np.stack(gains, axis=2), axis=2), ends)


@dataclass(frozen=True, eq=False)
class Outcomes:
    follow_up: np.ndarray
    cause: np.ndarray
    """0 for censored."""

    def log_likelihood(self, hazards: Hazards, accrued: np.ndarray) -> np.ndarray:
        """(patients, candidates)"""
        log_likelihood = -accrued.sum(axis=(0, 1)).astype(float)
        (levels, slopes), ended = hazards.log_lines(), np.flatnonzero(self.cause)
        cause, piece = self.cause[ended] - 1, interval_of(self.follow_up[ended], hazards.pieces.starts)
        relative = levels[cause, ended] + slopes[cause, ended] * hazards.pieces.middles[piece, None]
        log_likelihood[ended] += hazards.parts()[0][cause, piece, None] + np.minimum(relative, LARGEST_LOG_HAZARD)
        return log_likelihood

    def expand(
        self, hazards: Hazards, cause: int, accrued: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The gradient and minus the Hessian of one cause's log likelihood, with these weights on the candidates."""
        middles, covariates, lines = hazards.pieces.middles, hazards.covariates, hazards.lines
        pieces, links = len(middles), lines.shape[2] // 2
        expected = (accrued * weights.astype(np.float32)).reshape(pieces, -1)
        levels, slopes = np.ascontiguousarray(lines.reshape(weights.size, 2, links).transpose(1, 2, 0), np.float32)
        # Each candidate's expected events, and those times the time and its square.
        plain, timed, squared = (middles ** np.arange(3)[:, None]).astype(np.float32) @ expected
        first, second = plain * levels + timed * slopes, timed * levels + squared * slopes
        counts = expected.reshape(pieces, *weights.shape).sum(axis=2).astype(float)
        values = first.reshape(links, *weights.shape).sum(axis=2).astype(float)
        reached = np.tri(pieces).T
        by_step = reached @ counts
        step_values = reached @ (expected @ levels.T + middles[:, None] * (expected @ slopes.T))
        curvature = np.block(
            [
                [reached * counts.sum(axis=1) @ reached.T, by_step @ covariates, step_values],
                [(by_step @ covariates).T, covariates.T * by_step[0] @ covariates, (values @ covariates).T],
                [step_values.T, values @ covariates, first @ levels.T + second @ slopes.T],
            ]
        )
        ended = self.cause == cause + 1
        piece = interval_of(self.follow_up[ended], hazards.pieces.starts)
        weight, line = weights[ended].sum(axis=1), np.einsum("pc,pcl->pl", weights[ended], lines[ended])
        value = line[:, :links] + line[:, links:] * middles[piece, None]
        observed = np.concatenate([reached[:, piece] @ weight, weight @ covariates[ended], value.sum(axis=0)])
        return observed - curvature[0], curvature


class Penalty:
    """A normal prior on each coefficient. Those of the baseline's steps and of the covariates are learned."""

    def __init__(self, causes: int, pieces: int, covariates: int, links: int) -> None:
        sizes = [1, pieces - 1, covariates, links]
        self.usual = min(RATIO_VARIANCE, ALL_RATIOS_VARIANCE / covariates)
        variances = np.repeat([FIRST_VARIANCE, STEP_VARIANCE, self.usual, LINK_VARIANCE], sizes)
        self.variances, self.own = np.tile(variances, (causes, 1)), np.ones((causes, covariates))
        self.steps, self.ratios = slice(1, pieces), slice(pieces, pieces + covariates)

    def of(self, coefficients: np.ndarray) -> float:
        return np.sum(coefficients**2 / self.variances) / 2

    def climb(self, cause: int, start: np.ndarray, gradient: np.ndarray, curvature: np.ndarray) -> np.ndarray:
        """One Newton step, shortened if it is too long to trust."""
        precision = 1 / self.variances[cause]
        step = np.linalg.solve(curvature + np.diag(precision), gradient - precision * start)
        return start + step / max(1, np.abs(step).max() / LARGEST_STEP)

    def learn(self, cause: int, estimate: np.ndarray, gradient: np.ndarray, curvature: np.ndarray) -> None:
        """MacKay's rule. A covariate's variance is one common to all, times a factor of its own."""
        variances = self.variances[cause]
        covariance = np.linalg.inv(curvature + np.diag(1 / variances))
        squares = (covariance @ (gradient + curvature @ estimate)) ** 2
        determined = np.clip(1 - covariance.diagonal() / variances, 0, 1)
        variances[self.steps] = (squares[self.steps].sum() + STEP_VARIANCE) / (determined[self.steps].sum() + 1)
        squares, determined = squares[self.ratios], determined[self.ratios]
        common = (np.sum(squares / self.own[cause]) + self.usual) / (determined.sum() + 1)
        self.own[cause] = (squares / common + LIKENESS) / (determined + LIKENESS)
        variances[self.ratios] = common * self.own[cause]


def _bounded_exp(log_hazards: np.ndarray) -> np.ndarray:
    """In place."""
    return np.exp(np.clip(log_hazards, -3 * LARGEST_LOG_HAZARD, LARGEST_LOG_HAZARD, out=log_hazards), out=log_hazards)
