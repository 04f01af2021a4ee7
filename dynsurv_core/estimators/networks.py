"""Layers that hold a whole ensemble: every tensor's first axis is the member, so five cost little more than one."""

from abc import abstractmethod
from functools import cached_property
from itertools import pairwise
from typing import Generic, Literal, TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from dynsurv_core.estimators.model import Model, Weights

Activation = Literal["silu", "relu", "tanh", "selu"]
Network = TypeVar("Network", bound=nn.Module)
SELU_FLOOR = -1.7580993408473766


class _NoDraws(torch.Generator):
    """Builds a network whose weights take no memory until they are loaded, however large a model file says it is."""


class Dense(nn.Module):
    def __init__(self, members: int, inputs: int, outputs: int, generator: torch.Generator, gain: float = 1) -> None:
        super().__init__()
        if isinstance(generator, _NoDraws):
            weight, bias = torch.zeros(()).expand(members, inputs, outputs), torch.empty(members, 1, outputs)
        else:
            weight = torch.randn(members, inputs, outputs, generator=generator) * gain / inputs**0.5
            bias = torch.zeros(members, 1, outputs)
        self.weight, self.bias = nn.Parameter(weight), nn.Parameter(bias)

    def forward(self, inputs: Tensor) -> Tensor:
        """(members, rows, inputs), or (rows, inputs) for all members alike, to (members, rows, outputs)."""
        return torch.baddbmm(self.bias, inputs.expand(len(self.weight), -1, -1), self.weight)


class FeedForward(nn.Module):
    """Hidden layers, each followed by the activation and by dropout (alpha dropout after SELU)."""

    def __init__(
        self, members: int, widths: list[int], activation: Activation, dropout: float, generator: torch.Generator
    ) -> None:
        super().__init__()
        self.layers = nn.ModuleList(Dense(members, *sizes, generator) for sizes in pairwise(widths))
        self.activation, self.dropout, self.generator = activation, dropout, generator

    def forward(self, values: Tensor) -> Tensor:
        for layer in self.layers:
            values = getattr(nn.functional, self.activation)(layer(values))
            values = self._drop(values) if self.training and self.dropout else values
        return values

    def _drop(self, values: Tensor) -> Tensor:
        """torch's own dropout draws from one global stream, so two trainings at once would disturb each other."""
        share, floor = self.dropout, SELU_FLOOR if self.activation == "selu" else 0.0
        chance = torch.rand(values.shape, generator=self.generator, device="cpu").to(values.device)
        kept = torch.where(chance < share, floor, values)
        return (kept - share * floor) * ((1 - share) * (1 + share * floor**2)) ** -0.5 if floor else kept / (1 - share)


class NetworkModel(Model, Generic[Network]):
    """A method whose weights include those of one torch module."""

    @abstractmethod
    def _build(self, generator: torch.Generator) -> Network:
        """An untrained network. It may consult the weights that `_fit` has set so far."""

    def _untrained(self, rng: np.random.Generator) -> Network:
        return self._build(torch.Generator().manual_seed(int(rng.integers(2**63))))

    @cached_property
    def network(self) -> Network:
        network = self._build(_NoDraws())
        weights = {name: tensor(self.weights[f"network.{name}"]) for name in network.state_dict()}
        network.load_state_dict(weights, assign=True)
        return network.eval().requires_grad_(False)


def weights_of(network: nn.Module) -> Weights:
    return {f"network.{name}": values.numpy() for name, values in network.state_dict().items()}


def tensor(array: np.ndarray) -> Tensor:
    # Matrices this small lose by more threads. The setting must be made in each thread, and each click has a new one.
    torch.set_num_threads(1)
    return torch.tensor(array, dtype=torch.float32)
