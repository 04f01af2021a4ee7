"""What surrounds every page: its title, what is in use, the work in the background, and what the page lacks."""

import runpy
from contextvars import ContextVar
from pathlib import Path
from typing import Literal, NoReturn

import streamlit as st

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Model
from dynsurv_core.files import BUNDLE
from dynsurv_core.intake.drift import check_drift
from dynsurv_core.intake.findings import Finding, Level, counted
from pages.shared.server import keep_data_in_memory
from pages.shared.sign_in import admit, sign_out_button
from pages.shared.text import escape, plain_errors
from pages.shared.workspace import Workspace, current_workspace

_home: ContextVar[Path | None] = ContextVar("home", default=None)
"""The folder of the user for whom `run_page` is running a page."""


def run_page(page: st.Page) -> None:
    """Nothing of a page runs for a user who is not admitted."""
    keep_data_in_memory()
    token = _home.set(admit())
    try:
        with plain_errors():
            page.run()
    finally:
        _home.reset(token)


def start_page(title: str, needs: tuple[Literal["model"], ...] = ()) -> Workspace:
    """The first call of every page. An InputError raised anywhere after it ends the page with a plain message.

    There is always a cohort. A page that needs the "model" stops here, with a link to the remedy, unless that fits
    the cohort's columns and scale.
    """
    if not (home := _home.get()):  # Until app.py has run once, Streamlit follows a deep link straight to the page.
        runpy.run_path(str(BUNDLE / "app.py"))
        st.stop()
    st.set_page_config(page_title=f"{title} · DynSurv")
    workspace = current_workspace(home)
    heading, notices = st.container(horizontal=True, vertical_alignment="bottom"), st.container()
    with notices:
        _show_jobs(workspace)
    heading.title(title, anchor=False, width="content")
    heading.caption(
        f"Cohort: **{escape(workspace.cohort.description.name)}**, {counted(len(workspace.cohort), 'patient')} · "
        f"Model: **{escape(workspace.model_name)}**",
        text_alignment="right",
    )
    with heading:
        sign_out_button()
    if "model" in needs:
        check_fit(workspace)
    return workspace


def lacking(message: str, **links: str) -> NoReturn:
    """End the page with what it lacks, in plain text, and a link for each page's title: `Models="Train a model"`."""
    st.info(escape(message))
    for title, label in links.items():
        st.page_link(f"pages/{title.lower()}.py", label=f"{label} →")
    st.stop()


def check_fit(workspace: Workspace) -> None:
    """End the page unless the model fits the cohort's columns and scale."""
    try:
        findings = workspace.cached(_findings, workspace.model, workspace.cohort)
    except InputError as error:
        lacking(
            f"The model in use does not fit this cohort. {error}",
            Models="Train a model on this cohort, or load another",
            Data="Load another file",
        )
    serious = [finding.message for finding in findings if finding.level == Level.SERIOUS]
    if serious and not workspace.scale_accepted:
        st.warning(escape("\n".join(serious)), title="No risks are shown, because they would probably be wrong")
        st.page_link("pages/data.py", label="Load a corrected file →")
        if st.button("The values are right: go on"):
            workspace.scale_accepted = True
            st.rerun()
        st.stop()
    if cautions := [finding.message for finding in findings if finding.level < Level.NOTE]:
        with st.expander(f":orange[This cohort differs from the model's: {counted(len(cautions), 'caution')}]", True):
            st.text("\n".join(cautions))
    if caveat := workspace.model.caveat:
        st.markdown(f":orange[{escape(caveat)}]")


def _findings(model: Model, cohort: Cohort) -> list[Finding]:
    model.check_covariates(cohort)
    return check_drift(cohort, model.card, accept_scale=True)


def _show_jobs(workspace: Workspace) -> None:
    running = {name for name, job in workspace.jobs.items() if job.running}
    for name, job in list(workspace.jobs.items()):
        if name in running:
            continue
        with plain_errors():
            job.hand_over()
        if job.cancelled:
            st.toast(f"{escape(job.title)} was cancelled. Nothing has changed.")
            workspace.drop_job(name)
        elif job.error:
            with st.container(horizontal=True, vertical_alignment="center"):
                st.error(escape(f"{job.title} failed, and nothing has changed. {job.error}"))
                st.button("Dismiss", key=f"dismiss-{name}", on_click=workspace.drop_job, args=(name,))
    if running:
        _show_progress(workspace, running)


@st.fragment(run_every=0.5)
def _show_progress(workspace: Workspace, names: set[str]) -> None:
    for name in sorted(names):
        job = workspace.jobs.get(name)
        if not (job and job.running):
            st.rerun()
        with st.container(horizontal=True, vertical_alignment="center"):
            stage = "Stopping" if job.cancelled else job.step.stage
            st.progress(min(max(float(job.step.fraction), 0.0), 1.0), escape(f"{job.title} · {stage}"))
            st.button("Cancel", key=f"cancel-{name}", on_click=job.cancel)
