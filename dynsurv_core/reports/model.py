"""A model's report under the TRIPOD+AI headings: what its card knows, and what only its author can say."""

from collections.abc import Iterator
from typing import NamedTuple

import pandas as pd

from dynsurv_core.cohort import Cohort
from dynsurv_core.description import Covariate
from dynsurv_core.estimators import METHODS
from dynsurv_core.estimators.cox import Cox
from dynsurv_core.estimators.hazard_ratios import hazard_ratios
from dynsurv_core.estimators.histories import Column, learn_columns
from dynsurv_core.estimators.model import Model
from dynsurv_core.evaluation import tables
from dynsurv_core.evaluation.curves import SMALLEST_GROUP
from dynsurv_core.evaluation.forecasts import FOLDS
from dynsurv_core.evaluation.metrics import METRICS
from dynsurv_core.explanation.clinic_wording import BASIS_WORDS, own_points, threshold_words
from dynsurv_core.explanation.wording import model_sentence, percent, value_words
from dynsurv_core.figures.theme import cause_colours
from dynsurv_core.profile import Profile
from dynsurv_core.reports.charts import Axis, Chart
from dynsurv_core.reports.rendering import render, simulated
from dynsurv_core.validation import RiskGroup, Threshold, Validation

Shares = dict[tuple[str, str | None], float]
"""Of visits, by covariate and level."""

MOST_LEVELS = 6


class Curves(NamedTuple):
    """One cause's calibration and decision curve, at the longest horizon that has them."""

    cause: str
    horizon: float
    chart: Chart
    groups: list[RiskGroup]
    points: list[Threshold]


def model_report(model: Model, cohort: Cohort | None = None) -> str:
    """As HTML. It names no patient. A `cohort` is only described beside the training patients, never scored."""
    card = model.card
    validation = card.validation if card.validation and card.validation.basis in BASIS_WORDS else None
    scores = validation.score_table() if validation and validation.scores else None
    profiles, other = [(card.training, _shares(model.columns))], None
    if cohort is not None and len(cohort) >= SMALLEST_GROUP:
        model.check_covariates(cohort)
        if (profile := Profile.of(cohort)) != card.training:
            other = cohort
            profiles.append((profile, _shares(learn_columns(cohort, profile))))
    return render(
        "model.html",
        model=model,
        card=card,
        words=card.description,
        training=card.training,
        method=METHODS[card.method],
        trained=model_sentence(card),
        simulated=simulated(card),
        other=other,
        other_simulated=other is not None and simulated(other),
        profiles=profiles,
        typical=_typical,
        validation=validation,
        caveat=model.caveat,
        folds=FOLDS,
        metrics=[METRICS[name] for name in tables.SUMMARY],
        overall=None if scores is None else tables.summary(scores),
        cells=None if scores is None else _cells(scores, model),
        curves=list(_curves(validation, model.causes)) if validation else [],
        ratios=hazard_ratios(model) if isinstance(model, Cox) else None,
        colours=cause_colours(model.causes),
        threshold_words=threshold_words,
    )


def _typical(covariate: Covariate, profile: Profile, shares: Shares) -> str:
    """The median and quartiles, or shares. The extremes are single patients' values, so they are left out."""
    known = profile.covariates[covariate.name]
    own = {level: share for (name, level), share in shares.items() if name == covariate.name}
    if known.levels:
        more = len(known.levels) - MOST_LEVELS
        rest = 1 - sum(own.values())  # The first of two levels has no column of its own.
        levels = ", ".join(f"{level} {percent(own.get(level, rest))}" for level in known.levels[:MOST_LEVELS])
        return f"{levels} and {more} more" if more > 0 else levels
    if not known.percentiles:
        return "never measured"
    low, median, high = (value_words(covariate, known.percentiles[each]) for each in (25, 50, 75))
    if covariate.kind == "binary":
        return (
            f"yes {percent(own[None])}" if own and known.percentiles[0] < known.percentiles[100] else f"always {median}"
        )
    return f"{median} ({low} to {high})"


def _shares(columns: tuple[Column, ...]) -> Shares:
    return {(column.covariate, column.level): column.centre for column in columns if column.binary}


def _cells(scores: pd.DataFrame, model: Model) -> pd.DataFrame:
    """The model's own figures: a row for each cause, landmark and horizon, and a column a metric."""
    own, labels = scores[scores["method"] == scores["method"].iloc[0]], ["Cause", "Landmark", "Horizon", "Events"]
    columns = {
        METRICS[metric].label: tables.by_cell(own, metric, model.card.description).set_index(labels).iloc[:, 0]
        for metric in ("c_index", "ipa", "expected_to_observed")
        if (own["metric"] == metric).any()
    }
    return pd.concat(columns, axis="columns", sort=False).fillna("").reset_index()


def _curves(validation: Validation, causes: tuple[str, ...]) -> Iterator[Curves]:
    for cause in causes:
        place = (validation.scores[0].method, cause, None)
        groups = [group for group in validation.calibration if group[:3] == place]
        if groups:
            horizon = max(group.horizon for group in groups)
            groups = [group for group in groups if group.horizon == horizon]
            axis = Axis.of_risks(max(max(group.expected, group.high) for group in groups))
            points = [point for point in own_points(validation) if (point.cause, point.horizon) == (cause, horizon)]
            yield Curves(cause, horizon, Chart(axis, axis), groups, points)
