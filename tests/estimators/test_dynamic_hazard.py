"""The default method against simulated truths."""

import numpy as np
import pandas as pd
import pytest

from dynsurv_core import simulate
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.dynamic_hazard import DynamicHazard


def seen_once(log_hazard, patients=3000, tick=None, seed=0):
    rng = np.random.default_rng(seed)
    table = pd.DataFrame(rng.normal(size=(patients, 3)), columns=["a", "b", "c"])
    hazard = np.exp(log_hazard(table)).to_numpy()
    wait = rng.exponential(1 / hazard)
    wait = np.ceil(wait / tick) * tick if tick else wait
    table = table.assign(id=range(patients), time=0, event_time=wait.clip(max=4))
    return Cohort.from_tidy(table.assign(event=np.where(wait <= 4, "death", "censored"))), hazard


def test_it_comes_close_to_the_true_risks_and_its_intervals_hold_them():
    model = DynamicHazard(steps=20).fit(simulate.simulate(4000, seed=3))
    cohort = simulate.simulate(600, seed=4, missing=0)
    past = cohort.at(pd.Series(cohort.entry_times + 2.5, cohort.ids))
    truth, (low, high) = simulate.true_risks(past, [3], futures=60), model.interval(past, [3])
    assert np.mean((model.predict(past, [3]) - truth) ** 2) < 0.2 * truth.var(axis=0).mean()
    assert 0.8 < np.mean((low < truth) & (truth < high)) < 0.99


def test_the_network_learns_an_interaction_that_the_linear_term_cannot():
    cohort, hazard = seen_once(lambda table: table.a * table.b - 1.5)
    model = DynamicHazard(steps=120).fit(cohort)
    assert model.attention_counts
    assert np.corrcoef(model.predict(cohort, [1])[:, 0, 0], -np.expm1(-hazard))[0, 1] > 0.9


def test_on_noise_everyone_gets_about_the_same_risk_and_the_network_is_left_out():
    cohort, _ = seen_once(lambda table: 0 * table.a - 1, patients=500)
    model = DynamicHazard().fit(cohort)
    assert not model.attention_counts
    assert model.predict(cohort, [1]).std() < 0.03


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
