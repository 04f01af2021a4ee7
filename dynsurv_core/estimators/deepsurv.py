"""DeepSurv (Katzman and others) for each cause: Cox's model, with a network of the last known values as log hazard."""

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from dynsurv_core.estimators.cox import baseline_hazards
from dynsurv_core.estimators.landmarking import LandmarkModel
from dynsurv_core.estimators.landmarks import Episodes, Followed
from dynsurv_core.estimators.latest import CLOCK_INPUTS
from dynsurv_core.estimators.model import VISITS_AT_ONCE, Weights
from dynsurv_core.estimators.networks import Dense, FeedForward, NetworkModel, tensor, weights_of
from dynsurv_core.estimators.training import NetworkSettings, batches, learns_from, steps_for, train
from dynsurv_core.progress import Progress

MOST_JUDGED = 10_000
LEFT_OUT = -50.0
"""The log hazard of a row that a member may not see. Minus infinity would spoil the gradients."""


class DeepSurvSettings(NetworkSettings):
    layers: int = Field(1, ge=1, le=6)
    width: int = Field(32, ge=2, le=512)
    dropout: float = Field(0.1, ge=0, le=0.9)
    weight_decay: float = Field(1.0, ge=0, le=100)


class DeepSurv(LandmarkModel, NetworkModel[nn.ModuleList]):
    method = "deepsurv"
    settings_class = DeepSurvSettings
    search_space = {  # noqa: RUF012
        "width": (16, 32, 64),
        "layers": (1, 2, 3),
        "dropout": (0.0, 0.1, 0.4),
        "weight_decay": (0.1, 1.0, 5.0),
    }

    def _build(self, generator: torch.Generator) -> nn.ModuleList:
        settings = self.settings
        widths = [len(self.columns) + CLOCK_INPUTS, *[settings.width] * settings.layers]
        return nn.ModuleList(
            nn.Sequential(
                FeedForward(settings.members, widths, "silu", settings.dropout, generator),
                Dense(settings.members, settings.width, 1, generator, gain=0.02),
            )
            for _ in self.causes
        )

    def _fit_rows(
        self, inputs: np.ndarray, episodes: Episodes, followed: Followed, rng: np.random.Generator, progress: Progress
    ) -> Weights:
        settings, network = self.settings, self._untrained(rng)
        learns = learns_from(followed.fifths(rng)[episodes.patient], settings.members)
        draws = batches(episodes, settings.batch_size, rng)
        judged = next(batches(episodes, min(len(episodes), MOST_JUDGED), rng))

        def loss(rows: np.ndarray, counted: np.ndarray) -> Tensor:
            rows = np.sort(rows)
            log_hazards = _log_hazards(network, tensor(inputs[rows]))
            return partial_likelihood_loss(log_hazards, episodes.take(rows), counted[:, rows])

        def held_out_score() -> np.ndarray:
            return -loss(judged, ~learns).cpu().numpy()

        steps = steps_for(settings, len(followed), 20, 120, 1500)
        train(network, lambda: loss(next(draws), learns), steps, settings, progress, held_out_score)
        grid, baseline = baseline_hazards(episodes, _mean_log_hazards(network, tensor(inputs)))
        return weights_of(network) | {"grid": grid, "baseline": baseline}

    def _hazards_of_rows(self, inputs: np.ndarray) -> np.ndarray:
        return np.exp(_mean_log_hazards(self.network, tensor(inputs)))[..., None] * self.weights["baseline"]


def partial_likelihood_loss(log_hazards: Tensor, episodes: Episodes, counted: np.ndarray) -> Tensor:
    """For each member, minus the log partial likelihood an event, with Breslow's rule for ties.

    `log_hazards` is (members, rows in rising order of time, causes), and `counted` (members, rows).
    """
    events = tensor(counted[..., None] & (episodes.cause[:, None] == 1 + np.arange(log_hazards.shape[2])))
    log_hazards = torch.where(torch.tensor(counted)[..., None], log_hazards, LEFT_OUT)
    at_risk = log_hazards.flip(1).logcumsumexp(1).flip(1)[:, np.searchsorted(episodes.remaining, episodes.remaining)]
    return (events * (at_risk - log_hazards)).sum((1, 2)) / events.sum((1, 2)).clamp(min=1)


def _log_hazards(network: nn.ModuleList, inputs: Tensor) -> Tensor:
    """(members, rows, causes)"""
    return torch.cat([of_cause(inputs) for of_cause in network], dim=2)


def _mean_log_hazards(network: nn.ModuleList, inputs: Tensor) -> np.ndarray:
    return torch.cat([_log_hazards(network, rows).mean(0) for rows in inputs.split(VISITS_AT_ONCE)]).double().numpy()
