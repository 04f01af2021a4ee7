import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from dynsurv_core import store
from dynsurv_core.samples import SAMPLES

LIVER = SAMPLES["liver"]


def test_the_page_gives_the_models_risk_and_the_replay_hides_the_future(dashboard):
    dashboard.open()
    dashboard.shows("The model was not trained on this patient")
    dashboard.choose("Patient", "104")  # Died after ten visits.
    dashboard.shows("so there is no current risk")
    dashboard.shows("Event: death")

    dashboard.page.get_by_role("slider").press("ArrowLeft")
    risks = store.load(LIVER.model_path()).predict_every_visit(LIVER.cohort().patient("104"), [5])[:, 0, 0]
    dashboard.shows(re.compile(f"Replay of visit {len(risks)}: {risks[-1]:.0%} risk of death"))
    dashboard.page.get_by_role("slider").press("ArrowLeft")
    dashboard.shows(f"Replay of visit {len(risks) - 1}:")
    expect(dashboard.main.get_by_text("Event: death")).to_have_count(0)

    dashboard.click("Visits", role="tab")
    table = pd.read_csv(io.BytesIO(dashboard.download(dashboard.page.get_by_text("Download as CSV").first)))
    assert table.query("cause == 'death'")["risk"].tolist() == pytest.approx(risks[:-1], abs=1e-5)

    dashboard.click("Next")
    dashboard.go("Attention")
    dashboard.go("Patient")
    expect(dashboard.page.get_by_role("combobox", name="Patient")).to_have_value("105")
