"""Whether a cohort can teach a model, and which of its patients can."""

import numpy as np

from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.intake.findings import examples

FEWEST_PATIENTS = 20
FEWEST_EVENTS = 5
WILD_LEAP = 8
"""Among the few longest follow-ups, one this many times the next is taken for a mistyped time."""


def trainable(cohort: Cohort) -> Cohort:
    """The patients with an outcome after their first visit."""
    if cohort.outcomes["event"].isna().all():
        raise InputError(
            "This cohort has no outcomes, so a model can predict for it but not learn from it. "
            "Add each patient's event and its time, or name those columns with --event and --event-time."
        )
    followed = cohort.take(cohort.follow_up > 0)
    events = followed.outcomes["event"].isin(followed.causes).sum()
    if len(followed) < FEWEST_PATIENTS or events < FEWEST_EVENTS:
        raise InputError(
            f"Training needs at least {FEWEST_PATIENTS} patients with follow-up and {FEWEST_EVENTS} events; "
            f"this cohort has {len(followed)} and {events}. Add patients."
        )
    _refuse_wild_follow_up(followed)
    return followed


def _refuse_wild_follow_up(cohort: Cohort) -> None:
    """Centuries without an event would lower everyone's risk."""
    longest = np.argsort(-cohort.follow_up)[: 3 + len(cohort) // 100]
    lengths = cohort.follow_up[longest]
    if len(leaps := np.flatnonzero(lengths[:-1] > WILD_LEAP * lengths[1:])):
        wild, duration = leaps[-1] + 1, cohort.description.duration
        raise InputError(
            f"Follow-up lasts {duration(lengths[wild - 1])} or more for {examples(cohort.ids[longest[:wild]])}, and at "
            f"most {duration(lengths[wild])} for everyone else. Correct the time of that outcome or first visit."
        )
