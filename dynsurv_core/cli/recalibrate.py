"""`dynsurv recalibrate`"""

from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import accept_scale_option, cohort_input, read_cohort
from dynsurv_core.cli.options import force_option, model_argument
from dynsurv_core.cli.scoring import say_verdict


@click.command()
@model_argument
@cohort_input
@click.option("--out", type=Path, metavar="MODEL", required=True, help="Write the new model to this file.")
@force_option
@accept_scale_option
def recalibrate(model_path: Path, files: tuple[Path, ...], out: Path, force: bool, **flags: Any) -> None:
    """Adjust a model's risks to another cohort, as a new model."""
    from dynsurv_core import store
    from dynsurv_core.cli.output import progress_bar, refuse_to_replace_an_input, say
    from dynsurv_core.evaluation import recalibration

    store.check_destination(out, force)
    refuse_to_replace_an_input(out)
    model = store.load(model_path)
    cohort = read_cohort(files, like=model.card, **flags)
    with progress_bar() as progress:
        model = recalibration.recalibrate(model, cohort, progress)
    store.save(model, out, force)
    if model.card.validation:
        say_verdict(model.card.validation)
    say(f"Wrote the recalibrated model to {out}.", err=True)
