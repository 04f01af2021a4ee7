"""`dynsurv compare`"""

from datetime import date
from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import cohort_input, read_cohort
from dynsurv_core.cli.options import scheduler_option, seed_option
from dynsurv_core.cli.scoring import scoring_options, show_evaluation
from dynsurv_core.commas import words
from dynsurv_core.estimators import DEFAULT_METHOD


@click.command()
@cohort_input
@click.option("--methods", metavar="M,...", default=DEFAULT_METHOD, help="Cox always joins; the first is judged.")
@scoring_options
@click.option("--folds", type=click.IntRange(2, 20), default=5, show_default=True, help="How many folds.")
@click.option("--search", type=float, default=0, metavar="SECONDS", help="Search each method's settings in each fold.")
@click.option("--all-patients", is_flag=True, help="Use every patient of a large cohort, not a sample.")
@seed_option
@scheduler_option
def compare(
    files: tuple[Path, ...],
    methods: str,
    landmarks: list[float] | None,
    horizons: list[float] | None,
    since: date | None,
    by: str | None,
    clinical_scores: list[str],
    out: Path | None,
    folds: int,
    search: float,
    all_patients: bool,
    seed: int,
    scheduler: str | None,
    **flags: Any,
) -> None:
    """Cross-validate methods against Cox on the same folds.

    With --since, the earlier patients train and the later ones score, in place of the folds.
    """
    from dynsurv_core.cli.output import progress_bar
    from dynsurv_core.evaluation import comparison
    from dynsurv_core.evaluation.groups import subgroups

    cohort = read_cohort(files, **flags)
    if by:
        subgroups(cohort, by)  # A mistyped column is refused before the long work.
    with progress_bar() as progress:
        evaluation = comparison.compare(
            cohort,
            words(methods),
            landmarks,
            horizons,
            folds=folds,
            since=since,
            clinical_scores=clinical_scores,
            search_seconds=search,
            seed=seed,
            all_patients=all_patients,
            scheduler=scheduler,
            progress=progress,
        )
    show_evaluation(evaluation, by, out)
