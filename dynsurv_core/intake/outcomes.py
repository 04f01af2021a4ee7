"""One outcome a patient, from however many rows and columns speak of it."""

import numpy as np
import pandas as pd

from dynsurv_core.cohort import CENSORED
from dynsurv_core.errors import InputError
from dynsurv_core.intake import names
from dynsurv_core.intake.clock import Clock
from dynsurv_core.intake.events import NOBODY, as_trained, read_events
from dynsurv_core.intake.findings import Ambiguity, counted, examples, quoted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.outcome_columns import OutcomeColumns
from dynsurv_core.intake.outcome_rows import last_visits, one_end, one_event, settled
from dynsurv_core.intake.patients import ID
from dynsurv_core.intake.reshape import TIME
from dynsurv_core.intake.text import flags


def read_outcomes(table: pd.DataFrame, columns: OutcomeColumns, clock: Clock, job: Job) -> pd.DataFrame:
    """`event_time` and `event` by id, both blank where either is unknown."""
    patient, ids = table[ID].cat.codes.to_numpy(int), table[ID].cat.categories
    rows = pd.DataFrame({"patient": patient, "row": table.index, "time": clock.times[TIME]})
    rows["end"] = clock.times[columns.end] if columns.end else np.nan
    if columns.event:
        outcomes = _from_event_column(table, rows, ids, columns, clock, job)
    elif columns.causes:
        outcomes = _from_cause_columns(table, rows, ids, columns, clock, job)
    else:
        outcomes = pd.DataFrame({"event_time": [], "event": []})
    outcomes = outcomes.reindex(range(len(ids))).set_axis(ids).astype({"event_time": float, "event": str})
    censored = outcomes["event"] == CENSORED
    if censored.any() and outcomes["event_time"][censored].isna().all() and outcomes["event_time"].notna().any():
        outcomes.loc[censored, "event_time"] = last_visits(rows, job).reindex(range(len(ids))).set_axis(ids)
    unknown = outcomes.isna().any(axis=1)
    if not (job.like or job.asked.censored or censored.any()) and max(4, 0.1 * len(ids)) < unknown.sum() < len(ids):
        raise InputError(
            f"Only patients with an event have an outcome, unlike {counted(unknown.sum(), 'other')} "
            f"({examples(ids[unknown])}). Learning from them alone would overstate every risk. Give the others "
            f'the outcome "{CENSORED}" and the time of their last contact.'
        )
    if columns.all and unknown.any():
        job.caution(
            f"The outcome or its time is missing for {counted(unknown.sum(), 'patient')} ({examples(ids[unknown])}). "
            "They get risks, but take no part in training or validation."
        )
    return outcomes.mask(unknown, axis=0)


def _from_event_column(
    table: pd.DataFrame, rows: pd.DataFrame, ids: pd.Index, columns: OutcomeColumns, clock: Clock, job: Job
) -> pd.DataFrame:
    rows["event"] = read_events(table, columns, _ever_given(rows, "end"), job).array
    if job.learned["censored"] == (NOBODY,) and not job.asked.censored:
        _censor_blanks(rows, ids, [str(columns.event)], job)
    if not columns.causes:
        return settled(rows, ids, columns, list(table), job)

    event = one_event(rows, ids, job)
    end = one_end(rows, ids, columns.end, job) if columns.end else last_visits(rows, job).where(event == CENSORED)
    causes = event[event != CENSORED].dropna().unique()
    for cause in columns.causes:
        own = [each for each in causes if names.same_cause(cause.name, names.key(each))]
        unnamed = len(columns.causes) == 1 and not own
        when = one_end(rows.assign(end=clock.times[str(cause.time)]), ids, str(cause.time), job)
        matches = event.isin(causes if unnamed and names.means(cause.name, names.DEATH) else own) & when.notna()
        last_contact = not columns.end or names.means(columns.end, names.LAST_CONTACT)
        end = end.mask(matches & (last_contact | end.isna()), when)
    return pd.DataFrame({"event_time": end, "event": event})


def _ever_given(rows: pd.DataFrame, column: str) -> np.ndarray:
    """For each row, whether any row of its patient fills the column."""
    return (np.bincount(rows["patient"], rows[column].notna()) > 0)[rows["patient"]]


def _censor_blanks(rows: pd.DataFrame, ids: pd.Index, headings: list[str], job: Job) -> None:
    """Where only events are written down, a patient whose follow-up ended without one was censored."""
    if (silent := _ever_given(rows, "end") & ~_ever_given(rows, "event")).any():
        job.caution(
            f'Nothing in {quoted(headings)} says "no event", so blanks were read as censored '
            f"({counted(rows['patient'][silent].nunique(), 'patient')}: {examples(ids[rows['patient'][silent]])})."
        )
        rows.loc[silent, "event"] = CENSORED


def _from_cause_columns(
    table: pd.DataFrame, rows: pd.DataFrame, ids: pd.Index, columns: OutcomeColumns, clock: Clock, job: Job
) -> pd.DataFrame:
    """The first cause to happen is the outcome."""
    titles = as_trained(pd.Series([cause.name for cause in columns.causes]), job)
    marks = {each.flag: flags(table[each.flag]) for each in columns.causes if each.flag}
    job.note(f"Each cause has columns of its own ({quoted(columns.all)}); a patient's first is the outcome.")
    if not any(cause.time for cause in columns.causes):
        _read_flags(rows, ids, marks, titles, job)
        return settled(rows, ids, OutcomeColumns(",".join(marks), end=columns.end), list(table), job)

    end = one_end(rows, ids, columns.end, job) if columns.end else pd.Series(np.nan, range(len(ids)))
    entry = rows["time"].groupby(rows["patient"]).min()
    when, happened, known = pd.DataFrame(), pd.DataFrame(), pd.Series(False, end.index)
    for title, cause in zip(titles, columns.causes, strict=True):
        own = one_end(rows.assign(end=clock.times[cause.time]), ids, cause.time, job) if cause.time else end
        flag = pd.Series(marks[cause.flag]).groupby(rows["patient"]).max() if cause.flag else None
        had = own.notna() if flag is None else flag == 1
        if had.any() and (own <= entry)[had].mean() > 0.9 and _may_be_history(title, titles, job):
            job.caution(f'"{cause.time}" precedes the visits, so it was read as history and not as an outcome.')
            continue
        when[title], happened[title] = own, had
        known |= True if flag is None or not (flag == 0).any() else flag.notna()
    if when.empty:
        return pd.DataFrame({"event_time": [], "event": []})
    # A death may well follow the last contact, but after a set end of follow-up the others were no longer watched.
    late = happened & when.gt(end, axis=0)
    if 0 < late.sum(axis=None) < happened.sum(axis=None) / 2 and not names.means(str(columns.end), names.LAST_CONTACT):
        job.caution(
            f'{counted(late.sum(axis=None), "event")} after "{columns.end}" did not count '
            f"({examples(ids[late.any(axis=1)])})."
        )
        happened, when = happened & ~late, when.mask(late)
    event_times, anything = when.where(happened), happened.any(axis=1)
    first = event_times.min(axis=1).mask((happened & when.isna()).any(axis=1))
    if (tied := event_times.eq(first, axis=0).sum(axis=1) > 1).any():
        job.caution(
            f"Two causes share one time for {counted(tied.sum(), 'patient')} ({examples(ids[tied])}). "
            f"The one that comes first among {quoted(titles)} was taken; --event sets that order."
        )
    # A patient is known to be free of every cause only until the first of them stopped being followed.
    censoring = when.min(axis=1).fillna(end)
    if not columns.end and (censoring.isna() & ~anything).any():
        censoring = censoring.fillna(last_visits(rows, job))
    event = event_times.fillna(np.inf).idxmin(axis=1).where(anything, CENSORED).where(known | anything)
    return pd.DataFrame({"event_time": first.where(anything, censoring), "event": event})


def _read_flags(rows: pd.DataFrame, ids: pd.Index, marks: dict, titles: pd.Series, job: Job) -> None:
    """Give each row the `event` whose flag is set."""
    flagged = pd.DataFrame(marks).set_axis(list(titles), axis=1)
    if (both := (flagged == 1).sum(axis=1) > 1).any():
        raise Ambiguity(
            f"More than one of {quoted(marks)} is set for {examples(ids[rows['patient'][both]])}, and no column "
            "says which came first. Which is the outcome?",
            "event",
            marks,
            "Name it with --event, or give each cause a time of its own.",
        )
    events = flagged.fillna(0).idxmax(axis=1).where((flagged == 1).any(axis=1), CENSORED)
    rows["event"] = events.where(flagged.notna().any(axis=1)).astype(str)
    if not (flagged == 0).any(axis=None):
        _censor_blanks(rows, ids, list(marks), job)


def _may_be_history(cause: str, causes: pd.Series, job: Job) -> bool:
    """In a registry of transplants, the date of the transplant is where follow-up starts."""
    if job.like:
        return cause not in job.like.training.events
    deaths = [each for each in causes if names.means(each, names.DEATH)]
    return bool(deaths) and cause not in deaths and not job.asked.event
