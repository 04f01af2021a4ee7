"""The markers' half of a joint model: each marker follows a line of the patient's own, and is measured with noise.

    marker = level + slope * time + noise
    (levels, slopes) ~ Normal(centre[class] + covariates @ shifts, root @ root.T)

A patient's levels and slopes, in that order, are their "effects".
"""

from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from dynsurv_core.estimators.histories import Histories

SHIFT_RIDGE = 30.0
PRIOR_PATIENTS, PRIOR_VARIANCE = 2.0, 0.1
"""The variances count this many imagined patients with this variance, which keeps them from 0."""


@dataclass(frozen=True, eq=False)
class Measurements:
    """All that the model needs of a history: sums over the values really measured. A blank adds nothing."""

    powers: np.ndarray
    """(histories, 3, markers): of 1, time and its square."""
    products: np.ndarray
    """(histories, effects): of value, and of value * time."""
    squares: np.ndarray
    """(histories, markers)"""

    @classmethod
    def up_to(cls, visits: np.ndarray, histories: Histories, markers: np.ndarray, times: np.ndarray) -> Self:
        known = ~histories.blank[:, markers]
        values, time = histories.values[:, markers].astype(float) * known, times[:, None]
        terms = np.hstack([known, known * time, known * time**2, values, values * time, values**2])
        sums = pd.DataFrame(terms).groupby(histories.patient).cumsum().to_numpy(float)[visits]
        powers, products, squares = np.split(sums, [3 * len(markers), 5 * len(markers)], axis=1)
        return cls(powers.reshape(len(visits), 3, len(markers)), products, squares)

    def take(self, rows: slice) -> Self:
        return type(self)(self.powers[rows], self.products[rows], self.squares[rows])

    def gram(self) -> np.ndarray:
        """(histories, effects, effects)"""
        count, _, markers = self.powers.shape
        blocks = self.powers[:, [[0, 1], [1, 2]]].transpose(0, 1, 3, 2)[..., None] * np.eye(markers)[:, None]
        return blocks.reshape(count, 2 * markers, 2 * markers)


class Posterior(NamedTuple):
    """What the markers alone say of each patient's effects: in each class, a normal distribution."""

    means: np.ndarray
    """(histories, classes, effects)"""
    covariance: np.ndarray
    """(histories, effects, effects)"""
    log_likelihood: np.ndarray
    """(histories, classes): of the markers and the class together."""


class Trends(NamedTuple):
    """The parameters. Any real values are valid, so that estimation may extrapolate them."""

    log_shares: np.ndarray
    """(classes)"""
    centres: np.ndarray
    """(classes, effects)"""
    shifts: np.ndarray
    """(covariates, effects)"""
    root: np.ndarray
    """(effects, effects)"""
    log_noise: np.ndarray
    """(markers): of the variance."""

    @classmethod
    def start(cls, centres: np.ndarray, covariates: int) -> Self:
        classes, effects = centres.shape
        noise = np.full(effects // 2, np.log(0.25))
        return cls(np.zeros(classes), centres, np.zeros((covariates, effects)), 0.7 * np.eye(effects), noise)

    def posterior(self, measured: Measurements, covariates: np.ndarray) -> Posterior:
        sharpness = np.exp(-self.log_noise)
        information, pull = measured.gram() * np.tile(sharpness, 2), measured.products * np.tile(sharpness, 2)
        precision = self._precision() + information
        covariance = np.linalg.inv(precision)
        expected = self.centres + (covariates @ self.shifts)[:, None]
        surprise = pull[:, None] - expected @ information
        move = surprise @ covariance
        deviance = (
            measured.squares @ sharpness
            + measured.powers[:, 0] @ (self.log_noise + np.log(2 * np.pi))
            + np.linalg.slogdet(precision)[1]
            + 2 * np.linalg.slogdet(self.root)[1]
        )[:, None] - (expected * (pull[:, None] + surprise) + move * surprise).sum(axis=2)
        log_shares = self.log_shares - np.logaddexp.reduce(self.log_shares)
        return Posterior(expected + move, covariance, log_shares - deviance / 2)

    def penalty(self) -> float:
        scatter = np.sum(self._precision() * _prior_scatter(self.shifts))
        noise = np.sum(self.log_noise + PRIOR_VARIANCE * np.exp(-self.log_noise))
        shares = np.sum(self.log_shares - np.logaddexp.reduce(self.log_shares))
        ridge = np.sum(self.centres @ self._precision() * self.centres) * PRIOR_VARIANCE
        return (scatter + ridge + PRIOR_PATIENTS * (2 * np.linalg.slogdet(self.root)[1] + noise)) / 2 - shares

    @classmethod
    def fit(cls, measured: Measurements, covariates: np.ndarray, moments: "Moments") -> Self:
        """The parameters that best explain effects with these moments."""
        members, totals, products = moments
        weight, total, classes = members.sum(axis=1), totals.sum(axis=1), members.shape[1]
        cross = members.T @ covariates
        gram = np.block(
            [
                [np.diag(members.sum(axis=0) + PRIOR_VARIANCE), cross],
                [
                    cross.T,
                    covariates.T * weight @ covariates + _ridge(covariates.shape[1]) * np.eye(covariates.shape[1]),
                ],
            ]
        )
        pull = np.vstack([totals.sum(axis=0), covariates.T @ total])
        means = np.linalg.solve(gram, pull)
        scatter = products.sum(axis=0) - pull.T @ means + _prior_scatter(means[:0])
        misfit = (measured.gram() * products).sum(axis=(0, 2)) - 2 * (measured.products * total).sum(axis=0)
        squares = weight @ measured.squares + misfit.reshape(2, -1).sum(axis=0)
        noise = (squares + PRIOR_PATIENTS * PRIOR_VARIANCE) / (weight @ measured.powers[:, 0] + PRIOR_PATIENTS)
        root = np.linalg.cholesky(scatter / (weight.sum() + PRIOR_PATIENTS))
        shares = (members.sum(axis=0) + 1) / (weight.sum() + classes)
        return cls(np.log(shares), means[:classes], means[classes:], root, np.log(noise))

    def _precision(self) -> np.ndarray:
        inverse = np.linalg.inv(self.root)
        return inverse.T @ inverse


class Moments(NamedTuple):
    """Expectations given a patient's markers and outcome, times the patient's weight."""

    members: np.ndarray
    """(patients, classes): of being in the class."""
    totals: np.ndarray
    """(patients, classes, effects): of that times the effects."""
    products: np.ndarray
    """(patients, effects, effects): of the effects' products."""


def _ridge(covariates: int) -> float:
    """However many the covariates, they are not expected to explain more than a third of the effects' variance."""
    return max(SHIFT_RIDGE, 2 * covariates)


def _prior_scatter(shifts: np.ndarray) -> np.ndarray:
    return _ridge(len(shifts)) * shifts.T @ shifts + PRIOR_PATIENTS * PRIOR_VARIANCE * np.eye(shifts.shape[1])
