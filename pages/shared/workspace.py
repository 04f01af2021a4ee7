"""What one browser tab is working on. Nothing here is shared between sessions."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import streamlit as st

from dynsurv_core import library
from dynsurv_core.cohort import Cohort
from dynsurv_core.description import UNKNOWN_UNIT, Covariate, Description
from dynsurv_core.estimators.model import Model
from dynsurv_core.explanation.dependence import Influence, influence
from dynsurv_core.figures.theme import cause_colours
from dynsurv_core.files import data_folder
from dynsurv_core.horizons import default_horizon, horizon_choices
from dynsurv_core.progress import Progress
from dynsurv_core.samples import SAMPLES
from pages.shared.jobs import Job, Subject
from pages.shared.memory import Arguments, Memory, Result

QUICK_VISITS = 250_000
"""How many visits a page may put through a model while the user waits."""


class Workspace:
    """There is always a cohort and a model, a sample's at first. Change them with `use_cohort` and `use_model`."""

    def __init__(self, cohort: Cohort, model: Model, model_name: str, home: Path | None = None) -> None:
        self.library = library.Library(home or data_folder())
        """This user's saved models. Pages reach the disk through nothing else."""
        self.cohort = cohort
        self.model = model
        self.model_name = model_name
        self.scale_accepted = False
        """Whether the user has confirmed that this cohort is on this model's scale, though it looks otherwise."""
        self.jobs: dict[str, Job[Any]] = {}
        self._changes = 0
        self._as_chosen = model
        self._remember_afresh()

    def use_cohort(self, cohort: Cohort) -> None:
        """Follow it with `st.rerun()`, unless in a callback: the top of the page has named the old cohort."""
        self.cohort = cohort
        self._forget("cohort")

    def use_model(self, model: Model, name: str) -> None:
        """Follow it with `st.rerun()`, unless in a callback or a job's `then`."""
        self.model, self._as_chosen, self.model_name = model, model, name
        self._forget("model")

    def keep_validation(self, model: Model, validated: Model) -> None:
        """Put `validated` wherever `model` is, in use or saved. Its risks are the same, so no page is reset."""
        if library.same(self.model, model):
            self.model = validated
        self.library.update(model, validated)

    def cached(self, function: Callable[Arguments, Result], *args: Arguments.args, **named: Arguments.kwargs) -> Result:
        """`function(*args)`, remembered until the cohort or the model changes.

        Arguments must be hashable, as cohorts, models and tuples are. A lambda is new on each run, so is never found.
        A result outlasts `keep_validation`, so must not rest on the model's validation.
        """
        return self._recall(self._lasting, function, args, named)

    def recent(self, function: Callable[Arguments, Result], *args: Arguments.args, **named: Arguments.kwargs) -> Result:
        """As `cached`, for one patient's or covariate's results, so that browsing does not push out the cohort's."""
        return self._recall(self._recent, function, args, named)

    def key(self, name: str) -> str:
        """A key for a widget that must start afresh when the cohort or the model changes."""
        return f"{name}-{self._changes}"

    def start(
        self,
        name: str,
        title: str,
        work: Callable[[Progress], Result],
        then: Callable[[Result], None] | None = None,
        stale_with: tuple[Subject, ...] = ("cohort", "model"),
    ) -> None:
        """Run `work(progress)` in the background, in place of any job of that name, and redraw the page.

        `work` must not call Streamlit or read the workspace. The page is redrawn when it ends: read
        `workspace.jobs[name].result`, or give `then`, which gets the result on whichever page is open. The job is
        cancelled and forgotten when anything in `stale_with` changes, and cancelled when the tab is closed or reloaded.
        """
        self.drop_job(name)
        self.jobs[name] = Job(title, work, then, stale_with)
        st.rerun()

    def drop_job(self, name: str) -> None:
        if job := self.jobs.pop(name, None):
            job.cancel()

    def cancel_jobs(self) -> None:
        for job in list(self.jobs.values()):
            job.cancel()

    @property
    def causes(self) -> tuple[str, ...]:
        """The order in which causes get their colours: the model's first, if it knows any of the cohort's."""
        own = self.cohort.causes
        related = not own or set(own) & set(self.model.causes)
        return tuple(dict.fromkeys((*self.model.causes, *own))) if related else own

    def colour(self, cause: str) -> str:
        """A cause that is not among `causes` gets the next colour."""
        return cause_colours(dict.fromkeys((*self.causes, cause)))[cause]

    @property
    def words(self) -> Description:
        """For a page that applies the model to the cohort: the cohort's words, and the model's where it has none."""
        return self.cached(_merged, self.cohort, self.model)

    @property
    def horizons(self) -> tuple[float, ...]:
        """What `horizon_picker` offers."""
        return tuple(horizon_choices(self.model.card.training, self.words.time_unit))

    @property
    def default_horizon(self) -> float:
        return default_horizon(self.model.card.training, self.words.time_unit)

    @property
    def seen(self) -> np.ndarray | None:
        """`Model.has_seen`, of the whole cohort."""
        return self.cached(Model.has_seen, self.model, self.cohort)

    def influence(self) -> Influence:
        """At all the horizons at once, for every page that ranks covariates."""
        with st.spinner("Finding the most influential covariates"):
            return self.cached(influence, self.model, self.cohort, self.horizons, QUICK_VISITS)

    def _recall(self, memory: Memory, function: Callable[..., Result], args: tuple, named: dict[str, Any]) -> Result:
        return memory(function, *(self._as_chosen if each is self.model else each for each in args), **named)

    def _remember_afresh(self) -> None:
        self._lasting, self._recent = Memory(64), Memory(32)

    def _forget(self, changed: Subject) -> None:
        self._changes += 1
        self._remember_afresh()
        self.scale_accepted = False
        for name in [name for name, job in self.jobs.items() if changed in job.stale_with]:
            self.drop_job(name)


def current_workspace(home: Path) -> Workspace:
    if "workspace" not in st.session_state:
        with st.spinner("Opening the sample cohort"):
            cohort, first = next(iter(SAMPLES.values())).cohort(), library.shipped()[0]
            st.session_state["workspace"] = Workspace(cohort, first.load(), first.name, home)
    _cancel_jobs_on_leaving()
    return st.session_state["workspace"]


@st.cache_resource(scope="session", on_release=Workspace.cancel_jobs, show_spinner=False)
def _cancel_jobs_on_leaving() -> Workspace:
    """Streamlit releases this when the tab is closed or reloaded, after which nobody could see or stop a job."""
    return st.session_state["workspace"]


def _merged(cohort: Cohort, model: Model) -> Description:
    own, trained = cohort.description, model.card.description
    known = {covariate.name: covariate for covariate in trained.covariates}
    return own.but(
        covariates=tuple(
            known.get(each.name, each) if each == Covariate.named(each.name, each.kind) else each
            for each in own.covariates
        ),
        time_unit=trained.time_unit if own.time_unit == UNKNOWN_UNIT else own.time_unit,
        cause_labels=trained.cause_labels | own.cause_labels,
    )
