"""Every tab of the Patient page, without a browser, on cohorts unlike the samples."""

import numpy as np
import pytest

from dynsurv_core.cohort import Cohort
from tests.explanation.known_model import MODEL, Known, visits
from tests.pages.test_unusual_cohorts import run

FOUR_CAUSES = Cohort.from_tidy(visits().assign(event=lambda table: "cause " + (table["id"] % 4).astype(str)))
ONE_CAUSE = Cohort.from_tidy(visits().query("time == 0").replace({"relapse": "censored"}))


class AnyCauses(Known):
    def _hazards(self, histories, landmarks):
        return np.repeat(super()._hazards(histories, landmarks)[:, :1], len(self.causes), axis=1)


@pytest.mark.parametrize(
    ("cohort", "model", "changed", "context"),
    [
        (FOUR_CAUSES, AnyCauses().fit(FOUR_CAUSES), "mostly from dose rising", "59 others"),
        (ONE_CAUSE, AnyCauses().fit(ONE_CAUSE), "first visit", "59 others"),
        (Cohort.from_tidy(visits(1).assign(ward="new", dose=np.nan)), MODEL, "Little changed", "too few"),
    ],
    ids=["four causes, after the event", "one cause, one visit", "one patient, with gaps"],
)
def test_every_tab_answers(cohort, model, changed, context):
    app = run("patient", cohort, model)
    answers = {"Why": "against an average", "What changed": changed, "What if": "stays at", "In context": context}
    for tab, answer in answers.items():
        app.session_state["patient-tab"] = tab
        app.run()
        assert not [*app.exception, *app.error]
        assert any(answer in each.value for each in (*app.markdown, *app.info))
