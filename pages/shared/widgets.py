"""Widgets that several pages use."""

from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st

from dynsurv_core.cohort import Cohort
from dynsurv_core.export import to_csv
from dynsurv_core.horizons import default_horizon
from pages.shared.text import escape
from pages.shared.workspace import Workspace


def horizon_picker(workspace: Workspace) -> float:
    """One of the round horizons that the model can bear. The choice follows the user from page to page."""
    words = workspace.words
    return st.segmented_control(
        f"Risk within ({escape(words.time_unit)})",
        workspace.horizons,
        default=default_horizon(workspace.model.card.training, words.time_unit),
        format_func="{:g}".format,
        required=True,
        key=workspace.key("horizon"),
        persist_state="session",
    )


def show_figure(figure: go.Figure, key: str | None = None, **options: Any) -> Any:
    """`st.plotly_chart`, without the buttons that lead to Plotly's own site."""
    config = {"displaylogo": False, "showSendToCloud": False, "modeBarButtons": [["toImage", "resetScale2d"]]}
    return st.plotly_chart(figure, key=key, config=config, **options)


def table_with_download(table: pd.DataFrame, file_name: str, shown: pd.DataFrame | None = None, **options: Any) -> Any:
    """Show `table`, or `shown` if the screen should have other words or fewer rows; the button downloads `table`.

    `options` go to `st.dataframe`. Two tables on one page need different file names.
    """
    selection = st.dataframe(table if shown is None else shown, hide_index=True, placeholder="", **options)
    st.download_button(
        "Download as CSV",
        lambda: to_csv(table).encode("utf-8-sig"),  # Excel reads UTF-8 only after a byte order mark.
        file_name,
        "text/csv",
        key=f"download-{file_name}",
        on_click="ignore",
    )
    return selection


def sample_note(used: int, cohort: Cohort) -> None:
    if used < len(cohort):
        st.caption(f"To be quick, this rests on {used:,} of the {len(cohort):,} patients, drawn at random.")
