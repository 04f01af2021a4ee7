import io

import pandas as pd
import pytest
from playwright.sync_api import expect

from dynsurv_core.samples import SAMPLES

LIVER = pd.read_csv(SAMPLES["liver"].path)


def file(name, table):
    return {"name": name, "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}


def downloaded(dashboard, within):
    content = dashboard.download(within.get_by_role("button", name="Download as CSV").filter(visible=True).first)
    return pd.read_csv(io.BytesIO(content))


def test_two_files_a_question_a_kept_column_and_a_new_name(dashboard):
    some = LIVER[LIVER["id"] <= 40]
    codes = some["event"].map({"censored": 7, "death": 8, "transplant": 9})
    patients = some.assign(event=codes, **{"![x](http://127.0.0.1:9/x)": some["event_time"] * 12}).iloc[
        :, [0, 2, 3, -1]
    ]
    dashboard.open("data")
    dashboard.upload(file("patients.csv", patients.drop_duplicates()), file("visits.csv", some.iloc[:, [0, 1, 11]]))
    dashboard.shows('Which of the values "7", "8", "9"')
    dashboard.shows("312 patients, 1,945 visits")

    dashboard.choose("Your answer", "7")
    dashboard.page.keyboard.press("Escape")
    dashboard.click("Continue")
    dashboard.shows("40 patients, 304 visits and 1 covariate")
    dashboard.shows("it gives away the outcome")
    expect(dashboard.main.locator("img")).to_have_count(0)
    dashboard.click("years", role="radio")
    dashboard.click("Keep it")
    dashboard.shows("2 covariates")
    tidy = downloaded(dashboard, dashboard.page.get_by_role("tabpanel"))
    assert tidy["Bilirubin (mg/dL)"].tolist() == some["Bilirubin (mg/dL)"].tolist()
    assert tidy["event"].eq("censored").tolist() == some["event"].eq("censored").tolist()

    dashboard.click("Labels and units", role="tab")
    dashboard.page.get_by_label("Name of the outcome “8”").fill("death of any cause")
    dashboard.click("Use these words")
    dashboard.shows("death of any cause (")
    dashboard.main.get_by_text("Correct the reading").click()
    dashboard.choose("Leave out", "Bilirubin (mg/dL)")
    dashboard.page.keyboard.press("Escape")
    dashboard.click("Read again")
    dashboard.shows("1 covariate. Outcomes: death of any cause")


def test_new_patients_are_scored_and_a_refused_file_changes_nothing(dashboard):
    from dynsurv_core import store

    new = LIVER[LIVER["id"] <= 3].drop(columns=["event", "event_time"])
    dashboard.open("data")
    dashboard.upload(file("new.csv", new))
    dashboard.shows("of each patient's last visit")
    risks = downloaded(dashboard, dashboard.main)
    model, cohort = store.load(SAMPLES["liver"].model_path()), SAMPLES["liver"].cohort().take([0, 1, 2])
    assert risks["risk"].to_numpy() == pytest.approx(model.predict(cohort, risks["horizon"][:1]).ravel(), abs=1e-5)

    dashboard.upload(file("short.csv", new.drop(columns="Ascites")))
    dashboard.shows('the file lacks: "Ascites"')
    dashboard.shows("new.csv is still in use")

    dashboard.click("Open a sample")
    dashboard.click(SAMPLES["cystic-fibrosis"].name)
    dashboard.shows("How often each outcome happened")
    expect(dashboard.main.get_by_text("could not be used")).to_have_count(0)
