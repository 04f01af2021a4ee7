"""What the values of an outcome column mean: a cause, or no event."""

import re

import numpy as np
import pandas as pd

from dynsurv_core.cohort import CENSORED
from dynsurv_core.intake import names
from dynsurv_core.intake.findings import Ambiguity, quoted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.outcome_columns import OutcomeColumns
from dynsurv_core.intake.text import NO, YES, as_text, distinct, is_missing, spellings, tally

NOBODY = "nobody"
"""For `Reading.censored`, where every patient had an event."""
MOST_CAUSES = 30
_UNCLEAR = f"{names.UNCLEAR_FLAG}|vital_?status"
"""Some cancer registries write 0 for the dead, and others for the living."""
_NO_EVENT = (
    r"(?:\d_)?(?:(?:right_|administratively_)?cens(?:or(?:ed|ing)?)?(?:_.*)?|(?:still_)?alive(?:_(?:at|and|on|no|without).*)?|"
    f"no_{names.DEATH}|not_dead|"
    "living|survived|survivor|none|no_event|event_free|lost(?:_to_.*)?|ltfu|withdrawn|withdrew(?:_consent)?|"
    "end_of_(?:study|follow_?up)|study_end|ongoing|(?:still_)?in_follow_?up|moved(?:_away)?|emigrated)"
)


def read_events(table: pd.DataFrame, columns: OutcomeColumns, ended: np.ndarray, job: Job) -> pd.Series:
    """A cause, `CENSORED` or a blank for each row. `ended` marks the rows whose patient has an end of follow-up."""
    heading = str(columns.event)
    codes, text = _spelt(table[heading], job)
    values = sorted(text.dropna().unique())
    censored = _censored(heading, values, bool((ended & (np.append(text.isna(), True)[codes])).any()), job)
    job.learned["censored"] = tuple(censored) or (NOBODY,)
    if censored and censored != [CENSORED]:
        job.note(f'In "{heading}", {quoted(censored)} was read as censored: no event by the end of follow-up.')
    flag = names.means(heading, f"{names.CENSOR_FLAG}|{names.UNCLEAR_FLAG}") and len(set(values) - set(censored)) == 1
    causes = text.mask(text.notna() & (flag | text.str.lower().isin(YES[:-1])), "event")
    events = as_text(codes, causes.mask(text.isin(censored), CENSORED), table.index)
    if columns.description:
        described = as_text(*_spelt(table[columns.description], job), table.index)
        events = events.mask(events.notna() & (events != CENSORED) & described.notna(), described)
    if len(found := events.dropna().unique()) > MOST_CAUSES + 1:
        raise Ambiguity(
            f'"{columns.description or heading}" has {len(found)} different outcomes, and the limit is {MOST_CAUSES} '
            "causes. Which column holds the outcome?",
            "event",
            names.from_files(table),
            "Name it with --event, or group the causes.",
        )
    return events


def as_trained(causes: pd.Series, job: Job) -> pd.Series:
    """Spelt as the model spells them."""
    trained = {names.key(cause): cause for cause in job.like.training.events} if job.like else {}
    return causes.map(lambda cause: trained.get(names.key(cause), cause), na_action="ignore").astype(str)


def _spelt(column: pd.Series, job: Job) -> tuple[np.ndarray, pd.Series]:
    codes, text = distinct(column)
    text = text.mask(is_missing(text)).str.replace(r"^(-?\d+)[.,]0+$", r"\1", regex=True)
    text = text.mask(text.str.fullmatch("-9+|9{2,}"))
    keys = text.str.normalize("NFKC").str.lower().str.rstrip(".").str.replace("[ _-]+", " ", regex=True)
    return codes, as_trained(spellings(text, tally(codes, len(text)), keys), job)


def _censored(heading: str, values: list[str], blanks: bool, job: Job) -> list[str]:
    def among(given: tuple[str, ...]) -> list[str]:
        spelt = {word.strip().lower().removesuffix(".0") for word in (*given, CENSORED)}
        return [value for value in values if value.lower() in spelt]

    worded = [value for value in values if re.fullmatch(_NO_EVENT, names.key(value))]
    remembered = job.remembered.censored if names.named(job.remembered.event, [heading]) else None
    trained = list(job.like.training.events) if job.like else []
    zeros = [value for value in values if value.lower() in NO]
    ones = YES if remembered and set(remembered) <= set(NO) else ()
    if job.asked.censored:
        if (found := among(job.asked.censored)) or job.like or NOBODY in job.asked.censored:
            return found
        question = f'{quoted(job.asked.censored)} does not occur in "{heading}". Which of its values mean "no event"?'
    elif remembered and ((found := among(remembered)) or worded or set(values) <= {*trained, "0", *ones}):
        return sorted({*found, *(value for value in worded if value not in trained)})
    elif names.means(heading, f"{names.CENSOR_FLAG}|{names.ALIVE_FLAG}") and all(
        value.isdigit() or value.lower() in YES + NO for value in values
    ):
        return [value for value in values if value not in zeros]
    elif names.means(heading, _UNCLEAR) and not worded and not all(names.means(v, names.CAUSE) for v in values):
        question = f'Programs differ on what a column called "{heading}" means. Which value means "no event" here?'
    elif zeros == ["0"] and "0" not in trained and [each for each in values if not each.isdigit()] == [CENSORED]:
        question = f'"{heading}" has both "{CENSORED}" and "0", which may be a cause. Which values mean "no event"?'
    elif worded or zeros:
        return sorted({*worded, *zeros} - set(trained))
    elif all(value in trained or names.means(value, names.CAUSE) for value in values) or (
        blanks and not any(value.isdigit() for value in values if value != "1")
    ):
        return []
    else:
        question = f'Which of the values {quoted(values)} in "{heading}" mean "no event" (censored)?'
    raise Ambiguity(
        question,
        "censored",
        [*values[: MOST_CAUSES + 1], NOBODY],
        f"Name them with --censored, or write --censored {NOBODY} if every patient had an event.",
    )
