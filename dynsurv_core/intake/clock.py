"""Visit times and outcome times, as numbers on one clock."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from dynsurv_core.description import UNKNOWN_UNIT
from dynsurv_core.errors import InputError
from dynsurv_core.intake import names
from dynsurv_core.intake.dates import holds_dates, holds_times_as_dates, read_dates
from dynsurv_core.intake.findings import Ambiguity, counted, examples
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.names import DAYS_IN
from dynsurv_core.intake.numbers import missing_codes, read_numbers
from dynsurv_core.intake.patients import ID
from dynsurv_core.intake.reshape import TIME
from dynsurv_core.intake.stack import FOLLOW_UP


@dataclass(frozen=True)
class Clock:
    times: dict[str, np.ndarray]
    """By column, one number a row. `TIME` is always there."""
    unit: str
    title: str
    origins: pd.Series | None


def read_clock(table: pd.DataFrame, outcome_times: list[str], job: Job) -> Clock:
    headings = {TIME: job.learned["time"], FOLLOW_UP: job.learned.get("event_time")}
    columns = {name: table[name].rename(headings.get(name, name)) for name in (TIME, *outcome_times) if name in table}
    if TIME not in columns and job.remembered.time:
        raise InputError(
            f'The model needs the time of each visit, as in "{job.remembered.time}", which the file lacks. '
            "Add that column, or name another with --time."
        )
    dated = [name for name, column in columns.items() if holds_times_as_dates(column, job)]
    numbers = {name: _numbers(column, table[ID], job) for name, column in columns.items() if name not in dated}
    stated = {name: unit for name, (_, unit) in numbers.items() if unit}
    asked = names.time_unit(job.asked.time_unit) if job.asked.time_unit else None
    trained = job.like.description.time_unit if job.like else UNKNOWN_UNIT
    own = next(iter(stated.values()), None)
    unit = trained if trained != UNKNOWN_UNIT else asked or ("years" if dated and not job.like else own or UNKNOWN_UNIT)
    if dated and unit not in DAYS_IN:
        raise _unit_question("Dates must become numbers in the unit that the model counts in. Which is it?")
    times = {}
    for name, (values, _) in numbers.items():
        given = stated.get(name) or stated.get(TIME) or asked or own
        if name == TIME and not (stated.get(TIME) or asked) and own:
            _require_same_unit(values, numbers[next(iter(stated))][0], str(columns[name].name), own)
        if dated and not given and not np.isnan(values).all():
            raise _unit_question(f'Some times are dates, but "{columns[name].name}" is a number. In which unit?')
        times[name] = _converted(values, given or unit, unit, str(columns[name].name), job)

    origins, title = None, "Age" if names.means(job.learned["time"] or "", "(?:visit_)?age(?:_at_visit)?") else "Time"
    if dated:
        days, zero, title = _dates(table, {name: columns[name] for name in dated}, unit, job)
        times |= {name: (each - zero.to_numpy()) / DAYS_IN[unit] for name, each in days.items()}
        origins = pd.to_datetime((zero.groupby(table[ID].array).first() * 86400).round(), unit="s")
        origins.index = origins.index.astype(str)
        if numbers and TIME in dated:
            _require_one_origin(table, zero, str(columns[next(iter(numbers))].name), job)
            job.caution(f'"{columns[next(iter(numbers))].name}" is no date, and was read as the {title.lower()}.')
    elif job.asked.origin:
        raise InputError("An origin needs visits with dates, but these times are numbers. Leave --origin out.")
    ends = np.fmax.reduce([np.fmax.reduce(times[name]) for name in numbers if name != TIME] or [np.nan])
    if TIME in numbers and not (stated or job.like) and 0 < np.fmax.reduce(times[TIME]) < 0.1 * ends:
        job.caution(
            f"The visits stop at {np.fmax.reduce(times[TIME]):.4g} but the outcomes run to {ends:.4g}. If their units "
            'differ, put each in its heading, as in "time (years)".',
            serious=True,
        )
    if TIME in numbers and trained != UNKNOWN_UNIT and not (asked or own):
        job.note(f"The file names no unit of time, so its times were read as the model's: {trained}.")
    if TIME not in times:
        job.note("No column gives the time of a visit, so each patient has one visit, at time 0.")
    return Clock({TIME: np.zeros(len(table))} | times, unit, title, origins)


def _numbers(column: pd.Series, ids: pd.Series, job: Job) -> tuple[np.ndarray, str | None]:
    """And their unit, if the heading or the cells give one."""
    numbers = read_numbers(column, job)
    units = {names.time_unit(unit) for unit in numbers.units}
    wrong = numbers.stray | numbers.bounded
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(
            f'"{str(column.iloc[row])[:60]}" in "{column.name}", {job.place(column.index[row])}, is neither a number '
            "nor a date. Correct it, or name another column with --time or --event-time."
        )
    if len(units) > 1:
        raise InputError(f'"{column.name}" mixes {" and ".join(sorted(units))}. Give all times in one unit.')
    values = numbers.values
    # Few times, or times that all end together, make an honest 999 look like a code; so only plain ones count.
    highest = np.max(values, initial=0, where=values < 888)
    codes = [code for code in missing_codes(values, []) if code <= -999 or (code > 10 * highest > 0 and code >= 999)]
    if (coded := np.isin(values, codes)).any():
        job.caution(
            f'{codes[0]:g} in "{column.name}" was read as missing in {counted(coded.sum(), "row")} '
            f"({examples(ids[coded])})."
        )
    heading = names.unit_of_time(f"{column.name} {job.units.get(str(column.name), '')}")
    age = "years" if "age" in names.key(str(column.name)).split("_") and not job.asked.time_unit else None
    return np.where(coded, np.nan, values), next(iter(units & DAYS_IN.keys()), heading or age)


def _require_same_unit(visits: np.ndarray, ends: np.ndarray, heading: str, unit: str) -> None:
    """Visits that all fall at the very start of follow-up are more likely counted in a longer unit."""
    if 0 < np.fmax.reduce(visits) < 0.15 * np.fmax.reduce(ends):
        raise _unit_question(f'The time of the outcome is in {unit}. In which unit is "{heading}"?')


def _converted(values: np.ndarray, given: str, unit: str, heading: str, job: Job) -> np.ndarray:
    if given == unit or unit == UNKNOWN_UNIT:
        return values
    if not {given, unit} <= DAYS_IN.keys():
        raise _unit_question(f'"{heading}" is in {given}, which cannot be converted to {unit}. Which unit is meant?')
    job.note(f'"{heading}" was converted from {given} to {unit}.')
    return values * DAYS_IN[given] / DAYS_IN[unit]


def _dates(
    table: pd.DataFrame, columns: dict[str, pd.Series], unit: str, job: Job
) -> tuple[dict[str, np.ndarray], pd.Series, str]:
    """Days by column, each row's day zero, and what the clock then measures."""
    wanted = job.asked.origin or job.remembered.origin
    origin = next(iter(names.named(wanted, table)), None)
    if origin in columns:
        raise InputError(f'"{origin}" is the date of the outcome, so time cannot count from it. Name another --origin.')
    if wanted and not origin and wanted != job.learned["time"]:
        raise InputError(f'The model counts time from "{wanted}", which the file lacks. Add that column.')
    if not origin and (TIME not in columns or (not wanted and _starts_before_visits(job))):
        choices = [name for name in table if name not in columns and name != ID and holds_dates(table[name], name)]
        why = "the model's clock does not start at the first visit" if TIME in columns else "no visit does"
        raise Ambiguity(
            f'"{next(iter(columns.values())).name}" holds dates, but {why}. Time counts from which date?',
            "origin",
            choices,
            "Name its column with --origin, or give all times as numbers.",
        )
    read = read_dates(columns | ({origin: table[origin]} if origin else {}), job, time_of_day=DAYS_IN[unit] < 1)
    days = {name: read[name] for name in columns}
    by_patient = pd.Series(read[origin] if origin else days[TIME]).groupby(table[ID].array)
    zero = by_patient.transform("min")
    if not origin:
        return days, zero, "Time since the first visit"

    ids, birth = table[ID].reset_index(drop=True), names.means(origin, names.BIRTH)
    if (two := zero < by_patient.transform("max")).any():
        raise InputError(f'"{origin}" has two dates for {examples(ids[two])}. Give each patient one.')
    if birth and TIME in days and (unborn := days[TIME] < zero).any():
        raise InputError(f'"{origin}" is after a visit for {examples(ids[unborn])}. Write its years with four digits.')
    if zero.isna().any():
        job.caution(f'"{origin}" is empty for {examples(ids[zero.isna()])}, whose visits therefore have no time.')
    job.learned["origin"] = origin
    return days, zero, "Age" if birth else f"Time since {(names.timed_subject(origin) or origin).replace('_', ' ')}"


def _require_one_origin(table: pd.DataFrame, first_visits: pd.Series, heading: str, job: Job) -> None:
    """A length of follow-up may count from a date of enrolment or diagnosis as well as from the first visit."""
    if job.like or job.asked.origin:
        return
    entries = {
        each: table[each] for each in names.best([names.ENTRY], job.free(table)) if holds_dates(table[each], each)
    }
    days = read_dates(entries, job, time_of_day=False)
    if earlier := [each for each in entries if (first_visits - days[each]).median() > 1]:
        raise Ambiguity(
            f'Does "{heading}" count from "{earlier[0]}" or from the first visit?',
            "origin",
            [*earlier, job.learned["time"]],
            f'Say which with --origin "{earlier[0]}" or --origin "{job.learned["time"]}".',
        )


def _starts_before_visits(job: Job) -> bool:
    """As age does, or the time since diagnosis."""
    if not job.like:
        return False
    times = job.like.training.visit_times
    return job.like.description.clock == "Age" or times[0] > 0.05 * times[100]


def _unit_question(question: str) -> Ambiguity:
    return Ambiguity(question, "time_unit", reversed(DAYS_IN), f"Give --time-unit, one of {', '.join(DAYS_IN)}.")
