import io
import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from dynsurv_core import store
from dynsurv_core.samples import SAMPLES

LIVER = SAMPLES["liver"]


def exported(dashboard):
    button = dashboard.page.get_by_role("button", name="Download all")
    return pd.read_csv(io.BytesIO(dashboard.download(button)), dtype={"id": str})


def click_cell(dashboard, x, y):
    """The table is a canvas."""
    table = dashboard.page.get_by_test_id("stDataFrame")
    table.hover(position={"x": x, "y": y})
    table.click(position={"x": x, "y": y}, delay=100)
    dashboard.idle()


def test_the_list_is_flagged_exported_sorted_and_clicked_through(dashboard):
    cohort, page = LIVER.cohort(), dashboard.page
    followed = cohort.take((cohort.outcomes["event"] == "censored").to_numpy())
    risks = pd.Series(store.load(LIVER.model_path()).predict(followed, [5])[:, 0, 0], followed.ids)
    dashboard.open("clinic")
    page.get_by_role("slider").press("ArrowLeft")
    dashboard.idle()
    table = exported(dashboard)
    assert table.set_index("id")["risk"].to_dict() == pytest.approx(risks.to_dict(), abs=1e-5)
    assert table["risk"].is_monotonic_decreasing
    flagged = (risks >= table["threshold"][0]).sum()
    dashboard.shows(f"{flagged} of 143 patients under follow-up are flagged")
    dashboard.shows(re.compile(r"In cross-validation, this threshold caught .* missed"))

    click_cell(dashboard, 115, 18)  # The heading of the ids.
    expect(page.get_by_role("combobox", name="Sort by")).to_have_value("Patient id")
    dashboard.choose("Sort by", "Largest rise")
    dashboard.choose("Show only", "Flagged")
    page.keyboard.press("Escape")
    dashboard.shows(f"Download all {flagged} as CSV")
    click_cell(dashboard, 38, 88)  # The second row's button.
    second = table[table["flagged"]].sort_values("change", ascending=False)["id"].iloc[1]
    expect(page.get_by_role("combobox", name="Patient")).to_have_value(second)
    dashboard.go("Clinic")
    dashboard.shows(f"Download all {flagged} as CSV")


def test_a_file_with_dates_is_listed_as_of_a_day(dashboard, tmp_path):
    table = pd.read_csv(LIVER.path, dtype={"id": str})
    for column in ("time", "event_time"):
        table[column] = pd.Timestamp("2001-01-01") + pd.to_timedelta((table[column] * 365.25).round(), "D")
    table = table[table["time"] <= "2005-01-01"]
    table.to_csv(tmp_path / "dated.csv", index=False)
    dashboard.open("data")
    dashboard.upload(tmp_path / "dated.csv")
    dashboard.shows("Cohort: dated")
    dashboard.go("Clinic")
    dashboard.choose("As of", "A chosen day")
    dashboard.shows("assume no event since each patient's last contact")
    day, listed = table["time"].max(), exported(dashboard)
    assert set(listed["as_of"]) == {str(day.date())}
    assert set(listed["id"]) == set(table["id"][(table["event"] == "censored") | (table["event_time"] > day)])
