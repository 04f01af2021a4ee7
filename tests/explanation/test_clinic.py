"""On the model whose risks can be worked by hand: the hazard of death is 0.02 a unit of the latest dose."""

from datetime import date, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dynsurv_core import intake
from dynsurv_core.cohort import Cohort
from dynsurv_core.days import first_and_last_day, on_day
from dynsurv_core.errors import InputError
from dynsurv_core.explanation.clinic import Clinic, Only, clinic_table, groups_of
from dynsurv_core.explanation.clinic_wording import as_of_sentence, change_words, flag_sentence
from dynsurv_core.reading import Reading
from tests.explanation.known_model import COHORT, MODEL, Known, risk, visits

WORDS = COHORT.description
ROWS = [
    ("rising", "2020-01-01", 2, "a", "2021-06-01", "censored"),
    ("rising", "2021-01-01", 8, "a", "2021-06-01", "censored"),
    ("falling", "2019-03-01", 9, "b", None, None),
    ("falling", "2020-03-01", 3, "a", None, None),
    ("new", "2022-05-05", 5, "c", "2022-05-05", "censored"),
    ("died", "2020-02-01", 10, "a", "2021-02-01", "death"),
]


def dated(rows=ROWS, **reading):
    table = pd.DataFrame(rows, columns=["id", "time", "dose", "ward", "event_time", "event"])
    return intake.read(table.assign(shield=0, noise=0, never=np.nan), like=MODEL.card, **reading).cohort


DATED = dated()


def death(dose, relapse=0.1):
    return risk(0.02 * dose, relapse, 2)


def everyone(day=None, cohort=DATED):
    return Clinic.of(MODEL, cohort, [1, 2], day).everyone("death", 2)


def test_those_without_an_event_are_listed_by_risk_with_the_change_since_their_previous_visit():
    table = clinic_table(MODEL, DATED, 2)
    assert table["id"].tolist() == ["rising", "new", "falling"]
    assert table["risk"].tolist() == pytest.approx([death(8), death(5, 0.05), death(3)], abs=1e-6)
    changes = [death(8) - death(2), np.nan, death(3) - death(9, 0.2)]
    assert table["change"].tolist() == pytest.approx(changes, abs=1e-6, nan_ok=True)
    assert table["as_of"].tolist() == [date(2021, 1, 1), date(2022, 5, 5), date(2020, 3, 1)]
    assert table[["low", "high"]].isna().all(axis=None)


@pytest.mark.parametrize(
    ("day", "doses"),
    [
        (date(2019, 2, 28), {}),
        (date(2020, 12, 31), {"died": 10, "falling": 3, "rising": 2}),
        (date(2021, 1, 1), {"died": 10, "rising": 8, "falling": 3}),
        (date(2021, 1, 31), {"died": 10, "rising": 8, "falling": 3}),
        (date(2021, 2, 1), {"rising": 8, "falling": 3}),
        (date(2022, 1, 1), {"rising": 8, "falling": 3}),
    ],
    ids=["before anyone", "eve of a visit", "day of a visit", "eve of a death", "day of a death", "after last contact"],
)
def test_a_day_uses_the_visits_up_to_it_and_leaves_out_those_with_an_event_by_then(day, doses):
    table = clinic_table(MODEL, DATED, 2, day=day)
    assert table["id"].tolist() == list(doses)
    assert table["risk"].tolist() == pytest.approx(list(map(death, doses.values())), abs=1e-6)
    assert (table["as_of"] == day).all()
    assert (table["assumes"] == "no event since the last contact").all()


@settings(derandomize=True, max_examples=8, deadline=None)
@given(st.dates(date(2019, 1, 1), date(2023, 1, 1)))
def test_nothing_after_the_day_changes_the_list(day):
    known = [
        (*row[:4], *(row[4:] if (row[4] or "9") <= str(day) else (None, None))) for row in ROWS if row[1] <= str(day)
    ]
    table = clinic_table(MODEL, DATED, 2, day=day)
    if known:
        pd.testing.assert_frame_equal(table, clinic_table(MODEL, dated(known), 2, day=day))
    else:
        assert table.empty


def test_a_day_is_the_landmark_and_an_old_visit_is_cautioned():
    table = clinic_table(MODEL, DATED, 2, day=date(2023, 1, 1)).set_index("id")
    assert table.loc["rising", "landmark"] == pytest.approx((366 + 365 + 365) / 365.25)
    assert table["caution"].str.contains("last visit is more than 2 years old").to_dict() == {
        "rising": False,
        "new": False,
        "falling": True,
    }


def test_a_day_holds_the_visits_and_events_of_its_evening():
    table = pd.DataFrame(
        {
            "id": ["a", "a", "a", "b"],
            "time": ["2020-01-01 08:00", "2020-01-02 23:50", "2020-01-03 00:00", "2020-01-01 09:00"],
            "event_time": ["2020-01-09 10:00"] * 3 + ["2020-01-02 22:00"],
            "event": ["censored"] * 3 + ["death"],
            "dose": [1, 2, 3, 4],
        }
    )
    past = on_day(intake.read(table, reading=Reading(time_unit="hours")).cohort, date(2020, 1, 2))
    assert past.visits["dose"].tolist() == [1, 2]
    assert past.landmarks == pytest.approx([39 + 50 / 60])


def test_no_risk_is_given_for_a_patient_unseen_for_longer_than_any_follow_up():
    listed = everyone(date(2020, 3, 1) + timedelta(6 * 366))
    assert sorted(listed.ids) == ["new", "rising"]
    assert "No risk is given for 1 patient last seen more than 6 years" in as_of_sentence(listed.clinic, WORDS)
    assert first_and_last_day(DATED) == (date(2019, 3, 1), date(2022, 5, 5))


@pytest.mark.parametrize(
    ("order", "ids"),
    [
        ("rise", ["rising", "falling", "new"]),
        ("fall", ["falling", "rising", "new"]),
        ("longest unseen", ["falling", "rising", "new"]),
        ("id", list(DATED.ids.drop("died"))),
    ],
)
def test_orders(order, ids):
    assert everyone().ordered(order).ids.tolist() == ids


@pytest.mark.parametrize(
    ("only", "ids"),
    [
        (Only(), {"rising", "falling", "new"}),
        (Only(id_holds="ING"), {"rising", "falling"}),
        (Only(id_holds=".*", cautioned=True, groups=(("ward", "a"),)), set()),
        (Only(least_risk=death(4)), {"rising", "new"}),
        (Only(risen=True), {"rising"}),
        (Only(groups=(("ward", "b"),)), set()),
        (Only(groups=(("ward", "a"), ("ward", "c")), least_risk=death(4)), {"rising", "new"}),
    ],
)
def test_filters(only, ids):
    assert set(everyone().narrowed(only).ids) == ids
    assert set(only.groups) <= set(groups_of(DATED))


def test_only_those_with_a_caution():
    cohort = Cohort.from_tidy(
        visits().query("time == 2").assign(event=None, event_time=None, dose=np.arange(60) % 12 + 1)
    )
    assert set(everyone(cohort=cohort).narrowed(Only(cautioned=True)).ids) == {str(p) for p in range(60) if p % 12 > 9}


def test_a_sparkline_ends_with_the_listed_risk():
    rising = Only(id_holds="rising")
    assert everyone().narrowed(rising).sparklines()[0] == pytest.approx([death(2), death(8)], abs=1e-6)
    assert everyone(date(2020, 6, 1)).narrowed(rising).sparklines()[0] == pytest.approx([death(2)] * 2, abs=1e-6)


class Counted(Known):
    has_intervals = True

    def _resampled_hazards(self, histories, landmarks):
        self.resampled.append(len(landmarks))
        hazards = self._hazards(histories, landmarks)
        return hazards, hazards * np.array([0.8, 1, 1.25])[:, None, None, None]


def test_intervals_and_marks_follow_their_patients_and_cost_only_the_rows_shown():
    model = Counted().fit(COHORT.take(np.arange(30)))
    model.resampled = []
    table = Clinic.of(model, COHORT, [2]).everyone("relapse", 2).ordered("risk").take(slice(2, 9)).table(0.15)
    assert model.resampled == [7]
    assert table["trained_on"].tolist() == [int(each) < 30 for each in table["id"]]
    assert table["flagged"].tolist() == (table["risk"] >= 0.15).tolist()
    for row in table.itertuples():
        assert (row.low, row.high) == pytest.approx(model.interval(COHORT.patient(row.id), [2])[:, 0, 1, 0])


def test_words():
    assert flag_sentence(everyone(), 0.2, WORDS) == (
        "1 of 3 patients under follow-up is flagged: at least 20% risk of death within 2 years."
    )
    changes = [change_words(each) for each in (np.nan, 0.004, 0.005, -0.126)]
    assert changes == ["first visit", "steady", "▲ 1 point", "▼ 13 points"]


@pytest.mark.parametrize(("choice", "message"), [({"day": date(2020, 1, 1)}, "no dates"), ({"cause": "x"}, "no cause")])
def test_what_cannot_be_listed_is_refused(choice, message):
    with pytest.raises(InputError, match=message):
        clinic_table(MODEL, COHORT, 2, **choice)
