"""What could mislead a model that is trained on this cohort. Nothing here changes the cohort."""

import re
from collections.abc import Iterator

import numpy as np
import pandas as pd

from dynsurv_core.cohort import CENSORED, Cohort
from dynsurv_core.intake import names
from dynsurv_core.intake.blanks import weigh_blanks
from dynsurv_core.intake.covariates import as_floats
from dynsurv_core.intake.findings import Finding, Level, counted, examples, quoted

ENOUGH_EVENTS = 30
SCARCE_EVENTS = 10
SAMPLE = 8_000


def audit(cohort: Cohort) -> Iterator[Finding]:
    yield from _events(cohort)
    yield from _blanks(cohort)
    yield from _redundant(cohort)
    yield from _one_sided(cohort)
    yield from _untimed_visits(cohort)
    sample = cohort.sample(max(SAMPLE * len(cohort) // len(cohort.visits), 1))
    sites = names.best([names.SITE], list(cohort.visits))
    for name in (each.name for each in cohort.covariates if each.kind == "numeric"):
        if name not in sites and sample.visits[name].count() >= 20:
            yield from _mixed_units(sample, name, sites) or _wild(cohort, sample, name)


def _events(cohort: Cohort) -> Iterator[Finding]:
    counts = cohort.outcomes["event"].value_counts()
    if counts.empty:
        yield Finding(
            Level.NOTE,
            "No outcomes were found, so a model can predict for this cohort but not learn from it. "
            "If the files have them, name their columns with --event and --event-time.",
        )
    elif not cohort.causes:
        yield Finding(Level.SERIOUS, "No patient had an event, so no model can be trained. Check the outcome column.")
    if not cohort.covariates:
        yield Finding(Level.SERIOUS, "There is no covariate to learn from. Add columns of measurements.")
    for cause in cohort.causes:
        if counts[cause] < ENOUGH_EVENTS:
            yield Finding(
                Level.SERIOUS if counts[cause] < SCARCE_EVENTS else Level.CAUTION,
                f'"{cause}" has only {counted(counts[cause], "event")}, too few for reliable risks of it. '
                "Add patients, or join it to a related cause.",
            )


def _blanks(cohort: Cohort) -> Iterator[Finding]:
    found = sorted(weigh_blanks(cohort), key=lambda each: -abs(np.log(each.rate_ratio)))
    if found:
        worst = found[0]
        rate = f"{worst.rate_ratio:.0f}" if worst.rate_ratio >= 10 else f"{worst.rate_ratio:.2g}"
        yield Finding(
            Level.CAUTION,
            f"Blanks predict the outcome in {quoted((each.covariate for each in found), 30)}. Of "
            f'{counted(worst.blank_visits, "visit")} with "{worst.covariate}" blank, {worst.observed:,} were the last '
            f'before "{worst.cause}": {rate} times the rate after a recorded value. '
            "Training does not take these blanks for a warning sign.",
        )


def _one_sided(cohort: Cohort) -> Iterator[Finding]:
    """A flag that is set from the first visit, but only with an event or only without, was likely set afterwards."""
    event = cohort.outcomes["event"]
    known = event.notna().to_numpy()
    happened = event.ne(CENSORED).to_numpy()[known]
    for name in (each.name for each in cohort.covariates if each.kind == "binary"):
        flagged = happened[cohort.visits[name].to_numpy()[cohort.bounds[:-1]][known] == 1]
        if len(set(flagged)) == 1 and np.mean(happened == flagged[0]) ** len(flagged) < 1e-6:
            message = (
                f'{"All" if flagged[0] else "None"} of the {len(flagged):,} patients with "{name}" at their first '
                "visit had an event. If it was recorded afterwards, leave it out (--drop); if it is an outcome too, "
                "add it to the flags in --event."
            )
            yield Finding(Level.SERIOUS, message, name)


def _untimed_visits(cohort: Cohort) -> Iterator[Finding]:
    """Numbered covariates that run out one after another are repeated results, and their blanks tell who lived."""
    families: dict[str, list[str]] = {}
    for covariate in cohort.covariates:
        families.setdefault(re.sub(r"\d+", "#", covariate.name), []).append(covariate.name)
    for family in (each for each in families.values() if len(each) > 2):
        filled = cohort.visits[family].iloc[:SAMPLE].notna().to_numpy()
        lost, regained = (filled[:, :-1] > filled[:, 1:]).sum(axis=0), (filled[:, :-1] < filled[:, 1:]).sum()
        if np.count_nonzero(lost) > 1 and lost.sum() > max(0.2 * len(filled), 10 * regained):
            message = (
                f"{quoted(family, 3)} look like the results of successive visits, but have no times, so a model would "
                "know them all from the start. Add a column of times with the same numbers, or keep only the first."
            )
            yield Finding(Level.SERIOUS, message, family[0])


def _redundant(cohort: Cohort) -> Iterator[Finding]:
    seen: dict[int, str] = {}
    for covariate in cohort.covariates:
        name, values = covariate.name, as_floats(cohort.visits[covariate.name])
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if np.isnan(low):
            yield Finding(Level.NOTE, f'"{name}" is empty, so a model learns nothing from it.', name)
        elif low == high:
            yield Finding(Level.NOTE, f'"{name}" is constant, so a model learns nothing from it.', name)
        elif (twin := seen.setdefault(hash(values.tobytes()), name)) != name:
            message = f'"{name}" duplicates "{twin}", and the two will share one influence. Leave one out (--drop).'
            yield Finding(Level.CAUTION, message, name)


def _wild(cohort: Cohort, sample: Cohort, name: str) -> list[Finding]:
    """Far from the middle nine tenths; for a skewed measurement, far on a log scale too."""
    values = cohort.visits[name].to_numpy()
    low, middle, high = np.nanpercentile(sample.visits[name], [5, 50, 95])
    if high - low < 1e-100 or low == middle:
        return []
    floor, ceiling = low - 4 * (high - low), high + 4 * (high - low)
    if low > 0:
        stretch = min(high / low, 1e6)
        floor, ceiling = max(floor, low / max(stretch**2, 5)), max(ceiling, high * stretch)
    wild = ((values < floor) | (values > ceiling)) & ((values != 0) | (high < 3 * low))
    if not wild.any():
        return []
    worst = values[wild][np.abs(values[wild] - middle).argmax()]
    message = (
        f'"{name}" has {counted(wild.sum(), "wild value")}, such as {worst:.6g} where nine in ten lie between '
        f"{low:.4g} and {high:.4g} ({examples(cohort.visits['id'][wild])}). They were kept; check for typing errors."
    )
    return [Finding(Level.CAUTION, message, name)]


def _mixed_units(sample: Cohort, name: str, sites: list[str]) -> list[Finding]:
    """Two clusters far apart on a log scale, sites that differ by a factor, or patients who jump by one."""
    visits = sample.visits.loc[sample.visits[name] > 0, ["id", name, *sites]]
    if len(visits) < 0.98 * sample.visits[name].count() or visits[name].nunique() < 15:
        return []
    logs = np.log(visits[name])
    if not (sign := _two_clusters(np.sort(logs)) or _sites_differ(logs, visits[sites]) or _jumps(logs, visits["id"])):
        return []
    return [Finding(Level.SERIOUS, f'"{name}" may mix two units: {sign}. If so, convert it to one.', name)]


def _two_clusters(logs: np.ndarray) -> str | None:
    below = np.arange(1, len(logs))
    sums = np.cumsum(logs)[:-1]
    gaps = (logs.sum() - sums) / below[::-1] - sums / below
    cut = (below * below[::-1] * gaps**2).argmax() + 1
    low, high = logs[:cut], logs[cut:]
    spread = min(low.std(), high.std()), max(low.std(), high.std())
    # A change of unit leaves the spread of the logs as it was, unlike a heap of values at a detection limit.
    alike = spread[0] > spread[1] / 3
    if min(cut, len(high)) >= max(5, 0.03 * len(logs)) and alike and gaps[cut - 1] > max(np.log(2), 5.5 * spread[1]):
        upper, lower = np.exp([high.mean(), low.mean()])
        return f"{len(high) / len(logs):.0%} of its values lie near {upper:.3g}, the rest near {lower:.3g}"
    return None


def _sites_differ(logs: pd.Series, visits: pd.DataFrame) -> str | None:
    for site in visits:
        levels = logs.groupby(visits[site]).agg(["median", "size"])
        levels = levels["median"][levels["size"] >= 20]
        if len(levels) > 1 and (factor := np.exp(levels.max() - levels.min())) > 5:
            return (
                f'it is {factor:.0f} times as high where "{site}" is {levels.idxmax()} as where it is {levels.idxmin()}'
            )
    return None


def _jumps(logs: pd.Series, ids: pd.Series) -> str | None:
    steps = logs.diff().abs()[ids.eq(ids.shift())]
    jumps = steps[steps > np.log(8)]
    if len(jumps) >= max(5, 0.03 * len(steps)) and len(jumps) > steps.between(np.log(3), np.log(8)).sum():
        return f"it jumps about {np.exp(jumps.median()):.0f}-fold between visits ({examples(ids[jumps.index])})"
    return None
