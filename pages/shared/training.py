"""Training in the background, then validating the new model while it is already in use."""

from functools import partial
from typing import Any

import streamlit as st

from dynsurv_core import library
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators import METHODS, method_class
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation.training import train, validated
from dynsurv_core.figures.training import loss_figure
from pages.shared.jobs import Job
from pages.shared.widgets import show_figure
from pages.shared.workspace import Workspace


def training_panel(workspace: Workspace) -> None:
    st.subheader("Train on this cohort", anchor=False)
    cohort, job = workspace.cohort, workspace.jobs.get("train")
    if not cohort.causes:
        st.info("This cohort has no events, so a model can predict for it but not learn from it.")
        st.page_link("pages/data.py", label="Load a cohort with outcomes →")
        return
    method = st.selectbox("Method", list(METHODS), format_func=lambda name: METHODS[name].label)
    st.caption(METHODS[method].summary)
    with st.expander("Options"):
        validate = st.toggle("Validate against Cox once the model is ready", True)
        minutes = 0
        if method_class(method).search_space and st.toggle("Search for better settings"):
            minutes = st.number_input("Minutes to search", 1, 240, 2)
        by_hand = st.toggle("Change the method's settings")
        with st.container(horizontal=True, vertical_alignment="bottom"):
            settings = _settings(method, workspace) if by_hand else {}
    if st.button("Train", type="primary", disabled=bool(job and job.running)):
        workspace.start(
            "train",
            f"Training a {METHODS[method].label} model",
            lambda progress: train(cohort, method, settings, search_seconds=60 * minutes, progress=progress),
            then=partial(_use, workspace, cohort, validate),
            stale_with=(),
        )
    if job and (job.running or (job.result and job.result.weights is workspace.model.weights)):
        st.fragment(_loss_curve, run_every=1 if job.running else None)(job)


def _use(workspace: Workspace, cohort: Cohort, validate: bool, model: Model) -> None:
    workspace.use_model(model, f"{library.model_name(model.method, cohort.description.name)}, {model.card.trained_on}")
    st.toast("The new model is ready, and in use.")
    if validate:
        work, keep = partial(validated, model, cohort), partial(workspace.keep_validation, model)
        workspace.start("validate", "Validating the new model", work, then=keep, stale_with=())


def _loss_curve(job: Job[Model]) -> None:
    if job.losses:
        show_figure(loss_figure(job.losses), "loss")


def _settings(method: str, workspace: Workspace) -> dict[str, Any]:
    """A widget for each of the method's settings. Only those that the user changes are returned."""
    chosen = {}
    for name, schema in method_class(method).settings_class.model_json_schema()["properties"].items():
        default, kind = schema.get("default"), schema.get("anyOf", [schema])[0]
        shared = {"label": schema["title"].capitalize(), "help": schema.get("description"), "key": f"{method}-{name}"}
        shared["width"] = 330 if kind["type"] == "array" else 160
        if "enum" in kind:
            value = st.selectbox(options=kind["enum"], index=kind["enum"].index(default), **shared)
        elif kind["type"] == "boolean":
            value = st.toggle(value=default, **shared)
        elif kind["type"] == "array":
            names = [covariate.name for covariate in workspace.cohort.covariates]
            value = st.multiselect(options=names, placeholder="Automatic", **shared) or default
        else:
            step, pattern = (1, "%d") if kind["type"] == "integer" else (0.01, "%g")
            start = None if default is None else type(step)(default)
            value = st.number_input(value=start, step=step, format=pattern, placeholder="Automatic", **shared)
        if value != default:
            chosen[name] = value
    return chosen
