"""The default method against simulated truths."""

import numpy as np
import pandas as pd
import pytest

from dynsurv_core import simulate
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.dynamic_hazard import DynamicHazard
from dynsurv_core.reports.model import model_report
from dynsurv_core.reports.patient import patient_summary


def seen_once(log_hazard, patients=3000, tick=None, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(patients, 3)), columns=["a", "b", "c"])
    hazard = np.exp(log_hazard(table)).to_numpy()
    wait = rng.exponential(1 / hazard)
    wait = np.ceil(wait / tick) * tick if tick else wait
    table = table.assign(id=range(patients), time=0, event_time=wait.clip(max=4))
    return Cohort.from_tidy(table.assign(event=np.where(wait <= 4, "death", "censored"))), hazard


@pytest.fixture(scope="module")
def past_and_truth():
    cohort = simulate.simulate(600, seed=4, missing=0)
    past = cohort.at(pd.Series(cohort.entry_times + 2.5, cohort.ids))
    return past, simulate.true_risks(past, [3], futures=60)


def test_it_comes_close_to_the_true_risks_and_its_intervals_hold_them(past_and_truth):
    model, (past, truth) = DynamicHazard(steps=20).fit(simulate.simulate(4000, seed=3)), past_and_truth
    low, high = model.interval(past, [3])
    assert np.mean((model.predict(past, [3]) - truth) ** 2) < 0.2 * truth.var(axis=0).mean()
    assert 0.8 < np.mean((low < truth) & (truth < high)) < 0.99


def test_intervals_allow_for_effects_that_a_rare_causes_few_events_hide(past_and_truth):
    past, truth = past_and_truth
    low, high = DynamicHazard().fit(simulate.simulate(1000, seed=8)).interval(past, [3])
    assert np.mean((low < truth) & (truth < high), axis=0).min() > 0.85


def test_the_network_learns_an_interaction_that_the_regression_cannot():
    cohort, hazard = seen_once(lambda table: table.a * table.b - 1.5)
    model = DynamicHazard(steps=120).fit(cohort)
    assert model.weights["share"].item() > 0.95
    assert np.corrcoef(model.predict(cohort, [1])[:, 0, 0], -np.expm1(-hazard))[0, 1] > 0.9


def test_on_noise_everyone_gets_about_the_same_risk():
    cohorts = [seen_once(lambda table: 0 * table.a - 1, patients=500, seed=seed)[0] for seed in range(8)]
    assert np.mean([DynamicHazard().fit(cohort).predict(cohort, [1]).std() for cohort in cohorts]) < 0.03


def test_a_network_that_learned_nothing_gets_no_say():
    cohort, hazard = seen_once(lambda table: 1.5 * table.a - 1.5)
    model = DynamicHazard(steps=1).fit(cohort)
    assert not model.attention_counts
    assert model.predict(cohort, [1])[:, 0, 0] == pytest.approx(-np.expm1(-hazard), abs=0.08)


def sometimes_tested(log_ratio, visits=(0, 0.01)):
    """Three patients in ten have a test, whose result means nothing, and their hazard differs by this much."""
    table = seen_once(lambda table: log_ratio * (table.c > 0.52) - 1.5)[0].tidy()
    table = pd.concat(table.assign(time=time, b=(table.b + time).where(table.c > 0.52)) for time in visits)
    return Cohort.from_tidy(table[table.time < table.event_time].drop(columns="c"))


def risks_untested_and_tested(model):
    patients = pd.DataFrame({"id": [1, 2], "time": 0, "a": 0, "b": [np.nan, 0.005]})
    return model.predict(Cohort.from_tidy(patients), [1]).ravel()


def test_a_test_that_only_the_sicker_get_counts_as_a_sign_and_the_reader_is_told():
    model = DynamicHazard(steps=30).fit(sometimes_tested(1.0))
    assert risks_untested_and_tested(model) == pytest.approx(-np.expm1(-np.exp([-1.5, -0.5])), abs=0.06)
    assert model.caveat.endswith("whatever the result: b.")
    cohort = sometimes_tested(1.0).take(np.arange(40))
    assert model.caveat in model_report(model, cohort)
    assert model.caveat in patient_summary(model, cohort, cohort.ids[0])


def test_the_reader_is_told_of_a_panel_of_tests_that_share_one_effect():
    table = sometimes_tested(0.8).tidy()
    panel = table.assign(**{f"b{index}": np.sin(index * table.b) for index in range(2, 9)})
    assert "result: b, b2, " in DynamicHazard(steps=1).fit(Cohort.from_tidy(panel)).caveat


@pytest.mark.parametrize("cohort", [sometimes_tested(-1.0), sometimes_tested(1.0, visits=[0])])
def test_a_missing_test_never_raises_the_risk_and_a_fixed_covariates_presence_never_counts(cohort):
    model = DynamicHazard(steps=30).fit(cohort)
    untested, tested = risks_untested_and_tested(model)
    assert untested == pytest.approx(tested, abs=0.005)
    assert not model.caveat


def followed_yearly(noise_covariates, patients=300):
    """Everyone's hazard is 0.1, and follow-up ends after six years."""
    rng = np.random.default_rng(0)
    wait, usual = rng.exponential(10, patients), rng.normal(size=(patients, noise_covariates))
    outcomes = {"id": range(patients), "event_time": wait.clip(max=6), "event": np.where(wait < 6, "death", "censored")}
    table = pd.concat(
        pd.DataFrame(rng.normal(usual, 0.4)).add_prefix("x").assign(time=year, **outcomes) for year in range(6)
    )
    return table[table.time < table.event_time]


def test_many_changing_covariates_without_effect_move_the_risks_little():
    cohort = Cohort.from_tidy(followed_yearly(40))
    risks = DynamicHazard().fit(cohort).predict(cohort.at(0), [3])
    assert risks.mean() == pytest.approx(np.mean(cohort.follow_up < 3), abs=0.03)
    assert risks.std() < 0.03


@pytest.mark.parametrize("share_typed_earlier", [0, 0.3])
def test_a_value_typed_on_last_rows_in_hindsight_is_no_sign(share_typed_earlier):
    table = followed_yearly(1)
    last, early = ~table.id.duplicated(keep="last"), table.id < share_typed_earlier * 300
    typed = np.where(early, table.time == 0, last) & (table.id % 3 > 0)
    cohort = Cohort.from_tidy(table.rename(columns={"x0": "a"}).assign(b=np.sin(table.id).where(typed)))
    untested, tested = risks_untested_and_tested(DynamicHazard().fit(cohort))
    assert tested == pytest.approx(untested, abs=0.01)


def test_times_rounded_to_whole_years_do_not_bias_the_level():
    cohort, hazard = seen_once(lambda table: 0.3 * table.a - 0.5, tick=1)
    risks = DynamicHazard(steps=1).fit(cohort).predict(cohort, [1, 2]).mean(axis=(0, 1))
    assert risks == pytest.approx(-np.expm1(-np.outer(hazard, [1, 2])).mean(axis=0), rel=0.04)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda table: table.drop(columns=["event", "event_time"]), "no outcomes"),
        (lambda table: table.head(10), "at least 20 patients"),
        (lambda table: table.assign(event="censored"), "5 events"),
        (lambda table: table.assign(event_time=table.event_time.mask(table.id == "7", 1800)), "1800 .* patient 7,"),
        (lambda table: table.assign(a=1, b=2, c=np.nan), "nothing to learn"),
    ],
)
def test_a_cohort_that_cannot_teach_is_refused(change, message):
    table = seen_once(lambda table: table.a, patients=100)[0].tidy()
    with pytest.raises(InputError, match=message):
        DynamicHazard().fit(Cohort.from_tidy(change(table)))
