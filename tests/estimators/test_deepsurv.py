import numpy as np
import torch

from dynsurv_core.estimators.deepsurv import DeepSurv, partial_likelihood_loss
from dynsurv_core.estimators.landmarks import Episodes
from tests.estimators.test_cox import one_visit_each
from tests.evaluation.cohorts import cohort_of, gap_to_truth


def test_the_loss_is_the_partial_likelihood_worked_by_hand():
    """The second member does not see the last patient. The middle two tie, and have different causes."""
    rows = np.arange(4)
    episodes = Episodes(rows, 0 * rows, rows, np.array([1.0, 2, 2, 3]), np.array([1, 2, 1, 0]), np.ones(4))
    hazards = torch.tensor([[1.0, 1], [2, 5], [3, 1], [4, 2]]).expand(2, 4, 2)
    loss = partial_likelihood_loss(hazards.log(), episodes, np.array([[True] * 4, [True, True, True, False]]))
    np.testing.assert_allclose(loss, -np.log([1 / 10 * 5 / 8 * 3 / 9, 1 / 6 * 5 / 6 * 3 / 5]) / 3, rtol=1e-5)


def test_risks_come_close_to_the_truth():
    assert gap_to_truth(DeepSurv(steps=100, members=2).fit(cohort_of(3000))) < 0.025


def test_it_finds_a_risk_that_is_high_at_both_ends():
    rng = np.random.default_rng(0)
    marker = rng.uniform(-2, 2, 2000)
    rate = 0.1 * np.exp(0.6 * marker**2)
    cohort = one_visit_each(rng.exponential(1 / rate), np.ones(2000, int), marker=marker)
    risk = DeepSurv(steps=150, members=2).fit(cohort).predict(cohort, [2])[:, 0, 0]
    truth = 1 - np.exp(-2 * rate)
    assert np.abs(risk - truth).mean() < np.abs(truth.mean() - truth).mean() / 4
