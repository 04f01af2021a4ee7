import numpy as np
import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.explanation import dependence
from dynsurv_core.explanation.dependence import dependence_curve, for_cause, influence
from tests.explanation.known_model import COHORT, MODEL, Known, risk, visits

ONE = COHORT.patient("3")  # The latest dose is 6; ward a; no shield.


def row(ranking, cause, covariate):
    return ranking.set_index(["cause", "covariate"]).loc[cause, covariate]


def test_the_change_is_the_risk_at_the_maximum_less_the_risk_at_the_minimum():
    dose = row(influence(MODEL, ONE, [1, 2]).ranking(2), "death", "dose")
    assert (dose["rank"], dose["from"], dose["to"]) == (1, 1, 10)
    assert dose["change"] == pytest.approx(risk(0.2, 0.1, 2) - risk(0.02, 0.1, 2), abs=1e-6)
    low, high = np.percentile(visits()["dose"], [5, 95])
    assert dose["change_5_to_95"] == pytest.approx(risk(0.02 * high, 0.1, 2) - risk(0.02 * low, 0.1, 2), abs=1e-6)


def test_a_rare_condition_runs_from_no_to_yes_in_both_ranges():
    shield = row(influence(MODEL, ONE, [2]).ranking(2), "relapse", "shield")
    expected = risk(0.05, 0.12, 2) - risk(0.1, 0.12, 2)
    assert [shield["change"], shield["change_5_to_95"]] == pytest.approx([expected] * 2, abs=1e-6)


def test_a_category_is_one_row_from_its_safest_level_to_its_riskiest():
    ward = row(influence(MODEL, ONE, [2]).ranking(2), "relapse", "ward")
    assert (ward["from_level"], ward["to_level"]) == ("c", "b")
    assert ward["change"] == pytest.approx(risk(0.2, 0.12, 2) - risk(0.05, 0.12, 2), abs=1e-6)


def test_covariates_without_effect_come_last():
    rows = for_cause(influence(MODEL, COHORT, [2]).ranking(2), "death").tail(2)
    assert dict(zip(rows["covariate"], rows["change"], strict=True)) == {"never": 0, "noise": 0}


@pytest.mark.parametrize("cells", [1, 5000, 10**7])
def test_the_curve_averages_over_patients_however_the_copies_are_batched(monkeypatch, cells):
    monkeypatch.setattr(dependence, "CELLS_AT_ONCE", cells)
    curve = dependence_curve(MODEL, COHORT, "dose", [3]).table(3).query("cause == 'death'")
    relapse = [0.1 * (0.5 if p % 30 == 0 else 1) * (1, 2, 0.5)[p % 3] for p in range(60)]
    expected = [np.mean([risk(0.02 * dose, other, 3) for other in relapse]) for dose in curve["value"]]
    assert len(curve) > 8
    assert curve["risk"].tolist() == pytest.approx(expected, abs=1e-6)


def test_all_the_copies_go_through_one_prediction_and_keep_their_landmark(monkeypatch):
    calls = []
    monkeypatch.setattr(Known, "predict", lambda *args: calls.append(args[1]) or MODEL._risks(*args[1:], False))
    influence(MODEL, COHORT.at(1.5), [2])
    assert [set(cohort.landmarks) for cohort in calls] == [{1.5}]


def test_a_large_cohort_is_sampled():
    result = influence(MODEL, Cohort.from_tidy(visits(3000)), [2], most_visits=6000)
    assert result.patients * 3 * len(result.settings) == pytest.approx(6000, rel=0.02)


def test_an_empty_column_and_an_unseen_category_can_still_be_set():
    for ward in (np.nan, "new"):
        ranking = influence(MODEL, Cohort.from_tidy(visits(1).assign(ward=ward, dose=np.nan)), [2]).ranking(2)
        assert row(ranking, "relapse", "ward")["to_level"] == "b"
        assert row(ranking, "death", "dose")["change"] > 0.2


def test_a_horizon_beyond_the_follow_up_is_refused():
    with pytest.raises(InputError, match="longest follow-up"):
        influence(MODEL, COHORT, [7])
