"""`dynsurv simulate`"""

from pathlib import Path

import click

from dynsurv_core.cli.options import out_option, seed_option


@click.command()
@click.option("--patients", type=int, default=2000, show_default=True)
@click.option("--missing", type=click.FloatRange(0, 1), default=0.08, help="The share of measurements left blank.")
@seed_option
@out_option
def simulate(patients: int, missing: float, seed: int, out: Path | None) -> None:
    """Make a simulated cystic fibrosis registry."""
    from dynsurv_core.cli.output import say, show
    from dynsurv_core.simulate import simulate as make

    cohort = make(patients, seed, missing)
    say(f"{cohort.description.name}: {len(cohort):,} patients. Time is age in years.", err=True)
    show(cohort.tidy(), out)
