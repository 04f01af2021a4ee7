"""Results as plain sentences. They quote users' text, so whoever shows them as markup must escape them."""

from datetime import date

import numpy as np
import pandas as pd

from dynsurv_core.card import Card
from dynsurv_core.description import Covariate, Description
from dynsurv_core.explanation.attention import RELIABLE_KAPPA, Groups
from dynsurv_core.explanation.trajectory import Trajectory


def percent(risk: float) -> str:
    """Never 0% or 100%, which would claim certainty."""
    return "under 1%" if risk < 0.01 else "over 99%" if risk > 0.99 else f"{risk:.0%}"


def fine_percent(risk: float) -> str:
    return "under 0.1%" if risk < 0.001 else "over 99.9%" if risk > 0.999 else f"{risk:.1%}"


def points_words(change: float) -> str:
    """In percentage points, with its sign."""
    return f"{100 * change:+.1f}".replace("-", "−")


def interval_words(low: float, high: float) -> str:
    """For example "8 to 17%"."""
    return percent(high) if percent(low) == percent(high) else f"{percent(low).removesuffix('%')} to {percent(high)}"


def listed(items: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), *items[-1:]]))


def capital(text: str) -> str:
    return text[:1].upper() + text[1:]


def number_words(number: float) -> str:
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def day_words(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def value_words(covariate: Covariate, value: float | str | None) -> str:
    if value is None or pd.isna(value):
        return "not measured"
    if isinstance(value, str):
        return value
    if covariate.kind == "binary" and value in (0, 1):
        return "yes" if value else "no"
    return number_words(value)


def amount_words(covariate: Covariate, value: float | str | None) -> str:
    """With its unit."""
    unit = f"× {covariate.unit}" if covariate.unit.startswith("10") else covariate.unit
    return f"{value_words(covariate, value)} {'' if pd.isna(value) else unit}".strip().replace(" %", "%")


def clock_words(time: float, words: Description) -> str:
    """For example "age: 31 years"."""
    return f"{words.clock[:1].lower()}{words.clock[1:]}: {words.duration(time)}"


def risks_words(
    causes: tuple[str, ...], risks: np.ndarray, intervals: np.ndarray | None, horizon: float, words: Description
) -> str:
    """`intervals` is (2, causes)."""
    brackets = [""] * len(causes) if intervals is None else [f" ({interval_words(*ends)})" for ends in intervals.T]
    each = zip(causes, risks, brackets, strict=True)
    listing = listed([f"{percent(risk)} risk of {words.cause_label(cause)}{bracket}" for cause, risk, bracket in each])
    return f"{listing} within {words.duration(horizon)}"


def sureness_sentence(has_intervals: bool) -> str:
    return "The brackets are 90% intervals." if has_intervals else "This method gives no interval for its risks."


def range_words(covariate: Covariate, start: float | str | None, end: float | str | None) -> str:
    """For example "0.3 → 41 mg/dL" or "no → yes"."""
    if start == end or pd.isna(start):
        return "no effect"
    return f"{value_words(covariate, start)} → {amount_words(covariate, end)}"


def risk_sentence(trajectory: Trajectory, words: Description) -> str:
    """The answer. After an event there is no current risk, so it gives the event."""
    if trajectory.outcome and trajectory.had_event:
        time, cause = trajectory.outcome
        when = _moment(time, trajectory, words)
        return f"Follow-up ended with {words.cause_label(cause)} ({when}), so there is no current risk."
    if trajectory.replay:
        return f"Replay of visit {len(trajectory.times)}: {_risks(trajectory, words)}."
    return f"{capital(_risks(trajectory, words))} of the latest visit."


def context_sentence(trajectory: Trajectory, words: Description) -> str:
    """When the risks were given, and what is known since."""
    when = _moment(trajectory.times[-1], trajectory, words)
    if trajectory.had_event:
        return f"At the last visit before it ({when}), the model gave {_risks(trajectory, words)}."
    if trajectory.replay:
        return f"From only what was known at that visit ({when})."
    sentence = f"As of visit {len(trajectory.times)} ({when})."
    if trajectory.outcome and trajectory.outcome[0] > trajectory.times[-1]:
        sentence += f" No event by the last contact ({_moment(trajectory.outcome[0], trajectory, words)})."
    return sentence


def influence_sentence(ranking: pd.DataFrame, words: Description, horizon: float) -> str:
    """From one cause's rows of a ranking."""
    risk = f"the risk of {words.cause_label(ranking['cause'].iloc[0])} within {words.duration(horizon)}"
    drivers = []
    for row in ranking[ranking["change"].abs() >= 0.0005].head(3).to_dict("records"):
        covariate = words.covariate(row["covariate"])
        if covariate.kind == "categorical":
            drivers.append(f"{covariate.label} (highest for {row['to']})")
        else:
            higher = "higher " if covariate.kind == "numeric" else ""
            drivers.append(f"{covariate.label} ({higher}{'raises' if row['change'] > 0 else 'lowers'} it)")
    return f"{capital(risk)} depends most on {listed(drivers)}." if drivers else f"No covariate moves {risk}."


def groups_sentence(groups: Groups) -> str:
    return (
        f"For {groups.long_term.sum():,} of the {len(groups.cohort):,} patients with three or more visits "
        f"({groups.long_term.mean():.0%}), the model attends most to a visit before the previous one."
    )


def noise_checks(groups: Groups) -> list[str]:
    """The figures behind `groups.verdict`."""
    checks = [
        f"Chance alone would make {groups.chance_share:.0%} long-term; here {groups.long_term.mean():.0%} are.",
        f"A typical patient's largest weight is {groups.focus:.2f} times an even share.",
    ]
    if groups.agreement:
        observed, chance = groups.agreement
        checks.append(
            f"Two of the model's {len(groups.member_weights)} networks agree on {observed:.0%} of patients, against "
            f"{chance:.0%} by chance (kappa {groups.kappa:.2f}; {RELIABLE_KAPPA} or more counts as agreement)."
        )
    return checks


def model_sentence(card: Card) -> str:
    training, words = card.training, card.description
    events = listed([f"{words.cause_label(cause)} in {count:,}" for cause, count in training.events.items()])
    return (
        f"Trained on {card.trained_on}, on {training.patients:,} patients with {training.visits:,} visits and up to "
        f"{words.duration(training.longest_follow_up)} of follow-up, which ended with {events}."
    )


def validation_sentence(card: Card) -> str:
    return card.validation.line if card.validation else "This model has not been validated."


def _risks(trajectory: Trajectory, words: Description) -> str:
    intervals = None if trajectory.intervals is None else trajectory.intervals[:, -1]
    return risks_words(trajectory.causes, trajectory.risks[-1], intervals, trajectory.horizon, words)


def _moment(time: float, trajectory: Trajectory, words: Description) -> str:
    if day := trajectory.day(time):
        return day_words(day)
    return clock_words(time, words)
