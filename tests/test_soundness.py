"""Model files with a valid checksum that no training could have made."""

import json
import tracemalloc

import numpy as np
import pytest
import safetensors.numpy

from dynsurv_core import store
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import METHODS
from tests.format_1.freeze import HERE


def parts(method):
    header, weights = store._parse((HERE / f"{method}{store.SUFFIX}").read_bytes(), method)
    return header.model_dump(mode="json"), weights


def signed(header, weights):
    text, weights = json.dumps(header), {name: np.array(array, order="C") for name, array in weights.items()}
    return safetensors.numpy.save(weights | {"checksum": store._checksum(text, weights)}, {"dynsurv": text})


def assert_refused(header, weights, words="is damaged"):
    with pytest.raises(InputError, match=words):
        store.from_bytes(signed(header, weights), "upload")


@pytest.mark.parametrize(
    ("place", "value"),
    [
        ("card settings width", 10**9),
        ("card settings width", 8),
        ("card settings unheard_of", 1),
        ("card training patients", -1),
        ("card training visits", 10**30),
        ("card training events", {}),
        ("card training events", {"a": 9}),
        ("card training events", {str(cause): 1 for cause in range(5000)}),
        ("card training follow_up", {}),
        ("card training follow_up 100", 1e300),
        ("card training follow_up 50", 0),
        ("card training covariates marker percentiles 5", 1e6),
        ("card training covariates site levels", []),
        ("card description covariates", []),
        ("card recalibration", [{"shift": 0, "slope": 1}]),
        ("columns", []),
        ("columns 0 covariate", "absent"),
        ("columns 0 spread", 0),
        ("columns 0 log_from", 1e9),
    ],
    ids=lambda value: str(value)[:40],
)
def test_absurd_or_inconsistent_metadata_is_refused(place, value):
    header, weights = parts("dynamic-hazard")
    assert store.from_bytes(signed(header, weights), "unchanged").causes
    *path, last = place.split()
    within = header
    for key in path:
        within = within[int(key) if isinstance(within, list) else key]
    within[last] = value
    assert_refused(header, weights)


@pytest.mark.parametrize("method", METHODS)
def test_any_array_that_is_missing_misshapen_or_not_a_number_is_refused(method):
    header, weights = parts(method)
    names = [name for name in weights if not name.startswith("network.")] + sorted(weights)[len(weights) // 2 :][:1]
    for name in names:
        array = weights[name]
        assert_refused(header, weights | {name: array[None]})
        assert_refused(header, weights | {name: np.full(array.shape, np.nan)})
        assert_refused(header, {other: weights[other] for other in weights.keys() - {name}})


def test_arrays_whose_product_would_be_vast_are_refused_before_it_is_made():
    header, weights = parts("cox")
    wide = {"coefficients": np.zeros((5000, weights["centre"].size)), "baseline": np.ones((1, 1000))}
    tracemalloc.start()
    try:
        assert_refused(header, weights | wide | {"grid": np.arange(1000.0)})
        assert_refused(header, weights | {"grid": np.arange(5000.0) / 1000, "baseline": np.ones((2, 5000))})
        assert tracemalloc.get_traced_memory()[1] < 10e6
    finally:
        tracemalloc.stop()


def test_a_network_of_gigabytes_that_the_file_does_not_hold_is_never_drawn(monkeypatch):
    header, weights = parts("dynamic-deephit")
    header["card"]["settings"] |= {"members": 20, "width": 512, "layers": 6}
    monkeypatch.setattr("torch.randn", lambda *shape, **options: pytest.fail(f"Drew {shape}."))
    assert_refused(header, weights)


def test_a_tree_that_leads_in_a_circle_or_off_its_end_is_refused():
    header, weights = parts("forest")
    split, leaf = np.flatnonzero(weights["input"] >= 0)[-1], np.flatnonzero(weights["input"] < 0)[-1]
    for node, below in ((split, split), (split, 10**9), (leaf, 10**9), (leaf, -1)):
        changed = weights["below"].copy()
        changed[node] = below
        assert_refused(header, weights | {"below": changed})


def test_an_unknown_method_asks_for_an_update():
    header, weights = parts("cox")
    header["card"]["method"] = "os.system"
    assert_refused(header, weights, "newer DynSurv")
