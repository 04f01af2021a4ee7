import numpy as np
import pytest

from dynsurv_core.errors import InputError
from dynsurv_core.evaluation.plan import Plan
from tests.evaluation.cohorts import as_cohort, visit_table


def test_landmarks_and_horizons_are_round_and_within_the_follow_up(home):
    plan = Plan.choose(home)
    assert plan.landmarks == (0, 2, 3)
    assert set(plan.horizons) <= {0.25, 0.5, 1, 2, 3, 5}
    for landmark in plan.landmarks:
        remaining = home.outcomes["event_time"][lambda time: time > landmark] - landmark  # noqa: B023
        assert (remaining >= max(plan.horizons)).mean() >= 0.15


def test_one_visit_each_gives_one_landmark():
    assert Plan.choose(as_cohort(visit_table(100).query("time == 0"))).landmarks == (0,)


def test_short_follow_up_at_scattered_ages_counts_from_the_first_visit():
    table = visit_table(300)
    age = 20 + table["id"].factorize()[0] / 4
    cohort = as_cohort(table.assign(time=table["time"] / 10 + age, event_time=table["event_time"] / 10 + age))
    plan = Plan.choose(cohort)
    assert plan.from_entry
    assert plan.at_risk(cohort).any(axis=0).all()
    assert not Plan.choose(cohort, [40.0]).from_entry


def test_times_in_days_get_calendar_horizons():
    table = visit_table(200)
    table[["time", "event_time"]] *= 365
    plan = Plan.choose(as_cohort(table).described(time_unit="days"))
    assert set(plan.horizons) <= {90, 180, 365, 730, 1095, 1825}
    assert not np.any(np.mod(plan.landmarks, 100))


@pytest.mark.parametrize(
    ("landmarks", "horizons", "message"),
    [
        (range(31), [1], "at most 30"),
        ([50], [1], "No patient is at risk"),
        ([1], [0], "longer than 0"),
        ([1], [12], "longest follow-up"),
    ],
)
def test_impossible_landmarks_and_horizons_are_refused(home, landmarks, horizons, message):
    with pytest.raises(InputError, match=message):
        Plan.choose(home, landmarks, horizons, longest=10)
