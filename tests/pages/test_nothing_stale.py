"""After a change of cohort or model, each page is what a new session would show."""

import pytest
import streamlit as st
from streamlit.testing.v1 import AppTest

from dynsurv_core.cohort import Cohort
from dynsurv_core.files import BUNDLE
from pages.shared import Workspace
from tests.explanation.known_model import COHORT, MODEL, visits
from tests.pages.test_sign_in import PAGES

OTHER_COHORT = Cohort.from_tidy(visits(56).assign(dose=lambda table: 11 - table["dose"]), time_unit="years")
OTHER_MODEL = MODEL.with_card(recalibration=[{"shift": 0.5, "slope": 1}] * 2)


def opened(page, cohort, model):
    st.cache_resource.clear()  # Every AppTest has the same session id.
    app = AppTest.from_file(BUNDLE / "app.py", default_timeout=60)
    app.session_state["workspace"] = Workspace(cohort, model, "A model")
    return app.switch_page(f"pages/{page}")


def content(app):
    assert not app.run().exception
    return [
        *(each.proto.spec for each in app.get("plotly_chart")),
        *(each.value.to_csv() for each in app.dataframe),
        *(each.value for kind in (app.subheader, app.markdown, app.caption, app.text, app.metric) for each in kind),
    ]


@pytest.mark.parametrize("page", PAGES)
def test_no_figure_table_or_sentence_outlives_its_cohort_or_model(page):
    fresh = content(opened(page, OTHER_COHORT, OTHER_MODEL))
    for cohort, model in ((COHORT, OTHER_MODEL), (OTHER_COHORT, MODEL)):
        app = opened(page, cohort, model)
        before, workspace = content(app), app.session_state["workspace"]
        if cohort is COHORT:
            assert before != fresh
            workspace.use_cohort(OTHER_COHORT)
        else:
            workspace.use_model(OTHER_MODEL, "A model")
        assert content(app) == fresh
