from dataclasses import replace

import pytest

import dynsurv

LIVER = dynsurv.SAMPLES["liver"]
CALLS = {
    "predict": ([5],),
    "influence": (5,),
    "attention": (),
    "explain": ("2", 5),
    "what_changed": ("2", 5),
    "clinic": (5,),
    "patient_summary": ("2",),
    "evaluate": (),
    "recalibrate": (),
}


@pytest.mark.parametrize("name", CALLS)
def test_nothing_is_computed_from_values_in_another_unit(name):
    cohort, bilirubin = LIVER.cohort(), "Bilirubin (mg/dL)"
    in_micromoles = replace(cohort, visits=cohort.visits.assign(**{bilirubin: 17.1 * cohort.visits[bilirubin]}))
    with pytest.raises(dynsurv.InputError, match="another unit"):
        getattr(dynsurv, name)(dynsurv.load(LIVER.model_path()), in_micromoles, *CALLS[name])


def test_findings_are_warnings():
    with pytest.warns(dynsurv.DataWarning) as found:
        dynsurv.read(LIVER.path, time_unit="years")
    assert any("Ascites" in str(each.message) for each in found)
