import re

import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.reports.patient import patient_summary
from dynsurv_core.validation import Validation
from tests.reports.pages import named, text

LONG = "Centrally Adjudicated Admission With Worsening Symptoms " * 4


def printed_pages(page, report):
    """Each page's size in points. The report must ask for nothing, and hold no script."""
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_content(report)
    assert (requests, page.locator("script").count()) == ([], 0)
    boxes = re.findall(rb"/MediaBox \[0 0 ([\d.]+) ([\d.]+)\]", page.pdf(prefer_css_page_size=True))
    return [(round(float(width)), round(float(height))) for width, height in boxes]


@pytest.mark.parametrize(
    ("causes", "prefix"), [(1, "a"), (2, "W" * 200), (4, LONG.upper()), (7, LONG)], ids=["1", "2", "4", "7"]
)
def test_a_summary_fills_one_a4_page_however_long_its_labels_and_many_its_cautions(dashboard, causes, prefix):
    model, cohort = named(causes, prefix, more_covariates=8)
    table = cohort.tidy()
    table.loc[table["id"] == f"{prefix}1", table.columns[-8:]] = 9
    model = model.with_card(validation=Validation(line=LONG.lower() * 3))
    summary = patient_summary(model, Cohort.from_tidy(table, name=f"{prefix} (simulated)"), f"{prefix}1", 2)
    assert "more, which the dashboard" in summary
    assert printed_pages(dashboard.page, summary) == [(595, 842)]
    overflow = "[body.scrollHeight - body.clientHeight, body.scrollWidth - body.clientWidth]"
    assert dashboard.page.locator("body").evaluate(f"body => {overflow}") == [0, 0]


def test_both_reports_download_from_the_dashboard(new_dashboard):
    user, printer = new_dashboard(), new_dashboard().page
    user.open()
    user.click("3", role="radio")
    user.page.get_by_role("slider").press("ArrowLeft")
    user.shows("Replay of visit")
    answer = user.page.get_by_role("heading", name="Replay of visit").inner_text().replace("\u2060", "")
    summary = user.download(user.page.get_by_role("button", name="Summary to print")).decode()
    assert "within 3 years" in answer
    assert answer.strip() in text(summary)
    assert printed_pages(printer, summary) == [(595, 842)]

    user.go("Models")
    report = user.download(user.page.get_by_role("button", name="Report to print")).decode()
    assert "Cross-validated on" in report
    assert set(printed_pages(printer, report)) == {(595, 842)}
