"""The steps in order: read, find roles, reshape, type, validate, audit."""

from dataclasses import dataclass, replace

import pandas as pd
import pyarrow as pa

from dynsurv_core.card import Card
from dynsurv_core.cohort import ROLES, SIMULATED_ID, Cohort
from dynsurv_core.description import UNKNOWN_UNIT, Covariate
from dynsurv_core.errors import InputError
from dynsurv_core.intake import names, screening
from dynsurv_core.intake.audit import audit
from dynsurv_core.intake.clock import read_clock
from dynsurv_core.intake.covariates import typed
from dynsurv_core.intake.drift import require_columns
from dynsurv_core.intake.findings import Finding, quoted, worst_first
from dynsurv_core.intake.job import Job
from dynsurv_core.intake.outcome_columns import find_outcome_columns
from dynsurv_core.intake.outcomes import read_outcomes
from dynsurv_core.intake.patients import ID, identify
from dynsurv_core.intake.reshape import TIME
from dynsurv_core.intake.sources import Source, read_tables, source_name
from dynsurv_core.intake.stack import stack
from dynsurv_core.intake.visits import Visits
from dynsurv_core.reading import Reading


@dataclass(frozen=True)
class Intake:
    cohort: Cohort
    findings: tuple[Finding, ...]
    """The worst first."""
    columns: tuple[str, ...] = ()
    """The headings in the files, any of which could be given a role."""


def read(*sources: Source, reading: Reading | None = None, like: Card | None = None) -> Intake:
    """Read one cohort from files, uploads or data frames. Raises InputError, or its subclass Ambiguity.

    With `like`, the files are read as that model's training file was, into the model's covariates and time unit.
    Whether their values suit the model depends on the visits that a prediction uses, so that is left to the caller
    and `drift.check_drift`.
    """
    job = Job(reading or Reading(), like)
    tables = read_tables(sources, job)
    headings = _headings(tables)
    table = stack(identify(tables, job), job)
    del tables
    for flag, columns in (("--keep", job.asked.keep), ("--drop", job.asked.drop)):
        for column in columns:
            names.require_named(flag, column, [*table, *headings])
    cohort, name = _cohort(table, job), " + ".join(dict.fromkeys(map(source_name, sources)))
    unmarked = "simulated" not in name.lower() and cohort.ids.str.startswith(SIMULATED_ID).all()
    cohort = cohort.described(name=f"{name} (simulated)" if unmarked else name)
    if like is None:
        cohort = _without(cohort, screening.by_content(cohort, job))
        cohort = cohort.described(covariates=tuple(_labelled(each, job) for each in cohort.covariates))
        job.findings += audit(cohort)
    else:
        cohort = _described_like(cohort, like, job)
    return Intake(cohort, tuple(worst_first(job.findings)), headings)


def column_names(*sources: Source) -> tuple[str, ...]:
    """For choosing roles when `read` has refused the files."""
    return _headings(read_tables(sources, Job(Reading())))


def _headings(tables: list[pd.DataFrame]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(heading for table in tables for heading in table))


def _cohort(table: pd.DataFrame, job: Job) -> Cohort:
    """Empties `table` as it goes, so that the text and the numbers are never both held in full."""
    table[ID] = pd.Categorical.from_codes(*pd.factorize(table[ID]))
    outcome_columns = find_outcome_columns(table, job)
    clock = read_clock(table, outcome_columns.times, job)
    outcomes = read_outcomes(table, outcome_columns, clock, job)
    visits = Visits(table[ID], clock.times[TIME], outcomes, job)
    used = {*outcome_columns.all, job.learned.get("origin")}
    columns = {}
    for name in _covariate_names(table, [name for name in names.from_files(table) if name not in used], job):
        columns[name] = visits.column(name, typed(table.pop(name), table[ID], job))
    pa.default_memory_pool().release_unused()
    tidy = pd.DataFrame({**dict(visits.frame().items()), **columns}, copy=False)
    unit = None if clock.unit == UNKNOWN_UNIT else clock.unit
    reading = job.asked.but(**job.learned, time_unit=unit)
    return Cohort.from_tidy(tidy, clock.origins, time_unit=clock.unit, clock=clock.title, reading=reading)


def _covariate_names(table: pd.DataFrame, others: list[str], job: Job) -> list[str]:
    if job.like:
        require_columns(job.like, others)
        if unused := [name for name in others if name not in job.needed]:
            job.note(f"The model does not use {quoted(unused)}.")
        return job.needed
    redcap = any(name.lower().startswith("redcap_") for name in others) or job.learned["id"] == "record_id"
    kept = [name for name in others if not screening.by_heading(table[name], redcap, job)]
    for name in set(kept) & set(ROLES):
        if job.keeps(name):
            raise InputError(f'A covariate cannot be called "{name}", since the tidy table uses that name. Rename it.')
        job.leave_out(name, "another column has that role; rename it to use it as a covariate", keepable=False)
    return [name for name in kept if name not in ROLES]


def _without(cohort: Cohort, left_out: list[str]) -> Cohort:
    covariates = tuple(each for each in cohort.covariates if each.name not in left_out)
    return replace(cohort, visits=cohort.visits.drop(columns=left_out)).described(covariates=covariates)


def _labelled(covariate: Covariate, job: Job) -> Covariate:
    """With what the files say of it besides its heading."""
    told = Covariate.named(job.labels.get(covariate.name, covariate.name), covariate.kind)
    unit = job.units.get(covariate.name, "") if covariate.kind == "numeric" else ""
    return covariate.but(label=told.label, unit=told.unit or covariate.unit or unit)


def _described_like(cohort: Cohort, like: Card, job: Job) -> Cohort:
    trained = like.description
    for covariate in trained.covariates:
        unit = job.units.get(covariate.name)
        if unit and covariate.unit and names.key(unit) != names.key(covariate.unit):
            message = f'"{covariate.name}" is given in {unit}, but the model was trained on {covariate.unit}.'
            job.caution(f"{message} If these are different units, convert it.", covariate.name, serious=True)
    if unknown := [cause for cause in cohort.causes if cause not in like.training.events]:
        job.caution(f"The model does not know the outcome {quoted(unknown)}; it knows {quoted(like.training.events)}.")
    return cohort.described(covariates=trained.covariates, clock=trained.clock, cause_labels=trained.cause_labels)
