import io
import re

import pandas as pd
from playwright.sync_api import expect

from dynsurv_core import store
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.samples import SAMPLES
from tests.evaluation.cohorts import cohort_of, visit_table


def test_a_comparison_gives_a_verdict_that_agrees_with_its_table(dashboard):
    dashboard.open("validation")
    dashboard.shows(store.load(SAMPLES["liver"].model_path()).card.validation.headline)
    dashboard.click("Compare methods", "radio")
    dashboard.click("Compare")
    dashboard.shows("Cross-validated on 312 patients")
    verdict = dashboard.main.get_by_test_id("stAlert").inner_text()
    expect(dashboard.main.get_by_test_id("stPlotlyChart")).to_have_count(2)

    dashboard.click("Scores", "tab")
    content = dashboard.download(dashboard.main.get_by_role("button", name="Download as CSV").last)
    overall = pd.read_csv(io.BytesIO(content)).query("cause.isna()").set_index(["method", "metric"])
    difference = overall.loc["dynamic-hazard", "pooled_brier_difference"]
    standing = "better than" if difference.high < 0 else "worse than" if difference.low > 0 else "no clear difference"
    assert standing in verdict.splitlines()[0]
    assert f"makes {abs(difference.value) / overall.loc['cox', 'pooled_brier'].value:.1%}" in verdict

    dashboard.click("Subgroups", "tab")
    groups = dashboard.download(dashboard.main.get_by_role("button", name="Download as CSV"))
    assert set(pd.read_csv(io.BytesIO(groups))["group"]) == {"female", "male"}
    dashboard.click("Cox hazard ratios", "radio")
    dashboard.shows("Bilirubin, per doubling")


def test_another_centre_is_scored_and_recalibrated_to_and_then_no_longer_counts_as_new(dashboard, tmp_path):
    store.save(Cox().fit(cohort_of(300)), tmp_path / "theirs.dynsurv")
    visit_table(500, seed=1, rate=0.25, prefix="sick").to_csv(tmp_path / "ours.csv", index=False)
    dashboard.open("models")
    dashboard.upload(tmp_path / "theirs.dynsurv")
    dashboard.go("Data")
    dashboard.upload(tmp_path / "ours.csv")
    dashboard.shows("Cohort: ours.csv")
    dashboard.go("Validation")
    dashboard.shows(re.compile(r"Tested on 500 patients .* that it had never seen"))
    dashboard.shows("underestimates the risk of death")

    dashboard.click("Recalibrate to this cohort")
    dashboard.shows("Model: theirs, recalibrated")
    dashboard.shows("Cross-validated on 500 patients")
    dashboard.click("This model on this cohort", "radio")
    dashboard.shows("scoring it on them would flatter it")
    expect(dashboard.main.get_by_test_id("stPlotlyChart")).to_have_count(0)
