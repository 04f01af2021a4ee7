import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.stats import multivariate_normal

from dynsurv_core.estimators.latent_class_joint import LatentClassJoint
from tests.estimators.joint_cohorts import YEARS, InOwnUnits, followed, one_patient, true_risks

SHARES = np.array([0.5, 0.3, 0.2])
CENTRES, DEVIATIONS, NOISE = np.array([[-0.5, -0.1], [0, 0.4], [1.5, 0]]), np.array([0.5, 0.08]), [0.4]
# For each class and cause. The order of the classes by marker is not their order by risk.
RATES, DRIFTS = np.array([[0.02, 0.03], [0.06, 0.03], [0.06, 0.15]]), np.array([[0, 0], [0.3, 0], [0, 0]])
TREATED = np.array([-0.5, 0])


def hazards(classes, treated):
    return RATES[classes, None] * np.exp(DRIFTS[classes, None] * YEARS[:, None] + treated[:, None, None] * TREATED)


def cohort(patients, seed=0):
    rng = np.random.default_rng(seed)
    classes, treated = rng.choice(3, patients, p=SHARES), rng.integers(2, size=patients) * 1.0
    return followed(rng.normal(CENTRES[classes], DEVIATIONS), NOISE, hazards(classes, treated), treated, rng)


@pytest.fixture(scope="module")
def model():
    return LatentClassJoint().fit(cohort(6000))


def test_the_classes_and_their_trends_are_recovered(model):
    found = InOwnUnits(model)
    order = np.argsort(found.centres[:, 0])
    assert_allclose(found.shares[order], SHARES, atol=0.025)
    assert_allclose(found.centres[order, 0], CENTRES[:, 0], atol=0.06)
    assert_allclose(found.centres[order, 1], CENTRES[:, 1], atol=0.02)
    assert_allclose(found.deviations, DEVIATIONS, rtol=0.1)
    assert_allclose(found.noise, NOISE, rtol=0.03)


def test_the_hazard_ratios_of_the_classes_and_the_treatment_are_recovered(model):
    found, causes = InOwnUnits(model), [model.causes.index(cause) for cause in "ab"]
    levels, drifts = found.links[causes].reshape(2, 2, 3)[..., np.argsort(found.centres[:, 0])].transpose(1, 2, 0)
    at_three_years, truth = levels + 3 * found.year * drifts, np.log(RATES) + 3 * DRIFTS
    assert_allclose(at_three_years - at_three_years[0], truth - truth[0], atol=0.2)
    assert_allclose((drifts - drifts[0]) * found.year, DRIFTS, atol=0.1)
    assert_allclose(found.treated[causes], TREATED, atol=0.15)


@pytest.mark.parametrize(
    ("years", "x", "landmark"),
    [([0], [0.6], 0), ([0], [0.6], 4), ([0, 1, 2], [0, 0.5, 0.9], 2), ([0, 1, 2], [1.6, 1.2, 1.5], 2.5)],
)
def test_risks_are_those_of_the_true_model_given_the_history_and_survival(model, years, x, landmark):
    design = np.column_stack([np.ones(len(years)), years])
    covariance = design * DEVIATIONS**2 @ design.T + NOISE[0] ** 2 * np.eye(len(years))
    chances = SHARES * [multivariate_normal.pdf(x, design @ centre, covariance) for centre in CENTRES]
    truth = true_risks(chances, hazards(np.arange(3), np.zeros(3)), landmark, 3)
    risks = model.predict(one_patient(years, x=x, treated=0.0).at(40 + landmark), [3])[0, :, 0]
    assert_allclose(risks, truth[["ab".index(cause) for cause in model.causes]], rtol=0.15)


def test_with_one_class_the_marker_says_nothing_of_the_risk():
    model = LatentClassJoint(classes=1).fit(cohort(300))
    low, high = (model.predict(one_patient([0, 1], x=value, treated=0.0), [2]) for value in (-1.0, 2.0))
    assert_allclose(low, high)


def test_more_classes_than_a_small_cohort_has_keep_the_level_of_risk():
    small, new = cohort(150), cohort(1000, seed=1)
    risks = LatentClassJoint(classes=8).fit(small).predict(new.at(new.visits.groupby("id").time.min()), [3])
    assert risks.sum(axis=1).mean() == pytest.approx(np.mean(small.follow_up < 3), abs=0.05)
