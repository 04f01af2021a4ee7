"""The training loop that every network shares."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import numpy as np
import torch
from pydantic import Field
from torch import Tensor, nn
from torch.optim.adamw import adamw

from dynsurv_core.errors import InputError
from dynsurv_core.estimators.landmarks import Episodes
from dynsurv_core.estimators.model import Settings
from dynsurv_core.progress import Progress, Step

CHECKS = 20
"""How often in a full run early stopping looks at the held-out patients."""
PATIENCE = 6


class NetworkSettings(Settings):
    members: int = Field(5, ge=1, le=20)
    width: int = Field(24, ge=2, le=512)
    layers: int = Field(2, ge=1, le=6)
    dropout: float = Field(0.0, ge=0, le=0.9)
    learning_rate: float = Field(0.01, gt=0, le=10)
    weight_decay: float = Field(0.1, ge=0, le=100)
    batch_size: int = Field(256, ge=8, le=4096)
    steps: int | None = Field(None, ge=1, le=100_000)
    """By default, more for a larger cohort."""


def steps_for(settings: NetworkSettings, patients: int, epochs: int, fewest: int, most: int) -> int:
    return settings.steps or int(np.clip(epochs * patients / settings.batch_size, fewest, most))


def learns_from(fifth: np.ndarray, members: int) -> np.ndarray:
    """(members, rows): each member leaves out one fifth of the patients, on which it can then be judged."""
    return fifth != np.arange(members)[:, None] % 5


def batches(episodes: Episodes, size: int, rng: np.random.Generator) -> Iterator[np.ndarray]:
    """Endless batches of rows, each drawn in proportion to its weight."""
    ends = np.cumsum(episodes.weight)
    while True:
        yield np.searchsorted(ends, rng.random(size) * ends[-1])


def train(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    steps: int,
    settings: NetworkSettings,
    progress: Progress,
    held_out_score: Callable[[], np.ndarray] | None = None,
) -> None:
    """AdamW on one cycle of the learning rate. `next_loss` gives each member's loss on a new batch.

    With `held_out_score`, each member ends as it was at its best, and training stops once none improves.
    It runs on a CUDA device if there is one, so both functions must make their tensors afresh. The network comes
    back on the CPU, where it predicts.
    """
    with _on_device(network):
        _optimise(network, next_loss, steps, settings, progress, held_out_score)
    network.eval().requires_grad_(False)


@contextmanager
def _on_device(network: nn.Module) -> Iterator[None]:
    if not torch.cuda.is_available():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)  # The same seed must give the same model.
    with torch.device("cuda"):
        network.to("cuda")
        yield
    network.cpu()


def _optimise(
    network: nn.Module,
    next_loss: Callable[[], Tensor],
    steps: int,
    settings: NetworkSettings,
    progress: Progress,
    held_out_score: Callable[[], np.ndarray] | None,
) -> None:
    parameters: list[Tensor] = list(network.parameters())
    # The functional form of AdamW: the optimiser class takes longer to import than a small cohort takes to train.
    means, squares = ([torch.zeros_like(each) for each in parameters] for _ in range(2))
    counts = [torch.zeros(()) for _ in parameters]
    best = _Best(parameters, settings.members)
    for step in range(1, steps + 1):
        loss = next_loss()
        if not loss.isfinite().all():
            raise InputError("Training diverged. Lower the learning rate, or use the default settings.")
        gradients = torch.autograd.grad(loss.sum(), parameters, materialize_grads=True)
        with torch.no_grad():
            adamw(
                parameters, [each.contiguous() for each in gradients], means, squares, [], counts,
                lr=settings.learning_rate * min(step / (0.15 * steps), (1.02 - step / steps) / 0.87),
                weight_decay=settings.weight_decay,
                beta1=0.9, beta2=0.99, eps=1e-8, amsgrad=False, maximize=False, fused=True,
            )  # fmt: skip
            progress(Step(step / steps, "Training the network", loss.mean().item()))
            if held_out_score and step >= steps / 4 and (steps - step) % max(steps // CHECKS, 1) == 0:
                network.eval()
                best.consider(held_out_score())
                network.train()
                if best.stale >= PATIENCE:
                    break
    if held_out_score:
        best.restore()


class _Best:
    def __init__(self, parameters: list[Tensor], members: int) -> None:
        self.live = [each.detach() for each in parameters]
        self.kept = [each.clone() for each in self.live]
        self.scores, self.stale = np.full(members, -np.inf), 0

    def consider(self, scores: np.ndarray) -> None:
        """A member whose fifth holds too few events for a score (NaN) simply trains on."""
        better = ~(scores < self.scores)
        self.scores, self.stale = np.where(better, scores, self.scores), 0 if better.any() else self.stale + 1
        for kept, live in zip(self.kept, self.live, strict=True):
            kept.copy_(torch.where(torch.as_tensor(better)[:, None, None], live, kept))

    def restore(self) -> None:
        for kept, live in zip(self.kept, self.live, strict=True):
            live.copy_(kept)
