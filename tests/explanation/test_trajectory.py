import numpy as np
import pandas as pd
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.explanation.trajectory import opening_patient, trajectory
from dynsurv_core.explanation.wording import context_sentence, percent, risk_sentence
from tests.explanation.known_model import COHORT, MODEL, risk, visits

WORDS = COHORT.description


def test_each_visit_starts_a_new_curve_from_zero():
    course = trajectory(MODEL, COHORT, "3", 2)
    assert not course.curves[:, :, 0].any()
    assert course.risks[:, 0] == pytest.approx([risk(0.02 * dose, 0.1, 2) for dose in (4, 5, 6)], abs=1e-6)
    assert course.spans.tolist() == [1, 1, 2]
    assert course.attention == pytest.approx([4 / 9, 5 / 9])
    assert risk_sentence(course, WORDS) == (
        "19% risk of death and 16% risk of relapse within 2 years of the latest visit."
    )
    assert "No event by the last contact (time: 6 years)" in context_sentence(course, WORDS)


def test_a_patient_whose_event_has_happened_has_no_current_risk():
    course = trajectory(MODEL, COHORT, "1", 2)
    assert course.spans.tolist() == [1, 1, 4]
    assert risk_sentence(course, WORDS) == "Follow-up ended with death (time: 6 years), so there is no current risk."
    assert "the model gave" in context_sentence(course, WORDS)


def test_a_replay_holds_nothing_of_the_future():
    course = trajectory(MODEL, COHORT, "1", 2, visits=2)
    assert (course.times.tolist(), course.outcome, course.attention.tolist()) == ([0, 1], None, [1])
    assert course.risks == pytest.approx(trajectory(MODEL, COHORT, "1", 2).risks[:2])


def test_a_visit_on_the_day_of_censoring_can_be_replayed():
    cohort = Cohort.from_tidy(visits(4).assign(event="censored", event_time=2))
    assert len(trajectory(MODEL, cohort, "3", 2, visits=3).times) == 3


def test_a_visit_long_before_the_last_contact_is_called_old_but_not_in_a_replay():
    assert trajectory(MODEL, COHORT, "3", 2).cautions == [
        "The last visit is more than 2 years old, so its values may be stale."
    ]
    assert trajectory(MODEL, COHORT, "3", 2, visits=3).cautions == []


def test_a_file_with_dates_is_spoken_of_in_dates():
    origins = pd.Series(pd.Timestamp("2020-01-01"), ["0"])
    cohort = Cohort.from_tidy(visits(1).assign(event_time=1521 / 365.25), origins, time_unit="years")
    assert "death (1 March 2024)" in risk_sentence(trajectory(MODEL, cohort, "0", 2), WORDS)


def test_an_unknown_patient_is_named():
    with pytest.raises(InputError, match='no patient "x"'):
        trajectory(MODEL, COHORT, "x", 2)


def test_the_opening_patient_is_unseen_and_still_at_risk():
    table = visits(64)
    table.loc[table["id"] >= 60, "noise"] = np.arange(12) / 13
    assert opening_patient(MODEL, Cohort.from_tidy(table), 2) == "63"


def test_no_risk_reads_as_certain():
    assert [percent(value) for value in (0, 0.004, 0.124, 0.996)] == ["under 1%", "under 1%", "12%", "over 99%"]
