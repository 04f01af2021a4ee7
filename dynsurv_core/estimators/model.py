"""The contract that every method keeps. Evaluation, explanation and the pages know nothing else of a method."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from datetime import date
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from pydantic import BeforeValidator, ConfigDict, Field, ValidationError
from scipy.special import expit, logit

from dynsurv_core.card import Card
from dynsurv_core.cohort import Cohort
from dynsurv_core.errors import InputError
from dynsurv_core.estimators.early_peak import EarlyPeak
from dynsurv_core.estimators.hazards import incidence
from dynsurv_core.estimators.histories import Column, Histories, learn_columns
from dynsurv_core.estimators.landmarks import Followed, Landmarks
from dynsurv_core.estimators.trainable import trainable
from dynsurv_core.fingerprints import fingerprints, recognised
from dynsurv_core.intake.drift import require_columns
from dynsurv_core.profile import Profile
from dynsurv_core.progress import Progress, Step, unwatched
from dynsurv_core.record import Record

Weights = dict[str, np.ndarray]
Horizons = Sequence[float] | np.ndarray
Names = Annotated[tuple[str, ...], BeforeValidator(lambda names: (names,) if isinstance(names, str) else names)]
"""The type of a setting that lists covariates; one name alone will do."""

VISITS_AT_ONCE = 8192
NORMAL_95TH = 1.645
ERROR_OF_FORM = 0.25
"""In log odds. Refits share the model's form, so their spread vanishes in a large cohort though its error does not."""


class Settings(Record):
    model_config = ConfigDict(use_attribute_docstrings=True)

    seed: int = Field(0, ge=0, lt=2**32)


class Model(ABC):
    """A method gives `_fit` and `_hazards`; the checks, the scaling and the step from hazards to risks are here."""

    method: ClassVar[str]
    settings_class: ClassVar[type[Settings]] = Settings
    search_space: ClassVar[dict[str, tuple[Any, ...]]] = {}
    """For each setting worth a search, the values to try."""
    has_attention: ClassVar[bool] = False
    has_intervals: ClassVar[bool] = False

    card: Card
    columns: tuple[Column, ...]
    weights: Weights
    seen: np.ndarray | None = None
    """Fingerprints of the patients that the model learned from, if they are at hand."""

    def __init__(self, **settings: Any) -> None:
        try:
            self.settings: Any = self.settings_class(**settings)
        except ValidationError as error:
            fault = error.errors()[0]
            raise InputError(
                f'The setting "{fault["loc"][0]}" of {self.method} cannot be used: {fault["msg"].lower()}. '
                f"Its settings are {', '.join(self.settings_class.model_fields)}."
            ) from error

    @abstractmethod
    def _fit(self, followed: Followed, rng: np.random.Generator, progress: Progress) -> Weights:
        """All that `_hazards` needs, with the start of each interval under "grid". No array may hold patients' rows."""

    @abstractmethod
    def _hazards(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        """(landmarks, causes, intervals), from `self.weights`."""

    def _resampled_hazards(self, histories: Histories, landmarks: Landmarks) -> tuple[np.ndarray, np.ndarray]:
        """For a method that `has_intervals`: `_hazards`, and (refits, landmarks, causes, intervals)."""
        raise NotImplementedError

    def _attention(self, histories: Histories) -> np.ndarray:
        """As `attention`, for a method that `has_attention`."""
        raise NotImplementedError

    def fit(self, cohort: Cohort, progress: Progress = unwatched) -> Self:
        """A new, fitted model with these settings. A fit that fails or is cancelled therefore spoils nothing."""
        followed = trainable(cohort)
        model = type(self)(**dict(self.settings))
        model.card = Card(
            method=self.method,
            settings=self.settings.model_dump(mode="json"),
            description=cohort.description,
            training=Profile.of(followed),
            trained_on=date.today(),
        )
        model.columns = learn_columns(followed, model.card.training)
        if not model.columns:
            raise InputError("No covariate differs between patients, so there is nothing to learn from. Add one.")
        progress(Step(0, "Preparing the visits"))
        rng = np.random.default_rng(self.settings.seed)
        arrays = Followed.of(followed, model.histories(followed), model.causes)
        model.weights = model._fit(arrays, rng, progress)
        if peak := EarlyPeak.fit(arrays.untied(), model._hazards, model.grid, rng):
            model.weights |= peak.weights
        if not all(np.isfinite(array).all() for array in model.weights.values()):
            raise InputError("Training diverged. Try the default settings, or another method.")
        model.seen = fingerprints(followed, list(model.card.training.covariates))
        progress(Step(1, "Done"))
        return model

    @property
    def causes(self) -> tuple[str, ...]:
        return tuple(self.card.training.events)

    @property
    def grid(self) -> np.ndarray:
        return self.weights["grid"]

    @property
    def risk_grid(self) -> np.ndarray:
        """That of `hazards`: the method's own, unless an early peak cuts it finer."""
        peak = EarlyPeak.among(self.weights)
        return peak.finer(self.grid) if peak else self.grid

    def predict(self, cohort: Cohort, horizons: Horizons) -> np.ndarray:
        """The risk of each cause in (landmark, landmark + horizon]: (patients, causes, horizons)."""
        return self._risks(cohort, horizons, every_visit=False)

    def predict_every_visit(self, cohort: Cohort, horizons: Horizons) -> np.ndarray:
        """Risks from each visit, on what was known then, in one pass over each history: (visits, causes, horizons)."""
        return self._risks(cohort, horizons, every_visit=True)

    def interval(self, cohort: Cohort, horizons: Horizons, every_visit: bool = False) -> np.ndarray | None:
        """The low and the high end of each risk's 90% interval: (2, landmarks, causes, horizons).

        None for a method that has no interval. The spread is that of refits to resampled patients, in log odds.
        """
        return self.predict_with_interval(cohort, horizons, every_visit)[1] if self.has_intervals else None

    def predict_with_interval(
        self, cohort: Cohort, horizons: Horizons, every_visit: bool = False
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """The risks and their `interval`, from one pass."""
        if not self.has_intervals:
            return self._risks(cohort, horizons, every_visit), None
        horizons = self.check_horizons(horizons)
        parts = [np.empty((3, 0, len(self.causes), len(horizons)))]
        for histories, landmarks in self._landmarks(cohort, every_visit):
            risks, refits = (
                incidence(self._adjusted(hazards, histories, landmarks), self.risk_grid, horizons)
                for hazards in self._resampled_hazards(histories, landmarks)
            )
            reach = NORMAL_95TH * np.hypot(logit(refits.clip(1e-12, 1 - 1e-6)).std(axis=0, ddof=1), ERROR_OF_FORM)
            parts.append(np.stack([risks, expit(logit(risks) - reach), expit(logit(risks) + reach)]))
        whole = np.concatenate(parts, axis=1)
        return whole[0], whole[1:]

    def hazards(self, cohort: Cohort, every_visit: bool = False) -> Iterator[np.ndarray]:
        """(landmarks, causes, intervals of `risk_grid`), for one batch of patients after another."""
        for histories, landmarks in self._landmarks(cohort, every_visit):
            yield self._adjusted(self._hazards(histories, landmarks).astype(float), histories, landmarks)

    def attention(self, cohort: Cohort) -> np.ndarray:
        """The weight that a patient's last visit puts on each visit: (ensemble members, visits).

        A patient's weights sum to 1 over the earlier visits; the last visit's own weight is 0.
        """
        if not self.has_attention:
            raise InputError(f"The method {self.method} has no attention. Train dynamic-hazard or dynamic-deephit.")
        return np.concatenate([self._attention(self.histories(batch)) for batch in self._batches(cohort)], axis=1)

    @property
    def attention_counts(self) -> bool:
        """False if training found no use for the network, so that its attention has no bearing on any risk."""
        return self.has_attention

    @property
    def caveat(self) -> str:
        """What a reader of any of this model's risks must know about its method, if anything. It is plain text."""
        return ""

    def has_seen(self, cohort: Cohort) -> np.ndarray | None:
        """For each patient, whether the model learned from them; None if that is unknown."""
        self.check_covariates(cohort)
        return None if self.seen is None else recognised(cohort, list(self.card.training.covariates), self.seen)

    def with_card(self, **changes: Any) -> Self:
        model = copy.copy(self)
        model.card = self.card.but(**changes)
        return model

    def histories(self, cohort: Cohort) -> Histories:
        return Histories.of(cohort, self.columns, self.card.training)

    def check_covariates(self, cohort: Cohort) -> None:
        require_columns(self.card, list(cohort.visits))
        for covariate in self.card.description.covariates:
            values = cohort.visits[covariate.name]
            holds_text = values.dtype == "category"
            if holds_text != (covariate.kind == "categorical") and values.notna().any():
                found, wanted = ("text", "numbers") if holds_text else ("numbers", "categories")
                raise InputError(
                    f'The column "{covariate.name}" holds {found}, such as "{values.dropna().iloc[0]}", '
                    f"but the model was trained on {wanted} there. Correct the column."
                )

    def check_horizons(self, horizons: Horizons) -> np.ndarray:
        horizons, longest = np.asarray(horizons, float).reshape(-1), self.card.training.longest_follow_up
        if not (len(horizons) and (horizons >= 0).all()):
            raise InputError("Give at least one horizon, as a number that is not negative.")
        if horizons.max() > longest:
            unit = self.card.description.time_unit
            raise InputError(
                f"A horizon of {horizons.max():g} {unit} is longer than the longest follow-up in training, "
                f"{longest:g} {unit}. Choose a shorter horizon."
            )
        return horizons

    def _risks(self, cohort: Cohort, horizons: Horizons, every_visit: bool) -> np.ndarray:
        horizons = self.check_horizons(horizons)
        risks = [incidence(hazards, self.risk_grid, horizons) for hazards in self.hazards(cohort, every_visit)]
        return np.concatenate([np.empty((0, len(self.causes), len(horizons))), *risks])

    def _landmarks(self, cohort: Cohort, every_visit: bool) -> Iterator[tuple[Histories, Landmarks]]:
        for batch in self._batches(cohort):
            histories = self.histories(batch)
            every = Landmarks(np.arange(len(batch.times)), batch.times)
            yield histories, every if every_visit else Landmarks(histories.last, batch.landmarks)

    def _adjusted(self, hazards: np.ndarray, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        if peak := EarlyPeak.among(self.weights):
            hazards = peak.corrected(hazards, self.grid, peak.clock(histories, landmarks))
        for cause, change in enumerate(self.card.recalibration):
            hazards[..., cause, :] = np.exp(change.shift) * hazards[..., cause, :] ** change.slope
        if not np.isfinite(hazards).all():
            raise InputError("The model gives no number for some of these patients. Train it again.")
        return hazards

    def _batches(self, cohort: Cohort) -> Iterator[Cohort]:
        self.check_covariates(cohort)
        return filter(len, cohort.batches(VISITS_AT_ONCE))
