"""Blanks that predict the outcome: a test skipped because the patient was dying says nothing about a well patient."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import bdtr, bdtrc

from dynsurv_core.cohort import Cohort

FALSE_ALARMS = 0.01
"""The chance that a cohort whose blanks mean nothing has any covariate named."""
SMALLEST_RATIO = 1.5
PERIODS = 8


@dataclass(frozen=True)
class TellingBlank:
    covariate: str
    cause: str
    blank_visits: int
    observed: int
    """Blank visits that the cause followed before any further visit."""
    rate_ratio: float
    """The rate of the cause after a blank, over its rate after a value at the same stage of follow-up."""


def telling_blanks(cohort: Cohort) -> list[str]:
    """The covariates whose blanks predict the outcome."""
    return [each.covariate for each in weigh_blanks(cohort)]


def weigh_blanks(cohort: Cohort) -> list[TellingBlank]:
    """Compare the events between a blank and the next visit with that time's share of all events.

    A patient has one event at most, so many visits by one patient do not inflate the test. Shares are taken within
    periods of the clock, since a test that was only introduced later is not a warning sign.
    """
    if not cohort.causes:
        return []
    last = cohort.bounds[1:] - 1
    until = np.append(cohort.times[1:], 0)
    until[last] = cohort.outcomes["event_time"].to_numpy()
    exposure = np.nan_to_num(until - cohort.times).clip(0)
    exposure[np.repeat(cohort.outcomes["event"].isna().to_numpy(), cohort.visit_counts)] = 0
    period = np.searchsorted(np.quantile(cohort.times, np.arange(1, PERIODS) / PERIODS), cohort.times)
    cause = pd.Index(cohort.causes).get_indexer(cohort.outcomes["event"])
    ends, cause = last[cause >= 0], cause[cause >= 0]
    events = np.zeros((len(cohort.causes), PERIODS), int)
    np.add.at(events, (cause, period[ends]), 1)
    totals, whole = events.sum(axis=1), np.bincount(period, exposure, PERIODS).clip(1e-300)
    threshold = FALSE_ALARMS / (2 * len(cohort.causes) * max(len(cohort.covariates), 1))

    found = []
    for covariate in cohort.covariates:
        blank = cohort.visits[covariate.name].isna().to_numpy()
        rows = np.flatnonzero(blank)
        expected = events @ (np.bincount(period[rows], exposure[rows], PERIODS) / whole)
        share = (expected / totals).clip(1e-9, 1 - 1e-9)
        observed = np.bincount(cause[blank[ends]], minlength=len(totals))
        ratio = (observed + 0.5 * share) / (totals - observed + 0.5 * (1 - share)) * (1 - share) / share
        tail = np.minimum(bdtr(observed, totals, share), bdtrc(observed - 1, totals, share))
        tail[np.abs(np.log(ratio)) < np.log(SMALLEST_RATIO)] = 1
        if tail[worst := int(tail.argmin())] < threshold:
            found.append(
                TellingBlank(covariate.name, cohort.causes[worst], len(rows), int(observed[worst]), ratio[worst])
            )
    return found
