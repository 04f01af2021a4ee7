"""The Siamese paper's table on synthetic competing risks: whole-curve concordance, over five folds."""

from pathlib import Path

import pandas as pd
from experiment import Results, options, over_splits, show

from dynsurv_core.estimators import DEFAULT_METHOD
from dynsurv_core.evaluation.forecasts import FOLDS, Forecasts, folds
from dynsurv_core.evaluation.plan import Plan, followed
from dynsurv_core.intake import read

PUBLISHED = {
    "cox": (0.571, 0.581),
    "deepsurv": (0.580, 0.593),
    "fine-gray": (0.574, 0.586),
    "forest": (0.591, 0.573),
    "siamese": (0.603, 0.613),
}
ROWS = (*PUBLISHED, DEFAULT_METHOD)
PLAN = Plan(landmarks=(0,), horizons=(5, 15, 40))


def main() -> None:
    parser = options(__doc__, ROWS, "siamese_paper.csv")
    parser.add_argument("cohort", type=Path, help="the DeepHit authors' synthetic cohort, as a table of visits")
    given = parser.parse_args()
    cohort, results = followed(read(given.cohort).cohort), Results(given.results)
    for split, (training, scoring) in enumerate(folds(cohort, FOLDS, seed=0)[: given.splits]):
        test = Forecasts.empty(cohort.take(scoring), PLAN, cohort.causes)
        for method in given.methods:
            run = {"cohort": given.cohort.name, "method": method, "split": split}
            if not results.has(run):
                results.add_fit(run, method, {"seed": split}, cohort.take(training), test)
    scores = results.table().query("cohort == @given.cohort.name")
    published = pd.DataFrame(PUBLISHED, index=["published, cause 1", "published, cause 2"]).T
    whole_curve = over_splits(scores.query("metric == 'whole_curve_c_index'"), ROWS, ["cause"])
    show("Whole-curve concordance", whole_curve.join(published.map("{:.3f}".format)).fillna(""))
    pooled = scores[scores["cause"].isna() & scores["metric"].isin(["pooled_c_index", "pooled_ipa"])]
    show("Both causes, at the horizons 5, 15 and 40", over_splits(pooled, ROWS, ["metric"]))


if __name__ == "__main__":
    main()
