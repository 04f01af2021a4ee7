"""Was my file read as I meant it?"""

from functools import partial

import streamlit as st

from dynsurv_core.evaluation.cohort_incidence import cohort_incidence
from dynsurv_core.figures.cohort import incidence_figure
from dynsurv_core.figures.theme import cause_colours
from dynsurv_core.intake.summary import roles, summary
from pages.data_parts.draft import current_draft, draft_in_use
from pages.data_parts.questions import refusal_panel, roles_form, unit_question
from pages.data_parts.scoring import scoring_panel
from pages.data_parts.source import source_panel
from pages.data_parts.views import blanks_panel, findings_panel, labels_panel, tidy_panel
from pages.shared import escape, folded, show_figure, start_page, table_with_download

workspace = start_page("Data")
cohort, latest, draft = workspace.cohort, current_draft(), draft_in_use(workspace)

source_panel(workspace)
refused = latest is not None and latest.error is not None
if latest and refused:
    refusal_panel(latest, workspace)

st.subheader(escape(workspace.cached(summary, cohort)), anchor=False)
if draft and not refused:
    unit_question(draft, workspace)
    if unfolded := folded(f"Correct the reading · {escape(roles(cohort))}", "roles"):
        with unfolded:
            roles_form(draft, workspace)

overview, audit = st.columns(2, gap="large")
with audit:
    findings_panel(draft, workspace)

tidy, blanks, labels, *curves = st.tabs(
    ["Tidy table", "Blanks", "Labels and units", *["Incidence table"] * bool(cohort.causes)],
    key="data-tab",
    on_change="rerun",
)
for tab, panel in ((tidy, tidy_panel), (blanks, blanks_panel), (labels, partial(labels_panel, draft))):
    if tab.open:
        with tab:
            panel(workspace)

if cohort.causes:
    incidence = workspace.cached(cohort_incidence, cohort)
    with overview:
        st.markdown("**How often each outcome happened**")
        show_figure(incidence_figure(incidence, cohort.description, cause_colours(workspace.causes)), "incidence")
        st.page_link("pages/models.py", label="Train a model on this cohort →")
    if curves[0].open:
        with curves[0]:
            st.caption("Aalen-Johansen estimates, which allow for patients lost to follow-up and for other outcomes.")
            table_with_download(incidence, "incidence.csv")
else:
    with overview:  # Last, since it stops the page where the model does not fit.
        scoring_panel(workspace)
