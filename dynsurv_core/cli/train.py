"""`dynsurv train`"""

import json
from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import cohort_input, read_cohort
from dynsurv_core.cli.options import force_option, scheduler_option, seed_option
from dynsurv_core.commas import words
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import DEFAULT_METHOD, METHODS


@click.command()
@cohort_input
@click.option("--out", type=Path, metavar="MODEL", required=True, help="Write the model to this file.")
@click.option("--method", type=click.Choice(list(METHODS)), default=DEFAULT_METHOD, show_default=True)
@click.option("--set", "settings", metavar="NAME=VALUE", multiple=True, help="A setting of the method; repeatable.")
@click.option("--search", type=float, default=0, metavar="SECONDS", help="First search this long for good settings.")
@click.option("--validate", is_flag=True, help="Cross-validate against Cox, and keep the result in the model.")
@seed_option
@scheduler_option
@force_option
def train(
    files: tuple[Path, ...],
    out: Path,
    method: str,
    settings: tuple[str, ...],
    search: float,
    validate: bool,
    seed: int,
    scheduler: str | None,
    force: bool,
    **flags: Any,
) -> None:
    """Train a model on a cohort with outcomes."""
    from dynsurv_core import store, workers
    from dynsurv_core.cli.output import progress_bar, refuse_to_replace_an_input, say
    from dynsurv_core.evaluation import training

    refuse_to_replace_an_input(out)
    store.check_destination(out, force)
    if scheduler:
        if not (search or validate):
            raise InputError("One model trains on this machine. --scheduler is for --search and --validate.")
        with workers.cluster(scheduler):  # A wrong address is refused before the training.
            pass
    cohort, given = read_cohort(files, **flags), {"seed": seed} | dict(map(_setting, settings))
    with progress_bar() as progress:
        model = training.train(cohort, method, given, search, progress, scheduler)
    store.save(model, out, force)
    learned = model.card.training
    events = ", ".join(f"{count:,} {cause}" for cause, count in learned.events.items())
    say(f"Trained {method} on {learned.patients:,} patients ({events}) and wrote {out}.")
    if model.card.search:
        say(f"The search finished {model.card.search.trials} trials in {search:g} seconds.")
    if validate:
        with progress_bar() as progress:
            model = training.validated(model, cohort, progress, scheduler)
        store.save(model, out, force=True)
        say(model.card.validation.line if model.card.validation else "")


def _setting(text: str) -> tuple[str, Any]:
    """A value is JSON, such as 0.1 or false, or else a word or a comma-separated list."""
    name, _, value = text.partition("=")
    try:
        parsed = json.loads(value)
    except ValueError:
        parsed = words(value) if "," in value else value
    return name.strip().replace("-", "_"), parsed
