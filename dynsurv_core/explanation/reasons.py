"""Explanations of one patient's risk as plain sentences. Whoever shows them as markup must escape them."""

import re

import numpy as np
import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.description import Covariate, Description
from dynsurv_core.explanation.change import Change
from dynsurv_core.explanation.contributions import TIME, Background, Contributions
from dynsurv_core.explanation.standing import FEWEST_PEERS, Standing
from dynsurv_core.explanation.trajectory import Value, last_known
from dynsurv_core.explanation.what_if import Outlook
from dynsurv_core.explanation.wording import (
    amount_words,
    capital,
    clock_words,
    fine_percent,
    interval_words,
    listed,
    percent,
    risks_words,
    value_words,
)

ASSOCIATION = "This shows an association that the model has learned, not the effect of a treatment."
WORTH_NAMING = 0.25
"""Of the largest part."""


def part_label(name: str, words: Description) -> str:
    return f"{words.clock} and visit timing" if name == TIME else words.covariate(name).label


def history_words(patient: Cohort, name: str, words: Description) -> str:
    """A covariate's latest value, and a hint of its past: "4.8 mg/dL, at first 1.1" or "no, earlier yes"."""
    if name == TIME:
        return words.duration(patient.landmarks[0])
    values, covariate = patient.visits[name].dropna(), words.covariate(name)
    if values.empty:
        return "never measured"
    latest, numeric = values.iloc[-1], covariate.kind == "numeric"
    past = [value_words(covariate, value) for value in (values.iloc[:1] if numeric else values.iloc[::-1])]
    other = next((each for each in past if each != value_words(covariate, latest)), None)
    return amount_words(covariate, latest) + (f", {'at first' if numeric else 'earlier'} {other}" if other else "")


def why_sentence(result: Contributions, cause: str, horizon: float, words: Description) -> str:
    rows = result.table(horizon).loc[lambda table: table["cause"] == cause]
    base, risk = _told_apart(*rows[["base", "risk"]].iloc[0])
    sentence = f"The risk of {words.cause_label(cause)} is {risk}, against an average of {base}."
    parts = rows.set_index("covariate")["contribution"]
    parts = parts[parts.abs() >= max(WORTH_NAMING * parts.abs().max(), 0.0005)].head(4)
    clauses = [
        f"{verb} most by {listed([_lower(part_label(name, words)) for name in names])}"
        for verb, names in (("raised", parts.index[parts > 0]), ("lowered", parts.index[parts < 0]))
        if len(names)
    ]
    return f"{sentence} It is {', and '.join(clauses)}." if clauses else sentence


def base_sentence(background: Background) -> str:
    if background.from_training:
        return (
            "The file has too few patients to average over, so the average is that of simulated one-visit patients "
            "whose values are each spread as in training."
        )
    cohort = background.cohort
    return f"The average is over the {len(cohort.visits):,} visits of {len(cohort):,} patients of this cohort."


def change_sentence(change: Change, cause: str, words: Description) -> str:
    """For example "Up from 12% to 21%, mostly from bilirubin rising from 2.1 to 4.8 mg/dL."."""
    rows = change.table().loc[lambda table: table["cause"] == cause]
    before, after = change.risks[:, change.causes.index(cause)]
    reasons = [
        f"the passing of {words.duration(change.gap)}" if name == TIME else _moving(words.covariate(name), start, end)
        for name, start, end in rows[["covariate", "from", "to"]].to_numpy()
    ]
    along = rows["contribution"].to_numpy() * (1 if after >= before else -1)
    main, against = np.flatnonzero(along > 0), np.flatnonzero(along < 0)
    if abs(after - before) < min(0.005, max(0.001, 0.1 * before)):
        balanced = len(main) and len(against) and min(along[main[0]], -along[against[0]]) >= 0.01
        how = f": {reasons[main[0]]} was offset by {reasons[against[0]]}" if balanced else ""
        return f"Little changed, at {percent(after)}{how}."
    needed = 1 + np.searchsorted(np.cumsum(along[main]), along[main].sum() / 2, side="right")
    why = listed([reasons[index] for index in main[: min(needed, 2)]])
    why = f"mostly from {why}" if needed <= 2 else f"from several changes, led by {why}"
    if len(against) and -along[against[0]] >= WORTH_NAMING * along[main].sum():
        why += f"; partly offset by {reasons[against[0]]}"
    return "{} from {} to {}, {}.".format("Up" if after > before else "Down", *_told_apart(before, after), why)


def what_if_sentence(recorded: Outlook, typed: Outlook, cause: str, words: Description) -> str:
    index = typed.causes.index(cause)
    before, after = recorded.curves[index, -1], typed.curves[index, -1]
    risk = f"The risk of {words.cause_label(cause)} within {words.duration(typed.elapsed[-1])}"
    interval = "" if typed.bands is None else f" ({interval_words(*typed.bands[:, index, -1])})"
    if np.isclose(before, after, rtol=1e-5, atol=0):
        return f"{risk} stays at {percent(after)}{interval}."
    now, then = _told_apart(after, before)
    return f"{risk} would be {now}{interval}, against {then} as recorded."


def outlook_sentence(outlook: Outlook, words: Description) -> str:
    ends = None if outlook.bands is None else outlook.bands[..., -1]
    return f"{capital(risks_words(outlook.causes, outlook.curves[:, -1], ends, outlook.elapsed[-1], words))}."


def edits_words(recorded: Cohort, typed: Cohort, words: Description) -> str:
    """How the latest known values differ: "Bilirubin 2.1 → 4.8 mg/dL · Ascites no → yes"."""
    before, after = last_known(recorded.visits), last_known(typed.visits)
    edited = [each for each in words.covariates if each.name in after and before[each.name] != after[each.name]]
    return " · ".join(f"{each.label} {step_words(each, before[each.name], after[each.name])}" for each in edited)


def step_words(covariate: Covariate, start: Value, end: Value, link: str = "→") -> str:
    """With all their digits, if rounding would make the two values look alike."""
    if (
        isinstance(start, float)
        and isinstance(end, float)
        and value_words(covariate, start) == value_words(covariate, end)
    ):
        return f"{start:g} {link} {end:g} {covariate.unit}".strip()
    return f"{value_words(covariate, start)} {link} {amount_words(covariate, end)}"


def standing_sentence(standing: Standing, cause: str, words: Description) -> str:
    when = f"at risk at the same time ({clock_words(standing.landmark, words)})"
    if not standing.enough:
        return f"Fewer than {FEWEST_PEERS} other patients in this cohort were {when}, too few to compare with."
    index = standing.causes.index(cause)
    below, (risk, median) = (
        standing.share_below[index],
        _told_apart(standing.risk[index], np.median(standing.peers[:, index])),
    )
    side, share = ("higher", below) if below >= 0.5 else ("lower", 1 - below)
    among = "all" if share == 1 and len(standing.peers) == standing.at_risk else percent(share)
    return (
        f"This patient's {risk} risk of {words.cause_label(cause)} is {side} than that of {among} of the "
        f"{standing.at_risk:,} others {when}. Their median is {median}."
    )


def overview_sentence(ranking: pd.DataFrame, words: Description, horizon: float) -> str:
    """From one cause's rows of a ranked overview."""
    risk = f"risks of {words.cause_label(ranking['cause'].iloc[0])} within {words.duration(horizon)}"
    names = [_lower(part_label(name, words)) for name in ranking["covariate"][ranking["mean_size"] >= 0.00005].head(3)]
    return f"Patients' {risk} differ most through {listed(names)}." if names else f"Patients' {risk} hardly differ."


def _moving(covariate: Covariate, start: Value, end: Value) -> str:
    label = _lower(covariate.label)
    if start is None:
        return f"{label} first being recorded ({amount_words(covariate, end)})"
    verb = "changing"
    if covariate.kind == "numeric" and isinstance(start, float) and isinstance(end, float):
        verb = "rising" if end > start else "falling"
    return f"{label} {verb} from {step_words(covariate, start, end, 'to')}"


def _told_apart(one: float, other: float) -> tuple[str, str]:
    """With a decimal where whole percentages would hide the difference."""
    if (percent(one) == percent(other) or min(one, other) < 0.01) and max(one, other) < 0.999:
        return fine_percent(one), fine_percent(other)
    return percent(one), percent(other)


def _lower(label: str) -> str:
    """As it reads inside a sentence; an abbreviation such as "FEV1" or "HbA1c" keeps its capitals."""
    return label[0].lower() + label[1:] if re.match(r"[A-Z][a-z]+\b", label) else label
