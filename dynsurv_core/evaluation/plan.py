"""The landmarks and horizons at which methods are scored. They are chosen before any risk is known."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from dynsurv_core.cohort import CENSORED, Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.evaluation.cell import FEWEST_EVENTS
from dynsurv_core.horizons import horizon_choices
from dynsurv_core.profile import Profile

SHARE_FOLLOWED = 0.15
"""At each landmark, at least this share of the patients at risk is followed to the longest horizon."""
CURVE_TIMES = 24
MOST_TIMES = 30
MOST_PATIENTS, ENOUGH_EVENTS = 20_000, 1000


@dataclass(frozen=True)
class Plan:
    landmarks: tuple[float, ...]
    horizons: tuple[float, ...]
    from_entry: bool = False
    """Whether the landmarks count from each patient's first visit, rather than on the cohort's clock."""

    @classmethod
    def choose(
        cls,
        cohort: Cohort,
        landmarks: Sequence[float] | None = None,
        horizons: Sequence[float] | None = None,
        longest: float = np.inf,
    ) -> Self:
        """Whatever is not given comes from the cohort's visit times and follow-up. No horizon exceeds `longest`."""
        if max(len(landmarks or ()), len(horizons or ())) > MOST_TIMES:
            raise InputError(f"Give at most {MOST_TIMES} landmarks and {MOST_TIMES} horizons.")
        plan = cls(tuple(map(float, landmarks or _landmarks(cohort.times))), ())
        if not landmarks and plan.at_risk(cohort).any(axis=0).mean() < 0.5:
            # Short follow-up at widely spread ages: any one age would leave most of the patients out.
            since_entry = cohort.times - np.repeat(cohort.entry_times, cohort.visit_counts)
            plan = cls(_landmarks(since_entry), (), from_entry=True)
        remaining = [each[each > 0] for each in plan.remaining(cohort)]
        if not any(map(len, remaining)):
            raise InputError(
                "No patient is at risk at those landmarks. They count on the cohort's own clock, "
                f"on which the visits run from {cohort.times.min():g} to {cohort.times.max():g}."
            )
        if horizons and min(horizons) <= 0:
            raise InputError("A horizon must be longer than 0.")
        if horizons and max(horizons) > longest:
            raise InputError(
                f"A horizon of {cohort.description.duration(max(horizons))} is longer than the longest follow-up in "
                f"training, {cohort.description.duration(longest)}. Choose a shorter horizon."
            )
        reach = min(longest, *(np.quantile(each, 1 - SHARE_FOLLOWED) for each in remaining if len(each)))
        return cls(plan.landmarks, tuple(map(float, horizons or _horizons(cohort, reach))), plan.from_entry)

    def pasts(self, cohort: Cohort) -> list[Cohort]:
        """For each landmark, the past of those at risk."""
        entry = cohort.outcomes.assign(entry=cohort.entry_times)["entry"] if self.from_entry else 0
        return [cohort.at(entry + landmark) for landmark in self.landmarks]

    def remaining(self, cohort: Cohort) -> np.ndarray:
        """(landmarks, patients): the time to the outcome, or NaN for a patient who is not at risk."""
        pasts = self.pasts(cohort)
        return np.stack([(past.outcomes["event_time"] - past.landmarks).reindex(cohort.ids) for past in pasts])

    def at_risk(self, cohort: Cohort) -> np.ndarray:
        return ~np.isnan(self.remaining(cohort))

    def curve_times(self, cohort: Cohort) -> np.ndarray:
        """For the whole-curve concordance: every time from a landmark to an event or, if they are many, quantiles."""
        times = self.remaining(cohort)[:, cohort.outcomes["event"].ne(CENSORED).to_numpy()]
        times = times[times > 0]
        if len(np.unique(times)) > CURVE_TIMES:
            times = np.quantile(times, np.linspace(0, 1, CURVE_TIMES + 1)[1:], method="inverted_cdf")
        return np.unique(times)


def followed(cohort: Cohort) -> Cohort:
    """The patients who can be scored: those with an outcome after their first visit."""
    if not (cohort.follow_up > 0).all():  # A registry is too large to copy for nothing.
        cohort = cohort.take(cohort.follow_up > 0)
    if not len(cohort):
        raise InputError(
            "No patient here has an outcome after the first visit, so there is nothing to score risks against. "
            "Add each patient's event and its time, or name those columns with --event and --event-time."
        )
    return cohort


def sampled(cohort: Cohort, seed: int) -> tuple[Cohort, tuple[str, ...]]:
    """For work that trains many models: a sample of a large cohort, and a note of it. Rare events make it larger."""
    events = max(cohort.outcomes["event"].ne(CENSORED).sum(), 1)
    some = cohort.sample(max(MOST_PATIENTS, int(len(cohort) * ENOUGH_EVENTS / events)), seed)
    return some, () if some is cohort else (sample_sentence(len(some), cohort),)


def sample_sentence(used: int, cohort: Cohort) -> str:
    return f"To be quick, this rests on {used:,} of the {len(cohort):,} patients, drawn at random."


def require_events(cohort: Cohort, purpose: str, patients: int = 0, events: int = FEWEST_EVENTS) -> None:
    found = cohort.outcomes["event"].ne(CENSORED).sum()
    if len(cohort) < patients or found < events:
        needed = f"{patients} patients with follow-up and {events} events" if patients else f"{events} events"
        raise InputError(f"{purpose} needs at least {needed}; there are {len(cohort):,} patients and {found:,} events.")


def _landmarks(visit_times: np.ndarray) -> tuple[float, ...]:
    """The quartiles of the visit times, rounded up so that a round of visits falls before its landmark."""
    quartiles = np.percentile(visit_times, (25, 50, 75), method="inverted_cdf")
    if quartiles[0] == quartiles[2]:
        return (float(quartiles[0]),)
    finest = (quartiles[2] - quartiles[0]) / 3
    power = 10.0 ** np.floor(np.log10(finest))
    step = power * max(digit for digit in (1, 2, 5) if digit == 1 or digit * power <= finest)
    return tuple(float(f"{landmark:.10g}") + 0.0 for landmark in np.unique(np.ceil(quartiles / step) * step))


def _horizons(cohort: Cohort, reach: float) -> tuple[float, ...]:
    """A long, a middling and a short one, from the round horizons that the pages offer."""
    choices = np.array(horizon_choices(Profile.of(cohort.described(covariates=())), cohort.description.time_unit))
    choices = choices[choices <= reach]
    if not len(choices):
        return (min(float(f"{reach:.1g}"), reach),)
    return tuple(np.unique([choices[np.abs(choices - share * choices[-1]).argmin()] for share in (0.2, 0.55, 1)]))
