import numpy as np
import pandas as pd
import pytest

from dynsurv_core.samples import SAMPLES
from dynsurv_core.simulate import CAUSES, LUNG, simulate, true_risks


def test_the_registry_has_the_shape_of_the_published_one():
    cohort = simulate(10_000)
    shares = cohort.outcomes.event.value_counts(normalize=True)
    assert shares[list(CAUSES)].tolist() == pytest.approx([0.0835, 0.0194], abs=0.007)
    assert (cohort.visit_counts.max(), cohort.visit_counts.mean()) == (7, pytest.approx(5.34, abs=0.2))
    assert cohort.times.min() >= 18
    assert (cohort.outcomes.event_time > cohort.landmarks).mean() > 0.999


def test_true_risks_agree_with_what_then_happens():
    cohort = simulate(30_000, seed=2, missing=0)
    past = cohort.at(pd.Series(cohort.entry_times + 1.5, cohort.ids))
    risks, remaining = true_risks(past, [2], futures=2)[:, 0, 0], past.outcomes.event_time - past.landmarks
    # 42% of patients leave at a time uniform on 0.2 to 6.5 years from entry; a death counts for those it stands for.
    staying = (1 - 0.42 * (1.3 + remaining) / 6.3) / (1 - 0.42 * 1.3 / 6.3)
    observed = ((remaining <= 2) & (past.outcomes.event == CAUSES[0])) / staying
    poor_lungs = past.visits[LUNG].to_numpy()[past.bounds[1:] - 1] < 45
    for group in (poor_lungs, ~poor_lungs):
        assert observed[group].mean() == pytest.approx(risks[group].mean(), rel=0.12)


def test_the_shipped_registry_is_what_the_simulator_makes():
    shipped, made = SAMPLES["cystic-fibrosis"].cohort(), simulate(3000)
    np.testing.assert_allclose(shipped.tidy().select_dtypes(float), made.tidy().select_dtypes(float))
    assert "simulated" in shipped.description.name
