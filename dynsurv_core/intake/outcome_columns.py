"""Which columns hold the outcome."""

import re
from dataclasses import dataclass

import numpy as np
import pandas as pd

from dynsurv_core.intake import names
from dynsurv_core.intake.dates import holds_dates
from dynsurv_core.intake.findings import Ambiguity, quoted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.patients import ID
from dynsurv_core.intake.reshape import TIME
from dynsurv_core.intake.stack import FOLLOW_UP
from dynsurv_core.intake.text import flags, words


@dataclass(frozen=True)
class CauseColumns:
    """A cause with a flag of its own, a time of its own, or both."""

    name: str
    flag: str | None
    time: str | None


@dataclass(frozen=True)
class OutcomeColumns:
    event: str | None = None
    """One column that tells all outcomes apart."""
    description: str | None = None
    """The cause, where `event` only says who was censored."""
    end: str | None = None
    causes: tuple[CauseColumns, ...] = ()

    @property
    def times(self) -> list[str]:
        return list(filter(None, dict.fromkeys([self.end, *(cause.time for cause in self.causes)])))

    @property
    def all(self) -> list[str]:
        return list(filter(None, [self.event, self.description, *self.times, *(each.flag for each in self.causes)]))


def find_outcome_columns(table: pd.DataFrame, job: Job) -> OutcomeColumns:
    origin = names.named(job.asked.origin or job.remembered.origin, table)
    free = [heading for heading in job.free(table) if heading not in origin and table[heading].notna().any()]
    asked = names.named(job.asked.event, table)
    events = asked or names.named(job.remembered.event, free) or _likely_event(table, free)
    end = _end(table, [heading for heading in free if heading not in events], events, job)
    others = [heading for heading in free if heading != end]
    if len(events) == 1 and not _is_cause(table, events[0]):
        description = _description(table, events[0], others, job)
        dated = not end or names.means(end, names.LAST_CONTACT) or table[end].isna().any()
        causes = [cause for cause in _causes(table, others, []) if cause.time and not cause.flag] if dated else []
        found = OutcomeColumns(events[0], description, end, tuple(_alike(table, causes, end, job)))
        if not (found.times or job.like):
            _ask_for_end(table, found, others)
    elif causes := _causes(table, others, events):
        found = OutcomeColumns(end=end, causes=tuple(causes))
    elif end and not job.like and (job.asked.event_time or not names.means(end, names.LAST_CONTACT)):
        choices = names.from_files(others)
        raise Ambiguity(
            f'"{end}" gives the end of follow-up. Which column says how it ended?',
            "event",
            choices,
            f'Name it with --event, or leave outcomes out with --drop "{end}". The columns are {quoted(choices, 15)}.',
        )
    else:
        return OutcomeColumns()
    job.learned["event"] = found.event or ",".join(str(cause.flag or cause.time) for cause in found.causes)
    if end != FOLLOW_UP:
        job.learned["event_time"] = end
    return found


def _likely_event(table: pd.DataFrame, free: list[str]) -> list[str]:
    """By its heading, unless the flags of causes say more than it does, or show that it is no outcome."""
    if not (events := names.best(names.EVENT, free)):
        return []
    event = _only(names.best([names.CENSOR_FLAG], events) or events, "event", "the outcome")
    marks = {name: flags(table[name]) for name in free if names.means(_cause_name(name), names.CAUSE)}
    had = pd.DataFrame({name: each for name, each in marks.items() if each is not None}, table.index)
    if had.empty:
        return [event]
    had = had.groupby(table[ID].array).max() == 1
    states = words(table[event]).groupby(table[ID].array).last()
    deaths = [name for name in had if names.means(_cause_name(name), names.DEATH)]
    # Such as smoking or performance status, under whose values there are both the living and the dead.
    if deaths and names.means(event, "status") and (had[deaths[0]].groupby(states).nunique() == 2).mean() > 0.6:
        return []
    if had.shape[1] == 1 or (happened := flags(table[event])) is None:
        return [event]
    their_sum = pd.Series(happened).groupby(table[ID].array).max().eq(1) == had.sum(axis=1)
    return [] if their_sum.all() else [event]


def _description(table: pd.DataFrame, event: str, free: list[str], job: Job) -> str | None:
    """The column that names the causes, beside one that only says who had an event."""
    if names.means(event, f"{names.CENSOR_FLAG}|{names.UNCLEAR_FLAG}"):
        return names.first([names.EVENT_DESCRIPTION, "event|outcome|event_type"], free)
    heading = names.first([names.EVENT_DESCRIPTION, "outcome|(?:event|outcome)_type"], free)
    if not heading or (happened := flags(table[event])) is None:
        return None
    described = words(table[heading])
    causes, others = (set(described[happened == value].dropna()) for value in (1, 0))
    if job.like:
        return heading if causes & set(job.like.training.events) - {"1"} else None
    return heading if len(causes) > 1 and not causes & others else None


def _ask_for_end(table: pd.DataFrame, columns: OutcomeColumns, free: list[str]) -> None:
    """A column that is filled on just the rows that give the outcome may well be its time."""
    given = table[columns.event].notna()
    beside = [name for name in names.from_files(free) if name not in columns.all and table[name].notna().equals(given)]
    if beside and not given.all():
        raise Ambiguity(
            f'"{columns.event}" says how follow-up ended. Which column says when?',
            "event_time",
            beside,
            f"Name it with --event-time or, if none of {quoted(beside)} does, leave those out with --drop.",
        )


def _cause_name(heading: str) -> str:
    return re.sub("^(?:event|flag)_|_(?:flag|status|event|yn)$", "", names.stem(heading))


def _end(table: pd.DataFrame, free: list[str], events: list[str], job: Job) -> str | None:
    if FOLLOW_UP in table:
        return FOLLOW_UP
    if given := names.named(job.asked.event_time, table) or names.named(job.remembered.event_time, free):
        return given[0]
    if names.best(["cnsr"], events) and (value := names.first(["aval"], free)):
        both = names.first(["adt"], free)
        return both if both and _dated_visits(table, job) else value
    # "censored" is a flag and "censoring_date" a time.
    timed = [each for each in free if names.first(names.EVENT_TIME, [each]) and not names.first(names.EVENT, [each])]
    alike = [each for each in timed if holds_dates(table[each], each) == _dated_visits(table, job)]
    found = names.best(names.EVENT_TIME, alike or timed)
    return _only(found, "event_time", "the time of the event or of the last contact") if found else None


def _dated_visits(table: pd.DataFrame, job: Job) -> bool:
    return TIME in table and holds_dates(table[TIME], job.learned["time"])


def _alike(table: pd.DataFrame, causes: list[CauseColumns], end: str | None, job: Job) -> list[CauseColumns]:
    """Those whose time is written as the end of follow-up is: a date, or a number."""
    dated = holds_dates(table[end], end) if end else _dated_visits(table, job)
    return [cause for cause in causes if cause.time and holds_dates(table[cause.time], cause.time) == dated]


def _is_cause(table: pd.DataFrame, heading: str) -> bool:
    if names.means(heading, names.CAUSE) and flags(table[heading]) is not None:
        return True
    return bool(names.timed_subject(heading)) and holds_dates(table[heading], heading)


def _causes(table: pd.DataFrame, free: list[str], given: list[str]) -> list[CauseColumns]:
    """Without names from the user, one cause at least must be called by a word such as death or transplant."""
    subjects = {heading: subject for heading in free if (subject := names.timed_subject(heading))}
    causes: list[CauseColumns] = []
    for heading in given or free:
        name = _cause_name(heading)
        time = next((each for each, of in subjects.items() if each != heading and names.same_cause(of, name)), None)
        sure = bool(given) or names.means(name, names.CAUSE)
        flag = flags(table[heading]) if (sure or time) and heading not in subjects else None
        # Those without a cause are timed too, at their last contact; a diagnosis and its date are not.
        if flag is not None and (sure or (time and _timed_without_event(table, flag, time))):
            causes.append(CauseColumns(name, heading, time))
    paired = [cause.time for cause in causes]
    for heading, subject in subjects.items():
        if heading not in paired and (heading in given if given else names.means(subject, names.CAUSE)):
            causes.append(CauseColumns(subject, None, heading))
    if unusable := [each for each in given if not any(each in (cause.flag, cause.time) for cause in causes)]:
        raise Ambiguity(
            f"{quoted(unusable)} is neither a yes-or-no flag nor a cause's date. Which column holds the outcome?",
            "event",
            names.from_files(table),
            "Give --event one column of outcomes, or several with one flag a cause.",
        )
    return causes if given or any(names.means(cause.name, names.CAUSE) for cause in causes) else []


def _timed_without_event(table: pd.DataFrame, flag: np.ndarray, time: str) -> bool:
    spared = table[ID][flag == 0].unique()
    timed = words(table[time])[table[ID].isin(spared)].dropna()
    return len(timed) > 0.9 * len(spared) > 0 and (len(timed) < 5 or timed.nunique() > 1 or timed.iloc[0] != "0")


def _only(found: list[str], field: str, what: str) -> str:
    if len(found) > 1:
        flag = f"--{field.replace('_', '-')}"
        raise Ambiguity(f"Which of {quoted(found)} holds {what}?", field, found, f"Name it with {flag}.")
    return found[0]
