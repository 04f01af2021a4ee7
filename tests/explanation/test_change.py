import numpy as np
import pandas as pd
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.change import Change, change
from dynsurv_core.explanation.reasons import change_sentence
from tests.explanation.known_model import COHORT, MODEL, Known, risk, visits


def one(**columns):
    return Cohort.from_tidy(visits(1).assign(**{"shield": 0, "noise": 0} | columns))


def test_the_change_goes_to_the_value_that_moved_even_across_a_blank():
    result = change(MODEL, one(dose=[2, np.nan, 8]), 2)
    assert result.names == ("dose", "time")
    assert result.parts[:, 0] == pytest.approx([risk(0.16, 0.1, 2) - risk(0.04, 0.1, 2), 0], abs=1e-6)
    assert (
        change_sentence(result, "death", COHORT.description)
        == "Up from 7% to 25%, mostly from dose rising from 2 to 8."
    )


def test_with_no_new_value_the_change_goes_to_time():
    class Ageing(Known):
        def _hazards(self, histories, landmarks):
            return super()._hazards(histories, landmarks) * landmarks.time[:, None, None]

    result = change(Ageing().fit(COHORT), one(dose=[5, 5, np.nan]), 2)
    assert result.parts[:, 0] == pytest.approx([risk(0.2, 0.2, 2) - risk(0.1, 0.1, 2)], abs=1e-6)
    assert change_sentence(result, "death", COHORT.description).endswith("mostly from the passing of 1 year.")


def test_a_first_visit_has_no_change():
    assert change(MODEL, one().at(0), 2) is None


NAMES = ("Bilirubin (mg/dL)", "FEV1", "Ascites", "Ward", "Albumin", "time")
RISING = "bilirubin rising from 2.1 to 4.8 mg/dL"


@pytest.mark.parametrize(
    ("before", "points", "sentence"),
    [
        (0.12, [8, 1, 0, 0, 0, 0], f"Up from 12% to 21%, mostly from {RISING}."),
        (0.12, [4, 3, 2, 0, 0, 0], f"Up from 12% to 21%, mostly from {RISING} and FEV1 falling from 100.4 to 100.1."),
        (0.12, [0, 0, -8, 0, 0, 0], "Down from 12% to 4%, mostly from ascites changing from yes to no."),
        (
            0.12,
            [9, 0, 0, -4, 0, 0],
            f"Up from 12% to 17%, mostly from {RISING}; partly offset by ward changing from a to b.",
        ),
        (0.12, [0, 0, 0, 0, 5, 0], "Up from 12% to 17%, mostly from albumin first being recorded (3)."),
        (
            0.1,
            [3, 2, 2, 2, 2, 2],
            f"Up from 10% to 23%, from several changes, led by {RISING} and FEV1 falling from 100.4 to 100.1.",
        ),
        (0.011, [0.3, 0, 0, 0, 0, 0], f"Up from 1.1% to 1.4%, mostly from {RISING}."),
        (0.12, [0.2, 0, 0, 0, 0, 0], "Little changed, at 12%."),
        (0.12, [3, 0, 0, 0, 0, -3], f"Little changed, at 12%: {RISING} was offset by the passing of 1 year."),
    ],
)
def test_the_sentence_says_mostly_only_when_that_is_so(before, points, sentence):
    values = ([2.1, 4.8], [100.4, 100.1], [1, 0], ["a", "b"], [np.nan, 3], [0, 1])
    patient = Cohort.from_tidy(pd.DataFrame(dict(zip(NAMES, values, strict=True))).assign(id=1), time_unit="years")
    parts = np.array(points)[:, None] / 100
    result = Change(patient, ("death",), NAMES, parts, np.array([[before], before + parts.sum(axis=0)]), None)
    assert change_sentence(result, "death", patient.description) == sentence
