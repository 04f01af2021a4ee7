"""The files that were last uploaded, how the user wants them read, and what came of it."""

from dataclasses import dataclass, field
from typing import Any

import streamlit as st

from dynsurv_core.description import Description
from dynsurv_core.errors import InputError
from dynsurv_core.intake import Intake, Upload, column_names, read
from dynsurv_core.reading import Reading
from pages.shared import Workspace


@dataclass
class Draft:
    files: tuple[Upload, ...]
    asked: Reading = field(default_factory=Reading)
    for_model: bool | None = None
    """Whether to read the files as the model in use needs them. Left open, files without outcomes are read so."""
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
        if not self.for_model:
            try:
                intake = read(*self.files, reading=self.asked)
            except InputError:
                if self.for_model is None and (intake_for_model := self._as_new_patients(workspace)):
                    return intake_for_model
                raise
            if self.for_model is False or intake.cohort.outcomes["event"].notna().any():
                return intake
            self.for_model = True
        return read(*self.files, reading=self.asked, like=workspace.model.card)

    def _as_new_patients(self, workspace: Workspace) -> Intake | None:
        """The model may remember what the files leave open, such as the order of day and month."""
        try:
            intake = read(*self.files, reading=self.asked, like=workspace.model.card)
        except InputError:
            return None
        if intake.cohort.description.reading.event:
            return None
        self.for_model = True
        return intake

    def _headings(self) -> tuple[str, ...]:
        try:
            return column_names(*self.files)
        except InputError:
            return ()


def current_draft() -> Draft | None:
    return st.session_state.get("data-draft")


def draft_in_use(workspace: Workspace) -> Draft | None:
    draft = current_draft()
    return next((each for each in (draft, draft and draft.replaces) if each and each.in_use(workspace)), None)


def set_draft(draft: Draft | None) -> None:
    st.session_state["data-draft"] = draft
