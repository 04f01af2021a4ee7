"""Each loss against a case worked by hand."""

import math

import pytest
import torch
from torch import tensor

from dynsurv_core.estimators import losses


def sigmoid(x):
    return 1 / (1 + math.exp(-x))


MASSES = tensor([[[0.1, 0.2], [0.05, 0.15]]])  # one patient, two causes, two intervals; 0.5 lies beyond the grid


def test_an_event_costs_minus_the_log_of_its_own_mass():
    second_cause_second_interval = tensor([[[0.0, 0.0], [0.0, 1.0]]])
    loss = losses.likelihood_loss(MASSES, second_cause_second_interval, tensor([[1.0, 0.3]]))
    assert loss.item() == pytest.approx(-math.log(0.15))


@pytest.mark.parametrize(("passed", "free"), [([1.0, 0.0], 0.85), ([1.0, 0.4], 0.71), ([1.0, 1.0], 0.5)])
def test_censoring_costs_minus_the_log_of_the_mass_still_to_come(passed, free):
    assert losses.likelihood_loss(MASSES, torch.zeros(1, 2, 2), tensor([passed])).item() == pytest.approx(
        -math.log(free)
    )


def test_ranking_averages_over_acceptable_pairs_only():
    own, others = tensor([0.3, 0.5]), tensor([[0.3, 0.1, 0.4], [0.9, 0.5, 0.2]])
    acceptable = tensor([[0.0, 1.0, 1.0], [0.0, 0.0, 1.0]])
    by_hand = (math.exp(-2) + math.exp(1) + math.exp(-3)) / 3
    assert losses.ranking_loss(own, others, acceptable, sigma=0.1).item() == pytest.approx(by_hand, rel=1e-5)


def test_ranking_without_a_case_is_zero():
    assert losses.ranking_loss(torch.zeros(0), torch.zeros(0, 4), torch.zeros(0, 4), sigma=0.1).item() == 0


def test_step_ahead_squares_numbers_scores_flags_and_skips_blanks():
    forecast, actual = tensor([[1.0, 0.0], [5.0, math.log(3)]]), tensor([[3.0, 1.0], [0.0, 0.0]])
    measured, binary = tensor([[1.0, 1.0], [0.0, 1.0]]), tensor([False, True])
    by_hand = (2**2 - math.log(0.5) - math.log(0.25)) / 3
    assert losses.step_ahead_loss(forecast, actual, measured, binary).item() == pytest.approx(by_hand)


def test_the_hazard_loss_is_the_cumulative_hazard_less_the_log_hazard_of_the_event():
    hazards, events = tensor([[[0.1, 0.2], [0.3, 0.4]]]), tensor([[[0.0, 1.0], [0.0, 0.0]]])
    loss = losses.hazard_loss(hazards.log(), events, exposure=tensor([[1.0, 0.5]]))
    assert loss.item() == pytest.approx(0.4 * 1 + 0.6 * 0.5 - math.log(0.2))


def test_the_siamese_loss_has_its_three_terms():
    left = tensor([[[0.1, 0.2, 0.30, 0.9], [0.1, 0.1, 0.25, 0.3]]])
    right = tensor([[[0.1, 0.2, 0.28, 0.5], [0.4, 0.4, 0.4, 0.4]]])
    first_cause, third_interval = tensor([[1.0, 0.0]]), tensor([[0.0, 0.0, 1.0, 0.0]])
    loss = losses.siamese_loss(left, right, first_cause, third_interval, alpha=50, kappa=10, beta=2)
    assert loss.item() == pytest.approx(-sigmoid(50 * 0.02) - sigmoid(10 * 0.05) + 2 * (0.1**2 + 0.2**2), rel=1e-5)
