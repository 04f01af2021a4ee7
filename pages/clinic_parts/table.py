"""The rows on screen."""

import numpy as np
import pandas as pd
import streamlit as st

from dynsurv_core.description import Description
from dynsurv_core.explanation.clinic import SPARKLINE_VISITS, Order, Worklist
from dynsurv_core.explanation.clinic_wording import change_words
from dynsurv_core.explanation.wording import interval_words, percent
from pages.shared import Workspace, escape
from pages.shared.patients import open_patient


def show_rows(workspace: Workspace, shown: Worklist, threshold: float, order_key: str) -> None:
    """A click on a row's button opens the patient, and one on a heading sets the widget with `order_key`."""
    rows, column = _in_words(shown, threshold, workspace.words), st.column_config
    key = f"rows-{st.session_state[order_key]}"  # A new order clears the selected heading.
    top = max(0.05, shown.clinic.everyone(shown.cause, shown.horizon).risk.max(), *map(max, rows["Risk by visit"]))
    headings: dict[str, Order] = {"Patient": "id", "Risk": "risk", "Change": "rise", "Last visit": "longest unseen"}

    def sort() -> None:
        for heading in headings.keys() & st.session_state[key].selection.columns:
            st.session_state[order_key] = headings[heading]

    st.dataframe(
        rows,
        height="content",
        hide_index=True,
        key=key,
        on_select=sort,
        selection_mode="single-column",  # This turns off the table's own sorting, which knows only the rows shown.
        column_config={
            "Open": column.ButtonColumn("", width=70, key="open-patient"),
            "Flag": column.TextColumn(width=45, alignment="center"),
            "Risk": column.TextColumn(width=80, alignment="right"),
            "Change": column.TextColumn(help="In percentage points, from the risk at the visit before the latest."),
            "Risk by visit": column.LineChartColumn(
                width=160,
                y_min=0,
                y_max=top,
                color=workspace.colour(shown.cause),
                help=f"Up to {SPARKLINE_VISITS} visits, evenly spaced, on a scale from 0 to {top:.0%}.",
            ),
            "Last visit at": column.TextColumn(help=escape(workspace.words.clock)),
            "Trained on": column.TextColumn(help="Risks flatter the model where it was trained on the patient."),
            "Cautions": column.TextColumn(width=380, help="The download gives each in full."),
        },
    )
    if click := st.session_state.get("open-patient"):
        open_patient(workspace, shown.ids[click.row])


def _in_words(shown: Worklist, threshold: float, words: Description) -> pd.DataFrame:
    table = shown.table(threshold)
    dated, has_intervals = "last_visit" in table, shown.clinic.model.has_intervals
    columns = {
        "Open": "Open",
        "Patient": table["id"],
        "Flag": np.where(table["flagged"], "⚑", ""),
        "Risk": table["risk"].map(percent),
        "90% interval": list(map(interval_words, table["low"], table["high"])) if has_intervals else None,
        "Change": table["change"].map(change_words),
        "Risk by visit": shown.sparklines(),
        "Last visit": table["last_visit"].astype(str) if dated else None,
        "Last visit at": None if dated else table["landmark"].map(words.duration),
        "Trained on": table["trained_on"].map({True: "yes", False: "no", None: "unknown"}),
        "Cautions": shown.cautions().kinds,
    }
    return pd.DataFrame({heading: column for heading, column in columns.items() if column is not None})
