"""Dynamic-DeepHit's encoder and losses, with one constant hazard a cause for its output."""

import numpy as np
from torch import Tensor

from dynsurv_core.estimators.dynamic_deephit import DynamicDeepHit
from dynsurv_core.estimators.landmarks import Episodes
from dynsurv_core.estimators.networks import tensor


class Exponential(DynamicDeepHit):
    method = "exponential"

    def _output_count(self) -> int:
        return len(self.causes)

    def _starting_outputs(self, episodes: Episodes) -> Tensor:
        events = np.bincount(episodes.cause, episodes.weight, minlength=len(self.causes) + 1)[1:]
        return tensor(np.log((events + 0.1) / (episodes.weight @ episodes.remaining)))

    def _masses(self, outputs: Tensor) -> Tensor:
        hazards = outputs.clamp(-40, 20).exp()[..., None]
        total = hazards.sum(dim=-2, keepdim=True)
        reached, width = (-total * tensor(self.grid)).exp(), tensor(self.weights["ends"] - self.grid)
        return hazards / total * reached * -(-total * width).expm1()

    def _hazards_of(self, outputs: Tensor) -> np.ndarray:
        return outputs.mean(dim=0).exp().numpy()[..., None].repeat(len(self.grid), axis=2)
