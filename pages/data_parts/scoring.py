"""Risks for a file of new patients."""

import pandas as pd
import streamlit as st

from dynsurv_core.figures.theme import cause_colours
from dynsurv_core.intake.findings import examples
from dynsurv_core.prediction import risk_table
from pages.shared import Workspace, check_fit, escape, horizon_picker, table_with_download

SHOWN_PATIENTS = 1000


def scoring_panel(workspace: Workspace) -> None:
    """Stops the page if the model does not fit the cohort."""
    check_fit(workspace)
    horizon, words, colours = horizon_picker(workspace), workspace.words, cause_colours(workspace.causes)
    with st.spinner("Working out the risks"):
        risks = workspace.cached(risk_table, workspace.model, workspace.cohort, (horizon,))
    st.markdown(f"**Risks within {escape(words.duration(horizon))} of each patient's last visit, the highest first**")
    by_patient = 100 * risks.pivot(index="id", columns="cause", values="risk")[list(workspace.model.causes)]
    shown = by_patient.loc[by_patient.iloc[:, 0].nlargest(SHOWN_PATIENTS).index]
    columns = {
        f"risk {number}": st.column_config.ProgressColumn(
            f"Risk of {words.cause_label(cause)}", format="%.1f%%", min_value=0, max_value=100, color=colours[cause]
        )
        for number, cause in enumerate(shown)
    }
    shown = pd.DataFrame({"Patient": shown.index, **dict(zip(columns, shown.to_numpy().T, strict=True))})
    table_with_download(risks, "risks.csv", shown, column_config=columns)
    if len(by_patient) > SHOWN_PATIENTS:
        st.caption(f"These are the first {SHOWN_PATIENTS:,}; the download has them all.")
    if (seen := workspace.seen) is not None and seen.any():
        ids = escape(examples(workspace.cohort.ids[seen]))
        st.caption(f"The model was trained on {seen.sum():,} of these ({ids}), so their risks flatter it.")
    st.page_link("pages/patient.py", label="See each patient's history →")
