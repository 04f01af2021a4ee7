import numpy as np
import pytest

from dynsurv_core import store
from dynsurv_core.estimators import METHODS
from tests.format_1.freeze import HERE, risks


@pytest.mark.parametrize("method", METHODS)
def test_a_model_of_the_first_format_opens_and_gives_the_risks_it_gave(method):
    model = store.load(HERE / f"{method}{store.SUFFIX}")
    assert model.method == method
    np.testing.assert_allclose(risks(model), np.loadtxt(HERE / f"{method}.csv", delimiter=","), atol=1e-5)
