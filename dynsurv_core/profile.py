"""A summary of a cohort that names no patient, so that a model file can hold it."""

from typing import Self

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.record import Record

PERCENTS = (0, 1, 5, 25, 50, 75, 95, 99, 100)


class CovariateProfile(Record):
    changing: bool
    """Whether any patient has two different values."""
    blank_share: float
    percentiles: dict[int, float]
    """Over all visits, at `PERCENTS`. Empty for a categorical covariate and for one never measured."""
    levels: tuple[str, ...]
    """The categories that occur, the commonest first. One patient's own could name them, and is left out."""


class Profile(Record):
    patients: int
    visits: int
    events: dict[str, int]
    """By cause, the commonest first. This is the order of the cause axis of every risk."""
    follow_up: dict[int, float]
    """Percentiles of the time from a patient's first visit to the outcome."""
    last_known: dict[int, float]
    """Percentiles of the time of the outcome, on the cohort's clock."""
    visit_times: dict[int, float]
    visit_gaps: dict[int, float]
    """Percentiles of the time between visits. Empty if everyone has one visit."""
    covariates: dict[str, CovariateProfile]

    @classmethod
    def of(cls, cohort: Cohort) -> Self:
        patient = np.repeat(np.arange(len(cohort)), cohort.visit_counts)
        events = cohort.outcomes["event"].value_counts()
        return cls(
            patients=len(cohort),
            visits=len(cohort.visits),
            events={cause: events[cause] for cause in cohort.causes},
            follow_up=_percentiles(cohort.follow_up),
            last_known=_percentiles(cohort.outcomes["event_time"].to_numpy()),
            visit_times=_percentiles(cohort.times),
            visit_gaps=_percentiles(np.diff(cohort.times)[np.diff(patient) == 0]),
            covariates={each.name: _profile(cohort.visits[each.name], patient) for each in cohort.covariates},
        )

    @property
    def longest_follow_up(self) -> float:
        return self.follow_up[100]


def _profile(column: pd.Series, patient: np.ndarray) -> CovariateProfile:
    categorical = isinstance(column.dtype, pd.CategoricalDtype)
    known = column.notna().to_numpy()
    values = (column.cat.codes if categorical else column).to_numpy()[known]
    return CovariateProfile(
        changing=bool(((np.diff(values) != 0) & (np.diff(patient[known]) == 0)).any()),
        blank_share=1 - known.mean(),
        percentiles={} if categorical else _percentiles(values),
        levels=_levels(column.cat.categories, values, patient[known]) if categorical else (),
    )


def _levels(categories: pd.Index, codes: np.ndarray, patient: np.ndarray) -> tuple[str, ...]:
    holder = np.zeros(len(categories), int)
    holder[codes] = patient
    shared = np.unique(codes[patient != holder[codes]])
    counts = dict(zip(categories[shared], np.bincount(codes)[shared], strict=True))
    return tuple(sorted(counts, key=lambda level: (-counts[level], level)))


def _percentiles(values: np.ndarray) -> dict[int, float]:
    values = values[~np.isnan(values)]
    return dict(zip(PERCENTS, np.percentile(values, PERCENTS), strict=True)) if len(values) else {}
