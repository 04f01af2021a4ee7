"""`dynsurv predict`"""

from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import accept_scale_option, cohort_input, read_cohort
from dynsurv_core.cli.options import model_argument, out_option
from dynsurv_core.commas import numbers


@click.command()
@model_argument
@cohort_input
@click.option("--horizons", metavar="H,...", required=True, help="Give the risk within each of these times.")
@click.option("--at", metavar="T,...|every-visit", help="The landmarks. By default, each patient's last visit.")
@accept_scale_option
@out_option
def predict(
    model_path: Path,
    files: tuple[Path, ...],
    horizons: str,
    at: str | None,
    accept_scale: bool,
    out: Path | None,
    **flags: Any,
) -> None:
    """Give the risk of each cause for everyone at risk, with its 90% interval and any cautions."""
    from dynsurv_core import store
    from dynsurv_core.cli.output import say, show
    from dynsurv_core.intake.drift import check_drift
    from dynsurv_core.prediction import EVERY_VISIT, no_interval, risk_table, visits_used

    model = store.load(model_path)
    lengths = model.check_horizons(numbers(horizons))
    landmarks = at if at is None or at == EVERY_VISIT else numbers(at)
    cohort = read_cohort(files, like=model.card, **flags)
    for finding in check_drift(visits_used(cohort, landmarks), model.card, accept_scale):
        say(str(finding), err=True)
    table, seen = risk_table(model, cohort, lengths, landmarks), model.has_seen(cohort)
    if seen is not None and seen.any():
        say(f"The model was trained on {seen.sum():,} of these patients, whose risks therefore flatter it.", err=True)
    if not model.has_intervals:
        say(f"{no_interval(model)} The columns low and high are empty.", err=True)
    if model.caveat:
        say(model.caveat, err=True)
    show(table, out)
