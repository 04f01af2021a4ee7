"""Choosing one patient among any number, and one cause."""

from typing import NoReturn

import pandas as pd
import streamlit as st

from dynsurv_core.explanation.trajectory import opening_patient
from dynsurv_core.explanation.wording import capital
from pages.shared.text import escape
from pages.shared.workspace import Workspace

MOST_LISTED = 2000


def patient_picker(workspace: Workspace, horizon: float) -> str:
    """A searchable list or, for more patients than a browser should be sent, a search box; and steps either way."""
    ids, key = workspace.cohort.ids, workspace.key("patient")
    if (wanted := st.session_state.pop(workspace.key("patient-to-open"), None)) is not None:
        st.session_state[key] = wanted
        st.session_state.pop(workspace.key(f"replay-{wanted}"), None)
    if key not in st.session_state:
        st.session_state[key] = opening_patient(workspace.model, workspace.cohort, horizon, workspace.seen)

    def step(by: int) -> None:
        st.session_state[key] = ids[(ids.get_loc(st.session_state[key]) + by) % len(ids)]

    def search() -> None:
        typed = st.session_state[f"{key}-search"].strip()
        if found := _first_match(ids, typed):
            st.session_state[key] = found
        else:
            st.toast(f"No patient's id contains {escape(typed)}.")

    if len(ids) <= MOST_LISTED:
        st.selectbox("Patient", ids, key=key, persist_state="session", filter_mode="contains", width=200)
    else:
        st.session_state[f"{key}-search"] = st.session_state[key]
        st.text_input("Patient", key=f"{key}-search", on_change=search, help="Type an id, or part of one.", width=200)
    st.button("Previous", on_click=step, args=(-1,))
    st.button("Next", on_click=step, args=(1,))
    return st.session_state[key]


def cause_picker(workspace: Workspace) -> str:
    """The choice follows the user from tab to tab and from page to page."""
    causes = workspace.model.causes
    if len(causes) == 1:
        return causes[0]
    return st.segmented_control(
        "Cause",
        causes,
        default=causes[0],
        format_func=lambda cause: escape(capital(workspace.words.cause_label(cause))),
        required=True,
        key=workspace.key("cause"),
        label_visibility="collapsed",
        persist_state="session",
    )


def open_patient(workspace: Workspace, patient_id: str) -> NoReturn:
    """Leave this page for that patient's whole record. Call it from the page's script, not from a callback."""
    st.session_state[workspace.key("patient-to-open")] = patient_id
    st.session_state["new-patient"] = False
    st.switch_page("pages/patient.py")


def _first_match(ids: pd.Index, typed: str) -> str | None:
    return typed if typed in ids else next(iter(ids[ids.str.contains(typed, case=False, regex=False)]), None)
