import pytest

from dynsurv_core.explanation.clinic_wording import catch_sentence
from dynsurv_core.validation import Score, Threshold, Validation
from tests.explanation.known_model import COHORT

VALIDATION = Validation(
    line="",
    scores=(Score("siamese", None, None, None, "pooled_ipa", 0.1, 0, 0.2, 30, 100),),
    decisions=(
        Threshold("siamese", "death", None, 5, 0.1, 0.412, 0.183, 0.061, 0, 0, 0),
        Threshold("siamese", "death", None, 1, 0.1, 0.1234, 0.0196, 0.0004, 0, 0, 0),
        Threshold("siamese", "death", 2.0, 5, 0.1, 0.9, 0.1, 0.1, 0, 0, 0),
        Threshold("cox", "death", None, 5, 0.1, 0.9, 0.1, 0.1, 0, 0, 0),
        Threshold("cox", "death", None, 5, 0.2, 0.9, 0.1, 0.1, 0, 0, 0),
    ),
)


@pytest.mark.parametrize(
    ("cause", "horizon", "threshold", "ending"),
    [
        ("death", 5, 0.1, "100 patients it flagged roughly 41, caught 18 and missed 6."),
        ("death", 1, 0.1, "1,000 patients it flagged roughly 120, caught 20 and missed under 1."),
        ("death", 5, 0.2, "unknown: the validation has no figures for it. They end at 10%."),
        ("death", 5, 0.07, "unknown: the validation has no figures for it. They end at 10%."),
        ("death", 3, 0.1, "unknown: for death, the validation covers 1 year and 5 years, not 3 years."),
        ("relapse", 5, 0.1, "unknown: the validation had too few cases of relapse."),
    ],
)
def test_only_the_models_own_stored_point_is_quoted(cause, horizon, threshold, ending):
    assert catch_sentence(VALIDATION, cause, horizon, threshold, COHORT.description).endswith(ending)


@pytest.mark.parametrize(
    ("validation", "words"),
    [
        (None, "has not been validated"),
        (VALIDATION.but(basis="training patients"), "has not been validated"),
        (
            VALIDATION.but(basis="overlap unknown"),
            "to train the model, this threshold caught about 8 in 10",
        ),
    ],
)
def test_scores_on_training_patients_are_no_validation(validation, words):
    assert words in catch_sentence(validation, "death", 5, 0.1, COHORT.description)
