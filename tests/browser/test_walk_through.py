import re

from playwright.sync_api import expect

from dynsurv_core.samples import SAMPLES


def test_the_liver_file_is_uploaded_trained_on_and_read_on_every_page(dashboard):
    page = dashboard.page
    dashboard.open("data")
    dashboard.upload(SAMPLES["liver"].path)
    dashboard.shows(re.compile(r"Cohort: liver.*312 patients"))

    dashboard.go("Models")
    dashboard.click("Train")
    dashboard.shows("Model: Dynamic hazard on liver")
    dashboard.shows("Loss (lower is better)")

    dashboard.go("Patient")
    dashboard.shows(re.compile(r"\d% risk of death .* risk of transplant .* within 5 "))
    dashboard.shows("The model was trained on this patient")
    dashboard.shows("Bilirubin (mg/dL)")

    dashboard.go("Influence")
    dashboard.shows("Bilirubin (higher raises it)")
    dashboard.shows("Albumin (higher lowers it)")
    second = page.locator(".barlayer .point").nth(1)
    second.hover(force=True)
    label = page.locator(".hovertext").text_content().split(":")[0]
    second.click(force=True)
    expect(page.locator(".xtitle").last).to_contain_text(label)

    dashboard.go("Attention")
    dashboard.shows("of the 259 patients with three or more visits")
    dashboard.shows("Chance alone would make 78% long-term")
    expect(page.locator(".heatmaplayer image")).to_have_count(1)

    dashboard.go("Patient")
    dashboard.shows("Cross-validated on 312 patients")
