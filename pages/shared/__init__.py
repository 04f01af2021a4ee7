"""What the pages share. A page reads from top to bottom and computes nothing itself:

workspace = start_page("Influence", needs=("model",))
horizon = horizon_picker(workspace)
ranking = workspace.cached(influence, workspace.model, workspace.cohort, workspace.horizons).ranking(horizon)
show_figure(...)
table_with_download(ranking, "influence.csv")
"""

from pages.shared.jobs import Job
from pages.shared.shell import check_fit, lacking, start_page
from pages.shared.text import escape, plain_errors
from pages.shared.widgets import (
    csv_button,
    download_button,
    folded,
    folded_table,
    horizon_picker,
    sample_note,
    show_figure,
    table_with_download,
)
from pages.shared.workspace import Workspace

__all__ = [
    "Job",
    "Workspace",
    "check_fit",
    "csv_button",
    "download_button",
    "escape",
    "folded",
    "folded_table",
    "horizon_picker",
    "lacking",
    "plain_errors",
    "sample_note",
    "show_figure",
    "start_page",
    "table_with_download",
]
