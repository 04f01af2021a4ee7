import numpy as np
import pandas as pd
import pytest

from dynsurv_core.cautions import cautions, key_covariates
from dynsurv_core.cohort import Cohort
from dynsurv_core.prediction import risk_table
from dynsurv_core.variants import reference_patients
from tests.explanation.known_model import COHORT, MODEL, Known, visits

OLD = "The last visit is more than 2 years old, so its values may be stale."
THIN = "Few patients in training were followed as far as this risk reaches."


def one(**columns):
    """Visits at 0, 1 and 2, with nothing unusual but `columns`."""
    return Cohort.from_tidy(visits(1).assign(**columns))


@pytest.mark.parametrize(
    ("columns", "sentences"),
    [
        ({}, []),
        ({"dose": [1, 2, 10]}, []),
        ({"dose": [1, 2, 11]}, ["dose is above the model's range, so counts as its end, 10."]),
        ({"dose": [0.5, 2, 3]}, ["dose was earlier below the model's range, so counts as its end, 1."]),
        ({"dose": [1, np.nan, np.nan]}, []),
        ({"dose": np.nan}, ["Never measured, though important to this model: dose."]),
        ({"dose": np.nan, "ward": np.nan}, ["Never measured, though important to this model: dose, ward."]),
        ({"noise": np.nan}, []),
        (
            {"dose": [1, np.nan, np.nan], "time": [0, 1, 2.5]},
            ["Not measured for more than 2 years, though important to this model: dose."],
        ),
        (
            {"ward": ["a", "z", "a"]},
            ["ward has a category that the model does not know, which counts as not measured."],
        ),
        ({"time": [-3, -2, -1]}, ["Time is below that of any visit in training (0 years)."]),
    ],
)
def test_a_caution_is_given_only_when_it_applies(columns, sentences):
    found = cautions(MODEL, one(**columns), 2)
    assert found.of(0) == sentences
    assert found.text.tolist() == [" ".join(sentences)]


def test_a_value_out_of_range_does_count_as_the_end_that_the_caution_names():
    assert MODEL.predict(one(dose=[1, 2, 500]), [2]) == pytest.approx(MODEL.predict(one(dose=[1, 2, 10]), [2]))


def test_a_last_visit_grows_old_at_a_later_landmark_or_day():
    assert [cautions(MODEL, one().at(landmark), 1).of(0) for landmark in (4, 4.5)] == [[], [OLD]]
    assert [cautions(MODEL, one(), 1, now=np.array([now])).of(0) for now in (np.nan, 4.5)] == [[], [OLD]]


def test_few_patients_followed_that_far_is_judged_on_the_clock_and_on_the_length_of_follow_up():
    assert [cautions(MODEL, one(), horizon).of(0) for horizon in (4, 5)] == [[], [THIN]]
    table = visits().assign(event_time=lambda table: np.where(table["id"] == 0, 20, 6))
    ages = table.assign(time=table["time"] + table["id"], event_time=table["event_time"] + table["id"])
    model = Known().fit(Cohort.from_tidy(ages))
    assert [cautions(model, one(), horizon).of(0) for horizon in (5, 15)] == [[], [THIN]]


def test_the_key_covariates_are_those_that_the_hazards_use():
    assert {"dose", "ward"} <= key_covariates(MODEL) <= {"dose", "ward", "shield"}


def test_each_visit_has_the_cautions_of_a_file_that_ends_there_and_holds_no_other_patient():
    rng, table = np.random.default_rng(0), visits(12)
    table["dose"] = rng.choice([np.nan, np.nan, 0, 5, 20], len(table))
    table["ward"] = rng.choice(np.array(["a", "z", None]), len(table))
    cohort = Cohort.from_tidy(table)
    alone = [
        cautions(MODEL, cohort.patient(id).at(time), 5).text[0] for id, time in cohort.visits[["id", "time"]].values
    ]
    together = cautions(MODEL, cohort, 5, every_visit=True)
    assert together.text.tolist() == alone
    assert len(set(alone)) > 10
    assert "Value out of range, Unknown category, Few followed that far" in together.kinds


def test_the_table_puts_each_caution_on_the_rows_of_its_patient_and_horizon():
    table = visits(2).assign(dose=[1, 2, 3, np.nan, np.nan, np.nan])
    risks = risk_table(MODEL, Cohort.from_tidy(table), [1, 5])
    assert list(risks)[4:] == ["risk", "low", "high", "caution"]
    assert risks[["low", "high"]].isna().all(axis=None)
    assert risks["caution"].str.contains("dose").tolist() == (risks["id"] == "1").tolist()
    assert risks["caution"].str.contains(THIN).tolist() == (risks["horizon"] == 5).tolist()
    without_outcomes = Cohort.from_tidy(table.drop(columns=["event", "event_time"]))
    pd.testing.assert_frame_equal(risk_table(MODEL, without_outcomes, [1, 5]), risks)


def test_reference_patients_have_the_shares_and_the_averages_of_training():
    reference, trained = reference_patients(MODEL).visits, COHORT.visits
    for name in ("dose", "shield", "noise"):
        assert reference[name].mean() == pytest.approx(trained[name].mean(), abs=0.1 * trained[name].std())
    assert reference["ward"].value_counts(normalize=True).tolist() == pytest.approx([1 / 3] * 3, abs=0.01)
