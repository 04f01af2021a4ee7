"""All tables as one, in which a row with a time is a visit and a row without one speaks of the patient."""

import pandas as pd

from dynsurv_core.description import Covariate
from dynsurv_core.errors import InputError
from dynsurv_core.intake import names
from dynsurv_core.intake.dates import holds_dates
from dynsurv_core.intake.findings import Ambiguity, quoted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.limits import check_shape
from dynsurv_core.intake.patients import ID
from dynsurv_core.intake.reshape import TIME, gather_visits, result_columns, spread_results, unnamed_result_columns
from dynsurv_core.intake.sources import table_name
from dynsurv_core.intake.text import plain, words

FOLLOW_UP = " follow-up"
"""A column that is called "time" but holds the time of the outcome, as in R's `survival` package."""


def stack(tables: list[pd.DataFrame], job: Job) -> pd.DataFrame:
    tables = [_as_needed(gather_visits(table, job), job) for table in tables]
    headings = [heading for table in tables for heading in table]
    for role in ("time", "event_time", "event", "origin"):
        names.require_named(f"--{role.replace('_', '-')}", getattr(job.asked, role), headings)
    _require_overlap(tables, job)
    parts, times, unmeasured = [], [], False
    for table in tables:
        timeless = _of_patients(table, [other for other in tables if other is not table], job)
        table = _with_follow_up(table, job)
        results = result_columns(table.drop(columns=names.named(job.asked.time, table)), job)
        if not timeless and (time := _time_column(table, job, alone=len(tables) == 1, results=bool(results))):
            times.append(time)
            table = table.rename(columns={time: TIME})
            results = results or unnamed_result_columns(table, job)
        if results:
            table, unmeasured = _as_needed(spread_results(table, *results, job), job), True
        parts.append(table)
    if len({names.unit_of_time(time) for time in times} - {None}) > 1:
        raise InputError(f"The visit times {quoted(times)} are in different units. Convert them to one.")
    job.learned["time"] = ",".join(dict.fromkeys(times)) or None
    table = _concatenated(parts) if len(parts) > 1 else parts[0]
    # Where each result has a row, a test that was never done has no row and so no column.
    absent = [name for name in job.needed if name not in table and _measured(name, job)] if unmeasured else []
    return table.reindex(columns=[*table, *absent]) if len(absent) < len(job.needed) else table


def _measured(name: str, job: Job) -> bool:
    """Unlike sex, which comes from a file of patients that may have been forgotten."""
    trained = job.like.training.covariates[name] if job.like else None
    return bool(trained and (trained.changing or trained.blank_share))


def _as_needed(table: pd.DataFrame, job: Job) -> pd.DataFrame:
    """Spell the headings as the model does, and remember the units that they gave."""
    others = [heading for heading in table if heading not in job.needed]
    alike = {name: names.named(name, others) for name in job.needed if name not in table}
    spelt = {found[0]: name for name, found in alike.items() if len(found) == 1}
    for heading, name in spelt.items():
        if unit := Covariate.named(heading, "numeric").unit or job.units.get(heading):
            job.units[name] = unit
    return table.rename(columns=spelt)


def _of_patients(table: pd.DataFrame, others: list[pd.DataFrame], job: Job) -> bool:
    """Whether the dates in a table of outcomes are no visits. One at the last contact would give the outcome away."""
    headings = list(table)
    if others and names.best(["cnsr"], headings) and (value := names.first(["aval"], headings)):
        _read_endpoint(table, value, job)
        return True
    if not others or names.named(job.asked.time, table) or names.best(names.TIME[:1], headings):
        return False
    theirs = [heading for other in others for heading in other if heading != ID]
    if set(theirs) & set(headings) or not table[ID].is_unique:
        return False
    if names.named(job.remembered.time, theirs):
        return not (names.named(job.remembered.time, headings) or set(job.changing) & set(headings))
    outcome = names.named(job.asked.event, table) or names.best([*names.EVENT, names.CAUSE], headings)
    return bool(outcome) and not all(other[ID].is_unique for other in others)


def _read_endpoint(table: pd.DataFrame, value: str, job: Job) -> None:
    """CDISC's table of times to events says in its rows which endpoint each is, and in what unit."""
    for pattern, what in (("paramcd", "endpoint"), ("avalu", "unit of time")):
        heading = names.first([pattern], list(table))
        found = words(table[heading]).cat.categories if heading else []
        if len(found) > 1:
            raise InputError(f"{table_name(table, job)} has more than one {what}: {quoted(found)}. Keep one.")
        if len(found) and pattern == "avalu":
            job.units[value] = found[0]


def _with_follow_up(table: pd.DataFrame, job: Job) -> pd.DataFrame:
    """A "time" that never changes, beside an outcome that has no other time, is the outcome's."""
    free = job.free(table)
    time = names.first(["time", "years|days|months|weeks|date|t"], free)
    outcome = names.named(job.asked.event, table) or names.best([*names.EVENT, names.CAUSE], free)
    if not time or time in names.named(job.asked.time, table) or job.asked.event_time:
        return table
    if names.best(names.EVENT_TIME, free) or any(_times_a_cause(heading) for heading in free):
        return table
    was_visit, was_end = (names.named(each, [time]) for each in (job.remembered.time, job.remembered.event_time))
    if not ((outcome if bool(was_visit) == bool(was_end) else was_end) and _one_a_patient(table, [time])):
        return table
    job.learned["event_time"] = time
    return table.rename(columns={time: FOLLOW_UP})


def _times_a_cause(heading: str) -> bool:
    return names.means(names.timed_subject(heading) or "", names.CAUSE)


def _time_column(table: pd.DataFrame, job: Job, alone: bool, results: bool) -> str | None:
    if given := names.named(job.asked.time, table):
        return given[0]
    taken = [heading for role in ("event_time", "event") for heading in names.named(getattr(job.asked, role), table)]
    free = [heading for heading in job.free(table) if heading not in taken]
    if given := names.named(job.learned.get("time") or job.remembered.time, free):
        return given[0]
    single = table[ID].is_unique
    found = names.best(names.TIME[:3] if single and not (alone and job.remembered.time) else names.TIME, free)
    dated = [name for name in free if names.first(names.TIME[:3], [name]) and holds_dates(table[name], name)]
    if found and dated and plain(table[found[0]].head(50)).str.fullmatch(r"\d\d?:\d\d.*").any():
        found = dated  # "time" is the time of day.
    if not found and alone and single:
        found = [name for name in names.best([names.ENTRY], free) if holds_dates(table[name], name)]
    if not found and not single:
        found = [name for name in names.best([names.START], free) if not _one_a_patient(table, [name])]
    if not found and names.best(["age_at_(?:event|exit|end|outcome)|(?:event|exit|end)_age"], free):
        found = names.best(["age_at_visit|visit_age", "age"], free) if alone or not single else []
    if len(found) == 1:
        return found[0]
    if not found and (single or _only_outcomes(table, job) or (not results and _one_a_patient(table, free))):
        return None
    choices = found or names.from_files(table)
    raise Ambiguity(
        f"Which column of {table_name(table, job)} gives the time or date of each visit?",
        "time",
        choices,
        f"Name it with --time; the {'candidates' if found else 'columns'} are {quoted(choices, 15)}.",
    )


def _only_outcomes(table: pd.DataFrame, job: Job) -> bool:
    """A patient's second row in a table of outcomes is a second outcome, and is refused as such."""
    return (
        len(job.tables) > 1
        and bool(names.best(names.EVENT[:2], list(table)))
        and not table[ID].duplicated().mean() > 0.5
    )


def _one_a_patient(table: pd.DataFrame, columns: list[str]) -> bool:
    return all(table[[ID, column]].dropna().drop_duplicates()[ID].is_unique for column in set(columns) - {ID})


def _require_overlap(tables: list[pd.DataFrame], job: Job) -> None:
    """Files with the same columns may hold different patients; a file that adds columns must add them to someone."""
    ids = [pd.Index(table[ID].unique()) for table in tables]
    for table, own in zip(tables, ids, strict=True):
        others = [(other, theirs) for other, theirs in zip(tables, ids, strict=True) if other is not table]
        keys = set(map(names.key, table))
        if others and not any(
            2 * len(keys & set(map(names.key, other))) > len(keys) + 2 or own.isin(theirs).any()
            for other, theirs in others
        ):
            raise InputError(
                f"No patient of {table_name(table, job)} is in the other files: its ids look like {quoted(own[:2])} "
                f"and theirs like {quoted(others[0][1][:2])}. Use the same ids, or name the columns with --id."
            )


def _concatenated(tables: list[pd.DataFrame]) -> pd.DataFrame:
    spelling: dict[str, str] = {}
    for number, table in enumerate(tables):
        known = {heading: spelling.get(heading.casefold(), heading) for heading in table}
        tables[number] = table.rename(columns={old: new for old, new in known.items() if new not in table})
        spelling = {heading.casefold(): heading for heading in tables[number]} | spelling
    check_shape("The files together", sum(map(len, tables)), len(spelling))
    text = {heading for table in tables for heading in table if table[heading].dtype == "str"}
    for table in tables:
        for heading in text & set(table):
            table[heading] = table[heading] if table[heading].dtype == "str" else plain(table[heading])
    return pd.concat(tables)
