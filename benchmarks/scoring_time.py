"""How long it takes to score a model with intervals, on simulated cohorts.

Usage: python benchmarks/scoring_time.py [PATIENTS...]
"""

import sys
from time import process_time

from dynsurv_core.estimators.cox import Cox
from dynsurv_core.evaluation.external import evaluate
from dynsurv_core.simulate import simulate


def main(sizes: list[int]) -> None:
    model = Cox().fit(simulate(2000, seed=1))
    for size in sizes:
        cohort = simulate(size, seed=2)
        start = process_time()
        validation = evaluate(model, cohort).validation
        figures = len(validation.scores) + len(validation.calibration) + len(validation.decisions)
        print(f"{cohort}: {figures:,} figures with intervals in {process_time() - start:.1f} CPU seconds")


if __name__ == "__main__":
    main([int(size) for size in sys.argv[1:]] or [10_000, 100_000])
