"""The Trajectory and Visits tabs."""

import pandas as pd
import streamlit as st

from dynsurv_core.explanation.trajectory import Trajectory
from dynsurv_core.explanation.wording import capital
from dynsurv_core.figures.theme import cause_colours
from dynsurv_core.figures.trajectory import trajectory_figure
from dynsurv_core.prediction import EVERY_VISIT, risk_table
from pages.patient_parts.consultation import leading_covariates, risk_text
from pages.shared import Workspace, escape, show_figure, table_with_download

VIEWS = ("Afresh from each visit", "Within the horizon")


def trajectory_tab(workspace: Workspace, course: Trajectory) -> None:
    words = workspace.words
    figure_column, options = st.columns([4, 1])
    view = options.radio("Show the risk", VIEWS, key="view", persist_state="session")
    key = workspace.key("covariates")
    if key not in st.session_state:
        st.session_state[key] = leading_covariates(workspace)[:2]
    covariates = options.multiselect(
        "Covariates",
        [covariate.name for covariate in workspace.cohort.covariates],
        format_func=lambda name: words.covariate(name).label,
        max_selections=8,
        select_all=False,
        wrap=True,
        key=key,
        persist_state="session",
    )
    if not workspace.model.has_attention:
        options.caption("This method has no attention to show.")
    elif not course.attention_counts and course.attention is not None:
        options.caption("The attention is grey because training found no use for this model's network.")
    with figure_column:
        colours = cause_colours(workspace.causes)
        show_figure(trajectory_figure(course, words, colours, covariates, fixed_horizon=view == VIEWS[1]), "trajectory")
    with st.expander("How to read this"):
        st.markdown(
            "At each visit (a grey line) the model reads the history so far and gives a new curve for each cause. "
            "The curve starts at zero, since the patient has had no event yet, and is solid until the next visit "
            "replaces it; the faint line follows it on to the horizon. Any shading is the 90% interval: how far the "
            "risk could differ had the model learned from other patients of the same kind. A star marks an event, and "
            "a dotted line the last time that the patient was known to be free of any. The causes compete: a risk is "
            "the chance that this cause comes first. The replay hides everything after the chosen visit."
        )


def visits_tab(workspace: Workspace, course: Trajectory) -> None:
    words, risks = workspace.words, risk_table(workspace.model, course.patient, [course.horizon], EVERY_VISIT)
    days = [course.day(time) for time in course.times]
    shown = pd.DataFrame({"Visit": range(1, len(days) + 1), "Date": days, "time": course.times}).dropna(axis="columns")
    clock = {"time": st.column_config.NumberColumn(f"{words.clock} ({words.time_unit})", format="%.2f")}
    causes = {f"risk of {cause}": capital(words.cause_label(cause)) for cause in course.causes}
    for column, cause in zip(causes, course.causes, strict=True):
        shown[column] = risk_text(risks[risks["cause"] == cause])
    if any(cautions := risks["caution"].iloc[:: len(causes)].tolist()):
        shown["Cautions"] = cautions
    st.markdown(f"**Risk within {escape(words.duration(course.horizon))} of each visit**")
    table_with_download(risks, "risks.csv", shown, column_config=clock | causes, width="content")
    st.markdown("**Measurements**")
    titles = {covariate.name: covariate.title for covariate in words.covariates}
    table_with_download(course.patient.visits, "visits.csv", column_config={"id": None, **clock, **titles})
