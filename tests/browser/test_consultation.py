import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from dynsurv_core import store
from dynsurv_core.explanation.wording import interval_words, percent
from dynsurv_core.samples import SAMPLES

LIVER, BILIRUBIN = SAMPLES["liver"], "Bilirubin (mg/dL)"


@pytest.fixture(scope="module")
def model():
    return store.load(LIVER.model_path())


@pytest.fixture(scope="module")
def cohort():
    return LIVER.cohort()


def table(dashboard, folded=None):
    """The open tab's first download, for death."""
    if folded:
        dashboard.main.get_by_text(folded).click()
        dashboard.idle()
    button = dashboard.main.get_by_text("Download as CSV").filter(visible=True).first
    return pd.read_csv(io.BytesIO(dashboard.download(button))).query("cause == 'death'")


def type_bilirubin(dashboard, text):
    box = dashboard.page.get_by_role("textbox", name="Bilirubin")
    box.fill(text)
    box.press("Enter")


def test_every_tab_answers_for_the_replayed_visit(dashboard, model, cohort):
    patient = cohort.patient("104")
    patient = patient.at(patient.times[-2])
    before, risk = model.predict_every_visit(patient, [5])[-2:, 0, 0]
    dashboard.open()
    dashboard.choose("Patient", "104")
    for visit in (len(patient.visits) + 1, len(patient.visits)):
        dashboard.page.get_by_role("slider").press("ArrowLeft")
        dashboard.shows(f"Replay of visit {visit}:")
    dashboard.shows(f"{percent(risk)} risk of death ({interval_words(*model.interval(patient, [5])[:, 0, 0, 0])})")
    dashboard.shows("90% interval")

    dashboard.click("Why", role="tab")
    dashboard.shows("against an average of")
    why = table(dashboard, "Every contribution")
    assert why["base"].iloc[0] + why["contribution"].sum() == pytest.approx(risk, abs=1e-5)

    dashboard.click("What changed", role="tab")
    dashboard.shows(re.compile("(Up|Down) from|Little changed"))
    assert table(dashboard, "Every part")["contribution"].sum() == pytest.approx(risk - before, abs=1e-5)

    dashboard.click("In context", role="tab")
    dashboard.shows(f"of the {len(cohort.at(patient.times[-1])) - 1} others at risk")

    dashboard.click("What if", role="tab")
    dashboard.shows(f"stays at {percent(risk)}")
    dashboard.shows("not the effect of a treatment")
    recorded, edited = (rows["risk"].tolist() for _, rows in table(dashboard).groupby("scenario"))
    assert recorded == edited
    type_bilirubin(dashboard, "99,5")
    dashboard.shows("→ 99.5 mg/dL")
    dashboard.shows("Bilirubin is above the model's range")
    dashboard.shows(f"Replay of visit {len(patient.visits)}: {percent(risk)}")
    dashboard.main.get_by_text("Other covariates").click()
    dashboard.page.get_by_role("textbox").last.fill("123")
    dashboard.main.get_by_text("Other covariates").click()  # One click both ends the typing and folds the field away.
    dashboard.shows("→ 123")
    type_bilirubin(dashboard, "88")
    dashboard.shows("→ 88 mg/dL")
    dashboard.shows("→ 123")
    dashboard.click("Start again")
    dashboard.shows(f"stays at {percent(risk)}")

    dashboard.main.get_by_text("Enter a new visit").click()
    dashboard.shows("No value differs")
    dashboard.idle()
    type_bilirubin(dashboard, "high")
    dashboard.shows('"high" is not a number')
    type_bilirubin(dashboard, "0.4")
    dashboard.shows("→ 0.4 mg/dL")
    dashboard.idle()
    assert table(dashboard)["risk"].iloc[-1] < risk

    dashboard.click("Next")
    expect(dashboard.main.get_by_text("→ 0.4 mg/dL")).to_have_count(0)


def test_a_new_patient_is_typed_in_with_no_file_and_the_cohort_is_summarised(dashboard, model, cohort):
    dashboard.open()
    dashboard.main.get_by_text("New patient").click()
    dashboard.shows("Leave the rest blank")
    expect(dashboard.main.get_by_text("risk of death")).to_have_count(0)
    type_bilirubin(dashboard, "12")
    patient = cohort.patient("1").at(0)
    patient.visits.iloc[:, 2:] = float("nan")
    patient.visits[BILIRUBIN] = 12.0
    dashboard.shows(f"{percent(model.predict(patient, [5])[0, 0, 0])} risk of death")
    dashboard.shows("Never measured, though important to this model")
    dashboard.click("Why", role="tab")
    dashboard.shows("raised most by bilirubin")

    dashboard.go("Influence")
    dashboard.page.get_by_role("tab", name="SHAP summary").click()
    dashboard.shows("differ most through bilirubin")
    dashboard.shows("of the 312 patients, drawn at random")
    assert table(dashboard)["mean_size"].is_monotonic_decreasing
