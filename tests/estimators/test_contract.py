"""What every method promises. Each is trained once, briefly, on each of a few small simulated cohorts."""

from functools import cache

import numpy as np
import pandas as pd
import pytest

from dynsurv_core import store
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import METHODS, method_class

HORIZONS = [0, 0.3, 1, 2, 4]
VARIANTS = {
    "lstm": ("dynamic-deephit", {"cell": "lstm", "landmarks": "last-visit", "masks": "all"}),
    "rnn": ("dynamic-deephit", {"cell": "rnn", "step_ahead": "marker", "cause_specific": True, "members": 1}),
}
pytestmark = pytest.mark.parametrize("method", [*METHODS, *VARIANTS])


def visits(patients=150, causes=3, most_visits=6, seed=0):
    """The marker drives the first cause. Patients enter at different times and are seen irregularly."""
    rng, rows = np.random.default_rng(seed), []
    for patient in range(patients):
        level, entry = rng.normal(), rng.uniform(0, 0.5)
        waits = np.append(rng.uniform(1, 8), rng.exponential([5 * np.exp(-1.5 * level), 14, 20][:causes]))
        fixed = {"id": f"p{patient}", "event_time": entry + waits.min(), "event": ["censored", *"abc"][waits.argmin()]}
        fixed |= {"site": rng.choice(["north", "south", "west"]), "weight": rng.normal(70, 10)}
        times = entry + np.append(0, rng.uniform(0.3, 1.2, most_visits - 1).cumsum())
        for time in times[times < fixed["event_time"]]:
            changing = {"marker": np.exp(level + rng.normal(0, 0.2)), "treated": float(rng.random() < 0.3)}
            rows.append(fixed | changing | {"time": time, "noise": rng.normal() if rng.random() < 0.7 else np.nan})
    return pd.DataFrame(rows)


def untrained(method, **settings):
    name, variant = VARIANTS.get(method, (method, {}))
    kind = method_class(name)
    brief = (
        {"steps": 50, "batch_size": 64, "learning_rate": 0.02}
        if "batch_size" in kind.settings_class.model_fields
        else {}
    )
    return kind(**brief | variant | settings)


@cache
def trained(method):
    return untrained(method).fit(Cohort.from_tidy(visits()))


NEW = visits(80, seed=1)


def risks(method, table=NEW, landmark=1.5):
    return trained(method).predict(Cohort.from_tidy(table).at(landmark), HORIZONS)


def assert_valid(risk, patients, causes):
    assert risk.shape == (patients, causes, len(HORIZONS))
    assert (risk[..., 0] == 0).all()
    assert (np.diff(risk) >= -1e-12).all()
    assert (risk.sum(axis=1) <= 1 + 1e-12).all()
    assert (risk[..., -1].sum(axis=1) > 0).all()


def assert_same(found, expected):
    np.testing.assert_allclose(found, expected, atol=1e-5)


def test_risks_are_probabilities_that_grow_with_the_horizon(method):
    assert_valid(trained(method).predict(Cohort.from_tidy(NEW), HORIZONS), 80, 3)


def test_the_planted_driver_raises_the_risk_of_its_cause(method):
    high, low = (risks(method, NEW.assign(marker=value))[:, 0, 3].mean() for value in (3.0, 0.3))
    assert high > 1.5 * low


def test_later_visits_change_nothing(method):
    changed = NEW.assign(marker=NEW.marker.where(NEW.time <= 1.5, 99.0))
    assert_same(risks(method, changed), risks(method))


def test_the_risk_at_every_visit_is_the_risk_on_what_was_known_then(method):
    cohort = Cohort.from_tidy(NEW)
    every = trained(method).predict_every_visit(cohort, HORIZONS)
    for position in (0, 2):
        rows = (cohort.bounds[:-1] + position)[cohort.visit_counts > position]
        then = cohort.visits.iloc[rows].set_index("id").time
        assert_same(every[rows], trained(method).predict(cohort.at(then), HORIZONS))


def test_the_outcome_columns_change_nothing(method):
    cohort = Cohort.from_tidy(NEW)
    assert_same(trained(method).predict(cohort.without_outcomes(), HORIZONS), trained(method).predict(cohort, HORIZONS))


def test_the_other_patients_and_horizons_change_nothing(method):
    past = Cohort.from_tidy(NEW).at(1.5)
    for index in (0, 7):
        alone = Cohort.from_tidy(NEW[NEW.id == past.ids[index]]).at(1.5)
        assert_same(trained(method).predict(alone, [2])[0, :, 0], risks(method)[index, :, 3])


def test_the_same_seed_gives_the_same_model_whatever_the_order_of_rows_and_columns(method):
    def shuffled(table):
        return table.sample(frac=1, random_state=1).iloc[:, ::-1]

    again = untrained(method).fit(Cohort.from_tidy(shuffled(visits())))
    np.testing.assert_array_equal(again.predict(Cohort.from_tidy(shuffled(NEW)).at(1.5), HORIZONS), risks(method))


def test_a_saved_model_gives_the_same_risks_and_names_no_patient(method, tmp_path):
    store.save(trained(method), tmp_path / "model")
    loaded = store.load(tmp_path / "model")
    np.testing.assert_array_equal(loaded.predict(Cohort.from_tidy(NEW).at(1.5), HORIZONS), risks(method))
    assert b"p149" not in (tmp_path / "model").read_bytes()
    assert not any({150, len(visits())} & set(array.shape) for array in loaded.weights.values())


def test_a_covariate_never_measured_and_an_unseen_category_work(method):
    odd = NEW.assign(marker=np.nan, treated=np.nan, site="east")
    assert_valid(risks(method, odd), len(risks(method)), 3)


def test_wild_values_and_a_far_landmark_work(method):
    wild = Cohort.from_tidy(NEW.assign(marker=-1e30, weight=1e30)).without_outcomes().at(500.0)
    assert_valid(trained(method).predict(wild, HORIZONS), 80, 3)


def test_nobody_at_risk_gives_no_rows(method):
    assert risks(method, landmark=-1.0).shape == (0, 3, len(HORIZONS))


def test_one_visit_one_cause_and_so_few_events_that_batches_have_none(method):
    table = visits(100, causes=1, most_visits=1)
    table.loc[table.index[table.event == "a"][6:], "event"] = "censored"
    small = {"batch_size": 8} if "batch_size" in trained(method).card.settings else {}
    model = untrained(method, **small).fit(Cohort.from_tidy(table))
    assert_valid(model.predict(Cohort.from_tidy(NEW), HORIZONS), 80, 1)


def test_a_horizon_beyond_the_longest_follow_up_is_refused(method):
    with pytest.raises(InputError, match="longer than the longest follow-up"):
        trained(method).predict(Cohort.from_tidy(NEW), [1, 8.01])


def test_attention_spreads_over_earlier_visits_or_is_declined(method):
    model, cohort = trained(method), Cohort.from_tidy(NEW)
    if not model.has_attention:
        with pytest.raises(InputError, match="no attention"):
            model.attention(cohort)
        return
    weights = model.attention(cohort)
    assert (weights[:, cohort.bounds[1:] - 1] == 0).all()
    totals = np.add.reduceat(weights, cohort.bounds[:-1], axis=1)
    assert_same(totals, np.broadcast_to(cohort.visit_counts > 1, totals.shape))


def test_training_can_be_cancelled(method):
    def cancel(step):
        if 0 < step.fraction < 1:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        untrained(method).fit(Cohort.from_tidy(visits()), cancel)
