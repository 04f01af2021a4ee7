"""What is this patient's risk, and how has it moved?"""

import pandas as pd
import streamlit as st

from dynsurv_core.explanation.trajectory import trajectory
from dynsurv_core.explanation.wording import capital, context_sentence, risk_sentence
from dynsurv_core.figures.theme import cause_colours
from dynsurv_core.figures.trajectory import trajectory_figure
from dynsurv_core.horizons import default_horizon
from dynsurv_core.prediction import risk_table
from pages.shared import escape, horizon_picker, show_figure, start_page, table_with_download
from pages.shared.patients import patient_picker

WHOLE_RECORD = 0
VIEWS = ("Afresh from each visit", "Within the horizon")
SEEN = {
    True: ":orange-badge[The model was trained on this patient, so these risks flatter it]",
    False: ":green-badge[The model was not trained on this patient]",
    None: ":gray-badge[Whether the model was trained on this patient is unknown]",
}

workspace = start_page("Patient", needs=("model",))
model, cohort, words = workspace.model, workspace.cohort, workspace.words
usual_horizon = default_horizon(model.card.training, words.time_unit)

with st.container(horizontal=True, vertical_alignment="bottom"):
    patient_id = patient_picker(workspace, usual_horizon)
    patient = cohort.patient(patient_id)
    horizon = horizon_picker(workspace)
    replay = st.select_slider(
        "Replay the history",
        [*range(1, len(patient.visits) + 1), WHOLE_RECORD],
        value=WHOLE_RECORD,
        format_func=lambda visit: f"Visit {visit}" if visit else "Whole record",
        key=workspace.key(f"replay-{patient_id}"),
    )

course = trajectory(model, cohort, patient_id, horizon, visits=replay or None)
seen = model.has_seen(patient)
with st.container(border=True, gap="xsmall"):
    st.subheader(escape(risk_sentence(course, words)), anchor=False)
    st.markdown(f"{escape(context_sentence(course, words))} {SEEN[None if seen is None else bool(seen[0])]}")
    for caution in course.cautions:
        st.markdown(f":orange[{escape(caution)}]")
    validation = model.card.validation
    st.caption(escape(validation.line) if validation else "This model has not been validated.")

figure_tab, visits_tab = st.tabs(["Trajectory", "Visits"])
with figure_tab:
    figure_column, options = st.columns([4, 1])
    view = options.radio("Show the risk", VIEWS, key="view", persist_state="session")
    key = workspace.key("covariates")
    if key not in st.session_state:
        st.session_state[key] = workspace.influence().leading(usual_horizon)[:2]
    covariates = options.multiselect(
        "Covariates",
        [covariate.name for covariate in cohort.covariates],
        format_func=lambda name: words.covariate(name).label,
        max_selections=8,
        select_all=False,
        wrap=True,
        key=key,
        persist_state="session",
    )
    if not model.attention_counts:
        options.caption(
            "Attention is not shown: training found no use for the network, so its attention affects no risk."
            if model.has_attention
            else "This method has no attention to show."
        )
    with figure_column:
        colours = cause_colours(workspace.causes)
        show_figure(trajectory_figure(course, words, colours, covariates, fixed_horizon=view == VIEWS[1]), "trajectory")
    with st.expander("How to read this"):
        st.markdown(
            "At each visit (a grey line) the model reads the history so far and gives a new curve for each cause. "
            "The curve starts at zero, since the patient has had no event yet, and is solid until the next visit "
            "replaces it; the faint line follows it on to the horizon. A star marks an event, and a dotted line the "
            "last time that the patient was known to be free of any. The causes compete: a risk is the chance that "
            "this cause comes first. The replay hides everything after the chosen visit."
        )

with visits_tab:
    days = [course.day(time) for time in course.times]
    when = pd.DataFrame({"Visit": range(1, len(days) + 1), "Date": days, "time": course.times}).dropna(axis="columns")
    clock = {"time": st.column_config.NumberColumn(f"{words.clock} ({words.time_unit})", format="%.2f")}
    causes = {
        f"risk of {cause}": st.column_config.NumberColumn(capital(words.cause_label(cause)), format="%.1f%%")
        for cause in course.causes
    }
    st.markdown(f"**Risk within {escape(words.duration(horizon))} of each visit**")
    table_with_download(
        risk_table(model, course.patient, [horizon], at="every-visit"),
        "risks.csv",
        when.join(pd.DataFrame(100 * course.risks, columns=list(causes))),
        column_config=clock | causes,
        width="content",
    )
    st.markdown("**Measurements**")
    titles = {covariate.name: covariate.title for covariate in words.covariates}
    table_with_download(course.patient.visits, "visits.csv", column_config={"id": None, **clock, **titles})
