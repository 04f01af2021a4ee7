import pytest

from dynsurv_core.cohort import Cohort
from dynsurv_core.explanation.reasons import standing_sentence
from dynsurv_core.explanation.standing import standing
from tests.explanation.known_model import COHORT, MODEL, risk, visits

WORDS = COHORT.description


def test_a_patient_is_ranked_among_the_others_still_at_risk_on_what_was_known_then():
    table = visits(24).assign(shield=0, ward="a")
    table = table[(table["id"] < 16) | (table["time"] == 0)]
    table.loc[table["id"] >= 16, "event_time"] = 0.5
    cohort = Cohort.from_tidy(table)
    result = standing(MODEL, cohort, cohort.patient("5").at(1), 2)
    # At time 1 the 15 others have the doses 2 to 9 twice, but only one 7: ten are lower, and one is equal.
    assert (result.at_risk, result.share_below[0]) == (15, pytest.approx(10.5 / 15))
    assert standing_sentence(result, "death", WORDS) == (
        f"This patient's {risk(0.14, 0.1, 2):.0%} risk of death is higher than that of 70% of the 15 others at risk at "
        f"the same time (time: 1 year). Their median is {risk(0.1, 0.1, 2):.0%}."
    )


def test_a_patient_with_hardly_any_peers_is_not_ranked():
    patient = COHORT.patient("5")
    assert "too few to compare" in standing_sentence(standing(MODEL, patient, patient, 2), "death", WORDS)
