"""Tables of one row a result, or of one row a patient, to one row a visit."""

import re
from collections import defaultdict

import numpy as np
import pandas as pd

from dynsurv_core.errors import InputError
from dynsurv_core.intake import names
from dynsurv_core.intake.findings import Level, counted, quoted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.limits import check_shape
from dynsurv_core.intake.patients import ID
from dynsurv_core.intake.sources import table_name
from dynsurv_core.intake.text import distinct, plain, spellings, spread, tally, words

TIME = " time"
_ABOUT_A_RESULT = (
    "(?:result_|test_)?(?:status|flag|comments?)|abnormal(?:_flag)?|(?:ref|reference|normal)_.+|range|comparator|operator|.*(?:loinc|_code)|"
    "(?:lb|vs|qs)(?!dtc|dy)[a-z]{3,6}|param[a-z]*|aval[cu]|base|chg|pchg|ablfl|anl\\d+fl|[ab]nr(?:ind|lo|hi)|dtype"
)
_VISIT = "(?:v|t|w|visit|wave|fu|fup|follow[ _-]?up|exam|round|tp)[ _]?"
_BASELINE = "(?P<baseline>baseline|base|bl)"
_UNIT = r"(?P<unit> ?[(\[].*)?"
_NUMBERED = (
    (
        rf"(?P<stem>.+?)(?P<joint>[ _.\-]*[ _.\-(\[](?:{_VISIT})?)(?:(?P<visit>\d{{1,4}})|{_BASELINE})[)\]]?{_UNIT}",
        rf"(?P<stem>.*?\D)(?P<joint>)(?P<visit>\d{{1,4}}){_UNIT}",
    ),
    (rf"(?:(?P<joint>{_VISIT}|)(?P<visit>\d{{1,4}})[ _.\-]*|{_BASELINE}[ _.\-]+)(?P<stem>[^\W\d].*)(?P<unit>)",),
)
"""A table numbers its visits after the covariate or before it."""
_SPAN = "d|days?|w|wks?|weeks?|m|mo|months?|y|yrs?|years?"
_TIMED = rf"(.+?)[ _.\-]+(?:(\d+)[ _]?({_SPAN})|({_SPAN})[ _]?(\d+)|baseline|bl)"

Families = dict[str, dict[float, str]]
"""By covariate and then by visit, the heading."""


def result_columns(table: pd.DataFrame, job: Job) -> tuple[str, str] | None:
    """The columns with the name of a test and with its result, in a table of one row a result."""
    free = job.free(table)
    test, result = names.first(names.TEST, free), names.first(names.RESULT, free)
    if not (test and result) or names.first([names.CENSOR_FLAG], free):
        return None
    return None if words(table[test]).cat.categories.str.fullmatch(r"-?\d*[.,]\d+").any() else (test, result)


def unnamed_result_columns(table: pd.DataFrame, job: Job) -> tuple[str, str] | None:
    """The same under any headings: of the columns that differ within a visit, one holds names and one numbers."""
    rows = table[table[ID].isin(table[ID].iloc[:: max(len(table) // 30, 1)])].head(5000)
    free = names.from_files(job.free(table))
    if job.like and not set(job.changing) & set(table):
        roles = ",".join(filter(None, [job.remembered.event, job.remembered.event_time, job.remembered.origin]))
        cells = {each: words(rows[each]) for each in free if each not in names.named(roles, free)}
        needed = set(map(names.key, job.needed))
        tests = [each for each in cells if needed & set(map(names.key, cells[each].cat.categories))]
    elif rows.duplicated([ID, TIME]).mean() > 0.3:
        visit = rows.groupby([ID, TIME], dropna=False).ngroup()
        cells = {each: words(rows[each]) for each in free if (rows[each].groupby(visit).nunique() > 1).mean() > 0.2}
        tests = [each for each in cells if cells[each].str.match(r"[^\W\d]").eq(True).mean() > 0.9]
        tests = [each for each in tests if rows.duplicated([ID, TIME, each]).mean() < 0.05]
        tests = [each for each in tests if 3 * cells[each].nunique() <= len(rows)]
    else:
        return None
    results = [each for each in cells if cells[each].str.fullmatch(r"[-<> ]*[\d.,]+").eq(True).mean() > 0.5]
    return (tests[0], results[0]) if tests and len(results) == 1 else None


def spread_results(table: pd.DataFrame, test: str, result: str, job: Job) -> pd.DataFrame:
    """One column a test. A test repeated at one time gets a further row, which is merged like any other."""
    name = table_name(table, job)
    codes, text = distinct(table[test])
    tests, titles = pd.factorize(spellings(text, tally(codes, len(text)), text.str.lower()).mask(text == ""))
    test_of_row = spread(tests, codes, -1)
    if nameless := int((table[result].notna() & (test_of_row < 0)).sum()):
        job.caution(f'{counted(nameless, "result")} of {name} with nothing under "{test}" left out.')
    if unit := names.first(names.RESULT_UNIT, list(table)):
        _read_units(pd.DataFrame({"test": test_of_row, "unit": words(table[unit])}), titles, job)

    keys = [column for column in (ID, TIME) if column in table]
    visit = table.groupby(keys, dropna=False, sort=False).ngroup()
    about = "|".join([_ABOUT_A_RESULT, *names.TEST, *names.RESULT, *names.RESULT_UNIT])
    for column in table.columns.drop([*keys, test, result]):
        outcome = names.means(column, "status") and not words(table[column]).str.lower().eq("final").any()
        if (names.means(column, about) and not outcome) or (table[column].groupby(visit).nunique() > 1).mean() > 0.2:
            if column != unit:
                job.leave_out(column, "it describes single results, not visits", Level.NOTE, keepable=False)
        else:
            keys.append(column)
    if clash := set(titles) & set(keys):
        raise InputError(f"{name} has both a test and a column called {quoted(sorted(clash))}. Rename one.")
    visit = table.groupby(keys, dropna=False, sort=False).ngroup()
    repeat = visit.groupby([visit, test_of_row]).cumcount()
    row = pd.factorize(visit * (repeat.max() + 1) + repeat)[0]
    firsts = np.unique(row, return_index=True)[1]
    check_shape(f"{name}, with a column for each test,", len(firsts), len(titles) + len(keys))
    visits, results = table[keys].take(firsts), {}
    for number, positions in pd.Series(test_of_row).groupby(test_of_row).indices.items():
        if number >= 0:
            source = np.full(len(firsts), -1)
            source[row[positions]] = positions
            results[titles[number]] = table[result].array.take(source, allow_fill=True)
    job.note(f'{name} has one row a result; "{test}" gave {counted(len(titles), "covariate")}.')
    return pd.concat([visits, pd.DataFrame(results, visits.index)], axis=1)


def gather_visits(table: pd.DataFrame, job: Job) -> pd.DataFrame:
    """Columns such as time_1, bilirubin_1, time_2, bilirubin_2 become rows. Any other table is returned as it is."""
    headings = [heading for heading in table if heading != ID and heading not in job.needed]
    if names.named(job.asked.time, headings) or not table[ID].is_unique:
        return table
    families, clock = _numbered(headings, job), None
    if not families and not names.best(names.TIME[:2], headings):
        families, clock = _timed(headings, job)
    if not families:
        return table
    if clash := set(families) & set(table):
        raise InputError(
            f"{table_name(table, job)} has {quoted(sorted(clash))} both with and without a visit's number. "
            "Give the plain column a number, or another name."
        )
    visits = []
    for visit in sorted({visit for family in families.values() for visit in family}):
        cells = pd.DataFrame({stem: plain(table[each[visit]]) for stem, each in families.items() if visit in each})
        held = cells.apply(lambda column: words(column).notna()).any(axis=1)
        visits.append(cells.assign(**{ID: table[ID]}, **({clock: float(visit)} if clock else {}))[held])
    report = job.caution if clock else job.note
    report(f"{table_name(table, job)} has one row a patient; the columns of {quoted(families)} were read as visits.")
    rest = table.drop(columns=[heading for family in families.values() for heading in family.values()])
    check_shape(table_name(table, job), sum(map(len, visits)), rest.shape[1] + len(families))
    return pd.concat([rest, *visits])


def _numbered(headings: list[str], job: Job) -> Families:
    """Numbers mean visits only where the visit's time carries them too: feature1 to feature12 are twelve covariates."""
    for patterns in _NUMBERED:
        families: Families = defaultdict(dict)
        joints = {}
        for heading in headings:
            if parts := next(filter(None, (re.fullmatch(each, heading, re.IGNORECASE) for each in patterns)), None):
                stem = parts["stem"] + (parts["unit"] or "")
                families[stem][int(parts["visit"] or -1)] = heading
                if parts["visit"]:
                    joints[stem] = parts["joint"]
        families = {stem: family for stem, family in families.items() if stem in joints or job.like}
        given = names.named(job.asked.time or job.remembered.time, families)
        clock = next(iter(given or names.best([*names.TIME, "visit"], list(families))), None)
        # T1 and T2 are more often scans or stages than times.
        if clock and (given or len(families[clock]) > (2 if names.stem(clock) == "t" else 1)):
            job.learned["time"] = clock
            alike = [stem for stem in joints if joints[stem] == joints.get(clock)]
            _require_times({stem: families[stem] for stem in alike}, families[clock])
            return {
                stem: family
                for stem, family in families.items()
                if family.keys() <= families[clock].keys()
                and (len(family) > 1 or stem == clock or stem in job.needed or (stem in alike and joints[stem]))
            }
    return {}


def _require_times(families: Families, times: dict[float, str]) -> None:
    """Were they left as covariates, the results of later visits would be known from the start."""
    for family in families.values():
        untimed = [heading for visit, heading in family.items() if visit not in times]
        if len(untimed) == 1 and len(family) > 2:
            raise InputError(
                f'No column gives the time of "{untimed[0]}", as "{next(iter(times.values()))}" does for its visit. '
                "Add one, or remove the columns of that visit."
            )


def _timed(headings: list[str], job: Job) -> tuple[Families, str | None]:
    """Headings such as bilirubin_baseline and bilirubin_6m carry their own time; also the name of that time."""
    families: Families = defaultdict(dict)
    units = set()
    for heading in headings:
        if parts := re.fullmatch(_TIMED, heading, re.IGNORECASE):
            number, unit = parts[2] or parts[5], parts[3] or parts[4]
            days = float(number) * names.DAYS_IN[names.time_unit(unit)] if unit else 0
            families[parts[1]][days] = heading
            units |= {(parts[1], names.time_unit(unit))} if unit else set()
    repeated = {stem: family for stem, family in families.items() if len(family) > 1 or stem in job.needed}
    if not repeated:
        return {}, None
    unit = min((unit for stem, unit in units if stem in repeated), key=names.DAYS_IN.__getitem__, default="days")
    in_unit = {
        stem: {round(days / names.DAYS_IN[unit], 9): heading for days, heading in family.items()}
        for stem, family in repeated.items()
    }
    return in_unit, f"visit time ({unit})"


def _read_units(pairs: pd.DataFrame, titles: pd.Index, job: Job) -> None:
    for number, units in pairs[pairs["test"] >= 0].dropna().drop_duplicates().groupby("test")["unit"]:
        test = titles[number]
        spelt = {names.key(unit).replace("μ", "u") for unit in units}
        if len(spelt) > 1 and not (job.drops(test) or job.keeps(test) or (job.like and test not in job.needed)):
            raise mixed_units(test, list(units))
        job.units[test] = units.iloc[0]


def mixed_units(column: str, units: list[str]) -> InputError:
    return InputError(
        f'"{column}" is given in more than one unit: {quoted(units)}. Convert it to one, leave it out with --drop, '
        "or use --keep if these are spellings of one unit."
    )
