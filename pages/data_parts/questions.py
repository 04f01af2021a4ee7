"""Refusals, the questions that settle them, and the roles of the columns."""

from typing import Any

import streamlit as st

from dynsurv_core.description import UNKNOWN_UNIT
from dynsurv_core.intake import Ambiguity
from dynsurv_core.intake.events import NOBODY
from dynsurv_core.intake.names import DAYS_IN
from dynsurv_core.intake.summary import ROLE_TITLES
from pages.data_parts.draft import Draft, set_draft
from pages.data_parts.views import without_flags
from pages.shared import Workspace, escape

UNITS = list(reversed(DAYS_IN))
_ANSWERS = {
    "date_order": {"day-first": "The day: 03/04 is 3 April", "month-first": "The month: 03/04 is 4 March"},
    "decimal": {"comma": "A comma: 1,250 is one and a quarter", "point": "A point: 1,250 is over a thousand"},
    "censored": {NOBODY: "None of them: every patient had an event"},
}


def refusal_panel(draft: Draft, workspace: Workspace) -> None:
    with st.container(border=True):
        if isinstance(draft.error, Ambiguity) and draft.error.choices:
            _ask(draft.error, draft, workspace)
        else:
            st.error(escape(without_flags(str(draft.error))), title="The upload could not be used")
        with st.container(horizontal=True, vertical_alignment="center"):
            if draft.read_for_model and st.button("Load it, but not for the model in use"):
                draft.for_model = False
                draft.load(workspace)
                st.rerun()
            if not draft.in_use(workspace):
                st.button("Discard the upload", on_click=set_draft, args=(draft.replaces,))
            st.caption(f"{escape(workspace.cohort.description.name)} is still in use, as it was.")
        if draft.columns:
            with st.expander("Correct the reading"):
                roles_form(draft, workspace)


def unit_question(draft: Draft, workspace: Workspace) -> None:
    if workspace.cohort.description.time_unit == UNKNOWN_UNIT and not draft.read_for_model:
        key = workspace.key("unit")
        st.segmented_control(
            ":orange[**The file does not say what unit its times are in.** Which is it?]",
            UNITS,
            key=key,
            on_change=lambda: draft.load(workspace, time_unit=st.session_state[key]),
        )


def roles_form(draft: Draft, workspace: Workspace) -> None:
    """Shows what was found. Only what the user changes is fixed; the rest is still inferred."""
    read = draft.intake.cohort if draft.intake and not draft.error else None
    shown = read.description.reading if read else draft.asked
    left_out = [each.column for each in draft.intake.findings if each.left_out] if draft.intake else []
    key = f"{workspace.key('roles')}-{id(draft)}-{draft.attempts}"
    chosen: dict[str, Any] = {}

    def one(field: str, label: str, options: Any, placeholder: str = "Automatic") -> None:
        current = getattr(shown, field)
        options = list(dict.fromkeys(filter(None, [current, *options])))
        words = _ANSWERS.get(field, {})
        chosen[field] = st.selectbox(
            label,
            options,
            index=0 if current else None,
            format_func=lambda each: words.get(each, each),
            placeholder=placeholder,
            key=f"{key}-{field}",
        )

    def several(field: str, label: str, options: Any, **more: Any) -> None:
        current = getattr(shown, field) or ()
        options = list(dict.fromkeys([*current, *options]))
        chosen[field] = tuple(st.multiselect(label, options, current, key=f"{key}-{field}", **more))

    with st.form(key, border=False):
        for column, (role, title) in zip(st.columns(5), ROLE_TITLES.items(), strict=True):
            with column:
                one(role, title, draft.columns, "No date chosen" if role == "origin" else "Automatic")
        censored, unit, order, decimal = st.columns(4)
        with censored:
            causes = read.causes if read else ()
            several("censored", "Outcomes that mean no event", causes, accept_new_options=True, placeholder="Automatic")
        with unit:
            one("time_unit", "Unit of time", UNITS)
        with order:
            one("date_order", "First in a date", _ANSWERS["date_order"])
        with decimal:
            one("decimal", "Decimal mark", _ANSWERS["decimal"])
        names = [*(each.name for each in (read.covariates if read else ())), *draft.columns]
        keep, drop = st.columns(2)
        with keep:
            several("keep", "Keep as they stand, whatever the audit finds", [*left_out, *names], placeholder="None")
        with drop:
            several("drop", "Leave out", names, placeholder="None")
        for_model = st.checkbox("Read as the model in use needs it", draft.read_for_model, key=f"{key}-model")
        if st.form_submit_button("Read again", type="primary"):
            chosen["censored"] = chosen["censored"] or None
            draft.for_model = draft.for_model if for_model == draft.read_for_model else for_model
            draft.load(workspace, **{field: value for field, value in chosen.items() if value != getattr(shown, field)})
            st.rerun()


def _ask(ambiguity: Ambiguity, draft: Draft, workspace: Workspace) -> None:
    st.warning(escape(ambiguity.question), title="One question before the upload can be read")
    words = _ANSWERS.get(ambiguity.field, {})
    options: dict[str, Any] = {
        "label": "Your answer",
        "options": ambiguity.choices,
        "format_func": lambda each: words.get(each, each),
        "key": f"answer-{id(draft)}-{draft.attempts}",
        "width": 420,
    }
    with st.container(horizontal=True, vertical_alignment="bottom"):
        answer = st.multiselect(**options) if ambiguity.field == "censored" else st.selectbox(index=None, **options)
        if st.button("Continue", type="primary", disabled=not answer):
            draft.load(workspace, **{ambiguity.field: answer})
            st.rerun()
