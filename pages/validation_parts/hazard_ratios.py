"""The hazard ratios of the Cox model in use or, with another method in use, of one fitted to the cohort."""

from textwrap import shorten

import streamlit as st

from dynsurv_core.estimators.cox import Cox
from dynsurv_core.estimators.hazard_ratios import hazard_ratios
from dynsurv_core.evaluation.training import train
from dynsurv_core.explanation.wording import capital
from dynsurv_core.figures.validation import hazard_ratio_figure
from pages.shared import Workspace, escape, folded_table, show_figure
from pages.validation_parts.results import choice

EVENTS_A_RATIO = 5


def show_hazard_ratios(workspace: Workspace) -> None:
    in_use = isinstance(workspace.model, Cox)
    with st.spinner("Fitting a Cox model"):
        model = workspace.model if in_use else workspace.cached(train, workspace.cohort, Cox.method)
    words, ratios = model.card.description, workspace.cached(hazard_ratios, model)
    cause = choice("Cause", list(model.causes), lambda each: capital(words.cause_label(each)))
    rows, events = ratios[ratios["cause"] == cause], model.card.training.events[cause]
    st.markdown(
        f"**Hazard ratios for {escape(words.cause_label(cause))}** ({events:,} events), from "
        f"{'the model in use' if in_use else 'a Cox model fitted to this cohort'}. Each is for a patient's latest "
        "value, with the other covariates held fixed."
    )
    if events < EVENTS_A_RATIO * len(rows):
        st.warning(f"With only {events:,} events for {len(rows)} ratios, these are rough and probably too extreme.")
    labels = [
        f"{shorten(words.covariate(row.covariate).label, 45, placeholder='…')}, {row.comparison}"
        for row in rows.itertuples()
    ]
    show_figure(hazard_ratio_figure(rows, labels, workspace.colour(cause)))
    st.caption(
        "The 95% intervals allow for a patient's repeated visits. These are associations, not the effects of a "
        "treatment. The model's risks use ratios that are shrunk towards 1, which predicts better."
    )
    figures = {name: st.column_config.NumberColumn(format="%.2f") for name in ("hazard_ratio", "low", "high")}
    folded_table("The figures", ratios, "hazard-ratios.csv", rows, column_config=figures)
