import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from dynsurv_core.estimators.hazards import hazards_from_risks, incidence, quantile_grid

GRID, ENDS = np.array([0, 0.5, 2.0]), np.array([0.5, 2.0, 3.0])


def test_constant_hazards_give_the_textbook_incidence():
    hazards = np.array([[[0.1] * 3, [0.3] * 3]])
    risks = incidence(hazards, GRID, np.array([1.0, 7.0]))
    assert risks[0, 0] == pytest.approx([0.25 * (1 - math.exp(-0.4)), 0.25 * (1 - math.exp(-2.8))])


def test_a_cause_that_starts_late_takes_only_from_those_who_are_left():
    hazards = np.array([[[2.0, 0, 0], [0, 1.0, 0]]])
    risks = incidence(hazards, GRID, np.array([9.0]))
    assert risks[0, :, 0] == pytest.approx([1 - math.exp(-1), math.exp(-1) * (1 - math.exp(-1.5))])


@settings(derandomize=True, max_examples=60)
@given(arrays(float, (2, 3, 3), elements=st.floats(0, 1e6)))
def test_any_hazards_give_valid_risks(hazards):
    risks = incidence(hazards, GRID, np.linspace(0, 4, 17))
    assert (np.diff(risks) > -1e-9).all()
    assert (risks.sum(axis=1) < 1 + 1e-9).all()


@settings(derandomize=True, max_examples=60)
@given(arrays(float, (2, 3, 3), elements=st.floats(0, 1)))
def test_hazards_are_recovered_from_their_risks(hazards):
    np.testing.assert_allclose(hazards_from_risks(incidence(hazards, GRID, ENDS), ENDS), hazards, atol=1e-6)


def test_risks_that_sum_above_one_share_what_is_left():
    risks = np.array([[[0.2, 0.8, 0.9], [0.2, 0.5, 0.9]]])
    assert incidence(hazards_from_risks(risks, ENDS), GRID, ENDS)[0, :, 2] == pytest.approx([0.6, 0.4])


def test_tied_times_give_no_empty_interval():
    assert quantile_grid(np.array([1.0] * 8 + [2.0] * 8), 8).tolist() == [0, 1]
