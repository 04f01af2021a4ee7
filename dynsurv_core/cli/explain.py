"""`dynsurv explain`"""

from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import accept_scale_option, cohort_input, read_cohort
from dynsurv_core.cli.options import model_argument, out_option


@click.command()
@model_argument
@cohort_input
@click.option("--patient", metavar="ID", required=True, help="Whose risk to explain, as of their last visit.")
@click.option("--horizon", type=float, required=True, help="Explain the risk within this time.")
@accept_scale_option
@out_option
def explain(
    model_path: Path, files: tuple[Path, ...], patient: str, horizon: float, out: Path | None, **flags: Any
) -> None:
    """Give each covariate's contribution to one patient's risks. With the average risk, they add up to the risk."""
    from dynsurv_core import store
    from dynsurv_core.cli.output import say, show
    from dynsurv_core.explanation import contributions
    from dynsurv_core.explanation.reasons import base_sentence
    from dynsurv_core.explanation.trajectory import trajectory
    from dynsurv_core.explanation.wording import risk_sentence

    model = store.load(model_path)
    model.check_horizons([horizon])
    cohort = read_cohort(files, like=model.card, **flags)
    course, result = trajectory(model, cohort, patient, horizon), contributions.explain(model, cohort, patient, horizon)
    for note in (risk_sentence(course, model.card.description), *course.cautions, base_sentence(result.background)):
        say(note, err=True)
    show(result.table(horizon), out)
