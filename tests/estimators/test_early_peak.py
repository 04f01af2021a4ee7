import numpy as np
import pytest

from dynsurv_core import store
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.early_peak import STRETCHES, EarlyPeak
from dynsurv_core.evaluation.recalibration import recalibrate
from tests.estimators.test_awkward_follow_up import QUICK, each_quick_method, exponential, mean_risks, visits

TIMES, CUMULATIVE = [0, 0.1, 1000.1], [0, 0.15, 50.15]
"""A hazard of 1.5 just after surgery, and 0.05 from then on."""
WAITS = np.interp(exponential(1000), CUMULATIVE, TIMES)
AFTER_SURGERY = visits(WAITS)


def test_a_factor_applies_to_the_time_spent_in_its_stretch_as_worked_by_hand():
    factors = np.ones((STRETCHES, 1, STRETCHES))
    factors[0, 0, 0] = 5
    peak = EarlyPeak(np.arange(STRETCHES, dtype=float), factors)
    hazards = peak.corrected(np.full((3, 1, 1), 0.1), np.zeros(1), np.array([0, 0.75, 1]))
    np.testing.assert_allclose(hazards[:, 0, :2], [[0.5, 0.1], [0.2, 0.1], [0.1, 0.1]])


@each_quick_method
def test_the_risk_just_after_surgery_is_high_and_then_falls(method):
    cohort = Cohort.from_tidy(AFTER_SURGERY)
    model = store.from_bytes(store.to_bytes(method.fit(cohort)), "model")
    truth = -np.expm1([-0.15, -0.195])
    assert model.predict(cohort.at(0), [0.1, 1]).mean(axis=(0, 1)) == pytest.approx(truth, rel=0.2)
    assert model.predict(cohort.at(3), [1]).mean() == pytest.approx(-np.expm1(-0.05), rel=0.25)


def test_a_peak_after_entry_is_found_on_an_age_clock():
    table = visits(WAITS, entry=np.random.default_rng(0).uniform(40, 70, 1000))
    assert mean_risks(QUICK[0], table, [0.1, 1])[0] == pytest.approx(-np.expm1([-0.15, -0.195]), rel=0.2)


def test_recalibration_keeps_the_peak():
    other = Cohort.from_tidy(AFTER_SURGERY.assign(id=AFTER_SURGERY.id + 1000))
    model = recalibrate(QUICK[0].fit(Cohort.from_tidy(AFTER_SURGERY)), other)
    assert model.predict(other.at(0), [1]).mean() == pytest.approx(-np.expm1(-0.195), rel=0.2)


def test_a_constant_hazard_is_left_alone():
    assert EarlyPeak.among(QUICK[0].fit(Cohort.from_tidy(visits(exponential(500) / 0.1))).weights) is None
