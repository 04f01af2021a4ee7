"""What is this patient's risk, how has it moved, and why?"""

import streamlit as st

from dynsurv_core.explanation.trajectory import one_patient, trajectory
from dynsurv_core.explanation.wording import context_sentence, risk_sentence, sureness_sentence, validation_sentence
from pages.patient_parts.consultation import Consultation, show_cautions
from pages.patient_parts.reasons import change_tab, context_tab, why_tab
from pages.patient_parts.record import trajectory_tab, visits_tab
from pages.patient_parts.typed import new_patient_view, what_if_tab
from pages.shared import escape, horizon_picker, start_page
from pages.shared.ahead import work_ahead
from pages.shared.patients import cause_picker, patient_picker
from pages.shared.reports import patient_summary_button

WHOLE_RECORD = 0
SEEN = {
    True: ":orange-badge[The model was trained on this patient, so these risks flatter it]",
    False: ":green-badge[The model was not trained on this patient]",
    None: ":gray-badge[Whether the model was trained on this patient is unknown]",
}

workspace = start_page("Patient", needs=("model",))
model, cohort, words = workspace.model, workspace.cohort, workspace.words

controls = st.container(horizontal=True, vertical_alignment="bottom")
if st.session_state.get("new-patient"):
    with controls:
        horizon = horizon_picker(workspace)
        st.space("stretch")
        st.toggle("New patient", key="new-patient")
    new_patient_view(workspace, horizon)
    st.stop()

with controls:
    patient_id = patient_picker(workspace, workspace.default_horizon)
    whole = workspace.recent(one_patient, cohort, patient_id)
    horizon = horizon_picker(workspace)
    replay = st.select_slider(
        "Replay the history",
        [*range(1, len(whole.visits) + 1), WHOLE_RECORD],
        value=WHOLE_RECORD,
        format_func=lambda visit: f"Visit {visit}" if visit else "Whole record",
        key=workspace.key(f"replay-{patient_id}"),
    )
    st.toggle("New patient", key="new-patient")

course = workspace.recent(trajectory, model, whole, patient_id, horizon, replay or None)
seen = workspace.seen
with st.container(border=True, gap="xsmall"):
    st.subheader(escape(risk_sentence(course, words)), anchor=False)
    context = f"{context_sentence(course, words)} {sureness_sentence(model.has_intervals)}"
    st.markdown(f"{escape(context)} {SEEN[None if seen is None else bool(seen[cohort.ids.get_loc(patient_id)])]}")
    show_cautions(course.cautions)
    with st.container(horizontal=True, vertical_alignment="center"):
        st.caption(escape(validation_sentence(model.card)))
        patient_summary_button(workspace, patient_id, horizon, replay or None)

consultation = Consultation(workspace, course.patient if replay else whole, horizon)
TABS = {
    "Trajectory": lambda: trajectory_tab(workspace, course),
    "Why": lambda: why_tab(consultation, cause_picker(workspace)),
    "What changed": lambda: change_tab(consultation, cause_picker(workspace)),
    "What if": lambda: what_if_tab(consultation, course, cause_picker(workspace)),
    "In context": lambda: context_tab(consultation, cause_picker(workspace)),
    "Visits": lambda: visits_tab(workspace, course),
}
for tab, (title, show) in zip(st.tabs(list(TABS), key="patient-tab", on_change="rerun"), TABS.items(), strict=True):
    if tab.open:
        with tab:
            if course.had_event and title not in ("Trajectory", "Visits"):
                st.caption("This is about the last visit before the event.")
            show()
work_ahead(workspace)
