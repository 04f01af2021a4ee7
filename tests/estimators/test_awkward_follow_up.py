"""Cohorts whose times are awkward, against the hazards that they were drawn from."""

import numpy as np
import pandas as pd
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.estimators.deephit import DeepHit
from dynsurv_core.estimators.dynamic_hazard import DynamicHazard

QUICK = [Cox(), DynamicHazard(steps=1)]
each_quick_method = pytest.mark.parametrize("method", QUICK, ids=lambda method: method.method)


def exponential(patients):
    """Evenly spread, so that the cohort's incidence is the true one."""
    return -np.log1p(-(np.arange(patients) + 0.5) / patients)


def visits(wait, closes=6, entry=0, gap=1):
    end = np.minimum(wait, closes)
    counts, rng = np.ceil(end / gap).astype(int), np.random.default_rng(0)
    table = pd.DataFrame({"id": range(len(wait)), "entry": entry, "event_time": entry + end})
    table = table.assign(event=np.where(wait <= closes, "death", "censored"), noise=rng.integers(2, size=len(wait)))
    table = table.loc[table.index.repeat(counts)].reset_index(drop=True)
    return table.assign(time=table.entry + gap * table.groupby("id").cumcount()).drop(columns="entry")


def mean_risks(method, table, horizons):
    """At first visits."""
    cohort = Cohort.from_tidy(table)
    return method.fit(cohort).predict(cohort.at(pd.Series(cohort.entry_times, cohort.ids)), horizons).mean(axis=0)


@each_quick_method
def test_whole_years_of_follow_up_from_any_age_do_not_bias_the_level(method):
    table = visits(np.ceil(exponential(400) / 0.5), entry=np.random.default_rng(1).uniform(40, 70, 400))
    assert mean_risks(method, table, [1, 3])[0] == pytest.approx(-np.expm1([-0.5, -1.5]), rel=0.06)


def test_an_outcome_recorded_for_everyone_on_day_30_gives_its_share():
    table = visits(np.where(np.arange(200) < 120, 30, 99), closes=30, gap=30)
    assert mean_risks(QUICK[1], table, [30]).item() == pytest.approx(0.6, rel=0.05)


@each_quick_method
def test_one_patient_with_thousands_of_visits_does_not_lower_everyones_risk(method):
    table = visits(exponential(300) / 0.15)
    frequent = pd.DataFrame({"time": np.linspace(0, 5.9, 2000), "event_time": 6, "event": "censored", "noise": 0})
    table = pd.concat([table, frequent.assign(id=300)], ignore_index=True)
    assert mean_risks(method, table, [3]).item() == pytest.approx(-np.expm1(-0.45), rel=0.1)


def test_a_cause_whose_only_event_follows_no_drawn_landmark_gets_a_small_risk():
    table = visits(np.append(1e-6, exponential(300) / 0.15), gap=0.05)
    table.loc[0, "event"] = "transplant"
    assert 0 < mean_risks(QUICK[1], table, [3])[1, 0] < 2 / 300


def test_deephit_adds_no_risk_after_events_have_ceased():
    wait = exponential(300) / 0.5
    table = visits(np.where(wait <= 1, wait, 99), gap=6)
    assert mean_risks(DeepHit(steps=30, learning_rate=0.05, early_stopping=False, members=1), table, [1, 5])[
        0
    ] == pytest.approx([-np.expm1(-0.5)] * 2, abs=0.07)
