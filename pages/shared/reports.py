"""The printable reports as downloads. Each is built only when its button is clicked."""

import re
from collections.abc import Callable
from functools import partial

from dynsurv_core.reports.model import model_report
from dynsurv_core.reports.patient import patient_summary
from pages.shared.widgets import download_button
from pages.shared.workspace import Workspace


def patient_summary_button(workspace: Workspace, patient_id: str, horizon: float, visits: int | None = None) -> None:
    """Given `visits`, the summary is of that replay."""
    build = partial(patient_summary, workspace.model, workspace.cohort, patient_id, horizon, visits, workspace.words)
    name = f"patient {patient_id}" + (f" visit {visits}" if visits else "")
    _button("Summary to print", build, name, "One A4 page. Open it, and print it from the browser.")


def model_report_button(workspace: Workspace) -> None:
    explanation = "The model and its validation under the TRIPOD+AI headings. It names no patient."
    _button("Report to print", partial(model_report, workspace.model), f"{workspace.model_name} report", explanation)


def _button(label: str, build: Callable[[], str], name: str, explanation: str) -> None:
    file_name = re.sub(r"\W+", "-", name).strip("-")[:100] + ".html"
    download_button(label, build, file_name, "text/html", help=explanation)
