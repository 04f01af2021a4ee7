"""For whom does the earlier history matter?"""

import streamlit as st

from dynsurv_core.estimators import METHODS
from dynsurv_core.explanation.attention import LONG_TERM, SHORT_TERM, group_table
from dynsurv_core.explanation.wording import capital, groups_sentence, noise_checks, percent
from dynsurv_core.figures.attention import means_figure, odds_figure, weights_figure
from dynsurv_core.intake.findings import counted
from pages.attention_parts import results
from pages.shared import (
    escape,
    folded,
    horizon_picker,
    lacking,
    sample_note,
    show_figure,
    start_page,
    table_with_download,
)

TOP = 10
MEANINGS = {LONG_TERM: "most weight on an earlier visit", SHORT_TERM: "most weight on the previous visit"}

workspace = start_page("Attention", needs=("model",))
model, words = workspace.model, workspace.words
if not model.has_attention:
    lacking(
        f"The model in use ({METHODS[model.method].label}) has no attention: it does not weigh earlier visits.",
        Models="Train or load a Dynamic hazard or Dynamic-DeepHit model",
    )
cohort, groups = results.patients(workspace), results.groups(workspace)
if not len(groups.cohort):
    lacking(groups.verdict.text, Data="Load a cohort with longer histories")

st.subheader(groups_sentence(groups), anchor=False)
(st.success if groups.verdict.trusted else st.warning)(groups.verdict.text)
if not model.attention_counts:
    st.page_link("pages/models.py", label="A Dynamic-DeepHit model always uses its attention: train or load one →")
sample_note(len(cohort), workspace.cohort)

sizes, checks = st.columns([3, 2], gap="medium")
with sizes:
    place = st.container(horizontal=True)
    horizon = horizon_picker(workspace)
    risks = results.risks(workspace, horizon)
    for group, rows in risks.groupby("group", sort=False):
        with place.container(border=True, gap="xsmall"):
            size, visits = rows.iloc[0][["patients", "mean_visits"]]
            st.metric(f"**{group.capitalize()}:** {MEANINGS[group]}", counted(size, "patient"))
            st.caption(f"{visits:.1f} visits on average. Mean risk within {escape(words.duration(horizon))}:")
            pairs = zip(rows["cause"].map(words.cause_label), rows["mean_risk"], strict=True)
            st.text("\n".join(f"{capital(cause)}: {percent(risk)}" for cause, risk in pairs))
with checks:
    st.markdown("**Is it more than noise?**\n" + "".join(f"\n- {line}" for line in noise_checks(groups)))

differences = results.differences(workspace)
if differences.tests:
    st.subheader("How the groups differ", anchor=False)
    st.caption(
        f"{differences.significant} of {differences.tests} comparisons of the latest values have p below 0.05, after "
        "correction for multiple tests. Patients with longer histories are more often long-term by chance alone, so "
        "the groups can differ even when the attention is noise."
    )
    panels = (
        ("Measurements (t-test)", differences.continuous, means_figure),
        ("Conditions and categories (Fisher's exact test)", differences.binary, odds_figure),
    )
    for column, (title, table, figure) in zip(st.columns(2, gap="medium"), panels, strict=True):
        with column:
            st.markdown(f"**{title}**")
            if len(table):
                show_figure(figure(table.head(TOP), words))
            else:
                st.caption("There is none to compare.")

st.subheader("The weights", anchor=False)
st.caption("A row of one shade means that the model weighs all of that patient's earlier visits alike.")
show_figure(weights_figure(groups))

if unfolded := folded("Tables", "attention-tables"):
    tables = {
        "Groups": (risks, "attention-summary.csv"),
        "Patients": (group_table(groups, cohort), "attention-groups.csv"),
        "Measurements": (differences.continuous, "attention-measurements.csv"),
        "Conditions and categories": (differences.binary, "attention-conditions.csv"),
    }
    for tab, (table, file_name) in zip(unfolded.tabs(list(tables)), tables.values(), strict=True):
        with tab:
            table_with_download(table, file_name)
with st.expander("How this is worked out"):
    st.markdown(
        "At a patient's latest visit the network shares its attention among the earlier visits. A patient with three "
        "or more visits is **short-term** if the largest weight is on the visit just before the latest, and "
        "**long-term** if it is on an earlier one. The forest plots show the ten smallest p-values of each kind, "
        "corrected by Benjamini and Hochberg's method, with 95% intervals that are not corrected. Attention shows "
        "where the network looks, not what causes an outcome."
    )
