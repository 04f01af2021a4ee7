"""What a consultation promises, whichever the method."""

import numpy as np
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators import METHODS, method_class
from dynsurv_core.explanation.change import change
from dynsurv_core.explanation.contributions import background, contributions
from dynsurv_core.explanation.what_if import new_patient, with_latest_visit_edited
from dynsurv_core.prediction import risk_table
from tests.estimators.test_contract import visits

COHORT = Cohort.from_tidy(visits(60))


@pytest.mark.parametrize("method", METHODS)
def test_parts_add_up_and_an_unchanged_what_if_gives_the_same_risk(method):
    kind = method_class(method)
    model = kind(**{"steps": 3} if "steps" in kind.settings_class.model_fields else {}).fit(COHORT)
    patient = COHORT.patient(COHORT.ids[COHORT.visit_counts.argmax()])
    earlier, risk = model.predict_every_visit(patient, [2])[-2:, :, 0]

    for cohort in (COHORT, patient):
        average = background(model, cohort, [2])
        table = contributions(model, patient, average, cells=0).table(2).groupby("cause", sort=False)
        assert table["base"].first().to_numpy() == pytest.approx(average.risks.mean(axis=(0, 2)), abs=1e-6)
        assert (table["base"].first() + table["contribution"].sum()).to_numpy() == pytest.approx(risk, abs=1e-5)
    moved = change(model, patient, 2)
    assert moved.parts.sum(axis=0) == pytest.approx(risk - earlier, abs=1e-5)
    assert not {"site", "weight"} & set(moved.names)

    retyped = {"marker": repr(float(patient.visits["marker"].iloc[-1])), "site": patient.visits["site"].iloc[-1]}
    assert np.array_equal(
        model.predict(with_latest_visit_edited(model, patient, retyped), [2]), model.predict(patient, [2])
    )
    first = patient.visits.iloc[0]
    typed = new_patient(model, first["time"], first.drop(["id", "time"]).to_dict())
    assert np.array_equal(model.predict(typed, [2]), model.predict(patient.at(first["time"]), [2]))

    table = risk_table(model, patient, [2])
    assert table["risk"].between(table["low"], table["high"]).tolist() == [model.has_intervals] * 3
