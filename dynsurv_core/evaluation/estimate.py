"""A figure together with each patient's influence on it, from which its interval follows.

This is the jackknife over patients, in its infinitesimal form: a bootstrap that draws patient i `counts[i]` times
moves the figure by about `(counts - 1) @ influence`. Arithmetic carries the influence along, so a figure pooled over
cells, or a difference between two methods, allows for their sharing patients.
"""

from dataclasses import dataclass
from typing import Literal, Self

import numpy as np
from scipy.special import expit, logit, stdtrit

Scale = Literal["share", "ratio", "skill", "plain"]
"""The range of a figure: 0 to 1, above 0, below 1, or any."""


@dataclass(frozen=True, eq=False)
class Estimate:
    value: float
    influence: np.ndarray
    """By patient."""

    def __add__(self, other: Self) -> Self:
        return type(self)(self.value + other.value, self.influence + other.influence)

    def __sub__(self, other: Self) -> Self:
        return type(self)(self.value - other.value, self.influence - other.influence)

    def __mul__(self, other: Self | float) -> Self:
        if not isinstance(other, Estimate):
            return type(self)(self.value * other, self.influence * other)
        return type(self)(self.value * other.value, self.influence * other.value + other.influence * self.value)

    def __truediv__(self, other: Self) -> Self:
        divisor = other.value or np.nan
        value = self.value / divisor
        return type(self)(value, (self.influence - value * other.influence) / divisor)

    @property
    def error(self) -> float:
        return float(np.linalg.norm(self.influence))

    def interval(self, scale: Scale, count: int) -> tuple[float, float]:
        """The 95% interval. `count` is how many patients the figure mainly rests on, as a rule those with the event."""
        count = max(count, 2)
        quantile = float(stdtrit(count - 1, 0.975))
        if scale == "share":
            return _share_interval(self.value, quantile * self.error, count)
        if scale == "ratio":
            factor = float(np.exp(quantile * self.error / self.value)) if self.value > 0 else 1.0
            return self.value / factor, self.value * factor
        low, high = self.value + self._skewed(quantile) * self.error
        return float(low), float(min(high, 1) if scale == "skill" else high)

    def _skewed(self, quantile: float) -> np.ndarray:
        """Where a few patients pull one way, that side reaches further, by the acceleration of Efron's BCa interval."""
        acceleration = (self.influence**2 @ self.influence) / (6 * self.error**3) if self.error > 1e-12 else 0
        shifted = acceleration + np.array([-quantile, quantile])
        low, high = shifted / (1 - np.minimum(acceleration * shifted, 0.5)) ** 2
        return np.array([min(low, -quantile), max(high, quantile)])


def _share_interval(share: float, reach: float, count: int) -> tuple[float, float]:
    if 1e-9 < share < 1 - 1e-9:
        low, high = expit(logit(share) + np.array([-reach, reach]) / (share * (1 - share)))
        return min(float(low), share), max(float(high), share)
    # None or all of them: no patient has any influence, so the exact binomial bound stands in.
    bound = 0.025 ** (1 / count)
    return (0.0, 1 - bound) if share < 0.5 else (bound, max(share, 1.0))
