import numpy as np
import pytest

from dynsurv_core.estimators.forest import Forest
from dynsurv_core.estimators.trees import Rows, find_leaves, grow
from tests.estimators.test_cox import one_visit_each
from tests.evaluation.cohorts import as_cohort, cohort_of, gap_to_truth, visit_table


def one_tree(codes, patient, cause, time, fewest):
    """With a single interval."""
    rows = Rows(codes.astype(np.int8), patient, cause, np.zeros_like(cause), time, np.zeros(1), causes=2)
    return grow(rows, [(np.arange(len(cause)), np.ones(len(cause)))], 40, fewest, np.random.default_rng(0))


def test_a_leaf_holds_the_time_at_risk_and_the_events_worked_by_hand():
    # Intervals start at 0 and 2. Follow-up ends at 1 (cause 1), 3 (censored, weight 2) and 6 (cause 2).
    cause, interval, into = np.array([1, 0, 2]), np.array([0, 1, 1]), np.array([1.0, 1.0, 4.0])
    rows = Rows(np.zeros((3, 1)), np.arange(3), cause, interval, into, np.array([2.0, 0.0]), causes=2)
    totals = rows.totals(np.arange(3), np.array([1.0, 2.0, 1.0]), np.zeros(3, int))
    assert totals.tolist() == [[[7, 6], [1, 0], [0, 1]]]


def test_a_split_finds_what_changes_the_cause_but_not_the_time():
    rng = np.random.default_rng(0)
    codes = rng.integers(2, size=(200, 3))
    tree = one_tree(codes, np.arange(200), 1 + codes[:, 2], rng.exponential(size=200), fewest=10)
    assert (tree.input[0], tree.cut[0]) == (2, 0)


def test_many_landmarks_of_one_patient_never_make_a_leaf():
    rng = np.random.default_rng(0)
    patient = np.repeat(np.arange(60), rng.integers(1, 40, 60))
    codes, cause, time = rng.integers(20, size=(60, 3))[patient], rng.integers(3, size=60), rng.exponential(size=60)
    tree = one_tree(codes, patient, cause[patient], time[patient], fewest=5)
    leaf = find_leaves(tree, np.zeros(1, int), codes)[:, 0]
    assert len(tree.leaves) > 6
    assert min(len(set(patient[leaf == each])) for each in range(len(tree.leaves))) >= 5


def test_a_few_vast_follow_ups_do_not_crowd_the_others_out_of_the_trees():
    table = visit_table(25)
    table.loc[table["id"].isin(["p0", "p1", "p2"]), ["event_time", "event"]] = 1e6, "censored"
    forest = Forest(trees=20).fit(as_cohort(table)).weights
    assert (forest["input"][forest["roots"]] >= 0).all()


def test_risks_come_close_to_the_truth():
    assert gap_to_truth(Forest(trees=40, leaf_patients=40).fit(cohort_of(2000))) < 0.035


def test_it_finds_an_interaction_and_keeps_the_level_under_heavy_censoring():
    rng = np.random.default_rng(0)
    first, second = rng.integers(2, size=(2, 4000))
    rate = np.where(first == second, 0.5, 0.1)
    waits = rng.exponential(1 / np.column_stack([np.full(4000, 0.4), rate]))
    cohort = one_visit_each(waits.min(axis=1), waits.argmin(axis=1), a=first, b=second, noise=rng.normal(size=4000))
    risk = Forest(trees=30).fit(cohort).predict(cohort, [3])[:, 0, 0]
    for each in (0.5, 0.1):
        assert risk[rate == each].mean() == pytest.approx(1 - np.exp(-3 * each), abs=0.03)
