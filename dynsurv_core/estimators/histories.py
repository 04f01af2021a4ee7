"""A cohort as the arrays that methods work on."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort, latest_flagged, spans
from dynsurv_core.intake.blanks import telling_blanks
from dynsurv_core.profile import Profile
from dynsurv_core.record import Record

MOST_LEVELS = 30
CLIP = 5.0
SELECTIVE_SHARE = 0.25
HINDSIGHT_ODDS_RATIO = 2.0


class Column(Record):
    """How one input is made from a covariate: a category's indicator, or a number, logged if skewed."""

    covariate: str
    level: str | None = None
    log_from: float | None = None
    """If set, the input is the log of the value's distance from this."""
    low: float = 0.0
    high: float = 1.0
    centre: float = 0.0
    spread: float = 1.0
    binary: bool = True
    changing: bool = False
    telling_blanks: bool = False
    """Whether its blanks predicted the outcome in training. A network must then not see which values are blank."""
    selective: bool = False
    """Whether it is a test that many patients in training never had. Only a covariate's first column says so."""

    def unscaled(self, values: pd.Series) -> np.ndarray:
        """Values beyond the training range count as its ends, since nothing is known of their risk."""
        numbers = np.clip(values.to_numpy(float), self.low, self.high)
        return numbers if self.log_from is None else np.log(numbers - self.log_from)


@dataclass(frozen=True, eq=False)
class Histories:
    """Holds no outcome, so a prediction cannot use one."""

    values: np.ndarray
    """(visits, columns), standardised. A blank holds the last known value, or else 0, the training average."""
    blank: np.ndarray
    """(visits, columns)"""
    times: np.ndarray
    bounds: np.ndarray
    """Patient i has the rows bounds[i]:bounds[i + 1]."""

    @classmethod
    def of(cls, cohort: Cohort, columns: tuple[Column, ...], profile: Profile) -> Self:
        values = np.empty((len(columns), len(cohort.visits)), np.float32)
        blank = np.empty(values.shape, bool)
        rows = np.arange(len(cohort.visits))
        first = np.repeat(cohort.bounds[:-1], cohort.visit_counts)
        for index, column in enumerate(columns):
            scaled = (_numbers(cohort, column, profile) - column.centre) / column.spread
            blank[index] = np.isnan(scaled)
            latest = np.maximum.accumulate(np.where(blank[index], first, rows))
            values[index] = np.clip(scaled, -CLIP, CLIP)[latest]
        values[np.isnan(values)] = 0
        return cls(np.ascontiguousarray(values.T), np.ascontiguousarray(blank.T), cohort.times, cohort.bounds)

    def __len__(self) -> int:
        return len(self.bounds) - 1

    @cached_property
    def counts(self) -> np.ndarray:
        return np.diff(self.bounds)

    @property
    def last(self) -> np.ndarray:
        """The row of each patient's last visit."""
        return self.bounds[1:] - 1

    @cached_property
    def patient(self) -> np.ndarray:
        """The patient of each visit."""
        return np.repeat(np.arange(len(self)), self.counts)

    @cached_property
    def position(self) -> np.ndarray:
        """How many of the patient's visits precede each visit."""
        return np.arange(len(self.times)) - self.bounds[self.patient]

    @cached_property
    def gap_before(self) -> np.ndarray:
        return np.where(self.position > 0, np.diff(self.times, prepend=0), 0)

    def measured_yet(self, columns: np.ndarray) -> np.ndarray:
        """(visits, these columns): whether the visit or an earlier one of the patient's has a value."""
        return latest_flagged(~self.blank[:, columns]) >= self.bounds[self.patient, None]

    def take(self, patients: np.ndarray) -> Self:
        return self._runs(self.bounds[patients], self.counts[patients])

    def up_to(self, visits: np.ndarray, most: int) -> Self:
        """One history for each of these visits, which ends with it and has at most that many visits."""
        counts = np.minimum(self.position[visits] + 1, most)
        return self._runs(visits + 1 - counts, counts)

    def _runs(self, starts: np.ndarray, counts: np.ndarray) -> Self:
        rows = spans(starts, counts)
        return type(self)(self.values[rows], self.blank[rows], self.times[rows], np.append(0, np.cumsum(counts)))


def learn_columns(cohort: Cohort, profile: Profile) -> tuple[Column, ...]:
    """The inputs, in order of name so that the file's order changes nothing. A constant covariate gives none."""
    columns, telling = [], telling_blanks(cohort)
    for name in sorted(profile.covariates):
        for index, column in enumerate(_unscaled_columns(cohort, name, profile)):
            blanks = {"telling_blanks": name in telling, "selective": index == 0 and _selective(cohort, column)}
            numbers = _numbers(cohort, column, profile)
            # A rare indicator is not blown up to unit variance: its few patients would then outweigh the penalty.
            spread = max(np.nanstd(numbers), 0.25 * (column.high - column.low) if column.binary else 0)
            columns.append(column.but(centre=np.nanmean(numbers), spread=spread, **blanks))
    return tuple(columns)


def _selective(cohort: Cohort, column: Column) -> bool:
    """Not if hindsight may be why a value is there: it has no date, or tends to come at the last visit."""
    known, first = cohort.visits[column.covariate].notna().to_numpy(), cohort.bounds[:-1]
    ever = np.logical_or.reduceat(known, first)
    if ever.mean() > 1 - SELECTIVE_SHARE or not (column.changing or (ever & ~known[first]).any()):
        return False
    before = np.cumsum(known) - known
    untested, last = before == np.repeat(before[first], cohort.visit_counts), np.zeros_like(known)
    last[cohort.bounds[1:] - 1] = True
    odds = [
        (np.sum(rows & last) + 0.5) / (np.sum(rows & ~last) + 0.5) for rows in (untested & known, untested & ~known)
    ]
    return bool(odds[0] <= HINDSIGHT_ODDS_RATIO * odds[1])


def _unscaled_columns(cohort: Cohort, name: str, profile: Profile) -> list[Column]:
    known = profile.covariates[name]
    column = Column(covariate=name, changing=known.changing)
    if len(known.levels) > 1:
        levels = known.levels[1:] if len(known.levels) == 2 else known.levels[:MOST_LEVELS]
        return [column.but(level=level) for level in levels]
    if not known.percentiles or known.percentiles[0] == known.percentiles[100]:
        return []
    values = cohort.visits[name].dropna().to_numpy()
    low, high = _sane_range(known.percentiles)
    values = np.clip(values, low, high)
    if ((values == low) | (values == high)).all():
        return [column.but(low=low, high=high)]
    column = column.but(low=low, high=high, binary=False)
    if low >= 0 and _skew(values) > 1:
        log_from = 0.0 if low > 0 else -float(np.quantile(values[values > 0], 0.1))
        if abs(_skew(np.log(values - log_from))) < _skew(values):
            return [column.but(log_from=log_from)]
    return [column]


def _sane_range(percentiles: dict[int, float]) -> tuple[float, float]:
    """The training range, less any value so wild that it would flatten the scale of all the others."""
    reach = 3 * (percentiles[99] - percentiles[1]) or np.inf
    return max(percentiles[0], percentiles[1] - reach), min(percentiles[100], percentiles[99] + reach)


def _skew(values: np.ndarray) -> float:
    apart = values - values.mean()
    return float(np.mean(apart * apart**2) / values.std() ** 3)


def _numbers(cohort: Cohort, column: Column, profile: Profile) -> np.ndarray:
    """A category that training never saw counts as a blank."""
    values = cohort.visits[column.covariate]
    if column.level is None:
        return column.unscaled(values)
    if not isinstance(values.dtype, pd.CategoricalDtype):
        values = values.astype(str).astype("category")
    known = set(profile.covariates[column.covariate].levels)
    by_code = [float(level == column.level) if level in known else np.nan for level in values.cat.categories]
    return np.array([*by_code, np.nan])[values.array.codes]
