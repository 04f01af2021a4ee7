"""One whole model a cause, each taking the other causes for censoring: the setting `cause_specific`."""

from dataclasses import replace

import numpy as np

from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Followed, Landmarks
from dynsurv_core.estimators.model import Model, Weights
from dynsurv_core.progress import Progress, part


def fit(model: Model, followed: Followed, rng: np.random.Generator, progress: Progress) -> Weights:
    weights: Weights = {}
    causes = len(model.causes)
    for index, single in enumerate(parts(model)):
        own = replace(followed, cause=(followed.cause == index + 1).astype(int))
        fitted = single._fit(own, rng, part(progress, index / causes, (index + 1) / causes))
        weights |= {f"{index}/{name}": array for name, array in fitted.items()}
    grid, ends = (np.concatenate([weights[f"{index}/{name}"] for index in range(causes)]) for name in ("grid", "ends"))
    edges = np.append(np.unique(grid), ends.max())
    return weights | {"grid": edges[:-1], "ends": edges[1:]}


def hazards(model: Model, histories: Histories, landmarks: Landmarks) -> np.ndarray:
    on_own_grids = [(single._hazards(histories, landmarks), single.grid) for single in parts(model)]
    return np.hstack([own[..., np.searchsorted(grid, model.grid, side="right") - 1] for own, grid in on_own_grids])


def parts(model: Model) -> list[Model]:
    singles, weights = [], getattr(model, "weights", {})
    for index, (cause, events) in enumerate(model.card.training.events.items()):
        single, prefix = type(model)(**dict(model.settings) | {"cause_specific": False}), f"{index}/"
        single.card = model.card.but(training=model.card.training.but(events={cause: events}))
        single.columns = model.columns
        single.weights = {name.removeprefix(prefix): each for name, each in weights.items() if name.startswith(prefix)}
        singles.append(single)
    return singles
