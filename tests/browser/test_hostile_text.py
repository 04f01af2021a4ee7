"""One cohort with markup in every name, through every page, tab, table and report.

The `dashboard` fixture also fails the test if any of these asks another host for anything.
"""

import csv
import io
import re
from itertools import product

from playwright.sync_api import expect

from dynsurv_core.library import Library
from tests.estimators.test_contract import visits

MARKUP = '![](/probe)<a href="/probe">a</a><img src=/probe>../'
ACTIVE = "[src*=probe], a[href*=probe], a[*|href*=probe]"
NUMBER = re.compile(r"[+-]?[\d.]+(e[+-]?\d+)?")


def hostile_file():
    table = visits(100, causes=2)
    table["id"] = f"={MARKUP}" + table["id"]
    table["site"] = f"+{MARKUP}" + table["site"]
    table["event"] = table["event"].where(table["event"] == "censored", f"-{MARKUP}" + table["event"])
    table[f"={MARKUP}leak"] = table["event_time"] * 12  # The audit quotes this one.
    table = table.rename(columns={name: f"@{MARKUP}{name}" for name in ("site", "treated", "noise")})
    table = table.rename(columns={"marker": f"@{MARKUP}marker (<img src=/probe>)"})
    return {"name": f"={MARKUP}.csv", "mimeType": "text/csv", "buffer": table.to_csv(index=False).encode()}


def unfold(dashboard):
    folded = dashboard.main.locator("[class*=st-key-folded-] details:not([open]) > summary")
    if folded.evaluate_all("all => all.map(each => each.click()).length"):
        dashboard.idle()


def views(dashboard):
    """Shows each tab of the page in turn, unfolded, once any job that it starts has ended."""
    yield unfold(dashboard)
    tabs = dashboard.main.locator("[role=tab][aria-selected=false]").filter(visible=True)
    others = dashboard.main.get_by_role("radio", name="hazard ratios")
    for view in [*product(tabs.all_text_contents(), ["tab"]), *product(others.all_text_contents(), ["radio"])]:
        dashboard.click(*view)
        if (cancel := dashboard.main.get_by_role("button", name="Cancel")).count():
            expect(cancel).to_have_count(0)
            dashboard.idle()
        yield unfold(dashboard)


def downloads(dashboard, done):
    """By file name, including those that are out of sight."""
    for button in dashboard.main.get_by_test_id("stDownloadButton").element_handles():
        key = button.evaluate("button => location.pathname + button.closest('[class*=st-key-]').className")
        if key not in done:
            done.add(key)
            with dashboard.page.expect_download() as download:
                button.evaluate("button => button.querySelector('button').click()")
            yield download.value.suggested_filename, download.value.path().read_bytes()


def test_markup_formulas_and_paths_stay_text_on_pages_in_downloads_and_on_disk(dashboard):
    page, probes, files, done = dashboard.page, [], [], set()
    page.context.on("request", lambda request: "probe" in request.url and probes.append(request.url))
    dashboard.open("data")
    dashboard.upload(hostile_file())
    dashboard.shows("100 patients")
    dashboard.go("Models")
    dashboard.click("Train")
    dashboard.shows("Cross-validated on 100 patients")
    page.get_by_role("textbox", name="Name").fill(f"../={MARKUP}")
    dashboard.click("Save")
    [entry] = Library().saved()
    assert (entry.name, entry.path.parent) == (f"../={MARKUP}", Library().folder)

    for title in dashboard.titles():
        dashboard.go(title)
        assert dashboard.main.inner_text().count(MARKUP) >= 2, title
        for _ in views(dashboard):
            assert page.locator(ACTIVE).count() == 0, title
            files += downloads(dashboard, done)
    entry.path.unlink()

    assert not [name for name, _ in files if re.search(r"[/\\<>]|^\.", name)]
    assert {"audit.csv", "contributions.csv", "partial-dependence.csv", "attention-summary.csv"} <= dict(files).keys()
    tables = [content.decode("utf-8-sig") for name, content in files if name.endswith(".csv")]
    cells = {cell for table in tables for row in csv.reader(io.StringIO(table)) for cell in row}
    assert not [cell for cell in cells if cell.startswith(tuple("=+-@\t\r")) and not NUMBER.fullmatch(cell)]
    assert {cell[1] for cell in cells if cell[2:].startswith(MARKUP) and cell[0] == "'"} == set("=+-@")
    assert any(cell.startswith("-") for cell in cells)
    assert not [cell for cell in cells if cell.startswith("'") and NUMBER.fullmatch(cell[1:])]

    reports = [content.decode() for name, content in files if name.endswith(".html")]
    assert len(reports) >= 2
    for report in reports:
        page.set_content(report)
        expect(page.locator("body")).to_contain_text(MARKUP)
        assert page.locator(f"{ACTIVE}, script").count() == 0
    assert probes == []
