"""The Why, What changed and In context tabs."""

import pandas as pd
import streamlit as st

from dynsurv_core.explanation import reasons
from dynsurv_core.explanation.change import change
from dynsurv_core.explanation.contributions import background, contributions
from dynsurv_core.explanation.standing import standing
from dynsurv_core.explanation.wording import capital
from dynsurv_core.figures.outlook import standing_figure
from dynsurv_core.figures.steps import change_figure, contributions_figure
from pages.patient_parts.consultation import Consultation, lead, risk_text
from pages.shared import escape, folded, show_figure, table_with_download

POINTS = {"Percentage points": st.column_config.NumberColumn(format="%+.1f")}


def why_tab(consultation: Consultation, cause: str) -> None:
    workspace, words = consultation.workspace, consultation.words
    with st.spinner("Working out the contributions"):
        average = workspace.cached(background, consultation.model, workspace.cohort, workspace.horizons)
        result = workspace.recent(contributions, consultation.model, consultation.patient, average)
    lead(reasons.why_sentence(result, cause, consultation.horizon, words))
    show_figure(contributions_figure(result, cause, consultation.horizon, words, consultation.colour(cause)), "why")
    st.caption(escape(f"{reasons.base_sentence(average)} {reasons.ASSOCIATION}"))
    if unfolded := folded("Every contribution, and how it is worked out", "contributions"):
        unfolded.markdown(
            "These are SHAP contributions. Other patients' histories are moved onto this patient's visit times, and "
            "then turned into this patient's, one whole covariate at a time and in many orders. A covariate's "
            "contribution is the average step that it causes, so it holds the trend as well as the latest value. "
            "Covariates that move together share their contribution."
        )
        with unfolded:
            _parts(consultation, result.table(consultation.horizon), cause, "contributions.csv")


def change_tab(consultation: Consultation, cause: str) -> None:
    with st.spinner("Working out what changed"):
        result = consultation.workspace.recent(change, consultation.model, consultation.patient, consultation.horizon)
    if result is None:
        st.info("This is the patient's first visit, so there is no earlier risk to compare with.")
        return
    lead(reasons.change_sentence(result, cause, consultation.words))
    figure = change_figure(result, cause, consultation.horizon, consultation.words, consultation.colour(cause))
    show_figure(figure, "change")
    st.caption(reasons.ASSOCIATION)
    if unfolded := folded("Every part, and how it is worked out", "change"):
        unfolded.markdown(
            "Time passing is what the risk would have done had every measurement come out as it last was: the patient "
            "is older, has stayed free of any event, and earlier rises and falls lie further back. The new values "
            "share the rest of the change as SHAP contributions."
        )
        with unfolded:
            _parts(consultation, result.table(), cause, "change.csv")


def context_tab(consultation: Consultation, cause: str) -> None:
    workspace = consultation.workspace
    result = workspace.recent(
        standing, consultation.model, workspace.cohort, consultation.patient, consultation.horizon
    )
    sentence = reasons.standing_sentence(result, cause, consultation.words)
    if not result.enough:
        st.info(escape(sentence))
        return
    lead(sentence)
    show_figure(standing_figure(result, cause, consultation.words, consultation.colour(cause)), "context")
    note = "The others' risks rest on what was known of each by that time."
    if workspace.cohort.outcomes["event"].isna().any():
        note += " A patient with no known outcome counts as still at risk."
    if len(result.peers) < result.at_risk:
        note += f" To be quick, this uses {len(result.peers):,} of them, drawn at random."
    st.caption(note)
    table = result.table()
    shown = pd.DataFrame(
        {
            "Cause": [capital(consultation.words.cause_label(each)) for each in table["cause"]],
            "This patient": risk_text(table),
            "The others' median (middle half)": risk_text(table, ("others_median", "others_25", "others_75")),
            "Others with a lower risk": table["share_below"].map("{:.0%}".format),
        }
    )
    table_with_download(table, "context.csv", shown, width="content")


def _parts(consultation: Consultation, table: pd.DataFrame, cause: str, file_name: str) -> None:
    rows = table[table["cause"] == cause]
    labels = [reasons.part_label(name, consultation.words) for name in rows["covariate"]]
    shown = pd.DataFrame({"Covariate": labels, "Percentage points": 100 * rows["contribution"]})
    table_with_download(table, file_name, shown, column_config=POINTS, width="content")
