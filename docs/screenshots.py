"""Retake the README's screenshot from a running dashboard: `python docs/screenshots.py [ADDRESS]`."""

import shutil
import sys
from pathlib import Path

from playwright.sync_api import sync_playwright

address = sys.argv[1] if len(sys.argv) > 1 else "http://127.0.0.1:8501"
with sync_playwright() as playwright:
    browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
    page = browser.new_page(viewport={"width": 1366, "height": 1200}, color_scheme="light")
    page.goto(address)
    page.locator(".scatterlayer .trace").first.wait_for(state="attached")
    page.wait_for_timeout(1500)
    figure = page.get_by_test_id("stPlotlyChart").bounding_box()
    clip = {"x": 0, "y": 0, "width": 1366, "height": figure["y"] + figure["height"] + 8}
    page.screenshot(path=Path(__file__).parent / "images" / "patient.png", clip=clip)
