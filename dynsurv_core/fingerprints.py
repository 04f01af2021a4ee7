"""Recognise the patients that a model has seen, without keeping their ids or values."""

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort

DISTINCT_SHARE = 0.999


def fingerprints(cohort: Cohort, covariates: list[str]) -> np.ndarray:
    """Of each visit with its id and, where that tells patients apart, of each first visit without it.

    The second kind finds a patient who comes back under a new pseudonym.
    """
    visits, first_visits = _hashes(cohort, covariates)
    first_visits = first_visits[first_visits != 0]  # One with no values at all would match any other such.
    telling = len(np.unique(first_visits)) >= DISTINCT_SHARE * len(first_visits)
    return np.unique(np.append(visits, first_visits) if telling else visits)


def recognised(cohort: Cohort, covariates: list[str], known: np.ndarray) -> np.ndarray:
    """For each patient, whether any fingerprint is among the known ones."""
    visits, first_visits = (pd.Index(hashes).isin(known) for hashes in _hashes(cohort, covariates))
    return np.logical_or.reduceat(visits, cohort.bounds[:-1]) | first_visits


def _hashes(cohort: Cohort, covariates: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Times are left out, since they move with the origin; numbers are rounded as a saved file may round them."""
    values = np.zeros(len(cohort.visits), np.uint64)
    for name in sorted(covariates):
        column = cohort.visits[name]
        column = column.astype(np.float32) if pd.api.types.is_numeric_dtype(column) else column
        values = values * np.uint64(1_000_003) + _hash(column) * column.notna().to_numpy()
    return values ^ _hash(cohort.visits["id"]), values[cohort.bounds[:-1]]


def _hash(column: pd.Series) -> np.ndarray:
    return pd.util.hash_pandas_object(column, index=False).to_numpy()
