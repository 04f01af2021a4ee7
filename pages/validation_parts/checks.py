"""The three ways to a verdict: the one that the model keeps, the model on new patients, and a comparison."""

from datetime import date
from functools import partial
from typing import Any

import streamlit as st

from dynsurv_core.commas import numbers
from dynsurv_core.days import has_dates
from dynsurv_core.estimators import DEFAULT_METHOD, METHODS, method_label
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation.comparison import compare
from dynsurv_core.evaluation.external import evaluate
from dynsurv_core.evaluation.groups import entry_dates
from dynsurv_core.evaluation.plan import followed
from dynsurv_core.evaluation.recalibration import recalibrate
from dynsurv_core.evaluation.scores import REFERENCE
from dynsurv_core.evaluation.training import describes, validated
from pages.shared import Workspace, check_fit, lacking, plain_errors
from pages.validation_parts.results import show_details, show_verdict

VALIDATION, COMPARISON = "validate", "compare"


def kept_validation(workspace: Workspace) -> None:
    model, cohort = workspace.model, workspace.cohort
    if validation := model.card.validation:
        show_verdict(validation)
        if model.card.recalibration and not workspace.library.copies(model):
            st.page_link("pages/models.py", label="The recalibrated model is in use, but not saved. Save it →")
        show_details(workspace, validation, model.card.description)
    elif VALIDATION in workspace.jobs and workspace.jobs[VALIDATION].running:
        st.info("The model is being validated. The verdict will appear here.")
    elif workspace.cached(describes, model, cohort):
        st.info("This model has not been validated.")
        if st.button("Cross-validate it against Cox", type="primary"):
            work = partial(validated, model, cohort)
            workspace.start(VALIDATION, "Validation", work, then=partial(workspace.keep_validation, model))
    else:
        lacking(
            "This model has not been validated. Test it on patients that it has never seen, "
            "or cross-validate it on the cohort that trained it.",
            Data="Load a cohort with outcomes",
        )


def on_this_cohort(workspace: Workspace) -> None:
    _need_outcomes(workspace)
    check_fit(workspace)
    model, cohort = workspace.model, workspace.cached(followed, workspace.cohort)
    seen = workspace.cached(Model.has_seen, model, cohort)
    if seen is not None and seen.all():
        st.info(
            "The model learned from these patients, so scoring it on them would flatter it. "
            "Cross-validation gives a fair answer: each patient is scored by a model trained on the others."
        )
        if st.button("Cross-validate its method on these patients", type="primary"):
            _start_comparison(workspace, methods=[model])
        st.page_link("pages/data.py", label="Or load another centre's patients →")
        _show_comparison(workspace)
        return
    answer, actions = st.container(), st.container(horizontal=True, vertical_alignment="bottom")
    with actions:
        since = _since(workspace, "Only patients first seen from")
    with answer, st.spinner("Scoring the model"):
        evaluation = workspace.cached(evaluate, model, cohort, since=since, unseen_only=True, quick=True)
        show_verdict(evaluation.validation)
    with actions:
        hint = "Makes a new model whose risks are adjusted to the rate of events in this cohort."
        if st.button("Recalibrate to this cohort", help=hint):
            name = f"{workspace.model_name}, recalibrated"
            use = partial(workspace.use_model, name=name)
            workspace.start("recalibration", "Recalibration", partial(recalibrate, model, cohort), then=use)
        if seen is not None and model.card.validation != evaluation.validation:
            st.button(
                "Keep as the model's record",
                help="The Patient page and the model's file then carry this verdict, in place of any other.",
                on_click=workspace.keep_validation,
                args=(model, model.with_card(validation=evaluation.validation)),
            )
    show_details(workspace, evaluation.validation, workspace.words, evaluation)


def comparison(workspace: Workspace) -> None:
    _need_outcomes(workspace)
    cohort = workspace.cohort
    form = st.container()
    with form.expander("What to compare", expanded=COMPARISON not in workspace.jobs), st.form("compare", border=False):
        left, right = st.columns(2)
        methods = left.multiselect(
            "Methods to set against Cox",
            [name for name in METHODS if name != REFERENCE],
            default=DEFAULT_METHOD if workspace.model.method == REFERENCE else workspace.model.method,
            format_func=method_label,
            placeholder="None: check Cox alone",
            help="The verdict is on the first, so that it is not on whichever happens to look best.",
        )
        scores = right.multiselect(
            "Existing clinical scores to rank beside them",
            [covariate.name for covariate in cohort.covariates if covariate.kind != "categorical"],
            placeholder="None",
            key=workspace.key("clinical-scores"),
        )
        with st.container(horizontal=True, vertical_alignment="bottom"):
            landmarks = st.text_input("Landmarks, such as 1,3,5", placeholder="Chosen from the data")
            horizons = st.text_input("Horizons", placeholder="Chosen from the data")
            seconds = st.number_input("Seconds to search settings, in each fold", 0, 3600, 0, 30)
            since = _since(workspace, "Test on a later period, from")
            if st.form_submit_button("Compare", type="primary"):
                with form, plain_errors():
                    _start_comparison(
                        workspace,
                        methods=methods,
                        landmarks=numbers(landmarks) if landmarks.strip() else None,
                        horizons=numbers(horizons) if horizons.strip() else None,
                        since=since,
                        clinical_scores=scores,
                        search_seconds=seconds,
                    )
    _show_comparison(workspace)


def _start_comparison(workspace: Workspace, **options: Any) -> None:
    work = partial(compare, workspace.cohort, **options)
    workspace.start(COMPARISON, "Comparison", lambda progress: work(progress=progress), stale_with=("cohort",))


def _show_comparison(workspace: Workspace) -> None:
    if (job := workspace.jobs.get(COMPARISON)) and job.result:
        show_verdict(job.result.validation)
        show_details(workspace, job.result.validation, workspace.cohort.description, job.result)


def _since(workspace: Workspace, label: str) -> date | None:
    if not has_dates(workspace.cohort):
        return None
    dates = workspace.cached(entry_dates, workspace.cohort)
    return st.date_input(label, None, dates.min(), dates.max(), key=workspace.key(label), width=230)


def _need_outcomes(workspace: Workspace) -> None:
    if workspace.cohort.outcomes["event"].isna().all():
        lacking("This needs patients' outcomes, and this cohort has none.", Data="Load a cohort with outcomes")
