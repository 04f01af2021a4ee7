"""Which column names the patient, and which rows belong to none."""

import pandas as pd

from dynsurv_core.errors import InputError
from dynsurv_core.intake import names
from dynsurv_core.intake.findings import Ambiguity, counted, examples, quoted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.sources import table_name
from dynsurv_core.intake.text import is_missing, plain

ID = " id"
"""Headings are trimmed, so the columns that intake adds cannot collide with them."""
_SUMMARY = r"(?:grand |sub)?totals?:?|sum|mean|average|median|n/a|null|nan|#n/a|[.?]|-+"


def identify(tables: list[pd.DataFrame], job: Job) -> list[pd.DataFrame]:
    """Give each table the column `ID`. A workbook's sheets of notes are set aside."""
    names.require_named("--id", job.asked.id, [heading for table in tables for heading in table])
    choices = [_candidates(table, job) for table in tables]
    shared = [each[0] for each in choices if each and all(each[0] in table for table in tables)]
    shared = [heading for heading in shared if names.stem(heading) != "id" and not job.asked.id]
    found: list[tuple[str, pd.DataFrame]] = []
    for table, candidates in zip(tables, choices, strict=True):
        name = table_name(table, job)
        if not candidates and ", sheet " in name and any(choices):
            job.note(f"{name} has no column of patients, and was not read.")
        elif len(candidates) == 1 or (candidates and _interchangeable(table[candidates])):
            heading = (shared or candidates)[0]
            found.append((heading, _with_ids(table, heading, job)))
        else:
            raise Ambiguity(
                f"Which column of {name} names the patient?",
                "id",
                candidates or table,
                f"Name it with --id; the {'candidates' if candidates else 'columns'} are "
                f"{quoted(candidates or table, 15)}.",
            )
    job.learned["id"] = ",".join(dict.fromkeys(heading for heading, _ in found))
    return _matched([table for _, table in found], job)


def _candidates(table: pd.DataFrame, job: Job) -> list[str]:
    given = names.named(job.asked.id, table) or names.named(job.remembered.id, table)
    free = job.free(table)
    found = names.best(names.ID, free)
    if not given and names.best(["id"], found) and table[found[0]].is_unique and names.best(names.TIME, free):
        # "id" numbers the rows if another column names the same patient on several of them.
        others = [name for tier in (names.ID[3], names.ID[-1]) for name in names.best([tier], free)]
        found = [name for name in others if 1 < table[name].nunique() < 0.9 * table[name].count()] or found
    return given[:1] or found


def _interchangeable(columns: pd.DataFrame) -> bool:
    return bool((columns.nunique() == len(columns.drop_duplicates())).all())


def _with_ids(table: pd.DataFrame, heading: str, job: Job) -> pd.DataFrame:
    name, ids = table_name(table, job), plain(table[heading])
    table = table.drop(columns=heading)
    each = ids.dropna().drop_duplicates()
    if (rounded := each.str.fullmatch(r"\d[.,]\d+[eE]\+\d+")).any():
        raise InputError(
            f'The id "{each[rounded].iloc[0]}" in {name} was rounded by a spreadsheet, so different patients may now '
            "share it. Export the ids again, as text."
        )
    if len(each) and each.str.fullmatch(r"\d+[.,]0+").all():
        ids = ids.str.replace(r"[.,]0+$", "", regex=True)
    notes = ids.isin([heading, *each[each.str.lower().str.fullmatch(_SUMMARY)]])
    sentences = each[each.str.contains(" ") | each.str.startswith("#")]
    if len(sentences) < len(each):
        notes[sentences.index] |= table.loc[sentences.index].isna().all(axis=1)
    blank = ids.isna()
    if blank.any():
        cells = table[blank].apply(lambda column: plain(column).fillna("").pipe(is_missing))
        empty = cells.all(axis=1).reindex(table.index, fill_value=False).astype(bool)
        blank, table, ids, notes = (part[~empty] for part in (blank, table, ids, notes))
    if blank.mean() > 0.3 and not blank.iloc[0] and len(each) == (~blank).sum():
        job.caution(
            f"{name} names each patient once, so {counted(blank.sum(), 'row')} without an id went to the patient above."
        )
        ids = ids.ffill()
    if (lost := ids.isna() | notes).all():
        raise InputError(f'{name} has no patients: "{heading}" is empty. Fill it, or name another column with --id.')
    if lost.any():
        job.caution(
            f"{counted(lost.sum(), 'row')} without a patient's id (a blank, a total, a note or a repeated heading) "
            f"left out, such as {job.place(lost.idxmax())}."
        )
        table, ids = table[~lost], ids[~lost]
    return table.assign(**{ID: ids})


def _matched(tables: list[pd.DataFrame], job: Job) -> list[pd.DataFrame]:
    """One file may have lost the leading zeros or the capitals of another's ids."""
    own = [pd.Series(table[ID].unique()) for table in tables]
    ids = pd.concat(own, ignore_index=True).drop_duplicates()
    alike = _likeness(ids).duplicated(keep=False)
    if not alike.any():
        return tables
    if not all(_likeness(each).is_unique for each in own):
        side_by_side = ids[alike].sort_values(key=_likeness, kind="stable")
        job.caution(
            f"Some ids differ only in capitals or leading zeros ({examples(side_by_side)}). "
            "They were read as different patients; if they are not, spell them alike."
        )
        return tables
    longest = ids.sort_values(key=lambda each: -each.str.len(), kind="stable")
    spelling = longest.groupby(_likeness(longest)).transform("first").set_axis(longest)
    job.note(f"Ids were matched between files without regard to capitals and leading zeros ({examples(ids[alike])}).")
    return [table.assign(**{ID: table[ID].map(spelling)}) for table in tables]


def _likeness(ids: pd.Series) -> pd.Series:
    return ids.str.lower().str.lstrip("0")
