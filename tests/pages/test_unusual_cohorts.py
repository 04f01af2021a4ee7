"""The pages' scripts, without a browser, on cohorts unlike the samples."""

import numpy as np
import pytest
from streamlit.testing.v1 import AppTest

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators import METHODS, method_class
from dynsurv_core.files import BUNDLE
from pages.shared import Workspace
from tests.explanation.known_model import COHORT, MODEL, visits


def run(page, cohort, model):
    app = AppTest.from_file(BUNDLE / "app.py", default_timeout=60)
    app.session_state["workspace"] = Workspace(cohort, model, "A model")
    app.switch_page(f"pages/{page}.py").run()
    if folded := [key for key in app.session_state if key.startswith("folded-")]:
        for key in folded:
            app.session_state[key] = True
        app.run()
    assert not app.exception
    assert not app.error
    return app


def network(cohort):
    return method_class("dynamic-deephit")(steps=2, members=2, width=4).fit(cohort)


@pytest.mark.parametrize(
    ("table", "causes", "attention"),
    [
        (visits().query("time == 0"), 2, "no groups"),
        (visits().replace({"relapse": "censored"}), 1, "three or more visits"),
        (visits().assign(event=lambda table: "cause " + (table["id"] % 4).astype(str)), 4, "three or more visits"),
    ],
    ids=["one visit", "one cause", "four causes"],
)
def test_every_page_answers(table, causes, attention):
    cohort = Cohort.from_tidy(table)
    model = network(cohort)
    patient = run("patient", cohort, model)
    assert (patient.subheader[0].value + patient.markdown[0].value).count("risk of") == causes
    assert "risk of" in run("influence", cohort, model).subheader[0].value
    groups = run("attention", cohort, model)
    assert attention in [*groups.info, *groups.subheader][0].value


def test_one_new_patient_without_an_outcome_is_scored_but_not_trained_on():
    cohort, model = COHORT.patient("3").without_outcomes(), network(COHORT)
    assert "of the latest visit" in run("patient", cohort, model).subheader[0].value
    assert "of the 1 " in run("attention", cohort, model).subheader[0].value
    assert "has no events" in run("models", cohort, model).info[0].value


def test_a_large_cohort_is_searched_and_sampled_not_listed():
    app = run("patient", Cohort.from_tidy(visits(9000)), MODEL)
    assert not app.selectbox
    app.text_input[0].set_value("8765").run()
    next(button for button in app.button if button.label == "Next").click().run()
    assert app.text_input[0].value == "8766"
    app.switch_page("pages/influence.py").run()
    assert any("of the 9,000 patients, drawn at random" in caption.value for caption in app.caption)


def test_a_missing_column_is_named_and_no_risk_is_shown():
    app = run("patient", Cohort.from_tidy(visits().drop(columns="dose")), MODEL)
    assert "dose" in app.info[0].value
    assert not app.subheader


def test_another_scale_stops_the_page_until_it_is_confirmed():
    app = run("patient", Cohort.from_tidy(visits().assign(dose=lambda table: table["dose"] * 100)), MODEL)
    assert "dose" in app.warning[0].value
    assert not app.subheader
    assert app.button[0].click().run().subheader
    app.session_state["workspace"].use_cohort(Cohort.from_tidy(visits().assign(noise=np.arange(180) + 500)))
    assert not app.run().subheader


@pytest.mark.parametrize(("seen", "words"), [(MODEL.seen, "was trained on"), (None, "is unknown")])
def test_a_patient_who_trained_the_model_is_marked(monkeypatch, seen, words):
    monkeypatch.setattr(MODEL, "seen", seen)
    assert words in run("patient", COHORT, MODEL).markdown[0].value


def test_every_methods_settings_can_be_shown():
    app = run("models", COHORT, MODEL)
    for method in METHODS:
        app.selectbox[0].set_value(method)
        next(toggle for toggle in app.toggle if "method's settings" in toggle.label).set_value(True).run()
        shown = [
            widget.key for kind in (app.number_input, app.selectbox, app.toggle, app.multiselect) for widget in kind
        ]
        assert {f"{method}-{name}" for name in method_class(method).settings_class.model_fields} <= set(shown)
