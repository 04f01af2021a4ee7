"""The Clinic page's script, without a browser."""

from datetime import date

from dynsurv_core.cohort import Cohort
from tests.explanation.known_model import COHORT, MODEL, visits
from tests.explanation.test_clinic import DATED
from tests.pages.test_unusual_cohorts import run


def test_a_large_cohort_is_sent_a_page_at_a_time_and_a_new_cohort_starts_afresh():
    app = run("clinic", Cohort.from_tidy(visits(4000)), MODEL)
    assert "1 to 20 of 1,000 patients" in [each.value for each in app.caption]
    assert len(app.dataframe[0].value) == 20
    assert app.text_input[0].set_value("3999").run().dataframe[0].value["Patient"].tolist() == ["3999"]
    assert "No patient" in app.text_input[0].set_value("nobody").run().info[0].value
    app.session_state["workspace"].use_cohort(COHORT)
    assert len(app.run().dataframe[0].value) == 15


def test_a_cohort_in_which_everyone_had_an_event_lists_nobody():
    app = run("clinic", Cohort.from_tidy(visits().replace({"censored": "death"})), MODEL)
    assert "No patient is under follow" in app.info[0].value


def test_a_chosen_day_states_its_assumption():
    app = run("clinic", DATED, MODEL)
    app.selectbox[0].set_value("A chosen day").run().date_input[0].set_value(date(2020, 12, 31)).run()
    assert app.dataframe[0].value["Patient"].tolist() == ["died", "falling", "rising"]
    assert any("assume no event since" in each.value for each in app.markdown)
