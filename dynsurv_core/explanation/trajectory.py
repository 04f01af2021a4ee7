"""One patient's risks from visit to visit: Fig. 4 of the Dynamic-DeepHit paper."""

from dataclasses import dataclass
from datetime import date

import numpy as np
import pandas as pd

from dynsurv_core.cautions import cautions
from dynsurv_core.cohort import CENSORED, Cohort
from dynsurv_core.days import dates, has_dates
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.model import Model
from dynsurv_core.intake.names import DAYS_IN

Value = float | str | None

CURVE_POINTS = 60
CANDIDATES = 300


@dataclass(frozen=True, eq=False)
class Trajectory:
    patient: Cohort
    """Only what was known: in a replay it holds no later visit and no outcome."""
    replay: bool
    causes: tuple[str, ...]
    horizon: float
    elapsed: np.ndarray
    """Times since a visit, from 0. They include the horizon."""
    curves: np.ndarray
    """The risk from each visit: (visits, causes, elapsed)."""
    spans: np.ndarray
    """How long each visit's curve stood: until the next visit, the event, or else the horizon."""
    bands: np.ndarray | None
    """The ends of the curves' 90% intervals: (2, visits, causes, elapsed). None if the method has none."""
    attention: np.ndarray | None
    """The latest visit's weight on each earlier one. None at a first visit, and if the method has none."""
    attention_counts: bool
    """Whether the attention has any bearing on the risks."""
    cautions: list[str]
    """About the latest prediction."""

    @property
    def times(self) -> np.ndarray:
        return self.patient.times

    @property
    def risks(self) -> np.ndarray:
        """Within the horizon: (visits, causes)."""
        return self.curves[:, :, np.searchsorted(self.elapsed, self.horizon)]

    @property
    def intervals(self) -> np.ndarray | None:
        """Of `risks`: (2, visits, causes)."""
        return None if self.bands is None else self.bands[..., np.searchsorted(self.elapsed, self.horizon)]

    @property
    def outcome(self) -> tuple[float, str] | None:
        time, event = self.patient.outcomes[["event_time", "event"]].iloc[0]
        return None if pd.isna(event) else (time, event)

    @property
    def had_event(self) -> bool:
        return self.outcome is not None and self.outcome[1] != CENSORED

    def day(self, time: float) -> date | None:
        """The date of a time on the patient's clock, if the file had dates."""
        if not has_dates(self.patient):
            return None
        day = dates(self.patient, self.patient.ids, np.array([time])).iloc[0]
        return None if pd.isna(day) else day.date()

    def time_on(self, day: date) -> float:
        """The reverse of `day`, for a file that had dates."""
        latest = self.day(self.times[-1]) or day
        return self.times[-1] + (day - latest).days / DAYS_IN[self.patient.description.time_unit]


def one_patient(cohort: Cohort, patient_id: str, visits: int | None = None) -> Cohort:
    """Given `visits`, as they were known at that visit."""
    if patient_id not in cohort.ids:
        raise InputError(f'The cohort has no patient "{patient_id}".')
    patient = cohort.patient(patient_id)
    return patient if visits is None else patient.without_outcomes().at(patient.times[visits - 1])


def last_known(visits: pd.DataFrame) -> dict[str, Value]:
    """By column of one patient's visits; None for what was never measured."""
    values = visits.to_numpy(object)
    known = ~pd.isna(values)
    latest = values[len(values) - 1 - known[::-1].argmax(axis=0), np.arange(values.shape[1])]
    return dict(zip(visits, [None if pd.isna(value) else value for value in latest], strict=True))


def trajectory(model: Model, cohort: Cohort, patient_id: str, horizon: float, visits: int | None = None) -> Trajectory:
    """Given `visits`, a replay that knows the first so many visits and nothing later."""
    patient, training = one_patient(cohort, patient_id, visits), model.card.training
    model.check_horizons([horizon])
    event_time, event = patient.outcomes[["event_time", "event"]].iloc[0]
    end = patient.times[-1] + horizon if pd.isna(event) or event == CENSORED else event_time
    spans = np.minimum(np.diff(patient.times, append=end), training.longest_follow_up)
    elapsed = np.union1d(np.linspace(0, horizon, CURVE_POINTS), np.linspace(0, spans.max(), CURVE_POINTS // 2))
    attends = model.has_attention and len(patient.times) > 1
    last_contact = np.array([event_time]) if event == CENSORED else None
    curves, bands = model.predict_with_interval(patient, elapsed, every_visit=True)
    return Trajectory(
        patient=patient,
        replay=visits is not None,
        causes=model.causes,
        horizon=horizon,
        elapsed=elapsed,
        curves=curves,
        spans=spans,
        bands=bands,
        attention=model.attention(patient).mean(axis=0)[:-1] if attends else None,
        attention_counts=model.attention_counts,
        cautions=cautions(model, patient, horizon, now=last_contact).of(0),
    )


def opening_patient(model: Model, cohort: Cohort, horizon: float, seen: np.ndarray | None = None) -> str:
    """One worth a first look: new to the model, still at risk, with several visits over which the risk has risen.

    `seen` is the model's `has_seen`, if that is at hand.
    """
    seen = model.has_seen(cohort) if seen is None else seen
    if seen is not None and seen.any() and not seen.all():
        cohort = cohort.take(~seen)
    cohort = cohort.sample(CANDIDATES)
    risk, starts = model.predict_every_visit(cohort, [horizon]).sum(axis=(1, 2)), cohort.bounds[:-1]
    latest = risk[cohort.bounds[1:] - 1]
    moved = (latest - np.minimum.reduceat(risk, starts)) * (1 - latest)  # A foregone conclusion shows less.
    rising = latest - risk[np.maximum(cohort.bounds[1:] - 2, starts)] > 0.1 * latest
    sound = cautions(model, cohort, horizon, now=cohort.outcomes["event_time"].to_numpy()).text == ""
    at_risk = ~cohort.outcomes["event"].isin(cohort.causes).to_numpy()
    return cohort.ids[np.lexsort((moved, rising, np.minimum(cohort.visit_counts, 5), sound, at_risk))[-1]]
