"""Reasons to trust one patient's risk less. None depends on the other patients in the file, or on any outcome."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort, latest_flagged
from dynsurv_core.description import Covariate
from dynsurv_core.estimators.model import Horizons, Model
from dynsurv_core.variants import copies, names_of, reference_patients, values_of

OUT_OF_RANGE, UNSEEN, UNMEASURED = "Value out of range", "Unknown category", "Key value missing"
OLD_VISIT, THIN_FOLLOW_UP = "Old last visit", "Few followed that far"

FEW_PATIENTS = 20
KEY_SHARE = 0.25
"""A covariate is key if leaving it out moves some cause's risks this much of what the most telling covariate does."""


class Caution(NamedTuple):
    kind: str
    sentence: str
    applies: np.ndarray
    """For each landmark."""
    subject: str = ""
    """If given, it follows the sentence, in one list with those of the other cautions that share it."""


@dataclass(frozen=True, eq=False)
class Cautions:
    """The sentences quote users' text, so whoever shows them as markup must escape them."""

    found: tuple[Caution, ...]
    count: int
    """Of landmarks."""

    def of(self, position: int) -> list[str]:
        """The sentences for one landmark."""
        return _sentences([caution for caution in self.found if caution.applies[position]])

    @property
    def text(self) -> np.ndarray:
        """For each landmark, its sentences in one text, which is empty if there are none."""
        return self._worded(lambda some: " ".join(_sentences(some)))

    @property
    def kinds(self) -> np.ndarray:
        """As `text`, in a few words: "Old last visit, Key value missing"."""
        return self._worded(lambda some: ", ".join(dict.fromkeys(caution.kind for caution in some)))

    def _worded(self, words: Callable[[list[Caution]], str]) -> np.ndarray:
        """Each combination is put into words once, however many patients have it."""
        codes, combinations = np.zeros(self.count, int), [list[Caution]()]
        for caution in self.found:
            before, fresh = np.unique(codes[caution.applies], return_inverse=True)
            codes[caution.applies] = len(combinations) + fresh
            combinations += [[*combinations[code], caution] for code in before]
        codes, used = pd.factorize(codes)
        return np.array([words(combinations[code]) for code in used], object)[codes]


def cautions(
    model: Model, cohort: Cohort, horizon: float, every_visit: bool = False, now: np.ndarray | None = None
) -> Cautions:
    """In the order of `predict`'s risks or, with `every_visit`, of `predict_every_visit`'s.

    A last visit's age counts up to the landmark, or up to `now` (a time for each landmark) where that is later.
    """
    return cautions_by_horizon(model, cohort, [horizon], every_visit, now)[0]


def cautions_by_horizon(
    model: Model, cohort: Cohort, horizons: Horizons, every_visit: bool = False, now: np.ndarray | None = None
) -> list[Cautions]:
    model.check_covariates(cohort)
    rows = np.arange(len(cohort.visits)) if every_visit else cohort.bounds[1:] - 1
    first = np.repeat(cohort.bounds[:-1], cohort.visit_counts)[rows]
    landmarks = cohort.times if every_visit else cohort.landmarks
    waited = (landmarks if now is None else np.fmax(landmarks, now)) - cohort.times[rows]
    shared = [_old_visit(model, waited), _early_clock(model, landmarks)]
    for covariate in map(model.card.description.covariate, names_of(model)):
        shared += _unfamiliar(model, covariate, cohort.visits[covariate.name], first, rows)
        shared += _unmeasured(model, covariate, cohort, first, rows)
    candidates = ([*shared, _thin_follow_up(model, landmarks, horizon)] for horizon in horizons)
    return [Cautions(tuple(each for each in some if each.applies.any()), len(rows)) for some in candidates]


@lru_cache(maxsize=4)
def key_covariates(model: Model) -> frozenset[str]:
    """Those that the model would miss most, found by leaving each out for the reference patients."""
    names, patients = names_of(model), reference_patients(model)
    left_out = np.eye(len(names), len(names) + 1, dtype=bool)[:, :, None]
    values = np.where(left_out, np.nan, values_of(model, patients)[:, None])
    risks = model.predict(copies(model, patients, values), [model.card.training.follow_up[50]])
    risks = risks.reshape(len(names) + 1, len(patients), len(model.causes))
    missed = np.abs(risks[:-1] - risks[-1]).mean(axis=1)
    key = (missed >= np.maximum(KEY_SHARE * missed.max(axis=0), 0.01 * risks[-1].mean(axis=0))).any(axis=1)
    return frozenset(name for name, is_key in zip(names, key, strict=True) if is_key)


def _thin_from(model: Model, percentiles: dict[int, float]) -> float:
    """The time that only `FEW_PATIENTS` in training outlasted, or 1% of a large cohort, or 10% of a small one."""
    percents, times = zip(*sorted(percentiles.items()), strict=True)
    return float(np.interp(np.clip(100 - 100 * FEW_PATIENTS / model.card.training.patients, 90, 99), percents, times))


def _sentences(some: list[Caution]) -> list[str]:
    subjects: dict[str, list[str]] = {}
    for caution in some:
        subjects.setdefault(caution.sentence, []).append(caution.subject)
    return [f"{sentence}: {', '.join(listed)}." if any(listed) else sentence for sentence, listed in subjects.items()]


def _thin_follow_up(model: Model, landmarks: np.ndarray, horizon: float) -> Caution:
    training = model.card.training
    late = landmarks + horizon > _thin_from(model, training.last_known)
    sentence = "Few patients in training were followed as far as this risk reaches."
    return Caution(THIN_FOLLOW_UP, sentence, late | (horizon > _thin_from(model, training.follow_up)))


def _old(model: Model) -> float:
    """Longer than nearly all gaps between visits in training, and than two usual ones."""
    gaps = model.card.training.visit_gaps
    return float(f"{max(2 * gaps[50], gaps[95]) if gaps else model.card.training.follow_up[50]:.2g}")


def _old_visit(model: Model, waited: np.ndarray) -> Caution:
    old = model.card.description.duration(_old(model))
    return Caution(
        OLD_VISIT, f"The last visit is more than {old} old, so its values may be stale.", waited > _old(model)
    )


def _early_clock(model: Model, landmarks: np.ndarray) -> Caution:
    words, earliest = model.card.description, model.card.training.visit_times[0]
    sentence = f"{words.clock} is below that of any visit in training ({words.duration(earliest)})."
    return Caution(OUT_OF_RANGE, sentence, landmarks < earliest)


def _unmeasured(
    model: Model, covariate: Covariate, cohort: Cohort, first: np.ndarray, rows: np.ndarray
) -> Iterator[Caution]:
    """Each landmark rests on the visits `first` to `rows`."""
    known, important = cohort.visits[covariate.name].notna().to_numpy(), "though important to this model"
    if known[rows].all() or covariate.name not in key_covariates(model):
        return
    latest = latest_flagged(known)[rows]
    yield Caution(UNMEASURED, f"Never measured, {important}", latest < first, covariate.label)
    if model.card.training.covariates[covariate.name].changing:
        stale = (latest >= first) & (cohort.times[rows] - cohort.times[latest] > _old(model))
        old = model.card.description.duration(_old(model))
        yield Caution(UNMEASURED, f"Not measured for more than {old}, {important}", stale, covariate.label)


def _unfamiliar(
    model: Model, covariate: Covariate, column: pd.Series, first: np.ndarray, rows: np.ndarray
) -> Iterator[Caution]:
    trained, label, known = model.card.training.covariates[covariate.name], covariate.label, column.notna().to_numpy()
    if trained.levels:
        sentence = f"{label} has a category that the model does not know, which counts as not measured."
        yield Caution(UNSEEN, sentence, latest_flagged(known & ~column.isin(trained.levels).to_numpy())[rows] >= first)
    elif trained.percentiles and known.any():
        ends = [(each.low, each.high) for each in model.columns if each.covariate == covariate.name]
        low, high = ends[0] if ends else (trained.percentiles[0], trained.percentiles[100])
        values = column.to_numpy()
        for side, end, flags in (("below", low, values < low), ("above", high, values > high)):
            if flags.any():
                rest = f"{side} the model's range, so counts as its end, {end:.5g} {covariate.unit}".strip() + "."
                yield Caution(OUT_OF_RANGE, f"{label} is {rest}", flags[rows])
                yield Caution(
                    OUT_OF_RANGE, f"{label} was earlier {rest}", (latest_flagged(flags)[rows] >= first) & ~flags[rows]
                )
