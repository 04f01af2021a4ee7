"""`dynsurv check`"""

from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import cohort_input, read_files


@click.command()
@cohort_input
@click.option("--tidy", type=Path, metavar="CSV", help="Write the cohort as it was read, one row a visit.")
def check(files: tuple[Path, ...], tidy: Path | None, **flags: Any) -> None:
    """Read a cohort, and report what was found, changed and left out."""
    from dynsurv_core.cli.output import say, show
    from dynsurv_core.intake.summary import covariate_table, roles, summary

    intake = read_files(files, **flags)
    say(f"{intake.cohort.description.name}: {summary(intake.cohort)}")
    say(roles(intake.cohort))
    if intake.findings:
        say("")
    for finding in intake.findings:
        keep = f' To keep it, add --keep "{finding.column}".' if finding.left_out else ""
        say(f"{finding}{keep}")
    if intake.cohort.covariates:
        say("")
        show(covariate_table(intake.cohort), None)
    if tidy:
        show(intake.cohort.tidy(), tidy)
