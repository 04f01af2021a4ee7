"""The scores in plain words. The rules are fixed in advance, and read only figures that are pooled over all cells."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from dynsurv_core.description import Description
from dynsurv_core.estimators import method_label
from dynsurv_core.evaluation.cell import FEWEST_EVENTS
from dynsurv_core.evaluation.scores import REFERENCE
from dynsurv_core.validation import Score, Standing

LEAST_SKILL, LEAST_CONCORDANCE = 0.01, 0.65
"""A useful model reaches one of these. On a large cohort, even the timing of visits gives a certain but tiny gain."""
TOLERATED_RATIO = 1.1
"""Expected and observed events that differ by less are not called miscalibrated, however certain the difference."""
TOLERATED_SLOPE = 0.15
SURE_RATIO = 1.25
"""To be called well calibrated, expected / observed must have its whole interval within this factor of 1."""


class Figure(NamedTuple):
    value: float
    low: float
    high: float

    def times(self, factor: float) -> "Figure":
        return Figure(self.value * factor, *sorted((self.low * factor, self.high * factor)))

    def text(self, form: str) -> str:
        value, low, high = (f"{number:{form}}".replace("-", "−") for number in self)
        return f"{value} (95% interval {low} to {high})"


@dataclass(frozen=True)
class Verdict:
    """On the first of `methods`, so that it is not on whichever happened to look best."""

    scores: tuple[Score, ...]
    methods: tuple[str, ...]
    words: Description

    @property
    def standing(self) -> Standing:
        method = self.methods[0]
        gain = self._gain(method)
        if not self._pooled(method, "ipa"):
            return "unknown"
        if gain and gain.high < 0 and self._useful(REFERENCE):
            return "worse"
        # Less error than a Cox model that has learned only noise is no reason to use a model.
        if not self._useful(method):
            return "ranks only" if self._ranks(method) else "not useful"
        if not gain:
            return "useful"
        return "better" if gain.low > 0 else "worse" if gain.high < 0 else "no clear difference"

    @property
    def headline(self) -> str:
        name, standing = method_label(self.methods[0]), self.standing
        none_useful = len(self.methods) > 1 and not any(
            self._useful(each) or self._ranks(each) for each in self.methods
        )
        headline = {
            "better": f"{name} is better than Cox",
            "worse": f"{name} is worse than Cox",
            "no clear difference": f"{name} shows no clear difference from Cox",
            "useful": f"The {name} model is useful on these patients",
            "ranks only": f"The {name} model ranks patients, but its risks are not clearly better than the average",
            "not useful": f"{'No model is' if none_useful else f'The {name} model is not'} useful on these patients",
            "unknown": "Too few events to judge",
        }[standing]
        if self.miscalibrated and standing in ("better", "worse", "no clear difference", "useful"):
            return f"{headline}, {'and' if standing == 'worse' else 'but'} its risks are miscalibrated"
        return headline

    @property
    def miscalibrated(self) -> bool:
        return bool(self._faults)

    @property
    def clause(self) -> str:
        """The whole verdict, to follow "Cross-validated on 312 patients: "."""
        method, standing = self.methods[0], self.standing
        ranking, gain = self._pooled(method, "c_index"), self._gain(method)
        if standing == "unknown":
            return "too few events to judge"
        if standing == "not useful" or not ranking:
            return "not useful, as it is hardly better than giving everyone the average risk"
        parts = [f"ranks {ranking.value:.0%} of pairs of patients correctly", self._calibration]
        if not self._useful(method):
            parts.insert(0, "its risks are not clearly better than the average")
        if gain and standing in ("better", "worse"):
            parts.insert(0, f"{standing} than Cox ({_amount(gain.value)} error)")
        elif standing == "no clear difference":
            parts.insert(0, "no clear difference from Cox")
        return "; ".join(parts)

    @property
    def details(self) -> Iterator[str]:
        first, *others = self.methods
        skill, ranking = self._pooled(first, "ipa"), self._pooled(first, "c_index")
        if not skill:
            yield (
                f"No landmark and horizon has {FEWEST_EVENTS} events and patients followed that long. "
                "Add patients or follow-up."
            )
            return
        if gain := self._gain(first):
            yield f"Against Cox: {method_label(first)} makes {_less_error(gain)}."
        doubt = "" if self._useful(first) else " That is too small or too uncertain to rely on."
        yield f"Against giving everyone the average risk: it makes {_less_error(skill)}.{doubt}"
        if ranking:
            yield f"Ranking: of two patients, it picks whose event comes first in {ranking.text('.0%')} of pairs."
        yield f"Calibration: {self._calibration}. " + " ".join(self._counts())
        for method in others:
            if (gain := self._gain(method)) and self.standing != "not useful":
                yield f"Also tried: against Cox, {method_label(method)} makes {_less_error(gain)}."

    def _pooled(self, method: str, metric: str, cause: str | None = None) -> Figure | None:
        for row in self.scores:
            if (row.method, row.metric, row.cause) == (method, f"pooled_{metric}", cause):
                known = [number for number in (row.value, row.low, row.high) if number is not None]
                return Figure(*known) if known else None
        return None

    def _useful(self, method: str) -> bool:
        """Clearly closer to the outcomes than the average risk is, clearly better than a coin, and by enough."""
        skill, ranking = self._pooled(method, "ipa"), self._pooled(method, "c_index")
        if not (skill and ranking and skill.low > 0 and ranking.low > 0.5):
            return False
        return skill.value >= LEAST_SKILL or ranking.value >= LEAST_CONCORDANCE

    def _ranks(self, method: str) -> bool:
        ranking = self._pooled(method, "c_index")
        return bool(ranking and ranking.value >= LEAST_CONCORDANCE and ranking.low > 0.6)

    def _gain(self, method: str) -> Figure | None:
        """The paired difference in the pooled Brier score, as a share of Cox's."""
        difference, cox = self._pooled(method, "brier_difference"), self._pooled(REFERENCE, "brier")
        return difference.times(-1 / cox.value) if difference and cox and cox.value else None

    @property
    def _ratios(self) -> dict[str, Figure | None]:
        causes = dict.fromkeys(row.cause for row in self.scores if row.cause)
        method = self.methods[0]
        return {self.words.cause_label(each): self._pooled(method, "expected_to_observed", each) for each in causes}

    @property
    def _faults(self) -> list[str]:
        ratios, slope = self._ratios, self._pooled(self.methods[0], "calibration_slope")
        faults = [
            f"{'over' if ratio.value > 1 else 'under'}estimates the risk of {cause} by {abs(ratio.value - 1):.0%}"
            for cause, ratio in ratios.items()
            if ratio and not (ratio.low <= 1 <= ratio.high or 1 / TOLERATED_RATIO < ratio.value < TOLERATED_RATIO)
        ]
        if not faults and slope and not slope.low <= 1 <= slope.high and abs(slope.value - 1) > TOLERATED_SLOPE:
            faults.append(f"its high and low risks are too {'extreme' if slope.value < 1 else 'close to the average'}")
        return faults

    @property
    def _calibration(self) -> str:
        if self._faults:
            return " and ".join(self._faults)
        ratios = self._ratios
        sure = all(ratio and ratio.low > 1 / SURE_RATIO and ratio.high < SURE_RATIO for ratio in ratios.values())
        return "well calibrated" if sure else "no clear miscalibration"

    def _counts(self) -> Iterator[str]:
        for cause, ratio in self._ratios.items():
            if ratio:
                yield f"For every 100 cases of {cause}, it expected {ratio.times(100).text('.0f')}."
            else:
                yield f"There are too few cases of {cause} to check."


def _less_error(gain: Figure) -> str:
    return f"{_amount(gain.value)} error (95% interval {_amount(gain.low)} to {_amount(gain.high)})"


def _amount(saved: float) -> str:
    return f"{abs(saved):.1%} {'more' if saved < 0 else 'less'}"
