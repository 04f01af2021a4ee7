"""What the recurrent methods share: the encoder under a subnetwork a cause, the step-ahead loss, and attention."""

from abc import abstractmethod
from typing import NamedTuple

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn

from dynsurv_core.errors import InputError
from dynsurv_core.estimators.encoder import REACH, Cell, Encoder, Encoding
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Landmarks
from dynsurv_core.estimators.latest import CLOCK_INPUTS, clock_inputs, in_gaps
from dynsurv_core.estimators.losses import step_ahead_loss
from dynsurv_core.estimators.model import Names
from dynsurv_core.estimators.networks import Activation, Dense, FeedForward, NetworkModel, tensor
from dynsurv_core.estimators.training import NetworkSettings

SCORED_AT_ONCE = 2048


class RecurrentSettings(NetworkSettings):
    cell: Cell = "gru"
    activation: Activation = "silu"
    step_ahead_weight: float = Field(0.1, ge=0, le=100)
    """Beta of equation 9."""
    step_ahead: Names | None = None
    """The covariates whose next value is forecast; by default, all that change."""


class Feed(NamedTuple):
    """What a method feeds its encoder at each visit."""

    visits: np.ndarray
    gaps: np.ndarray


class RecurrentNetwork(nn.Module):
    encoder: Encoder
    forecast: Dense
    subnetworks: nn.ModuleList
    output: Dense


class RecurrentModel(NetworkModel[RecurrentNetwork]):
    has_attention = True
    sees_latest_state: bool
    earlier_visits = REACH
    """How many visits before the latest a landmark brings to training."""

    @abstractmethod
    def _feed(self, histories: Histories) -> Feed: ...

    def _assemble(self, inputs: int, outputs: int, subnetworks: int, generator: torch.Generator) -> RecurrentNetwork:
        settings, network = self.settings, RecurrentNetwork()
        members, width = settings.members, settings.width
        widths = [inputs + CLOCK_INPUTS + width * (1 + self.sees_latest_state), *[2 * width] * settings.layers]
        network.encoder = Encoder(members, inputs, width, settings.cell, generator)
        network.forecast = Dense(members, width + 1, len(self._forecast_columns()), generator)
        network.subnetworks = nn.ModuleList(
            FeedForward(members, widths, settings.activation, settings.dropout, generator) for _ in range(subnetworks)
        )
        network.output = Dense(members, subnetworks * widths[-1], outputs, generator, gain=0.05)
        return network

    def _run(self, network: RecurrentNetwork, histories: Histories, landmarks: Landmarks) -> tuple[Tensor, Encoding]:
        """The output layer's values, (members, landmarks, outputs)."""
        visits, encoding = self._encode(network, histories, landmarks.visit)
        shared = torch.hstack([visits[landmarks.visit], tensor(clock_inputs(histories, landmarks, self.card.training))])
        parts = [shared.expand(len(encoding.context), -1, -1), encoding.context]
        if self.sees_latest_state:
            parts.append(encoding.states.index_select(1, torch.as_tensor(landmarks.visit)))
        joined = torch.cat(parts, dim=2)
        return network.output(torch.cat([each(joined) for each in network.subnetworks], dim=2)), encoding

    def _run_batch(
        self, network: RecurrentNetwork, histories: Histories, landmarks: Landmarks, learns: np.ndarray
    ) -> tuple[Tensor, Tensor]:
        """For training: the outputs, and each member's weighted step-ahead loss on the landmarks it `learns` from."""
        recent = histories.up_to(landmarks.visit, self.earlier_visits + 1)
        outputs, encoding = self._run(network, recent, Landmarks(recent.last, landmarks.time))
        later, columns = np.flatnonzero(recent.position), self._forecast_columns()
        gaps = tensor(in_gaps(recent.gap_before[later, None], self.card.training)).expand(len(outputs), -1, -1)
        forecast = network.forecast(torch.cat([encoding.states.index_select(1, torch.as_tensor(later - 1)), gaps], 2))
        actual = tensor(recent.values[later].take(columns, axis=1))
        measured = tensor(~recent.blank[later].take(columns, axis=1) & learns[:, recent.patient[later], None])
        binary = torch.tensor([self.columns[index].binary for index in columns], dtype=torch.bool)
        return outputs, self.settings.step_ahead_weight * step_ahead_loss(forecast, actual, measured, binary)

    def _run_scattered(self, network: RecurrentNetwork, histories: Histories, landmarks: Landmarks) -> Tensor:
        """The outputs at landmarks that are scattered over a cohort too large to encode whole."""
        outputs = []
        for rows in np.array_split(np.arange(len(landmarks)), 1 + len(landmarks) // SCORED_AT_ONCE):
            recent = histories.up_to(landmarks.visit[rows], self.earlier_visits + 1)
            outputs.append(self._run(network, recent, Landmarks(recent.last, landmarks.time[rows]))[0])
        return torch.cat(outputs, dim=1)

    def _attention(self, histories: Histories) -> np.ndarray:
        _, encoding = self._encode(self.network, histories, histories.last)
        weights = np.zeros((self.settings.members, len(histories.times)))
        weights[:, encoding.attended] = encoding.attention.numpy()
        return weights

    def _encode(self, network: RecurrentNetwork, histories: Histories, queries: np.ndarray) -> tuple[Tensor, Encoding]:
        feed = self._feed(histories)
        visits, gaps = tensor(feed.visits), tensor(in_gaps(feed.gaps, self.card.training))
        return visits, network.encoder(visits, gaps, histories, queries)

    def _forecast_columns(self) -> list[int]:
        chosen, known = self.settings.step_ahead, self.card.training.covariates
        if unknown := [name for name in chosen or () if name not in known]:
            raise InputError(f'The step-ahead loss names "{unknown[0]}", which is not a covariate of this cohort.')
        return [
            index
            for index, column in enumerate(self.columns)
            if (column.changing if chosen is None else column.covariate in chosen)
        ]
