"""`dynsurv attention`"""

from pathlib import Path
from typing import Any

import click

from dynsurv_core.cli.cohort_input import accept_scale_option, cohort_input, read_cohort
from dynsurv_core.cli.options import model_argument, out_option


@click.command()
@model_argument
@cohort_input
@accept_scale_option
@out_option
def attention(model_path: Path, files: tuple[Path, ...], out: Path | None, **flags: Any) -> None:
    """Group the patients by whether the model looks to their earlier history."""
    from dynsurv_core import store
    from dynsurv_core.cli.output import say, show
    from dynsurv_core.explanation.attention import attention_groups, group_table
    from dynsurv_core.explanation.wording import groups_sentence, noise_checks

    model = store.load(model_path)
    cohort = read_cohort(files, like=model.card, **flags)
    groups = attention_groups(model, cohort)
    show(group_table(groups, cohort), out)
    figures = [groups_sentence(groups), *noise_checks(groups)] if len(groups.cohort) else []
    say("\n".join([*figures, groups.verdict.text]), err=True)
