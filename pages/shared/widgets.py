"""Widgets that several pages use."""

import secrets
from collections.abc import Callable
from typing import Any

import pandas as pd
import plotly.graph_objects as go
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dynsurv_core.cohort import Cohort
from dynsurv_core.evaluation.plan import sample_sentence
from dynsurv_core.export import to_csv
from pages.shared.text import escape
from pages.shared.workspace import Workspace


def horizon_picker(workspace: Workspace) -> float:
    """One of the round horizons that the model can bear. The choice follows the user from page to page."""
    return st.segmented_control(
        f"Risk within ({escape(workspace.words.time_unit)})",
        workspace.horizons,
        default=workspace.default_horizon,
        format_func="{:g}".format,
        required=True,
        key=workspace.key("horizon"),
        persist_state="session",
    )


def show_figure(figure: go.Figure, key: str | None = None, **options: Any) -> None:
    """`st.plotly_chart`, without the buttons that lead to Plotly's own site."""
    config = {"displaylogo": False, "showSendToCloud": False, "modeBarButtons": [["toImage", "resetScale2d"]]}
    st.plotly_chart(figure, key=key, config=config, **options)


def table_with_download(table: pd.DataFrame, file_name: str, shown: pd.DataFrame | None = None, **options: Any) -> None:
    """Show `table`, or `shown` if the screen should have other words or fewer rows; the button downloads `table`.

    `options` go to `st.dataframe`. Two tables on one page need different file names.
    """
    st.dataframe(table if shown is None else shown, hide_index=True, placeholder="", **options)
    csv_button("Download as CSV", lambda: table, file_name)


def folded(label: str, key: str) -> DeltaGenerator | None:
    """An expander, but only while it is open: the browser would build a closed one's tables and fields all the same."""
    expander = st.expander(label, key=f"folded-{key}", on_change="rerun")
    return expander if expander.open else None


def folded_table(label: str, table: pd.DataFrame, file_name: str, *shown: pd.DataFrame, **options: Any) -> None:
    """`table_with_download`, in an expander."""
    if unfolded := folded(label, file_name):
        with unfolded:
            table_with_download(table, file_name, *shown, **options)


def csv_button(label: str, table: Callable[[], pd.DataFrame], file_name: str, **options: Any) -> None:
    """Excel reads UTF-8 only after a byte order mark."""
    download_button(label, lambda: to_csv(table()).encode("utf-8-sig"), file_name, "text/csv", **options)


def download_button(
    label: str, content: Callable[[], str | bytes], file_name: str, mime: str, key: str | None = None, **options: Any
) -> None:
    """Every download goes through here. `content` is called only on a click.

    Streamlit serves a download at a digest of its type and of samples of its bytes, and keeps the first file with that
    digest for all users. The random part of the type keeps a similar file, an earlier one or another user's, from
    being served instead, and keeps the address from being guessed.
    """
    mime = f"{mime}; token={secrets.token_hex(16)}"
    st.download_button(label, content, file_name, mime, key or f"download-{file_name}", on_click="ignore", **options)


def sample_note(used: int, cohort: Cohort) -> None:
    if used < len(cohort):
        st.caption(sample_sentence(used, cohort))
