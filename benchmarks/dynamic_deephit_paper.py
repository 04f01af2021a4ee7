"""Dynamic-DeepHit's Table I, and its studies of loss terms, training size and blanks, on the simulated registry."""

from functools import cache
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from experiment import Results, options, over_splits, show

from dynsurv_core.cohort import Cohort
from dynsurv_core.estimators import DEFAULT_METHOD
from dynsurv_core.evaluation.forecasts import FOLDS, Forecasts, folds
from dynsurv_core.evaluation.plan import Plan
from dynsurv_core.simulate import CAUSES, LUNG, simulate, true_risks

PATIENTS = 5883
HORIZONS = [1.0, 3.0, 5.0]
PLAN = Plan(landmarks=(30, 40, 50), horizons=tuple(HORIZONS))
FULL, TRUTH = "dynamic-deephit", "true-risks"
BENCHMARKS = ("cox", "forest", "joint", "latent-class-joint")
TABLE_I = (*BENCHMARKS, "deephit", "exponential", "fev1-step-ahead", "cause-specific", FULL, DEFAULT_METHOD, TRUTH)
LOSSES = (FULL, "no-ranking", "no-step-ahead", "likelihood-only", "no-likelihood")
VARIED = ("cox", FULL, DEFAULT_METHOD)
ROWS = tuple(dict.fromkeys((*TABLE_I, *LOSSES)))
VARIANTS: dict[str, tuple[str, dict[str, Any]]] = {
    "joint": ("joint", {"markers": (LUNG,)}),
    "latent-class-joint": ("latent-class-joint", {"markers": (LUNG,)}),
    "fev1-step-ahead": (FULL, {"step_ahead": (LUNG,)}),
    "cause-specific": (FULL, {"cause_specific": True}),
    "no-ranking": (FULL, {"ranking_weight": 0}),
    "no-step-ahead": (FULL, {"step_ahead_weight": 0}),
    "likelihood-only": (FULL, {"ranking_weight": 0, "step_ahead_weight": 0}),
    "no-likelihood": (FULL, {"likelihood_weight": 0}),
}


class Condition(NamedTuple):
    most_training: int = PATIENTS
    missing: float = 0.08


USUAL = Condition()
STUDIES = {
    "table": (TABLE_I, [USUAL]),
    "losses": (LOSSES, [USUAL]),
    "size": (VARIED, [Condition(most_training=500), Condition(most_training=1500), USUAL]),
    "missing": (VARIED, [USUAL, Condition(missing=0.3), Condition(missing=0.6)]),
}


@cache
def registry(patients: int, seed: int, missing: float) -> Cohort:
    return simulate(patients, seed, missing)


@cache
def divided(split: int, missing: float, test_patients: int) -> tuple[Cohort, Forecasts]:
    """Four fifths of the registry, and the patients to score: further simulated ones, or else the last fifth."""
    cohort = registry(PATIENTS, 0, missing)
    training, scoring = folds(cohort, FOLDS, seed=0)[split]
    test = registry(test_patients, 1, missing) if test_patients else cohort.take(scoring)
    test = test.take(PLAN.at_risk(test).any(axis=0))
    return cohort.take(training), Forecasts(test, PLAN, CAUSES, curve_times=np.array(HORIZONS[-1:]))


def truth(test: Forecasts) -> np.ndarray:
    risks = np.zeros((len(PLAN.landmarks), len(test.cohort), len(CAUSES), len(HORIZONS) + 1))
    for at_landmark, past in zip(risks, PLAN.pasts(test.cohort), strict=True):
        at_landmark[test.cohort.ids.get_indexer(past.ids)] = true_risks(past, [*HORIZONS, *test.curve_times], 50)
    return risks


def run(results: Results, row: str, condition: Condition, split: int, test_patients: int) -> None:
    name = {"method": row, "split": split, "test_patients": test_patients, **condition._asdict()}
    if results.has(name):
        return
    training, test = divided(split, 0 if row == TRUTH else condition.missing, test_patients)
    if row == TRUTH:
        results.add(name, test, truth(test))
    else:
        method, settings = VARIANTS.get(row, (row, {}))
        results.add_fit(name, method, settings | {"seed": split}, training.sample(condition.most_training, split), test)


def show_table_one(scores: pd.DataFrame) -> None:
    cells = scores.query("metric == 'c_index'")
    for age, at_age in cells.dropna(subset="value").groupby("landmark"):
        show(f"Concordance at age {age:g}", over_splits(at_age, TABLE_I, ["cause", "horizon"]))
    means = cells.pivot_table("value", ["cause", "landmark", "horizon"], "method")
    if {FULL, *BENCHMARKS} <= set(means):
        rivals = pd.DataFrame({"best benchmark": means[list(BENCHMARKS)].max(axis=1), "joint": means["joint"]})
        gains = 100 * (rivals.rdiv(means[FULL], axis=0) - 1)
        show(f"Mean gain of {FULL} over the cells, in percent", gains.groupby("cause").mean().round(2))


def main() -> None:
    parser = options(__doc__, ROWS, "dynamic_deephit_paper.csv")
    parser.add_argument("--studies", nargs="+", choices=list(STUDIES), default=list(STUDIES))
    parser.add_argument("--test-patients", type=int, default=30_000, help="0 scores the held-out fifth, as published")
    given = parser.parse_args()
    results, studies = Results(given.results), {name: STUDIES[name] for name in given.studies}
    for split in range(given.splits):
        for rows, conditions in studies.values():
            for condition in conditions:
                for row in filter(given.methods.__contains__, rows):
                    run(results, row, condition, split, given.test_patients)
    everything = results.table().query("test_patients == @given.test_patients")
    for name, (rows, conditions) in studies.items():
        for condition in conditions:
            scores = everything[everything[list(Condition._fields)].eq(list(condition)).all(axis=1)]
            pooled = scores[scores["cause"].notna() & scores["metric"].isin(["pooled_c_index", "pooled_ipa"])]
            if pooled["method"].isin(rows).any():
                show(f"{name}, all ages and horizons: {condition}", over_splits(pooled, rows, ["metric", "cause"]))
                if name == "table":
                    show_table_one(scores)


if __name__ == "__main__":
    main()
