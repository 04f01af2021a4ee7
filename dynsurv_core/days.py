"""Between the calendar and each patient's own clock, for a cohort whose file had dates."""

from datetime import date

import numpy as np
import pandas as pd

from dynsurv_core.cohort import CENSORED, Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.intake.names import DAYS_IN

DAY, SECOND = pd.Timedelta(days=1), pd.Timedelta(seconds=1)


def has_dates(cohort: Cohort) -> bool:
    return cohort.origins is not None and cohort.description.time_unit in DAYS_IN


def dates(cohort: Cohort, ids: pd.Index, times: np.ndarray) -> pd.Series:
    """The day of one time for each of those patients."""
    seconds = (times * _seconds_in_unit(cohort)).round()
    return (_origins(cohort, ids) + pd.to_timedelta(seconds, unit="s")).dt.normalize()


def first_and_last_day(cohort: Cohort) -> tuple[date, date]:
    """Of any visit."""
    first, last = (dates(cohort, cohort.ids, times) for times in (cohort.entry_times, cohort.landmarks))
    return first.min().date(), last.max().date()


def on_day(cohort: Cohort, day: date) -> Cohort:
    """The past of those seen by the end of that day, with no event by then. The last contact may be long before."""
    start = pd.Timestamp(day) - _origins(cohort, cohort.ids)
    morning, night = (each / SECOND / _seconds_in_unit(cohort) for each in (start, start + DAY - SECOND))
    had_event = (cohort.outcomes["event"] != CENSORED) & (cohort.outcomes["event_time"] <= night)
    past = cohort.without_outcomes().at(night.mask(had_event))
    # Risks count from the start of the day, or from a visit on it.
    return past.at(np.maximum(morning[past.ids], past.times[past.bounds[1:] - 1]))


def _origins(cohort: Cohort, ids: pd.Index) -> pd.Series:
    if cohort.origins is None or not has_dates(cohort):
        raise InputError("This cohort's visits have no dates, so risks cannot be given as of a day. Leave the day out.")
    return cohort.origins.reindex(ids)


def _seconds_in_unit(cohort: Cohort) -> float:
    return DAYS_IN.get(cohort.description.time_unit, np.nan) * (DAY / SECOND)
