"""Parts of a cohort: subgroups, and the patients of a later period."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.days import dates, has_dates
from dynsurv_core.description import Covariate
from dynsurv_core.errors import InputError
from dynsurv_core.intake import read

MOST_GROUPS = 20
FIRST_VISIT = "time"
"""In place of a covariate: the time of the first visit, which is the age where that is the clock."""


def covariate_named(cohort: Cohort, column: str) -> Covariate:
    names = [covariate.name for covariate in cohort.covariates]
    if column not in names:
        raise InputError(f'There is no covariate "{column}". Choose from {", ".join(names)}.')
    return cohort.description.covariate(column)


def with_columns(cohort: Cohort, files: Sequence[Path], columns: Sequence[str]) -> Cohort:
    """A cohort that was read for a model has only the model's covariates. This adds others, such as the centre."""
    absent = tuple(dict.fromkeys(column for column in columns if column not in cohort.visits))
    if not absent:
        return cohort
    reading = cohort.description.reading
    whole = read(*files, reading=reading.but(keep=(*reading.keep, *absent), drop=())).cohort
    added = tuple(covariate_named(whole, column) for column in absent)
    visits = cohort.visits.merge(whole.visits[["id", "time", *absent]], how="left", on=["id", "time"])
    return replace(cohort, visits=visits).described(covariates=(*cohort.covariates, *added))


def subgroups(cohort: Cohort, column: str) -> dict[str, np.ndarray]:
    """A mask for each subgroup, by a patient's first known value. Numbers with many values fall into three bands."""
    if column != FIRST_VISIT:
        covariate_named(cohort, column)
    values = cohort.visits[column].groupby(cohort.visits["id"], sort=False).first().reset_index(drop=True)
    groups: dict[str, pd.Series]
    if values.dtype == "category":
        levels = values.value_counts().loc[lambda count: count > 0].index
        groups = {level: values == level for level in sorted(levels[:MOST_GROUPS])}
        groups["(all others)"] = values.isin(levels[MOST_GROUPS:])
    elif values.nunique() <= 5 or (values.nunique() <= MOST_GROUPS and (values.dropna() % 1 == 0).all()):
        groups = {f"{level:g}": values == level for level in np.unique(values.dropna())}
    else:
        digits = 1 - int(np.floor(np.log10(values.quantile(0.95) - values.quantile(0.05) or values.std())))
        cuts = [-np.inf, *np.unique(values.quantile([1 / 3, 2 / 3]).round(digits)), np.inf]
        groups = {_band(low, high): values.between(low, high, "left") for low, high in pairwise(cuts)}
    groups["(not recorded)"] = values.isna()
    return {name: members.to_numpy() for name, members in groups.items() if members.any()}


def entry_dates(cohort: Cohort) -> pd.Series:
    """The date of each patient's first visit."""
    if not has_dates(cohort):
        raise InputError(
            "This cohort's file has no dates, so its periods are unknown. "
            "Give the visits as dates, or split by a column that holds the year."
        )
    return dates(cohort, cohort.ids, cohort.entry_times)


def entered_since(cohort: Cohort, since: date) -> np.ndarray:
    days = entry_dates(cohort)
    later = (days >= pd.Timestamp(since)).to_numpy()
    if not later.any():
        raise InputError(f"No patient's first visit is on or after {since}; the latest is on {days.max():%Y-%m-%d}.")
    return later


def _band(low: float, high: float) -> str:
    return (
        f"under {high:g}" if low == -np.inf else f"{low:g} and over" if high == np.inf else f"{low:g} to under {high:g}"
    )
