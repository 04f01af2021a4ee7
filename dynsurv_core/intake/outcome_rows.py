"""A patient's outcome from many rows. Each has `patient` (a position in the ids), `row`, `time`, `end` and `event`."""

import pandas as pd

from dynsurv_core.cohort import CENSORED
from dynsurv_core.errors import InputError
from dynsurv_core.intake import names
from dynsurv_core.intake.findings import Ambiguity, counted, examples, quoted
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.outcome_columns import OutcomeColumns
from dynsurv_core.intake.reshape import TIME

_ONE_OUTCOME = "Keep the first event only, or give each outcome a column and a date of its own."


def settled(rows: pd.DataFrame, ids: pd.Index, columns: OutcomeColumns, headings: list[str], job: Job) -> pd.DataFrame:
    """From rows that each may give an `event` and an `end`."""
    if not columns.end:
        return _status_at_each_visit(rows, ids, str(columns.event), headings, job)
    if _intervals(rows, columns.end):
        job.note(f'Each row is an interval that stops at "{columns.end}"; its start is the time of the visit.')
        said = rows.dropna(subset="event")
        if (
            not (_happened(said) & said.duplicated("patient")).any()
            or said.groupby("patient")["event"].nunique().max() > 1
        ):
            return _first_event(rows, ids, job)
        # Every interval repeats how the last one ended.
        return pd.DataFrame({"event": one_event(rows, ids, job), "event_time": rows.groupby("patient")["end"].max()})
    return pd.DataFrame({"event": one_event(rows, ids, job), "event_time": one_end(rows, ids, columns.end, job)})


def _status_at_each_visit(rows: pd.DataFrame, ids: pd.Index, event: str, headings: list[str], job: Job) -> pd.DataFrame:
    """An event that is repeated on a patient's every row has no time of its own, unlike one on the last row."""
    happened = _happened(rows)
    with_event = rows["patient"].isin(rows["patient"][happened]) & rows["time"].notna()
    untimed = TIME not in headings or rows["time"][happened].isna().any()
    if untimed or (happened.any() and happened[with_event].mean() > 0.9):
        if job.like:
            job.caution(f'"{event}" has no time beside it, so the outcomes were not read. Name it with --event-time.')
            return pd.DataFrame({"event_time": [], "event": []})
        choices = names.from_files(headings)
        raise Ambiguity(
            f'"{event}" says how follow-up ended. Which column says when?',
            "event_time",
            choices,
            f'Name it with --event-time, or leave outcomes out with --drop "{event}". '
            f"The columns are {quoted(choices, 15)}.",
        )
    job.caution(
        f'No column gives the time of the outcome, so "{event}" was read as the state at each visit: follow-up ends '
        "at the first row with an event, or else at the last visit. --event-time names another column."
    )
    return _first_event(rows.assign(end=rows["time"]), ids, job)


def _intervals(rows: pd.DataFrame, heading: str) -> bool:
    """Start-stop rows: each stops after it starts, and by the time that the next starts."""
    timed = rows.dropna(subset=["time", "end"])
    ends = timed.groupby("patient")["end"]
    if ends.min().equals(ends.max()):
        return False
    timed = timed.drop_duplicates(["patient", "time", "end"]).sort_values(["patient", "time"])
    following = timed["time"].shift(-1).where(timed["patient"].diff(-1) == 0)
    meet = ((following - timed["end"]) / (following - timed["time"])).between(-1e-4, 0.05).sum()
    return names.means(heading, names.STOP) or bool(meet > 0.8 * following.count())


def _first_event(rows: pd.DataFrame, ids: pd.Index, job: Job) -> pd.DataFrame:
    rows = rows.dropna(subset="end").sort_values("end", kind="stable")
    events = rows[_happened(rows)]
    first = events.drop_duplicates("patient").set_index("patient")
    one_event(events[events["end"] == events["patient"].map(first["end"])], ids, job)
    if len(again := events.drop_duplicates(["patient", "end"]).loc[lambda each: each.duplicated("patient"), "patient"]):
        job.caution(f"Only the first event counts for {counted(again.nunique(), 'patient')} ({examples(ids[again])}).")
    by_patient = rows.groupby("patient")
    last = pd.DataFrame({"end": by_patient["end"].max(), "event": by_patient["event"].first()})
    return first[["end", "event"]].combine_first(last).rename(columns={"end": "event_time"})


def one_event(rows: pd.DataFrame, ids: pd.Index, job: Job) -> pd.Series:
    """Rows may say "no event" until the event has happened, but not after it."""
    said = rows.dropna(subset="event")
    each = said.drop_duplicates(["patient", "event"])
    if each["patient"].duplicated().any():
        said = said.sort_values(["patient", "time"], kind="stable")
        before = said.shift().where(said["patient"].diff() == 0, axis=0)
        changes = before["event"].notna() & (said["event"] != before["event"])
        running = (before["event"] == CENSORED) & (before["time"] < said["time"])
        if (wrong := changes & ~running).any():
            one, other = before.loc[wrong.idxmax()], said.loc[wrong.idxmax()]
            raise InputError(
                f'Patient {ids[other["patient"]]} has two outcomes: "{one["event"]}" on {job.place(one["row"])} and '
                f'"{other["event"]}" on {job.place(other["row"])}. {_ONE_OUTCOME}'
            )
        each = said.drop_duplicates("patient", keep="last")
    return each.set_index("patient")["event"].reindex(range(len(ids)))


def one_end(rows: pd.DataFrame, ids: pd.Index, heading: str, job: Job) -> pd.Series:
    """The same on each of a patient's rows, or else the time left from each visit."""
    ends = rows["end"].groupby(rows["patient"])
    latest, differ = ends.max(), ends.max() - ends.min() > 1e-6 * ends.max().abs()
    if not differ.any():
        return latest
    totals = (rows["end"] + rows["time"]).groupby(rows["patient"])
    if ((totals.max() - totals.min() <= 0.01 * (latest - ends.min()) + 1e-3) | ~differ).all() and (
        totals.count() == ends.count()
    ).all():
        job.caution(f'"{heading.strip()}" counts down from visit to visit, and was read as the time left.')
        return totals.median()
    patient = differ.idxmax()
    own = rows[rows["patient"] == patient].dropna(subset="end").drop_duplicates("end")["row"]
    raise InputError(
        f'Patient {ids[patient]} has two outcome times in "{heading.strip()}", on {job.place(own.iloc[0])} and '
        f"{job.place(own.iloc[1])}. {_ONE_OUTCOME}"
    )


def last_visits(rows: pd.DataFrame, job: Job) -> pd.Series:
    job.caution(
        "No column gives the last contact, so patients without an event are censored at their last visit. "
        "That overstates risks if they were followed for longer; name such a column with --event-time."
    )
    return rows["time"].groupby(rows["patient"]).max()


def _happened(rows: pd.DataFrame) -> pd.Series:
    return rows["event"].notna() & (rows["event"] != CENSORED)
