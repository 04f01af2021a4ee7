import numpy as np
import pandas as pd
import pytest

from dynsurv_core.estimators.fine_gray import FineGray
from dynsurv_core.estimators.landmarking import after_waiting
from tests.estimators.test_cox import one_visit_each
from tests.evaluation.cohorts import as_cohort


def test_waiting_moves_the_hazards_as_worked_by_hand():
    hazards = np.tile([1.0, 3.0], (3, 1, 1))
    moved = after_waiting(hazards, edges=np.array([0.0, 2.0, 5.0]), waited=np.array([0.0, 0.5, 9.0]))
    np.testing.assert_allclose(moved[:, 0], [[1, 3], [1.5, 3], [3, 3]])


def test_with_one_visit_each_a_later_landmark_conditions_on_having_reached_it():
    rng = np.random.default_rng(0)
    cohort = one_visit_each(4 * rng.weibull(2, 5000), np.ones(5000, int), noise=rng.normal(size=5000))
    risk = FineGray().fit(cohort).predict(cohort.at(3), [1]).mean()
    assert risk == pytest.approx(1 - np.exp((3 / 4) ** 2 - (4 / 4) ** 2), abs=0.02)


def test_events_that_no_drawn_landmark_precedes_still_have_a_risk():
    visits = pd.DataFrame({"id": np.repeat(np.arange(500), 100), "time": np.tile(np.arange(100.0), 500)})
    visits = visits.assign(event_time=np.where(visits.id < 5, 1e-6, 100), marker=visits.id)
    visits["event"] = np.where(visits.id < 5, "death", "censored")
    cohort = as_cohort(visits.query("time < event_time"))
    assert 0 < FineGray().fit(cohort).predict(cohort.at(0), [1]).mean() <= 0.01
