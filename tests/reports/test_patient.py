import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.reports.charts import Axis, people
from dynsurv_core.reports.patient import patient_summary
from dynsurv_core.validation import Validation
from tests.explanation.known_model import COHORT, MODEL, risk, visits
from tests.reports.pages import MARKUP, named, text


def test_the_icons_and_the_words_give_the_textbook_risks_and_the_drivers_add_up():
    page = patient_summary(MODEL.with_card(validation=Validation(line="It was tested.")), COHORT, "15", 2)
    death, relapse = risk(0.2, 0.1, 2), risk(0.1, 0.2, 2)  # 30% and 15%, on a dose of 10.
    assert f"{death:.0%} risk of death and {relapse:.0%} risk of relapse within 2 years" in text(page)
    assert [page.count('<use href="#person"'), page.count(">A</text>") - 1, page.count(">B</text>") - 1] == [
        100,
        30,
        15,
    ]
    average, drivers = re.search(r"A Death average (\d+)%, this patient 30% (.*?) B Relapse", text(page)).groups()
    points = [float(each.replace("−", "-")) for each in re.findall(r"[+−]\d+\.\d", drivers)]
    assert drivers.startswith("Dose 10 +")
    assert int(average) + sum(points) == pytest.approx(100 * death, abs=0.8)
    for words in ("It was tested.", "was trained on this patient", "research software, not a medical device"):
        assert words in text(page)
    assert "imulated" not in page


def test_the_chart_puts_each_visit_at_its_risk():
    page = patient_summary(MODEL, COHORT, "15", 2)
    points = np.array([pair.split(",") for pair in re.search(r'<polyline points="(.*?)"', page)[1].split()], float)
    top = max(map(int, re.findall(r'"end">(\d+)%<', page)))
    assert (100 - points[:, 1]) * top / 1e4 == pytest.approx([risk(0.02 * d, 0.1, 2) for d in (8, 9, 10)], abs=1e-3)


def test_a_replay_holds_nothing_later_and_an_event_ends_the_risk():
    assert "Follow-up ended with death" in text(patient_summary(MODEL, COHORT, "12", 2))
    replay = text(patient_summary(MODEL, COHORT, "12", 2, visits=1))
    assert f"Replay of visit 1: {risk(0.1, 0.1, 2):.0%} risk of death" in replay
    assert "Dose 5 " in replay
    assert not re.search("Follow-up ended|Event:|revious visit", replay)


def test_cautions_and_an_unknown_overlap_are_printed(monkeypatch):
    monkeypatch.setattr(MODEL, "seen", None)
    page = text(patient_summary(MODEL, Cohort.from_tidy(visits(4).assign(dose=40)), "3", 2))
    for words in ("dose is above the model's range", "trained on this patient is unknown", "not been validated"):
        assert words in page


def test_a_file_in_another_unit_is_cautioned_even_where_this_patient_is_within_range():
    table = visits(8).assign(dose=lambda table: table["dose"] * 3, id=lambda table: "P" + table["id"].astype(str))
    page = text(patient_summary(MODEL, Cohort.from_tidy(table), "P0", 2))
    assert "differs from the training data in dose" in page
    assert not re.search("model's range|P[1-7]", page)


def test_simulated_patients_and_a_model_of_them_are_marked():
    renamed = Cohort.from_tidy(visits(4), name="Registry (simulated)")
    assert "Simulated patient" in patient_summary(MODEL, renamed, "3")
    model = MODEL.with_card(description=COHORT.description.but(name="Registry (simulated)"))
    assert "Model trained on simulated data" in patient_summary(model, COHORT, "3")


def test_users_text_stays_text_and_causes_beyond_four_are_summed():
    model, cohort = named(6, MARKUP)
    page = patient_summary(model, cohort, f"{MARKUP}1", 6)
    others = np.sort(model.predict(cohort.patient(f"{MARKUP}1"), [6]).ravel())[:2].sum()
    assert f"patient {MARKUP}1" in text(page)
    assert ("<img" in page, page.count("</style>")) == (False, 1)
    assert f"Any other cause {100 * others:.0f} " in text(page)


@pytest.mark.parametrize(
    ("choice", "message"),
    [
        ({"patient_id": "x"}, "no patient"),
        ({"visits": 0}, "from 1 to 3"),
        ({"visits": 4}, "from 1 to 3"),
        ({"horizon": 0}, "longer than 0"),
        ({"horizon": 7}, "longest follow-up"),
    ],
)
def test_what_cannot_be_summarised_is_refused(choice, message):
    with pytest.raises(InputError, match=message):
        patient_summary(MODEL, COHORT, **{"patient_id": "3"} | choice)


@settings(derandomize=True, max_examples=60)
@given(st.lists(st.floats(0, 1), min_size=1, max_size=5))
def test_the_people_never_pass_100_and_stay_within_one_of_each_risk(weights):
    risks = np.array(weights) / max(1, sum(weights))
    assert people(risks).sum() <= 100
    assert people(risks).max() < 100
    assert np.abs(people(risks) - 100 * risks).max() <= 1 + 1e-9


@settings(derandomize=True, max_examples=60)
@given(st.floats(0, 1))
def test_a_risk_axis_holds_its_risks_and_ends_by_100(highest):
    axis = Axis.of_risks(highest)
    assert highest - 1e-9 <= axis.high <= 1
    assert [float(label[:-1]) / 100 for _, label in axis.ticks] == pytest.approx([value for value, _ in axis.ticks])
