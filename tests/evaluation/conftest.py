import numpy as np
import pytest

from dynsurv_core import workers
from dynsurv_core.estimators import METHODS, Method, landmarking
from dynsurv_core.estimators.cox import Cox, CoxSettings
from dynsurv_core.evaluation import training
from tests.evaluation.cohorts import cohort_of


class DialSettings(CoxSettings):
    ridge: float | None = 1.0
    boost: float = 4.0


@pytest.fixture
def dial(monkeypatch):
    """Registers the method "dial": Cox with its hazards multiplied by `boost`. It notes whom each fit was given."""

    class Dial(Cox):
        method = "dial"
        settings_class = DialSettings
        search_space = {"boost": (0.2, 1.0, 4.0)}  # noqa: RUF012
        fits = []  # noqa: RUF012

        def fit(self, cohort, *args):
            self.fits.append(set(cohort.ids))
            return super().fit(cohort, *args)

        def _hazards(self, histories, landmarks):
            return np.multiply(super()._hazards(histories, landmarks), self.settings.boost)

    registered = training.method_class
    monkeypatch.setitem(METHODS, "dial", Method("Dial", "Dial", ""))
    monkeypatch.setattr(training, "method_class", lambda name: Dial if name == "dial" else registered(name))
    monkeypatch.setattr(landmarking, "FEWEST_LANDMARKS", 500)
    monkeypatch.setattr(workers, "cpu_count", lambda: 1)  # No other process knows the method.
    return Dial


@pytest.fixture(scope="session")
def home():
    return cohort_of(600)


@pytest.fixture(scope="session")
def model(home):
    return Cox().fit(home)
