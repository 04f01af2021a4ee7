"""`dynsurv evaluate`"""

from datetime import date
from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import accept_scale_option, cohort_input, read_cohort
from dynsurv_core.cli.options import model_argument
from dynsurv_core.cli.scoring import scoring_options, show_evaluation


@click.command()
@model_argument
@cohort_input
@scoring_options
@click.option("--unseen-only", is_flag=True, help="Leave out the patients that the model learned from.")
@accept_scale_option
def evaluate(
    model_path: Path,
    files: tuple[Path, ...],
    landmarks: list[float] | None,
    horizons: list[float] | None,
    since: date | None,
    by: str | None,
    clinical_scores: list[str],
    out: Path | None,
    unseen_only: bool,
    **flags: Any,
) -> None:
    """Score a saved model on other patients."""
    from dynsurv_core import store
    from dynsurv_core.cli.output import progress_bar, say
    from dynsurv_core.evaluation import external
    from dynsurv_core.evaluation.groups import with_columns

    model = store.load(model_path)
    cohort = read_cohort(files, like=model.card, **flags)
    cohort = with_columns(cohort, files, [*clinical_scores, by] if by else clinical_scores)
    with progress_bar() as progress:
        evaluation = external.evaluate(
            model,
            cohort,
            landmarks,
            horizons,
            since=since,
            unseen_only=unseen_only,
            clinical_scores=clinical_scores,
            progress=progress,
        )
    show_evaluation(evaluation, by, out)
    if evaluation.validation.basis == "training patients":
        say(
            "These figures are not a validation, since the model was trained on patients in this file. "
            f"Cross-validate with `dynsurv compare FILE --methods {model.method}`, "
            "or score only new patients with --unseen-only.",
            err=True,
        )
