"""Arguments and options that several commands share."""

from pathlib import Path

import click

model_argument = click.argument("model_path", metavar="MODEL", type=Path)
out_option = click.option("--out", type=Path, metavar="CSV", help="Write the table to this file.")
seed_option = click.option("--seed", type=click.IntRange(0, 2**32 - 1), default=0, help="Fixes every random choice.")
force_option = click.option("--force", is_flag=True, help="Replace the model file if it exists.")
scheduler_option = click.option(
    "--scheduler",
    metavar="ADDRESS",
    help="Run folds and search trials on the Dask cluster at this address. This sends patient data to that cluster.",
)
