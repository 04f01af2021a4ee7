"""Retake the manual's screenshots: `python -m docs.screenshots`, in a checkout."""

import os
import shutil
import tempfile
from pathlib import Path

from playwright.sync_api import expect, sync_playwright

from dynsurv_core.samples import SAMPLES
from tests.browser.driver import PATIENCE_MS, Dashboard, free_port, serving

WIDTH = 1366


def take(dashboard: Dashboard, name: str, height: int) -> None:
    dashboard.page.mouse.move(0, 0)
    dashboard.page.wait_for_timeout(1200)
    clip = {"x": 0, "y": 0, "width": WIDTH, "height": height}
    dashboard.page.screenshot(path=Path(__file__).parent / "images" / f"{name}.png", clip=clip)


def tour(dashboard: Dashboard) -> None:
    dashboard.open()
    take(dashboard, "patient", 1030)
    dashboard.click("Why", "tab")
    take(dashboard, "why", 920)
    for title in ("Clinic", "Influence", "Validation"):
        dashboard.go(title)
        take(dashboard, title.lower(), 930)
    dashboard.go("Data")
    dashboard.upload(SAMPLES["liver"].path)
    dashboard.click("years", "radio")
    take(dashboard, "data", 850)
    dashboard.go("Models")
    dashboard.click("Train")
    dashboard.shows("Cross-validated on 312 patients")
    take(dashboard, "models", 850)


if __name__ == "__main__":
    port = free_port()
    expect.set_options(timeout=PATIENCE_MS)
    with (
        tempfile.TemporaryDirectory() as home,
        serving(port, env=os.environ | {"DYNSURV_HOME": home}),
        sync_playwright() as playwright,
    ):
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = browser.new_page(viewport={"width": WIDTH, "height": 1200}, color_scheme="light")
        tour(Dashboard(page, f"http://127.0.0.1:{port}"))
