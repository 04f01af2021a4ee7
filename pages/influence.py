"""Which covariates drive each cause?"""

from functools import partial

import pandas as pd
import streamlit as st

from dynsurv_core.explanation.dependence import dependence_curve, for_cause
from dynsurv_core.explanation.overview import Overview, overview, ranked
from dynsurv_core.explanation.reasons import base_sentence, overview_sentence, part_label
from dynsurv_core.explanation.wording import influence_sentence, range_words
from dynsurv_core.figures.influence import dependence_figure, ranking_figure
from dynsurv_core.figures.overview import overview_figure
from dynsurv_core.figures.theme import cause_colours
from pages.shared import escape, folded_table, horizon_picker, sample_note, show_figure, start_page, table_with_download
from pages.shared.patients import cause_picker
from pages.shared.workspace import QUICK_VISITS

TOP = 15
RANGES = ("Lowest to highest", "5th to 95th percentile")
ASSOCIATIONS = "These are associations that the model has learned, not the effects of a treatment."
JOB = "shap-summary"

workspace = start_page("Influence", needs=("model",))
model, words, colours = workspace.model, workspace.words, cause_colours(workspace.causes)

with st.container(horizontal=True, gap="medium", vertical_alignment="bottom"):
    cause, horizon = cause_picker(workspace), horizon_picker(workspace)


def partial_dependence() -> None:
    extent = st.segmented_control("Move each covariate from its", RANGES, default=RANGES[0], required=True)
    influence = workspace.influence()
    ranking = influence.ranking(horizon, central=extent == RANGES[1])
    rows = for_cause(ranking, cause, central=extent == RANGES[1])
    st.subheader(escape(influence_sentence(rows, words, horizon)), anchor=False)
    st.caption(ASSOCIATIONS)

    bars_key, curve_key = workspace.key("bars"), workspace.key(f"curve-{cause}")

    def follow_click() -> None:
        for point in st.session_state[bars_key].selection.points:
            st.session_state[curve_key] = rows["covariate"].iloc[int(point["y"])]

    bars, curves = st.columns([3, 2], gap="medium")
    with curves:
        st.session_state.setdefault(curve_key, rows["covariate"].iloc[0])
        name = st.selectbox(
            "Click a bar, or choose a covariate, to see its curve",
            sorted(rows["covariate"], key=lambda name: words.covariate(name).label.casefold()),
            format_func=lambda name: words.covariate(name).label,
            key=curve_key,
        )
    with bars:
        place = st.container()
        top = rows if len(rows) > TOP and st.toggle(f"Show all {len(rows)} covariates") else rows.head(TOP)
        with place:
            figure = ranking_figure(top, words, colours[cause], chosen=name)
            show_figure(figure, bars_key, on_select=follow_click, selection_mode="points")
    with curves:
        patients = workspace.cached(workspace.cohort.sample, influence.patients)
        dependence = workspace.recent(dependence_curve, model, patients, name, workspace.horizons, QUICK_VISITS)
        curve, trained = dependence.table(horizon), model.card.training.covariates[name]
        show_figure(dependence_figure(curve, words.covariate(name), trained, words, colours))
    sample_note(influence.patients, workspace.cohort)

    covariates = [words.covariate(name) for name in rows["covariate"]]
    shown = pd.DataFrame({"Rank": rows["rank"], "Covariate": [covariate.label for covariate in covariates]})
    changes = ("Change in risk (points)", "Change over that range (points)")
    for central, heading, change in zip((False, True), RANGES, changes, strict=True):
        ends = for_cause(ranking, cause, central)
        shown[heading] = list(map(range_words, covariates, ends["from"], ends["to"]))
        shown[change] = 100 * ends["change"]
    signed = dict.fromkeys(changes, st.column_config.NumberColumn(format="%+.1f"))
    table_with_download(ranking, "influence.csv", shown, column_config=signed)
    folded_table("The curve's figures", curve, "partial-dependence.csv")
    with st.expander("How this is worked out"):
        st.markdown(
            "This is partial dependence. One covariate is set to one value at every visit of every patient, and their "
            "risks from the last visit are averaged. The change is the average at the top of the covariate's range in "
            "training less the average at the bottom, so plus means that it raises the risk. Extremes are often "
            "typing errors, so check the 5th to 95th percentile too. A category runs from its lowest-risk level to "
            "its highest. Fixing a value erases slopes and swings, so a covariate that acts through its history may "
            "rank too low, and covariates that move together share their influence."
        )


def shap_summary() -> None:
    job, asked = workspace.jobs.get(JOB), workspace.key("shap-asked")
    if job is None and (asked not in st.session_state or st.button("Work out the SHAP summary")):
        st.session_state[asked] = True  # After a cancel, it waits to be asked again.
        workspace.start(JOB, "The SHAP summary", partial(overview, model, workspace.cohort, workspace.horizons))
    if job is None or job.result is None:
        return
    table = workspace.cached(Overview.table, job.result, horizon)
    ranking = ranked(table)
    rows = ranking[ranking["cause"] == cause]
    st.subheader(escape(overview_sentence(rows, words, horizon)), anchor=False)
    st.caption(f"Each dot is one patient at their last visit; ± is the average size. {ASSOCIATIONS}")
    show_figure(overview_figure(table[table["cause"] == cause], rows.head(TOP), words), "shap-summary")
    sample_note(len(job.result.patients), workspace.cohort)
    size = "Average size (points)"
    labels = [part_label(name, words) for name in rows["covariate"]]
    shown = pd.DataFrame({"Rank": rows["rank"], "Covariate": labels, size: 100 * rows["mean_size"]})
    digits = {size: st.column_config.NumberColumn(format="%.1f")}
    table_with_download(ranking, "shap-summary.csv", shown, column_config=digits, width="content")
    folded_table(
        "Each patient's contributions",
        table,
        "shap-patients.csv",
        table[table["cause"] == cause].astype({"value": str}),
    )
    with st.expander("How this is worked out"):
        st.markdown(
            "A dot is the SHAP contribution of one covariate's whole history to one patient's risk, as on the Patient "
            f"page but with fewer comparisons. {base_sentence(job.result.background)} Unlike partial dependence, this "
            "counts slopes and swings, and how common a value is: a rare condition ranks low here, however much it "
            "matters to the few who have it. A category, or a value never measured, is grey."
        )


dependence_tab, shap_tab = st.tabs(["Partial dependence", "SHAP summary"], key="influence-tab", on_change="rerun")
with shap_tab if shap_tab.open else dependence_tab:
    (shap_summary if shap_tab.open else partial_dependence)()
