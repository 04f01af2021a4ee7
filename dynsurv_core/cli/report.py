"""`dynsurv report`"""

from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import accept_scale_option, cohort_input, read_cohort
from dynsurv_core.cli.options import model_argument
from dynsurv_core.errors import InputError


@click.command()
@model_argument
@cohort_input
@click.option("--patient", metavar="ID", help="Write this patient's summary, not the model's report.")
@click.option("--horizon", type=float, help="The summary's horizon. By default, that of the dashboard.")
@click.option("--visit", type=int, metavar="N", help="Write the summary as it stood at the patient's Nth visit.")
@accept_scale_option
@click.option("--out", type=Path, metavar="HTML", required=True, help="Write the report to this file.")
def report(
    model_path: Path,
    files: tuple[Path, ...],
    patient: str | None,
    horizon: float | None,
    visit: int | None,
    accept_scale: bool,
    out: Path,
    **flags: Any,
) -> None:
    """Write a patient's one-page summary, or the model's report under the TRIPOD+AI headings."""
    from dynsurv_core import store
    from dynsurv_core.cli.output import refuse_to_replace_an_input, say
    from dynsurv_core.files import write_whole
    from dynsurv_core.reports.model import model_report
    from dynsurv_core.reports.patient import patient_summary

    if patient is None and (horizon, visit) != (None, None):
        raise InputError("--horizon and --visit belong to a patient's summary. Add --patient, or leave them out.")
    if out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"A report is a web page, so {out} must end in .html. For a PDF, print it from a browser.")
    model = store.load(model_path)
    # The model's report gives no risk, so values on another scale need not stop it.
    cohort = read_cohort(files, like=model.card, accept_scale=accept_scale or patient is None, **flags)
    refuse_to_replace_an_input(out)
    page = model_report(model, cohort) if patient is None else patient_summary(model, cohort, patient, horizon, visit)
    write_whole(out, page.encode())
    say(f"Wrote {out}.", err=True)
