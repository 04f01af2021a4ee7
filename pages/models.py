"""Train, load, save, download."""

from collections.abc import Callable
from functools import partial

import streamlit as st

from dynsurv_core import library, store
from dynsurv_core.explanation.wording import model_sentence, validation_sentence
from dynsurv_core.samples import SAMPLES
from pages.shared import download_button, escape, plain_errors, start_page, table_with_download
from pages.shared.reports import model_report_button
from pages.shared.training import training_panel

workspace = start_page("Models")


def model_button(content: Callable[[], bytes], name: str, key: str) -> None:
    download_button("Download", content, library.file_name(name), "application/octet-stream", key)


def load(entry: library.Entry) -> None:
    """A shipped model brings its sample along, but never in place of the user's own cohort."""
    workspace.use_model(entry.load(), entry.name)
    other_samples = {sample.name for sample in SAMPLES.values() if sample is not entry.sample}
    if entry.sample and workspace.cohort.description.name in other_samples:
        workspace.use_cohort(entry.sample.cohort())
    st.rerun()


@st.dialog("Delete this model?")
def confirm_deletion(entry: library.Entry) -> None:
    st.text(f'"{entry.name}" will be removed for good.')
    if st.button("Delete for good", type="primary"):
        with plain_errors():
            library.delete(entry)
            st.rerun()


in_use, training = st.columns(2, gap="medium", border=True)
with in_use:
    st.subheader("In use", anchor=False)
    st.markdown(f"**{escape(workspace.model_name)}**")
    st.markdown(escape(model_sentence(workspace.model.card)))
    st.caption(escape(validation_sentence(workspace.model.card)))
    kept = workspace.library.copies(workspace.model)
    if not kept:
        st.warning("Not saved. It is lost if you close or reload this tab, or train or load another.")
    elif not kept[0].sample:
        st.success(f"Saved as {escape(kept[0].name)}.")
    with st.container(horizontal=True, vertical_alignment="bottom"):
        name = "" if kept else st.text_input("Name", workspace.model_name, key=workspace.key("name"))
        save = not kept and st.button("Save", type="primary")
        model_button(partial(store.to_bytes, workspace.model), workspace.model_name, "download-in-use")
        model_report_button(workspace)
    if save:
        with plain_errors():
            workspace.model_name = workspace.library.save(workspace.model, name).name
            st.rerun()
    st.page_link("pages/patient.py", label="See the patients' risks →")
with training:
    training_panel(workspace)

st.subheader("Saved and shipped models", anchor=False)
entries = [*workspace.library.saved(), *library.shipped()]
with st.container(horizontal=True, vertical_alignment="bottom"):
    entry = st.selectbox("Model", entries, format_func=lambda each: each.name + " (shipped)" * bool(each.sample))
    loading = st.button("Load")
    model_button(entry.path.read_bytes, entry.name, "download-listed")
    if st.button("Delete", disabled=bool(entry.sample)):
        confirm_deletion(entry)
if loading:
    with plain_errors():
        load(entry)
table_with_download(library.listing(entries), "models.csv")
st.caption(
    f"Your models are kept in {escape(str(workspace.library.folder))}. A model file holds no patient's id or visits."
)

upload = st.file_uploader(
    "Use a model from a file", key=workspace.key("model-file"), max_upload_size=store.MOST_BYTES // 10**6
)
if upload:
    workspace.use_model(workspace.library.open(upload.getvalue(), upload.name), library.name_of(upload.name))
    st.rerun()
