"""`dynsurv influence`"""

from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import accept_scale_option, cohort_input, read_cohort
from dynsurv_core.cli.options import model_argument, out_option


@click.command()
@model_argument
@cohort_input
@click.option("--horizon", type=float, required=True, help="Rank by the risk within this time.")
@click.option("--central", is_flag=True, help="Rank by the 5th to 95th percentile, not the whole range.")
@accept_scale_option
@out_option
def influence(
    model_path: Path, files: tuple[Path, ...], horizon: float, central: bool, out: Path | None, **flags: Any
) -> None:
    """Rank the covariates by how far each moves the average risk of each cause."""
    from dynsurv_core import store
    from dynsurv_core.cli.output import progress_bar, say, show
    from dynsurv_core.explanation import dependence

    model = store.load(model_path)
    model.check_horizons([horizon])
    cohort = read_cohort(files, like=model.card, **flags)
    with progress_bar() as progress:
        result = dependence.influence(model, cohort, [horizon], progress=progress)
    if result.patients < len(cohort):
        say(f"Averaged over {result.patients:,} of the {len(cohort):,} patients, drawn at random.", err=True)
    show(result.ranking(horizon, central), out)
