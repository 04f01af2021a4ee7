"""How often the 95% intervals hold the truth, on simulated cohorts.

Usage: python benchmarks/coverage.py [REPEATS]

Two fixed models, a Cox model and a poorer one trained on few patients, are scored on a large simulated population,
which gives the truth. Cohorts of several sizes are then drawn from it and scored in the same way.
"""

import sys
from dataclasses import replace

import numpy as np
import pandas as pd

from dynsurv_core.estimators.cox import Cox
from dynsurv_core.evaluation.curves import curves
from dynsurv_core.evaluation.forecasts import Forecasts
from dynsurv_core.evaluation.plan import Plan
from dynsurv_core.evaluation.scores import score
from dynsurv_core.simulate import CAUSES, simulate
from dynsurv_core.validation import Validation

POPULATION = 150_000
SIZES = (500, 1500, 5000)
PLAN = Plan(landmarks=(0, 2), horizons=(2, 4), from_entry=True)
PLACE = ["method", "cause", "landmark", "horizon", "metric"]


def figures(forecasts: Forecasts) -> pd.DataFrame:
    validation = Validation(line="", scores=score(forecasts), decisions=curves(forecasts)[1])
    decisions = validation.decision_table().query("threshold == 0.1").rename(columns={"net_benefit": "value"})
    table = pd.concat([validation.score_table(), decisions.assign(metric="net_benefit at 10%")])
    # A pooled figure that had to leave out a cell has another truth.
    incomplete = set(table["cause"][table["value"].isna()])
    partial = table["metric"].str.startswith("pooled_") & table["cause"].isin(
        [*incomplete, np.nan] if incomplete else []
    )
    return table[~partial].dropna(subset="value")[[*PLACE, "value", "low", "high"]]


def main(repeats: int) -> None:
    models = {"cox": Cox().fit(simulate(3000, seed=1)), "poorer": Cox(ridge=3).fit(simulate(600, seed=2))}
    population = Forecasts.empty(simulate(POPULATION, seed=3), PLAN, CAUSES)
    population = replace(population, risks={name: population.predicted_by(model) for name, model in models.items()})
    truth = figures(population)[[*PLACE, "value"]].rename(columns={"value": "truth"})
    rng, coverage = np.random.default_rng(0), {}
    for size in SIZES:
        drawn = pd.concat(figures(population.take(rng.permutation(POPULATION) < size)) for _ in range(repeats))
        drawn = drawn.merge(truth, on=PLACE)
        coverage[f"{size:,} patients"] = (
            drawn["truth"].between(drawn["low"], drawn["high"]).groupby(drawn["metric"]).mean()
        )
    print((100 * pd.DataFrame(coverage)).round(1).to_string())


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 300)
