"""Histories that no patient had, for asking a model what it would say of them. They are never shown as patients."""

from functools import lru_cache

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.model import Model

REFERENCE_PATIENTS = 128


def names_of(model: Model) -> list[str]:
    """The model's covariates, in an order that no file can change."""
    return sorted(model.card.training.covariates)


def values_of(model: Model, cohort: Cohort) -> np.ndarray:
    """(`names_of`, visits). A category is its position among those of training; any other is blank, as in `predict`."""
    model.check_covariates(cohort)
    rows = []
    for name in names_of(model):
        column = cohort.visits[name]
        if column.dtype == "category":
            positions = pd.Index(model.card.training.covariates[name].levels).get_indexer(column.cat.categories)
            rows.append(np.append(np.where(positions < 0, np.nan, positions), np.nan)[column.array.codes])
        else:
            rows.append(column.to_numpy(float))
    return np.array(rows)


def copies(model: Model, cohort: Cohort, values: np.ndarray) -> Cohort:
    """The cohort's visit times and landmarks, once for each set of values: (`names_of`, copies, visits)."""
    count = values.shape[1]
    counts, landmarks = np.tile(cohort.visit_counts, count), np.tile(cohort.landmarks, count)
    return _cohort(model, values.reshape(len(values), -1), np.tile(cohort.times, count), counts, landmarks)


@lru_cache(maxsize=4)
def reference_patients(model: Model) -> Cohort:
    """One visit each, with the clock and every covariate spread as in training, but independently of one another."""
    training, rng = model.card.training, np.random.default_rng(0)
    shares = (np.arange(REFERENCE_PATIENTS) + 0.5) / REFERENCE_PATIENTS
    values = np.array([_spread(model, name, rng.permutation(shares)) for name in names_of(model)])
    times = _quantiles(training.visit_times, shares)
    return _cohort(model, values, times, np.ones(len(times), int), times)


def _spread(model: Model, name: str, shares: np.ndarray) -> np.ndarray:
    """The values below which lay those shares of the visits in training."""
    profile = model.card.training.covariates[name]
    columns = [column for column in model.columns if column.covariate == name]
    if profile.levels:
        known = {column.level: column.centre for column in columns}
        rest = (1 - sum(known.values())) / max(1, len(profile.levels) - len(known))
        return np.searchsorted(np.cumsum([known.get(level, rest) for level in profile.levels])[:-1], shares)
    if columns and columns[0].binary:
        low, high, mean = columns[0].low, columns[0].high, columns[0].centre
        return np.where(shares < (high - mean) / (high - low), low, high)
    return _quantiles(profile.percentiles, shares) if profile.percentiles else np.full(len(shares), np.nan)


def _quantiles(percentiles: dict[int, float], shares: np.ndarray) -> np.ndarray:
    percents, values = zip(*sorted(percentiles.items()), strict=True)
    return np.interp(np.clip(100 * shares, 1, 99), percents, values)


def _cohort(model: Model, values: np.ndarray, times: np.ndarray, counts: np.ndarray, landmarks: np.ndarray) -> Cohort:
    ids = pd.RangeIndex(len(counts))
    visits = {"id": ids.repeat(counts), "time": times}
    for name, column in zip(names_of(model), values, strict=True):
        levels = model.card.training.covariates[name].levels
        visits[name] = (
            pd.Categorical.from_codes(np.nan_to_num(column, nan=-1).astype(int), levels) if levels else column
        )
    outcomes = pd.DataFrame(np.nan, ids, ["event_time", "event"])
    return Cohort(pd.DataFrame(visits, copy=False), outcomes, model.card.description, None, pd.Series(landmarks, ids))
