import numpy as np
import pandas as pd
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.description import Covariate, Description


@pytest.fixture
def cohort():
    rows = [
        ("10", 3.0, 9.0, "censored", 5.0),  # enters late
        ("2", 2.0, 4.0, "death", 2.0),
        ("2", 0.0, 4.0, "death", 1.0),
        ("3", 0.0, 2.0, "transplant", 3.0),
        ("4", 1.0, None, None, 4.0),  # outcome unknown
    ]
    return Cohort.from_tidy(pd.DataFrame(rows, columns=["id", "time", "event_time", "event", "x"]))


def test_patients_are_in_natural_order_and_visits_in_order_of_time(cohort):
    assert cohort.visits.x.tolist() == [1, 2, 3, 4, 5]
    assert cohort.landmarks.tolist() == [2, 0, 1, 3]


@pytest.mark.parametrize(("landmark", "values"), [(-1, []), (0, [1, 3]), (1.9, [1, 3, 4]), (2, [1, 2, 4]), (4, [4, 5])])
def test_a_landmark_keeps_the_past_of_those_who_have_entered_and_not_left(cohort, landmark, values):
    past = cohort.at(landmark)
    assert past.visits.x.tolist() == values
    assert past.landmarks.tolist() == [landmark] * past.visits.id.nunique()


def test_each_patient_can_have_a_landmark_of_their_own(cohort):
    past = cohort.at(pd.Series({"10": 5.0, "2": 1.0}))
    assert past.visits.x.tolist() == [1, 5]
    assert past.take(np.array([1])).landmarks.tolist() == [5]


def test_batches_hold_whole_patients(cohort):
    assert [batch.visits.x.tolist() for batch in cohort.batches(1)] == [[1, 2], [3], [4], [5]]


def test_a_heading_gives_the_label_and_the_unit():
    covariate = Covariate.named("serum_bilirubin (mg/dL)", "numeric")
    assert (covariate.label, covariate.unit) == ("serum bilirubin", "mg/dL")
    assert [Description(covariates=(), time_unit="years").duration(length) for length in (1, 2.5)] == [
        "1 year",
        "2.5 years",
    ]
