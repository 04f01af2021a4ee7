"""The geometry of the reports' charts. Positions are percentages of a chart's box, which the page's layout sizes."""

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

MOST_STEPS = 6
LABEL_HEIGHT = 8


@dataclass(frozen=True)
class Axis:
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]

    @classmethod
    def of_numbers(cls, low: float, high: float) -> Self:
        """With a margin either side, so that no point sits on the frame."""
        margin = 0.03 * (high - low) or 1
        low, high = low - margin, high + margin
        step = _round_step(high - low)
        values = step * np.arange(math.ceil(low / step), math.floor(high / step) + 1)
        return cls(low, high, tuple((value, f"{value:.10g}") for value in values))

    @classmethod
    def of_risks(cls, highest: float) -> Self:
        """From 0 to a round risk of at least 5%, so that a tiny risk does not fill the chart."""
        highest = min(max(highest, 0.05), 1)
        step = _round_step(highest)
        values = step * np.arange(math.ceil(highest / step - 1e-9) + 1)
        return cls(0, values[-1], tuple((value, f"{value:.0%}") for value in values))

    def across(self, value: float) -> float:
        return round(float(100 * (value - self.low) / (self.high - self.low)), 2)

    def down(self, value: float) -> float:
        return round(100 - self.across(value), 2)


@dataclass(frozen=True)
class Chart:
    x: Axis
    y: Axis

    def points(self, xs: Iterable[float], ys: Iterable[float]) -> str:
        """For a polyline or a polygon."""
        return " ".join(f"{self.x.across(x):g},{self.y.down(y):g}" for x, y in zip(xs, ys, strict=True))

    def end_labels(self, ys: Sequence[float]) -> Iterator[tuple[int, float]]:
        """Each line's position in `ys`, and a height for its label that clears the label below."""
        height = math.inf
        for index in np.argsort(ys):
            height = min(self.y.down(ys[index]), height - LABEL_HEIGHT)
            yield int(index), round(height, 2)


def people(risks: np.ndarray) -> np.ndarray:
    """How many of 100 have each cause: the percentages as they are printed, unless rounding takes them past 100."""
    counts = np.where(risks < 0.01, 0, (100 * risks).round().clip(max=99)).astype(int)
    while counts.sum() > 100:
        counts[np.argmax(np.where(counts > 1, counts - 100 * risks, -np.inf))] -= 1
    return counts


def _round_step(span: float) -> float:
    power = 10.0 ** math.floor(math.log10(span / MOST_STEPS))
    return next(digit * power for digit in (1, 2, 5, 10) if span / (digit * power) <= MOST_STEPS)
