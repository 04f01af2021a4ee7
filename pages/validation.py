"""Can I trust the model, and is it better than Cox?"""

import streamlit as st

from dynsurv_core.evaluation.external import has_new_patients
from pages.shared import start_page
from pages.validation_parts import checks
from pages.validation_parts.hazard_ratios import show_hazard_ratios

VIEWS = {
    "This model's record": checks.kept_validation,
    "This model on this cohort": checks.on_this_cohort,
    "Compare methods": checks.comparison,
    "Cox hazard ratios": show_hazard_ratios,
}

workspace = start_page("Validation")
record, on_cohort, *_ = VIEWS
view = st.segmented_control(
    "What to check",
    list(VIEWS),
    default=on_cohort if workspace.cached(has_new_patients, workspace.model, workspace.cohort) else record,
    required=True,
    label_visibility="collapsed",
    key=workspace.key("validation-view"),
    persist_state="session",
)
VIEWS[view](workspace)
