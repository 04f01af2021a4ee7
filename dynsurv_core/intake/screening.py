"""Columns that are no covariates: they give away the outcome, identify people, or only keep the export's books."""

import math
import re

import numpy as np
import pandas as pd

from dynsurv_core.cohort import CENSORED, Cohort, spans
from dynsurv_core.intake import names
from dynsurv_core.intake.covariates import as_floats
from dynsurv_core.intake.dates import holds_dates
from dynsurv_core.intake.findings import Level
from dynsurv_core.intake.hindsight import Future, correlation
from dynsurv_core.intake.job import Job

MOST_CATEGORIES = 200
_WHOSE = "(?:(?:patient|pt|full|first|last|given|family|middle|maiden|home|mobile|doctor|physician|gp)_?)"
_PERSONAL = (
    f"{_WHOSE}?(?:name|initials|address|street|(?:tele)?phone(?:_(?:no|number))?|e_?mail(?:_address)?)|(?:sur|fore)name|"
    f"post_?code|postal_code|zip(?:_?code)?|ssn|social_security(?:_number)?|national_id|insurance_(?:no|number|id)|"
    f"{names.BIRTH}|{'|'.join(names.ID[:3])}|{names.ID[-1]}|(?:patient|subject)_?(?:no|nr|num|number|code)|record_id"
)
_FREE_TEXT = "(?:[a-z]+_)?(?:notes?|comments?|remarks?|free_text)"
_BOOKKEEPING = (
    "redcap_.+|studyid|domain|siteid|[a-z]{2}seq|a?visit_?(?:n|no|nr|num|number|id|name|index)?|row_?(?:no|number|id|"
    "names?)?|event_name|repeat_(?:instrument|instance)|complete|ady|(?:lb|vs|qs|visit)dy|"
    "(?:encounter|sample|specimen)_?(?:id|no|number)|paramcd|param|avalu|cnsdtdsc|src(?:dom|var|seq)"
)
_OUTCOME = "|".join(
    [
        *names.EVENT[:2],
        names.CENSOR_FLAG,
        names.UNCLEAR_FLAG,
        f"(?:time|days|weeks|months|years)_(?:to|until)_(?:{names.CAUSE}|next_.+)",
        *names.EVENT_TIME,
        f"(?:is_)?(?:{names.DEATH}|alive|survived)(?:_(?:flag|status|yn|cause|reason|place|age))?|dthfl|evntdesc|aval",
        f"(?:cause|reason|place|age|year)_(?:of|at|for)_(?:{names.DEATH}|censoring|last_.+)",
        f"(?:{names.DEATH}|alive|survival)_?(?:at_|by_|within_|in_)?\\d+_?[a-z]*",
    ]
)


def by_heading(column: pd.Series, redcap: bool, job: Job) -> bool:
    """Leave the column out, and say so, if its heading or its dates speak against it."""
    name = str(column.name)
    subject = names.timed_subject(name) or ""
    if job.drops(name):
        job.leave_out(name, "you asked for that", Level.NOTE, keepable=False)
    elif job.keeps(name):
        return False
    elif names.means(name, _OUTCOME) or names.means(subject, names.DEATH):
        job.leave_out(name, "it gives away the outcome, which is not known at the visit", Level.SERIOUS)
    elif names.means(name, _PERSONAL):
        job.leave_out(name, "it identifies people")
    elif names.means(name, _FREE_TEXT):
        job.leave_out(name, "it is free text, which may identify people")
    elif names.means(name, _BOOKKEEPING) or (redcap and name.lower().endswith(("_complete", "_timestamp"))):
        job.leave_out(name, "it describes the export, not the patient", Level.NOTE)
    elif column.dtype == "str" and holds_dates(column, name):
        reason = "it holds dates, which may identify people or give away the outcome; --origin counts time from one"
        job.leave_out(name, reason, keepable=False)
    else:
        return False
    return True


def by_content(cohort: Cohort, job: Job) -> list[str]:
    """The covariates to leave out for what they hold."""
    outcome, future = _Outcome(cohort), Future(cohort)
    left_out = []
    for covariate in cohort.covariates:
        name, column = covariate.name, cohort.visits[covariate.name]
        if job.keeps(name):
            continue
        first, last = _ends(as_floats(column), cohort.bounds)
        if reason := _identifying(column, first, last, cohort):
            job.leave_out(name, reason)
        elif reason := outcome.given_away(name, first, last, covariate.kind == "numeric"):
            job.leave_out(name, f"it gives away the outcome, since {reason}", Level.SERIOUS)
        elif covariate.kind != "categorical" and (reason := future.told_by(name)):
            job.leave_out(name, f"it was not known at the visit, since {reason}", Level.SERIOUS)
        else:
            continue
        left_out.append(name)
    return left_out


def _ends(values: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each patient's first and last known value."""
    first, last = values[bounds[:-1]], values[bounds[1:] - 1]
    if len(gaps := np.flatnonzero(np.isnan(first + last))):
        counts = np.diff(bounds)[gaps]
        by_patient = pd.Series(values[spans(bounds[gaps], counts)]).groupby(np.repeat(gaps, counts))
        first[gaps], last[gaps] = by_patient.first(), by_patient.last()
    return first, last


def _identifying(column: pd.Series, first: np.ndarray, last: np.ndarray, cohort: Cohort) -> str | None:
    known = first[~np.isnan(first)]
    if column.dtype == "category":
        levels = column.cat.categories
        wordy = len(levels) >= 10 and np.mean(levels.str.count(" ")) >= 4
        if len(levels) > MOST_CATEGORIES or wordy or len(levels) >= max(15, 0.6 * len(known)):
            return (
                f"it holds {len(levels):,} different texts, too many for categories: names, record numbers, free text, "
                "or numbers mixed with words"
            )
        return "it holds e-mail addresses" if levels.str.fullmatch(r"\S+@\S+\.\w+").any() else None
    if len(known) < 20 or (known % 1 != 0).any():
        return None
    values = column.to_numpy()
    if np.ptp(values) == len(values) - 1 and column.is_unique and (values % 1 == 0).all():
        return "it numbers the rows"
    if not np.array_equal(first, last, equal_nan=True) or len(pd.unique(known)) < len(known):
        return None
    numbered = re.search("(^|_)(id|no|nr|num|number|code)$", names.key(str(column.name)))
    if numbered or np.ptp(known) == len(known) - 1 or (known.min() >= 100_000 and known.max() < 10 * known.min()):
        return "it is a different whole number for every patient, like a record number"
    return None


class _Outcome:
    def __init__(self, cohort: Cohort) -> None:
        event = cohort.outcomes["event"]
        self.cohort, self.known = cohort, event.notna().to_numpy()
        self.lengths = cohort.follow_up, np.log(np.where(cohort.follow_up > 0, cohort.follow_up, np.nan))
        self.groups = {"had an event": event.ne(CENSORED).to_numpy()[self.known]}
        self.groups |= {f'had the outcome "{cause}"': event.eq(cause).to_numpy()[self.known] for cause in cohort.causes}

    def given_away(self, name: str, first: np.ndarray, last: np.ndarray, numeric: bool) -> str | None:
        if not self.known.any():
            return None
        cohort = self.cohort
        if numeric:
            end = cohort.outcomes["event_time"].to_numpy()
            if max(correlation(first, each) for each in self.lengths) > 0.98:
                return "it follows the length of follow-up"
            if correlation(first, end) > max(0.999, correlation(first, cohort.entry_times)):
                return "it follows the time of the outcome"
            if np.array_equal(first, cohort.visit_counts) and np.ptp(first) > 2:
                return "it counts visits that were still to come"
        last = last[self.known]
        levels, distinct = pd.factorize(last, use_na_sentinel=False)
        levels = levels if len(distinct) <= 12 else np.isnan(last).astype(int)
        sizes = np.bincount(levels)
        for what, group in self.groups.items():
            inside, total = np.bincount(levels[group], minlength=len(sizes)), int(group.sum())
            mistakes, rarer = np.minimum(inside, sizes - inside).sum(), min(total, len(group) - total)
            namesake = what == f'had the outcome "{names.stem(name)}"' or names.means(name, names.CAUSE)
            # In a small cohort an innocent column may split the patients in the same way by chance.
            splits = math.lgamma(len(group) + 1) - math.lgamma(total + 1) - math.lgamma(len(group) - total + 1)
            if rarer and mistakes <= 0.03 * rarer and (namesake or splits - len(sizes) * math.log(2) > 10):
                return f"it tells who {what}"
            # Smoking status has patients of both kinds under each value, unlike the outcome in other words.
            if rarer and names.means(name, "status") and mistakes <= 0.3 * rarer:
                return f"it largely tells who {what}"
        return None
