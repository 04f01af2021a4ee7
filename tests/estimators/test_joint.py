from functools import cache

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal, norm

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import joint, joint_likelihood, joint_model
from dynsurv_core.estimators.event_model import Hazards, Pieces
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.joint import Joint, normal_nodes
from dynsurv_core.estimators.mixed_model import Measurements, Trends
from tests.estimators.joint_cohorts import YEARS, InOwnUnits, followed, lines_at, one_patient, true_risks

# The levels of x and y, then their slopes.
CENTRE, DEVIATIONS = np.array([0, 0, 0.2, -0.1]), np.array([1, 0.8, 0.25, 0.15])
CORRELATIONS = np.array([[1, -0.3, 0.4, 0], [-0.3, 1, 0, 0], [0.4, 0, 1, -0.3], [0, 0, -0.3, 1]])
NOISE, LINKS, TREATED = [0.6, 0.4], np.array([[1, 0], [0.3, -0.8]]), np.array([-0.5, 0])


def draw_effects(count, rng):
    return rng.multivariate_normal(CENTRE, CORRELATIONS * np.outer(DEVIATIONS, DEVIATIONS), count)


def hazards(effects, treated):
    return [0.06, 0.025] * np.exp(lines_at(effects, YEARS) @ LINKS.T + treated[:, None, None] * TREATED)


@cache
def cohort(patients, seed=0):
    rng = np.random.default_rng(seed)
    effects, treated = draw_effects(patients, rng), rng.integers(2, size=patients) * 1.0
    return followed(effects, NOISE, hazards(effects, treated), treated, rng)


@pytest.fixture(scope="module")
def model():
    return Joint().fit(cohort(4000))


def test_the_markers_parameters_are_recovered(model):
    found = InOwnUnits(model)
    assert model.markers == ("x", "y")
    assert "follows x, y." in model.caveat
    assert_allclose(found.centres[0, :2], CENTRE[:2], atol=0.05)
    assert_allclose(found.centres[0, 2:], CENTRE[2:], atol=0.02)
    assert_allclose(found.deviations, DEVIATIONS, rtol=0.08)
    assert_allclose(found.correlations, CORRELATIONS, atol=0.1)
    assert_allclose(found.noise, NOISE, rtol=0.03)


def test_the_hazard_ratios_are_recovered_undiluted_by_noise(model):
    found = InOwnUnits(model)
    assert_allclose(found.links / found.spread, LINKS, atol=0.1)
    assert (abs(found.treated - TREATED) < [0.15, 0.25]).all()  # About three standard errors.


@pytest.mark.parametrize(
    ("years", "x", "y", "landmark"),
    [
        ([0], [0.5], [0.0], 0),
        ([0, 1, 2], [0, 0.8, 1.5], [0, np.nan, -0.6], 2),
        ([0, 1, 2], [1.5, 0.8, 0], [0, np.nan, -0.6], 2.5),
        ([0], [1.5], [np.nan], 4),
        ([0], [np.nan], [np.nan], 3),
    ],
)
def test_risks_are_those_of_the_true_model_given_the_history_and_survival(model, years, x, y, landmark):
    effects = CENTRE + normal_nodes(4096, 4) @ np.linalg.cholesky(CORRELATIONS).T * DEVIATIONS
    densities = norm.logpdf(np.column_stack([x, y]), lines_at(effects, np.array(years)), NOISE)
    truth = true_risks(np.exp(np.nansum(densities, axis=(1, 2))), hazards(effects, np.zeros(4096)), landmark, 3)
    patient = one_patient(years, x=x, y=y, treated=0.0).at(40 + landmark)
    assert_allclose(model.predict(patient, [3])[0, :, 0], truth, rtol=0.15)


def test_a_visit_with_nothing_measured_changes_no_risk(model):
    blank = one_patient([0, 1, 2], x=[1, 1.4, np.nan], y=[0, 0.2, np.nan], treated=1.0)
    absent = one_patient([0, 1], x=[1, 1.4], y=[0, 0.2], treated=1.0).at(42)
    assert_allclose(model.predict(blank, [1, 3]), model.predict(absent, [1, 3]), rtol=1e-6)


def test_more_nodes_change_little(model):
    finer = model.with_card()
    finer.weights = model.weights | {"nodes": normal_nodes(2048, 4)}
    patients = cohort(4000).sample(40)
    assert_allclose(model.predict_every_visit(patients, [3]), finer.predict_every_visit(patients, [3]), atol=0.01)


def test_the_estimate_is_a_peak_of_the_shared_likelihood(monkeypatch):
    """A two-stage fit fails this: its markers' parameters ignore the events."""
    steps, step = [], joint_likelihood.Likelihood.step
    monkeypatch.setattr(joint_likelihood, "TOLERANCE", 1e-7)
    monkeypatch.setattr(joint, "NODES", 256)
    monkeypatch.setattr(joint_likelihood.Likelihood, "step", lambda *given: steps.append(given) or step(*given))
    Joint(markers="x").fit(cohort(300))
    likelihood, estimate, penalty, _ = steps[-1]
    peak = step(likelihood, estimate, penalty)[0]
    for nudge in 0.01 * np.eye(len(estimate.flat())):
        for moved in (estimate.flat() + nudge, estimate.flat() - nudge):
            assert step(likelihood, estimate.like(moved), penalty)[0] < peak + 0.003


def test_the_markers_likelihood_is_that_of_one_multivariate_normal():
    rng, times = np.random.default_rng(0), np.array([0, 0.5, 2])
    values, blank = rng.normal(size=(3, 2)), np.array([[False, False], [True, False], [False, False]])
    trends = Trends(np.zeros(1), *rng.normal(size=(2, 1, 4)), rng.normal(size=(4, 4)), np.log([0.3, 0.1]))
    measured = Measurements.up_to([2], Histories(values, blank, times, np.array([0, 3])), np.arange(2), times)
    design = np.kron(np.column_stack([np.ones(3), times]), np.eye(2))[~blank.ravel()]
    noise = np.diag(np.tile([0.3, 0.1], 3)[~blank.ravel()])
    whole = multivariate_normal(
        design @ (trends.centres[0] + 2 * trends.shifts[0]), design @ trends.root @ trends.root.T @ design.T + noise
    )
    found = trends.posterior(measured, np.array([[2.0]])).log_likelihood
    assert found.item() == pytest.approx(whole.logpdf(values[~blank]))


def test_a_mixture_of_two_constant_hazards_gives_the_hazard_worked_by_hand():
    lines = np.array([[[0, 0], [np.log(10), 0]]])
    mixture = Hazards(Pieces(np.zeros(1), np.ones(1)), np.array([[np.log(0.1), 1]]), np.zeros((1, 0)), lines)
    found = mixture.forecast(np.array([[0.5, 0.5]]), np.zeros(1), np.array([1.0, 3]))
    free = (np.exp(-0.1 * np.array([0, 1, 3])) + np.exp(-np.array([0, 1, 3]))) / 2
    assert_allclose(found[0, 0], -np.diff(np.log(free)) / [1, 2], rtol=1e-5)


def test_clocks_grades_copies_and_noise_are_not_chosen_as_markers():
    table, rng = cohort(1000).tidy(), np.random.default_rng(0)
    table = table.assign(
        age=np.floor(table.time), grade=np.digitize(table.x, [0, 1]), copy=table.y * 2, noise=rng.random(len(table))
    )
    assert set(Joint().fit(Cohort.from_tidy(table)).markers) in ({"x", "y"}, {"x", "copy"})


def test_age_alone_leaves_no_marker():
    table = cohort(500).tidy().drop(columns=["x", "y"])
    assert Joint().fit(Cohort.from_tidy(table.assign(age=np.floor(table.time)))).markers == ()


@pytest.mark.parametrize("name", ["treated", "z"])
def test_a_marker_that_is_absent_or_never_changes_is_refused(name):
    with pytest.raises(InputError, match=f'"{name}" cannot be a marker.*Choose from x, y'):
        Joint(markers=name).fit(cohort(500))


def test_the_unit_and_origin_of_time_change_no_risk():
    years = cohort(500)
    table = years.tidy()
    days = Cohort.from_tidy(table.assign(time=table.time * 365 - 9000, event_time=table.event_time * 365 - 9000))
    assert_allclose(Joint().fit(days).predict(days, [730]), Joint().fit(years).predict(years, [2]), atol=2e-3)


def test_thinning_a_large_cohort_keeps_the_level_of_risk_and_a_rare_cause(monkeypatch):
    monkeypatch.setattr(joint_model, "MOST_PATIENTS", 600)
    rng = np.random.default_rng(0)
    waits = np.column_stack([np.full(20_000, 5.0), rng.exponential([50, 1000], (20_000, 2))])
    event = np.array(["censored", "a", "b"])[waits.argmin(axis=1)]
    table = {"id": np.arange(20_000), "time": 0, "event_time": waits.min(axis=1), "event": event}
    large = Cohort.from_tidy(pd.DataFrame(table).assign(noise=rng.random(20_000)))
    risks = Joint().fit(large).predict(large.sample(500), [5]).mean(axis=0)[:, 0]
    assert_allclose(risks, [np.mean(event == "a"), np.mean(event == "b")], rtol=0.05)


def test_a_coarse_clock_gives_the_observed_risks():
    rng = np.random.default_rng(0)
    ticks = rng.geometric(0.3, 4000)
    table = {"id": np.arange(4000), "time": 0, "event_time": ticks.clip(0, 8), "noise": rng.random(4000)}
    coarse = Cohort.from_tidy(pd.DataFrame(table).assign(event=np.where(ticks > 8, "censored", "a")))
    assert_allclose(Joint().fit(coarse).predict(coarse, [1, 3]).mean(axis=0)[0], [0.3, 1 - 0.7**3], atol=0.025)
