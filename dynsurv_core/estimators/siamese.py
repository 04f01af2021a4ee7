"""The Siamese survival network (Nemchenko, Kyono and van der Schaar), reconstructed from the paper's prose."""

from collections.abc import Iterator

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from dynsurv_core.errors import InputError
from dynsurv_core.estimators.calibration import calibrate, calibrated_hazards
from dynsurv_core.estimators.hazards import quantile_grid
from dynsurv_core.estimators.landmarking import LandmarkModel
from dynsurv_core.estimators.landmarks import Episodes, Followed
from dynsurv_core.estimators.latest import CLOCK_INPUTS
from dynsurv_core.estimators.losses import siamese_loss, weighted_mean
from dynsurv_core.estimators.masses import masses_of
from dynsurv_core.estimators.model import Weights
from dynsurv_core.estimators.networks import Dense, FeedForward, NetworkModel, tensor, weights_of
from dynsurv_core.estimators.training import NetworkSettings, learns_from, steps_for, train
from dynsurv_core.progress import Progress, part

MOST_CALIBRATION_LANDMARKS = 30_000
FIRST_STEEPNESS = 0.01
"""The sigmoids grow from this share of alpha and kappa. At full steepness most pairs give no gradient."""


class SiameseSettings(NetworkSettings):
    intervals: int = Field(8, ge=1, le=100)
    width: int = Field(40, ge=2, le=512)
    dropout: float = Field(0.1, ge=0, le=0.9)
    learning_rate: float = Field(0.005, gt=0, le=10)
    alpha: float = Field(500, gt=0, le=1e4)
    kappa: float = Field(500, ge=0, le=1e4)
    beta: float = Field(0.01, ge=0, le=100)


class Siamese(LandmarkModel, NetworkModel[nn.Sequential]):
    method = "siamese"
    settings_class = SiameseSettings
    search_space = {  # noqa: RUF012
        "width": (20, 40, 80),
        "layers": (1, 2, 3),
        "dropout": (0.05, 0.2, 0.35),
        "batch_size": (256, 1024),
        "kappa": (0.0, 5.0, 500.0),
    }
    has_rule_for_ties = False

    def _build(self, generator: torch.Generator) -> nn.Sequential:
        settings, outputs = self.settings, len(self.causes) * len(self.grid) + 1
        widths = [len(self.columns) + CLOCK_INPUTS, *[settings.width] * settings.layers]
        output = Dense(settings.members, settings.width, outputs, generator, gain=0.02)
        output.bias.data[..., -1] = np.log(outputs) + 2  # Small risks at first keep the steep sigmoids in play.
        return nn.Sequential(FeedForward(settings.members, widths, "selu", settings.dropout, generator), output)

    def _fit_rows(
        self, inputs: np.ndarray, episodes: Episodes, followed: Followed, rng: np.random.Generator, progress: Progress
    ) -> Weights:
        settings = self.settings
        self.weights = {"grid": quantile_grid(episodes.remaining[episodes.cause > 0], settings.intervals)}
        events = episodes.events(len(self.causes), self.grid)
        learns = learns_from(followed.fifths(rng)[episodes.patient], settings.members)
        network, pairs = self._untrained(rng), comparable_pairs(episodes, events, settings.batch_size, rng)
        steps = steps_for(settings, len(followed), 15, 100, 2000)
        steepness = iter(np.geomspace(FIRST_STEEPNESS, 1, steps))

        def next_loss() -> Tensor:
            left, right = next(pairs)
            risks, event = self._risks_of(network, tensor(inputs[np.append(left, right)])), tensor(events[left])
            first, second = risks.chunk(2, dim=1)
            cause, interval = event.sum(dim=2), event.sum(dim=1)
            alpha, kappa = next(steepness) * np.array([settings.alpha, settings.kappa])
            losses = siamese_loss(first, second, cause, interval, alpha, kappa, settings.beta)
            return weighted_mean(losses, tensor(learns[:, left] & learns[:, right]))

        train(network, next_loss, steps, settings, part(progress, 0, 0.95))
        judged = np.flatnonzero(~learns.all(axis=0))
        rows = rng.choice(judged, min(len(judged), MOST_CALIBRATION_LANDMARKS), replace=False)
        scores = self._scores(network, tensor(inputs[rows]))
        return self.weights | weights_of(network) | calibrate(scores, ~learns[:, rows], episodes.take(rows), self.grid)

    def _risks_of(self, network: nn.Sequential, inputs: Tensor) -> Tensor:
        return masses_of(network(inputs), len(self.causes)).cumsum(dim=-1)

    def _scores(self, network: nn.Sequential, inputs: Tensor) -> np.ndarray:
        """They rank patients, but are not probabilities: (members, landmarks, causes, intervals)."""
        return self._risks_of(network, inputs).logit(eps=1e-7).numpy()

    def _hazards_of_rows(self, inputs: np.ndarray) -> np.ndarray:
        return calibrated_hazards(self._scores(self.network, tensor(inputs)), self.weights)


def comparable_pairs(
    episodes: Episodes, events: np.ndarray, size: int, rng: np.random.Generator
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Endless batches of (one with an event, one followed for longer), drawn with replacement.

    The episodes come in rising order of time.
    Each cause and interval is drawn equally often, which is to weigh its pairs by the inverse of their frequency.
    """
    longer = len(episodes) - np.searchsorted(episodes.remaining, episodes.remaining, side="right")
    case, cell = np.nonzero(events.reshape(len(events), -1) * (longer > 0)[:, None])
    if not len(case):
        raise InputError("No patient was followed for longer than a patient with an event, so none can be compared.")
    ends = np.cumsum(longer[case] / np.bincount(cell, longer[case])[cell])
    while True:
        left = case[np.searchsorted(ends, rng.random(size) * ends[-1])]
        yield left, len(episodes) - 1 - rng.integers(longer[left])
