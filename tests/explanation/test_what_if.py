from datetime import date

import pandas as pd
import pytest

from dynsurv_core.cautions import cautions
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.explanation.reasons import edits_words, what_if_sentence
from dynsurv_core.explanation.trajectory import trajectory
from dynsurv_core.explanation.what_if import new_patient, outlook, with_latest_visit_edited, with_new_visit
from tests.explanation.known_model import COHORT, MODEL, risk, visits

PATIENT, WORDS = COHORT.patient("3"), COHORT.description


def death(patient):
    return MODEL.predict(patient, [2])[0, 0, 0]


def test_an_edit_changes_the_latest_visit_of_a_copy():
    before = PATIENT.visits.copy()
    edited = with_latest_visit_edited(MODEL, PATIENT, {"dose": "9"})
    pd.testing.assert_frame_equal(PATIENT.visits, before)
    assert edited.visits["dose"].tolist() == [4, 5, 9]
    curves = (outlook(MODEL, each, 2, "") for each in (PATIENT, edited))
    assert what_if_sentence(*curves, "death", WORDS) == (
        f"The risk of death within 2 years would be {risk(0.18, 0.1, 2):.0%}, against 19% as recorded."
    )
    assert edits_words(PATIENT, edited, WORDS) == "dose 6 → 9"


def test_a_cleared_value_falls_back_on_the_previous_one():
    assert death(with_latest_visit_edited(MODEL, PATIENT, {"dose": " "})) == pytest.approx(risk(0.1, 0.1, 2), abs=1e-6)


def test_what_never_changes_is_edited_at_every_visit_and_carried_to_a_new_one():
    assert with_latest_visit_edited(MODEL, PATIENT, {"ward": "b"}).visits["ward"].tolist() == ["b"] * 3
    latest = with_new_visit(MODEL, PATIENT, "3", {"dose": 7}).visits.iloc[-1]
    assert (latest["time"], latest["dose"], latest["ward"], pd.isna(latest["noise"])) == (3, 7, "a", True)


def test_a_new_visit_with_no_value_does_not_make_old_values_look_fresh():
    later = with_new_visit(MODEL, PATIENT, 5, {"dose": ""})
    assert (len(later.visits), later.landmarks[0]) == (3, 5)
    assert cautions(MODEL, later, 1).kinds[0] == "Old last visit"


def test_a_new_patient_needs_no_file():
    patient = new_patient(MODEL, "0", {"dose": "2,5", "ward": "b", "shield": 1.0})
    assert death(patient) == pytest.approx(risk(0.05, 0.1, 2), abs=1e-6)
    assert "above the model's range" in cautions(MODEL, new_patient(MODEL, 0, {"dose": "250"}), 2).text[0]


@pytest.mark.parametrize(
    ("time", "values", "message"),
    [
        (3, {"dose": "1,250"}, "could be 1250 or 1.250"),
        (3, {"dose": "4 mg"}, 'dose: "4 mg" is not a number'),
        (3, {"dose": "inf"}, "not a number"),
        (3, {"dose": "nan"}, "not a number"),
        (3, {"dosage": 1}, 'no covariate "dosage"'),
        (2, {"dose": 1}, "must come after the latest"),
        ("", {"dose": 1}, "needs a time"),
    ],
)
def test_what_cannot_be_used_is_named(time, values, message):
    with pytest.raises(InputError, match=message):
        with_new_visit(MODEL, PATIENT, time, values)


def test_a_date_becomes_a_time_on_the_patients_clock():
    cohort = Cohort.from_tidy(visits(1), pd.Series(pd.Timestamp("2020-01-01"), ["0"]), time_unit="years")
    course = trajectory(MODEL, cohort, "0", 2)
    assert course.time_on(date(2024, 1, 1)) == pytest.approx(4, abs=1 / 365)
    assert course.day(course.time_on(date(2024, 2, 29))) == date(2024, 2, 29)
