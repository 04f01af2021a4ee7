"""The files that were last uploaded, how the user wants them read, and what came of it."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from dynsurv_core.card import Card
from dynsurv_core.cohort import Cohort
from dynsurv_core.description import Description
from dynsurv_core.errors import InputError
from dynsurv_core.intake import Intake, Upload, column_names, read
from dynsurv_core.intake.names import named
from dynsurv_core.reading import Reading
from pages.shared import Workspace


@dataclass
class Draft:
    files: tuple[Upload, ...]
    asked: Reading = field(default_factory=Reading)
    for_model: bool | None = None
    """Whether to read the files as the model in use needs them. Left open, files of new patients are read so."""
    read_for_model: bool = False
    """Whether the last attempt did."""
    columns: tuple[str, ...] = ()
    intake: Intake | None = None
    """The last reading that succeeded."""
    error: InputError | None = None
    attempts: int = 0
    edited: Description | None = None
    replaces: "Draft | None" = None
    """The draft of the cohort in use, for as long as these files are refused."""

    def in_use(self, workspace: Workspace) -> bool:
        return self.intake is not None and self.intake.cohort.visits is workspace.cohort.visits

    def load(self, workspace: Workspace, **changes: Any) -> None:
        """A refusal is kept to be shown, and leaves the cohort in use as it was."""
        self.asked, self.error, self.attempts = self.asked.but(**changes), None, self.attempts + 1
        with st.spinner("Reading the files"):
            try:
                self.intake = self._read(workspace)
            except InputError as error:
                self.error = error.with_traceback(None)
                self.columns = self.columns or self._headings()
                return
        self.columns, cohort, self.replaces = self.intake.columns, self.intake.cohort, None
        if self.edited:
            own = {(each.name, each.kind): each for each in self.edited.covariates}
            covariates = tuple(own.get((each.name, each.kind), each) for each in cohort.covariates)
            cohort = cohort.described(covariates=covariates, cause_labels=self.edited.cause_labels)
        workspace.use_cohort(cohort)

    def _read(self, workspace: Workspace) -> Intake:
        self.read_for_model = False
        if not self.for_model:
            try:
                intake = read(*self.files, reading=self.asked)
            except InputError:
                if self.for_model is None and (intake_for_model := self._as_new_patients(workspace)):
                    return intake_for_model
                raise
            if self.for_model is False or not _new_patients(intake.cohort, workspace.model.card):
                return intake
        self.read_for_model = True
        return read(*self.files, reading=self.asked, like=workspace.model.card)

    def _as_new_patients(self, workspace: Workspace) -> Intake | None:
        """The model may remember what the files leave open, such as the order of day and month."""
        try:
            intake = read(*self.files, reading=self.asked, like=workspace.model.card)
        except InputError:
            return None
        if intake.cohort.description.reading.event:
            return None
        self.read_for_model = True
        return intake

    def _headings(self) -> tuple[str, ...]:
        try:
            return column_names(*self.files)
        except InputError:
            return ()


def _new_patients(cohort: Cohort, card: Card) -> bool:
    """No outcomes, and most of the model's covariates. Other files may just have outcomes under unknown headings."""
    headings = [each.name for each in cohort.covariates]
    shared = sum(bool(named(each.name, headings)) for each in card.description.covariates)
    return cohort.outcomes["event"].isna().all() and 2 * shared > len(card.description.covariates)


def current_draft() -> Draft | None:
    return st.session_state.get("data-draft")


def draft_in_use(workspace: Workspace) -> Draft | None:
    draft = current_draft()
    return next((each for each in (draft, draft and draft.replaces) if each and each.in_use(workspace)), None)


def set_draft(draft: Draft | None) -> None:
    st.session_state["data-draft"] = draft
