"""The What if tab, and a new patient typed in with no file."""

from datetime import date, timedelta

import pandas as pd
import streamlit as st
from streamlit.delta_generator import DeltaGenerator

from dynsurv_core.cautions import cautions
from dynsurv_core.explanation import reasons, what_if
from dynsurv_core.explanation.trajectory import Trajectory, Value, last_known
from dynsurv_core.explanation.wording import capital, sureness_sentence, value_words
from dynsurv_core.figures.outlook import outlook_figure
from pages.patient_parts.consultation import Consultation, lead, leading_covariates, risk_text, show_cautions
from pages.patient_parts.reasons import why_tab
from pages.shared import Workspace, escape, folded, plain_errors, show_figure, table_with_download
from pages.shared.patients import cause_picker

MODES = ("Edit the latest visit", "Enter a new visit")
ASSUMED = " This assumes no event before the new visit. What you leave blank stays as last measured."
FIRST_FIELDS = 8


def what_if_tab(consultation: Consultation, course: Trajectory, cause: str) -> None:
    workspace, model, patient = consultation.workspace, consultation.model, consultation.patient
    form, answer = st.columns([2, 3], gap="large")
    with form:
        modes = MODES[:1] if course.had_event else MODES
        mode = st.radio("What to try", modes, horizontal=True, label_visibility="collapsed")
        key = _form_key(workspace, f"what-if-{mode}-{len(course.times)}-{patient.ids[0]}")
        names, known = leading_covariates(workspace), last_known(patient.visits)
        if mode == MODES[0]:
            fixed = {name: known[name] for name in names if not model.card.training.covariates[name].changing}
            values = _fields(workspace, key, names, last_known(patient.visits.tail(1)) | fixed, known)
        else:
            time = _when(workspace, course, key)
            changing = [name for name in names if model.card.training.covariates[name].changing]
            values = _fields(workspace, key, changing, {}, known)
    with answer, plain_errors():
        if mode == MODES[0]:
            typed = what_if.with_latest_visit_edited(model, patient, values) if values else patient
        else:
            typed = what_if.with_new_visit(model, patient, time, values)
        recorded = workspace.recent(what_if.outlook, model, patient, consultation.horizon, "As recorded")
        tried = what_if.outlook(
            model, typed, consultation.horizon, "With the edits" if mode == MODES[0] else "From the new visit"
        )
        lead(reasons.what_if_sentence(recorded, tried, cause, consultation.words))
        edits = reasons.edits_words(patient, typed, consultation.words) or "No value differs from the record yet"
        st.caption(f"{escape(edits)}.{'' if mode == MODES[0] else ASSUMED}")
        show_cautions(cautions(model, typed, consultation.horizon).of(0))
        _curves(consultation, recorded, tried, cause)


def new_patient_view(workspace: Workspace, horizon: float) -> None:
    model, words, key = workspace.model, workspace.words, _form_key(workspace, "new-patient")
    form, answer = st.columns([2, 3], gap="large")
    with form:
        time = _time_field(workspace, key, "0" if model.card.training.visit_times[5] == 0 else "")
        values = _fields(workspace, key, leading_covariates(workspace), {}, {})
    with answer, plain_errors():
        if not (values and time):
            st.info("Give the time of the visit and what was measured. Leave the rest blank.")
            return
        consultation = Consultation(workspace, what_if.new_patient(model, time, values), horizon)
        own = what_if.outlook(model, consultation.patient, horizon, "This patient")
        with st.container(border=True, gap="xsmall"):
            st.subheader(escape(reasons.outlook_sentence(own, words)), anchor=False)
            st.markdown(f"From one visit, as typed. {sureness_sentence(model.has_intervals)}")
            show_cautions(cautions(model, consultation.patient, horizon).of(0))
        cause = cause_picker(workspace)
        curves, why = st.tabs(["Curves", "Why"], key="new-patient-tab", on_change="rerun")
        with why if why.open else curves:
            if why.open:
                why_tab(consultation, cause)
            else:
                average = workspace.cached(what_if.average_outlook, model, workspace.cohort, horizon)
                _curves(consultation, average, own, cause)


def _curves(consultation: Consultation, reference: what_if.Outlook, typed: what_if.Outlook, cause: str) -> None:
    show_figure(outlook_figure(reference, typed, cause, consultation.words, consultation.colour(cause)), "what-if")
    st.caption(f"{reasons.ASSOCIATION} Nothing typed here is saved, and the cohort is not altered.")
    tables = {each.name: each.table() for each in (reference, typed)}
    shown = pd.DataFrame(
        {"Cause": [capital(consultation.words.cause_label(each)) for each in typed.causes]}
        | {name: risk_text(table.groupby("cause", sort=False).tail(1)) for name, table in tables.items()}
    )
    table_with_download(pd.concat(tables.values(), ignore_index=True), "what-if.csv", shown)


def _form_key(workspace: Workspace, name: str) -> str:
    """Each patient, visit and mode has fields of its own, so that no typed value strays to another."""
    return workspace.key(f"{st.session_state.get('forms-cleared', 0)}-{name!r}")


def _clear_forms() -> None:
    st.session_state["forms-cleared"] = st.session_state.get("forms-cleared", 0) + 1


def _when(workspace: Workspace, course: Trajectory, key: str) -> Value:
    """Today or, in a replay or without dates, a usual gap after the latest visit."""
    time = course.times[-1] + workspace.model.card.training.visit_gaps.get(50, 1)
    latest, usual = course.day(course.times[-1]), course.day(time)
    if not (latest and usual):
        return _time_field(workspace, key, f"{time:.5g}")
    first = latest + timedelta(days=1)
    default = max(usual if course.replay else date.today(), first)
    day = st.date_input("Date of the visit", default, first, date.max, key=f"{key}-day", persist_state="session")
    return course.time_on(day) if day else None


def _time_field(workspace: Workspace, key: str, default: str) -> str:
    label = escape(f"{workspace.words.clock} at the visit ({workspace.words.time_unit})")
    return st.text_input(label, default, key=f"{key}-time", persist_state="session")


def _fields(
    workspace: Workspace, key: str, names: list[str], given: dict[str, Value], known: dict[str, Value]
) -> dict[str, Value]:
    """The values that the user has changed from those `given`."""
    places = [st.container(), folded("Other covariates", "fields") if len(names) > FIRST_FIELDS else None]
    values = {}
    for position, name in enumerate(names):
        if position % 2 == 0:
            place = places[position >= FIRST_FIELDS]
            row = place.columns(2, vertical_alignment="bottom") if place else (None, None)
        start, typed = _field(workspace, row[position % 2], f"{key}:{name}", name, given.get(name), known.get(name))
        if typed != start:
            values[name] = typed
    st.button("Start again", on_click=_clear_forms)
    return values


def _field(
    workspace: Workspace, place: DeltaGenerator | None, key: str, name: str, value: Value, known: Value
) -> tuple[Value, Value]:
    """What the field held at first, and holds now, even if it is folded away and so has no `place`.

    Numbers are typed as text: a number box would drop a comma.
    """
    covariate, trained = workspace.words.covariate(name), workspace.model.card.training.covariates[name]
    blank = "not measured" if known is None else f"not measured; was {value_words(covariate, known)}"
    label, kind = escape(covariate.title), workspace.model.card.description.covariate(name).kind
    if kind == "numeric":
        text = "" if value is None else f"{value:.10g}"
        if place:
            place.text_input(label, text, placeholder=blank, key=key, autocomplete="off", persist_state="session")
        return text, st.session_state.get(key, text)
    options = list(dict.fromkeys([None, *(trained.levels or (0.0, 1.0)), value]))
    texts, start = [blank, *(value_words(covariate, option) for option in options[1:])], options.index(value)
    if place:
        place.selectbox(label, range(len(options)), start, texts.__getitem__, key=key, persist_state="session")
    return value, options[st.session_state.get(key, start)]
