"""The dashboard's navigation. Start it with `dynsurv` or `streamlit run app.py`."""

import streamlit as st

from dynsurv_core.files import BUNDLE
from pages.shared.shell import run_page

TITLES = ("Patient", "Clinic", "Influence", "Attention", "Validation", "Data", "Models")

st.set_page_config(layout="wide")
pages = [st.Page(BUNDLE / "pages" / f"{title.lower()}.py", title=title) for title in TITLES]
run_page(st.navigation(pages, position="top"))
