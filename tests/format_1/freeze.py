"""Keeps a tiny model of each method that has none yet, with its risks: `python -m tests.format_1.freeze`.

Users have files like these, so a later version must open them and give the same risks. Never replace a released one.
"""

from pathlib import Path

import numpy as np
import pandas as pd

from dynsurv_core import store
from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators import METHODS, method_class
from dynsurv_core.evaluation.training import validated
from tests.estimators.test_contract import visits

HERE = Path(__file__).parent
SMALL = {"steps": 30, "members": 2, "width": 4, "layers": 1, "intervals": 4, "trees": 4}


def patients():
    return Cohort.from_tidy(pd.read_csv(HERE / "simulated-patients.csv"))


def risks(model):
    """From every visit and from a landmark between visits, with the ends of the intervals where there are any."""
    horizons, past = [0.5, 3], patients().at(2.0)
    interval = model.interval(past, horizons)
    parts = [model.predict_every_visit(patients(), horizons), model.predict(past, horizons)]
    return np.concatenate([*parts, *(() if interval is None else interval)]).reshape(-1, len(model.causes) * 2)


def freeze(method):
    cohort, kind = Cohort.from_tidy(visits(causes=2)), method_class(method)
    model = kind(**{name: value for name, value in SMALL.items() if name in kind.settings_class.model_fields}).fit(
        cohort
    )
    if "share" in model.weights:  # So few steps may earn the network no say, which would leave its layers untested.
        model.weights["share"][:] = 0.5
    if method == "cox":
        model = validated(model, cohort)
    (HERE / f"{method}{store.SUFFIX}").write_bytes(store.to_bytes(model))
    np.savetxt(HERE / f"{method}.csv", risks(model), "%.7f", ",")


if __name__ == "__main__":
    for name in METHODS:
        if not (HERE / f"{name}{store.SUFFIX}").exists():
            freeze(name)
