"""Whom should I look at first?"""

import math
from datetime import date

import streamlit as st

from dynsurv_core.days import first_and_last_day, has_dates
from dynsurv_core.evaluation.curves import THRESHOLDS
from dynsurv_core.explanation.clinic import Only, Order, groups_of
from dynsurv_core.explanation.clinic_wording import as_of_sentence, catch_sentence, flag_sentence, threshold_words
from dynsurv_core.intake.findings import counted
from dynsurv_core.prediction import no_interval
from pages.clinic_parts.memory import clinic_lists
from pages.clinic_parts.table import show_rows
from pages.shared import csv_button, escape, horizon_picker, lacking, start_page
from pages.shared.patients import cause_picker

ROWS = 20
ORDERS: dict[Order, str] = {
    "risk": "Highest risk",
    "rise": "Largest rise",
    "fall": "Largest fall",
    "id": "Patient id",
    "longest unseen": "Longest since a visit",
}
LAST_VISIT, DAY = "Each last visit", "A chosen day"
FLAGGED, RISEN, CAUTIONED = "Flagged", "Risk has risen", "With a caution"

workspace = start_page("Clinic", needs=("model",))
model, cohort, words, dated = workspace.model, workspace.cohort, workspace.words, has_dates(workspace.cohort)


def kept(name: str) -> dict:
    """The choice survives a look at a patient, and is forgotten with the cohort or the model."""
    return {"key": workspace.key(f"clinic-{name}"), "persist_state": "session"}


with st.container(horizontal=True, vertical_alignment="bottom", gap="medium"):
    cause, horizon, day = cause_picker(workspace), horizon_picker(workspace), None
    if dated and st.selectbox("As of", (LAST_VISIT, DAY), width=160, **kept("as-of")) == DAY:
        first, last = workspace.cached(first_and_last_day, cohort)
        day = st.date_input("Day", last, first, max(last, date.today()), format="YYYY-MM-DD", width=130, **kept("day"))

lists = clinic_lists(workspace)
with st.spinner("Working out every patient's risk"):
    clinic = lists.clinic(day)
if not clinic:
    lacking(f"No patient is under follow-up. {as_of_sentence(clinic, words)}", Patient="Look at a patient's history")
everyone = clinic.everyone(cause, horizon)
threshold_key = kept(f"threshold-{model.causes.index(cause)}-{horizon}")
if threshold_key["key"] not in st.session_state:
    st.session_state[threshold_key["key"]] = everyone.opening_threshold(THRESHOLDS)

answer, slider = st.container(border=True).columns([7, 2], gap="medium", vertical_alignment="center")
threshold = slider.select_slider("Flag a risk of at least", THRESHOLDS, format_func=threshold_words, **threshold_key)
with answer.container(gap="xsmall"):
    validation = model.card.validation
    st.subheader(escape(flag_sentence(everyone, threshold, words)), anchor=False)
    st.markdown(escape(catch_sentence(validation, cause, horizon, threshold, words)))
    st.markdown(f":{'orange' if day else 'gray'}[{escape(as_of_sentence(clinic, words))}]")
    notes = [validation.line if validation else "", "" if model.has_intervals else no_interval(model)]
    if any(notes):
        st.caption(escape(" ".join(notes)))

with st.container(horizontal=True, vertical_alignment="bottom"):
    typed = st.text_input("Find a patient", placeholder="An id, or part of one", width=210, **kept("search")).strip()
    chosen = st.multiselect(
        "Show only",
        [FLAGGED, RISEN, CAUTIONED, *groups_of(cohort)],
        format_func=lambda each: each if isinstance(each, str) else f"{words.covariate(each[0]).label}: {each[1]}",
        placeholder="Everyone",
        select_all=False,
        **kept("only"),
    )
    orders = [order for order in ORDERS if dated or order != "longest unseen"]
    order = st.selectbox("Sort by", orders, format_func=ORDERS.__getitem__, width=210, **kept("order"))
    groups = tuple(each for each in chosen if isinstance(each, tuple))
    only = Only(typed, threshold * (FLAGGED in chosen), RISEN in chosen, CAUTIONED in chosen, groups)
    choices = (day, cause, horizon, only, order)
    listed = lists.worklist(*choices)
    csv_button(
        f"Download all {len(listed):,} as CSV", lambda: listed.table(threshold), "clinic.csv", disabled=not listed
    )

if not listed:
    lacking("No patient under follow-up matches. Clear the search or a filter.")
table_place, footer = st.container(), st.container(horizontal=True, vertical_alignment="center")
start = ROWS * (footer.pagination(math.ceil(len(listed) / ROWS), **kept(f"page-{hash(choices)}")) - 1)
shown = listed.take(slice(start, start + ROWS))
footer.caption(f"{start + 1:,} to {start + len(shown):,} of {counted(len(listed), 'patient')}")
with table_place:
    show_rows(workspace, shown, threshold, kept("order")["key"])
