"""Where the cohort comes from: the user's files, or a sample."""

from functools import partial

import streamlit as st

from dynsurv_core import library
from dynsurv_core.intake import Upload
from dynsurv_core.intake.sources import SUFFIXES
from dynsurv_core.intake.summary import template
from dynsurv_core.samples import SAMPLES, Sample
from pages.data_parts.draft import Draft, current_draft, draft_in_use, set_draft
from pages.shared import Workspace, csv_button, escape
from pages.shared.sign_in import signed_in


def source_panel(workspace: Workspace) -> None:
    files, others = st.columns([3, 2], gap="medium", vertical_alignment="center")
    # A new key empties the box, so that the next upload replaces this one and is not stacked on it.
    key = f"data-files-{st.session_state.get('data-uploads', 0)}"
    privacy = "No other user sees them, and they are not stored." if signed_in() else "They stay on this computer."
    with files:
        st.file_uploader(
            f"Upload your patients: one file, or several together. {privacy}",
            SUFFIXES,
            accept_multiple_files=True,
            key=key,
            on_change=_upload,
            args=(workspace, key),
        )
        if draft := current_draft():
            st.checkbox(f"Add the next upload to {escape(', '.join(each.name for each in draft.files))}", key=f"{key}+")
    with others, st.container(horizontal=True):
        with st.popover("Open a sample", key=workspace.key("samples")):
            for sample in SAMPLES.values():
                st.button(sample.name, on_click=_open, args=(workspace, sample), width="stretch")
        with st.popover("Download a template"):
            for label, name, description in (
                ("For a cohort to train on", "cohort-template.csv", None),
                ("For new patients of the model in use", "new-patients-template.csv", workspace.model.card.description),
            ):
                csv_button(label, partial(template, description), name, width="stretch")
            st.caption("One row a visit. Dates will do for the times, and a cell may be left empty.")


def _upload(workspace: Workspace, key: str) -> None:
    files = tuple(Upload(each.name, each.getvalue()) for each in st.session_state[key])
    if not files:
        return
    earlier = current_draft()
    draft = Draft((*earlier.files, *files) if earlier and st.session_state.get(f"{key}+") else files)
    st.session_state["data-uploads"] = st.session_state.get("data-uploads", 0) + 1
    draft.replaces = draft_in_use(workspace)
    draft.load(workspace)
    set_draft(draft)


def _open(workspace: Workspace, sample: Sample) -> None:
    """A sample brings its own model, unless that would push out one of the user's, which may not be saved."""
    workspace.use_cohort(sample.cohort())
    set_draft(None)
    shipped = library.shipped()
    if any(library.same(workspace.model, each.load()) for each in shipped if each.name == workspace.model_name):
        own = next(each for each in shipped if each.path == sample.model_path())
        workspace.use_model(own.load(), own.name)
