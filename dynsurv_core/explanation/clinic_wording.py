"""The clinic's list and threshold in words. They quote users' text, so whoever shows them must escape them."""

import pandas as pd

from dynsurv_core.description import Description
from dynsurv_core.explanation.clinic import LEAST_RISE, Clinic, Worklist
from dynsurv_core.explanation.wording import day_words, listed
from dynsurv_core.intake.findings import counted
from dynsurv_core.validation import Basis, Threshold, Validation

BASIS_WORDS: dict[Basis, str] = {
    "cross-validation": "In cross-validation",
    "later period": "On patients from a later period",
    "other patients": "On patients that the model had never seen",
    "overlap unknown": "On patients who may have helped to train the model",
}


def threshold_words(threshold: float) -> str:
    return f"{100 * threshold:.3g}%"


def change_words(change: float) -> str:
    if pd.isna(change):
        return "first visit"
    points = max(1, round(100 * abs(change)))
    return "steady" if abs(change) < LEAST_RISE else f"{'▲' if change > 0 else '▼'} {counted(points, 'point')}"


def flag_sentence(everyone: Worklist, threshold: float, words: Description) -> str:
    flagged = int((everyone.risk >= threshold).sum())
    return (
        f"{flagged:,} of {counted(len(everyone), 'patient')} under follow-up {'is' if flagged == 1 else 'are'} "
        f"flagged: at least {threshold_words(threshold)} risk of {words.cause_label(everyone.cause)} "
        f"within {words.duration(everyone.horizon)}."
    )


def as_of_sentence(clinic: Clinic, words: Description) -> str:
    """From when the risks count, what that assumes, and who is left out."""
    if not clinic.day:
        return "Each risk counts from that patient's last visit. Patients who have had an event are not listed."
    sentence = (
        f"Risks count from {day_words(clinic.day)}, use only the visits up to that day, and assume "
        "no event since each patient's last contact. Patients with an event by then are not listed."
    )
    if clinic.lapsed:
        longest = words.duration(clinic.model.card.training.longest_follow_up)
        sentence += (
            f" No risk is given for {counted(clinic.lapsed, 'patient')} last seen more than {longest} earlier, "
            "which is longer than anyone in training was followed."
        )
    return sentence


def own_points(validation: Validation | None) -> list[Threshold]:
    """The model's own decision curves, over all landmarks. Scores on its training patients count for nothing."""
    if not (validation and validation.scores and validation.basis in BASIS_WORDS):
        return []
    method = validation.scores[0].method
    return [point for point in validation.decisions if point.method == method and point.landmark is None]


def catch_sentence(
    validation: Validation | None, cause: str, horizon: float, threshold: float, words: Description
) -> str:
    """Only from a stored point: nothing is interpolated between thresholds, nor borrowed from another horizon."""
    label, unknown = words.cause_label(cause), "How many events this threshold catches is unknown"
    if not (validation and validation.basis in BASIS_WORDS):
        return f"{unknown}, since the model has not been validated."
    curves = [point for point in own_points(validation) if point.cause == cause]
    if not curves:
        return f"{unknown}: the validation had too few cases of {label}."
    curve = {point.threshold: point for point in curves if point.horizon == horizon}
    if not curve:
        covered = listed([words.duration(each) for each in sorted({point.horizon for point in curves})])
        return f"{unknown}: for {label}, the validation covers {covered}, not {words.duration(horizon)}."
    if threshold not in curve:
        return f"{unknown}: the validation has no figures for it. They end at {threshold_words(max(curve))}."
    point = curve[threshold]
    events = point.caught + point.missed
    patients = 100 if min(events, point.flagged) >= 0.05 else 1000
    flagged, caught, missed = (_about(share * patients) for share in (point.flagged, point.caught, point.missed))
    return (
        f"{BASIS_WORDS[validation.basis]}, this threshold caught {_tenths(point.caught / events)} cases of {label}. "
        f"For every {patients:,} patients it flagged roughly {flagged}, caught {caught} and missed {missed}."
    )


def _about(number: float) -> str:
    return "under 1" if number < 0.5 else f"{float(f'{number:.2g}'):,.0f}"


def _tenths(share: float) -> str:
    """A validation often rests on a few dozen events, which cannot bear a percentage."""
    return "under 1 in 10" if share < 0.05 else "over 9 in 10" if share >= 0.95 else f"about {10 * share:.0f} in 10"
