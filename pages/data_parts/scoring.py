"""Risks for a file of new patients."""

import pandas as pd
import streamlit as st

from dynsurv_core.prediction import risk_table
from pages.shared import Workspace, escape, horizon_picker, table_with_download
from pages.shared.shell import check_fit

SHOWN_PATIENTS = 1000


def scoring_panel(workspace: Workspace) -> None:
    """Stops the page if the model does not fit the cohort."""
    check_fit(workspace)
    horizon, words = horizon_picker(workspace), workspace.words
    with st.spinner("Working out the risks"):
        risks = workspace.cached(risk_table, workspace.model, workspace.cohort, (horizon,))
    st.markdown(f"**Risks within {escape(words.duration(horizon))} of each patient's last visit, the highest first**")
    by_patient = 100 * risks.pivot(index="id", columns="cause", values="risk")[list(workspace.model.causes)]
    shown = by_patient.loc[by_patient.sum(axis=1).nlargest(SHOWN_PATIENTS).index]
    columns = {
        f"risk {number}": st.column_config.ProgressColumn(
            f"Risk of {words.cause_label(cause)}", format="%.1f%%", min_value=0, max_value=100
        )
        for number, cause in enumerate(shown)
    }
    shown = pd.DataFrame({"Patient": shown.index, **dict(zip(columns, shown.to_numpy().T, strict=True))})
    table_with_download(risks, "risks.csv", shown, column_config=columns)
    if len(by_patient) > SHOWN_PATIENTS:
        st.caption(f"These are the first {SHOWN_PATIENTS:,}; the download has them all.")
    st.page_link("pages/patient.py", label="See each patient's history →")
