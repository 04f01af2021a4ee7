from itertools import permutations

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dynsurv_core.concordance import concordance
from dynsurv_core.evaluation import metrics
from dynsurv_core.evaluation.aalen_johansen import aalen_johansen
from dynsurv_core.evaluation.curves import calibration, decisions
from tests.evaluation.cohorts import cell_of, frozen

CASES = frozen("cases")
small_cohorts = st.lists(st.tuples(st.integers(1, 6), st.integers(0, 2), st.integers(0, 5)), min_size=1, max_size=25)


def measured(time, status, risk, horizon, cause=1):
    cell, order = cell_of(time, status, horizon, cause)
    risk = np.asarray(risk)[order]
    return {
        name: found for name, found, _ in (*metrics.measure_ranking(cell, risk), *metrics.measure_risks(cell, risk))
    }


def pair_by_pair(time, case, risk_at):
    """`risk_at(patient, case)` is the patient's risk when compared with that case."""
    leads = [
        risk_at(i, i) - risk_at(j, i) for i, j in permutations(range(len(time)), 2) if case[i] and time[j] > time[i]
    ]
    return np.mean((np.sign(leads) + 1) / 2) if leads else np.nan


@pytest.mark.parametrize("r", list(frozen("scores").itertuples()), ids=lambda r: f"{r.cause}-{r.horizon}")
def test_agrees_with_risk_regression_on_tied_times_and_events_on_the_horizon(r):
    found = measured(CASES.time, CASES.status, CASES.risk, r.horizon, r.cause)
    assert [found[name].value for name in ("auc", "brier", "ipa")] == pytest.approx([r.auc, r.brier, r.ipa], abs=1e-10)
    assert [found["auc"].error, found["brier"].error] == pytest.approx([r.auc_error, r.brier_error], rel=0.02)


@pytest.mark.parametrize("r", list(frozen("incidence").itertuples()), ids=lambda r: f"{r.cause}-{r.time}")
def test_observed_risks_agree_with_cmprsk_and_survfit(r):
    time, status = CASES.time.to_numpy(float), CASES.status.to_numpy()
    observed = cell_of(time, status, r.time, r.cause)[0].observed
    assert (observed.value, observed.error) == pytest.approx((r.risk, r.error))
    assert aalen_johansen(time, status, 2).at([r.time])[r.cause - 1] == pytest.approx([r.risk])
    assert aalen_johansen(time, status, 2, CASES.entry.to_numpy()).at([r.time])[r.cause - 1] == pytest.approx(
        [r.delayed]
    )


def test_a_case_worked_by_hand():
    # One of the four still followed is lost at 2, so the three later patients weigh 4/3 each.
    found = measured([1, 2, 3, 3, 5], [1, 0, 1, 2, 0], [0.9, 0.5, 0.2, 0.6, 0.2], horizon=3)
    assert found["observed_risk"].value == pytest.approx((1 + 4 / 3) / 5)
    assert found["brier"].value == pytest.approx((0.1**2 + 4 / 3 * (0.8**2 + 0.6**2 + 0.2**2)) / 5)
    assert found["c_index"].value == pytest.approx((4 + 0.5) / 5)
    assert found["auc"].value == pytest.approx((1 * 1 + 4 / 3 * 0.25) / (1 + 4 / 3))


@settings(derandomize=True, deadline=None, max_examples=150)
@given(small_cohorts, st.integers(1, 6))
def test_concordance_is_the_share_of_pairs_in_the_right_order(patients, horizon):
    time, status, risk = np.array(patients, float).T
    case = (status == 1) & (time <= horizon)
    expected = pytest.approx(pair_by_pair(time, case, lambda patient, _: risk[patient]), nan_ok=True)
    cell, order = cell_of(time, status, horizon)
    assert concordance(time, case, risk) == expected
    assert metrics.c_index(cell, risk[order]).value == expected


def test_whole_curve_concordance_compares_crossing_curves_at_the_time_of_the_event():
    time, status = CASES.time.to_numpy(), CASES.status.to_numpy()
    times = np.unique(time[status == 1])
    curves = np.random.default_rng(0).integers(0, 3, (len(time), len(times))).cumsum(axis=1)
    expected = pair_by_pair(time, status == 1, lambda patient, case: curves[patient, list(times).index(time[case])])
    cell, order = cell_of(time, status, np.inf)
    assert metrics.whole_curve_c_index(cell, times, curves[order]).value == pytest.approx(expected)


def test_influence_is_the_change_from_counting_a_patient_once_more():
    copies, rows = 200, np.arange(len(CASES))
    plain = measured(CASES.time, CASES.status, CASES.risk, 5)
    for patient in CASES.drop_duplicates(["status", "time"]).query("time in (2, 5, 7)").index:
        more = CASES.take(np.append(np.tile(rows, copies), patient))
        for name, moved in measured(more.time, more.status, more.risk, 5).items():
            change = (moved.value - plain[name].value) * copies
            assert change == pytest.approx(plain[name].influence[patient], rel=0.01, abs=1e-6), name


@pytest.mark.parametrize("cause", [1, 2])
def test_standard_errors_match_a_bootstrap_of_the_patients(cause):
    rng = np.random.default_rng(0)
    draws = [CASES.sample(frac=1, replace=True, random_state=rng) for _ in range(400)]
    drawn = [measured(draw.time, draw.status, draw.risk, 6.5, cause) for draw in draws]
    for name, estimate in measured(CASES.time, CASES.status, CASES.risk, 6.5, cause).items():
        assert np.std([each[name].value for each in drawn]) == pytest.approx(estimate.error, rel=0.1), name


def test_a_perfect_ranking_of_five_events_still_has_a_wide_interval():
    estimate = measured(range(1, 21), [1] * 5 + [0] * 15, np.linspace(0.9, 0.1, 20), 5)["c_index"]
    assert (estimate.value, *estimate.interval("share", 5)) == pytest.approx((1, 0.478, 1), abs=1e-3)


def test_a_study_that_closes_on_the_horizon_counts_its_survivors():
    found = measured([1, 2, 5, 5, 5], [1, 1, 0, 0, 0], [0.5] * 5, horizon=5)
    assert (found["brier"].value, found["observed_risk"].value) == pytest.approx((0.25, 0.4))


def test_beyond_the_follow_up_only_the_concordance_is_known():
    assert list(measured([1, 2, 3, 4], [1, 1, 0, 0], [0.4, 0.3, 0.2, 0.1], horizon=5)) == ["c_index"]


def test_calibration_groups_carry_their_own_aalen_johansen_estimate():
    cell, order = cell_of(CASES.time, CASES.status, 5)
    thirds = np.array([0.1, 0.4, 0.7])[np.arange(len(CASES)) % 3]
    groups = list(calibration(cell, thirds[order]))
    assert [size for size, *_ in groups] == [40, 40, 40]
    for start, (_, expected, observed, low, high) in enumerate(groups):
        members = CASES[start::3]
        assert expected == pytest.approx(thirds[start])
        assert low < observed < high
        assert observed == pytest.approx(
            aalen_johansen(members.time.to_numpy(), members.status.to_numpy(), 2).at([5])[0, 0]
        )


def test_net_benefit_is_the_events_caught_less_the_false_alarms_at_their_odds():
    # Of 100 patients, 40 are at 30% and 15 of those have the event; so do 5 of the others.
    status = np.repeat([1, 0, 1, 0], [15, 25, 5, 55])
    cell, order = cell_of(np.where(status, 1, 9), status, 5)
    points = {threshold: rest[:4] for threshold, *rest in decisions(cell, np.repeat([0.3, 0.1], [40, 60])[order])}
    assert points[0.2] == pytest.approx([0.4, 0.15, 0.05, 0.15 - 0.25 * 0.2 / 0.8])
    assert points[0.1] == pytest.approx([1, 0.2, 0, 0.2 - 0.8 * 0.1 / 0.9])
    assert max(points) == 0.3
