"""What a model keeps of its patients."""

import numpy as np

from dynsurv_core import store
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators.cox import Cox
from tests.estimators.test_awkward_follow_up import exponential, visits

TABLE = visits(exponential(100) / 0.2)


def test_a_category_that_one_patient_alone_has_is_not_in_the_file():
    notes = np.select([TABLE.id == 99, TABLE.id < 2, TABLE.id < 30], ["son of the mayor", "twin", "smoker"], "none")
    model = Cox().fit(Cohort.from_tidy(TABLE.assign(note=notes)))
    assert model.card.training.covariates["note"].levels == ("none", "smoker", "twin")
    assert b"mayor" not in store.to_bytes(model)


def test_blank_first_visits_neither_hide_known_patients_nor_match_new_ones():
    table = TABLE.assign(noise=np.random.default_rng(0).normal(size=len(TABLE)))
    for blank in (1, 2):
        known = table.assign(noise=table.noise.mask((table.id < blank) & (table.time == 0)))
        renamed = Cohort.from_tidy(known.assign(id=known.id + 1000))
        assert Cox().fit(Cohort.from_tidy(known)).has_seen(renamed).tolist() == [False] * blank + [True] * (100 - blank)
