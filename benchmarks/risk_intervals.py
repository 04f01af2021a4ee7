"""How often a patient's 90% interval covers the true risk, on simulated cohorts of several sizes.

    python benchmarks/risk_intervals.py [FOLDER]

With no argument, the cohorts are DynSurv's simulated registry. A folder holds another simulated cohort:
visits.csv, and truth.csv with the columns id, landmark, horizon, cause and risk.
"""

import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd

import dynsurv
from dynsurv_core.simulate import CAUSES, true_risks

SIZES = {300: 20, 1000: 10, 3000: 6, 6000: 4}
"""Patients in training, and how many cohorts of that size are drawn."""
TESTED = 1000
KEYS = ["id", "landmark", "horizon", "cause"]

Draw = Callable[[int, int], tuple[dynsurv.Cohort, dynsurv.Cohort]]
"""From a size and a seed to the patients who train and those who are tested."""


def registry() -> tuple[Draw, pd.Series]:
    tested, complete = (dynsurv.simulate(3 * TESTED, seed=1000, missing=missing) for missing in (0.08, 0))
    truths = []
    for age in (25.0, 30.0, 40.0):
        past = complete.at(age)
        index = pd.MultiIndex.from_product([past.ids, [age], [1.0, 3.0, 5.0], CAUSES], names=KEYS)
        truths.append(pd.Series(true_risks(past, [1, 3, 5]).swapaxes(1, 2).ravel(), index))
    return lambda size, seed: (dynsurv.simulate(size, seed), tested), pd.concat(truths)


def from_folder(folder: Path) -> tuple[Draw, pd.Series]:
    cohort = dynsurv.read(folder / "visits.csv")
    truth = pd.read_csv(folder / "truth.csv", dtype={"id": str, "landmark": float, "horizon": float})

    def draw(size: int, seed: int) -> tuple[dynsurv.Cohort, dynsurv.Cohort]:
        order = np.random.default_rng(seed).permutation(len(cohort))
        return cohort.take(np.sort(order[TESTED:][:size])), cohort.take(np.sort(order[:TESTED]))

    return draw, truth.set_index(KEYS)["risk"]


if __name__ == "__main__":
    draw, truth = from_folder(Path(sys.argv[1])) if sys.argv[1:] else registry()
    landmarks, horizons = (truth.index.unique(key).tolist() for key in ("landmark", "horizon"))
    for size, repeats in SIZES.items():
        covered = []
        for seed in range(repeats):
            training, tested = draw(size, seed)
            model = dynsurv.train(training, seed=seed)
            risks = dynsurv.predict(model, tested, horizons, landmarks).join(truth.rename("truth"), KEYS, how="inner")
            covered.append(risks["truth"].between(risks["low"], risks["high"]).mean())
        error = np.std(covered, ddof=1) / repeats**0.5
        print(f"{len(training):>5,} simulated patients: {np.mean(covered):.1%} covered (± {error:.1%})", flush=True)
