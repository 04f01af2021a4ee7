"""DeepHit: Dynamic-DeepHit on the last visit alone, and so with a zero context and no step-ahead loss."""

from torch import Tensor

from dynsurv_core.estimators.dynamic_deephit import DynamicDeepHit
from dynsurv_core.estimators.encoder import Encoding
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Landmarks
from dynsurv_core.estimators.recurrent import RecurrentNetwork


class DeepHit(DynamicDeepHit):
    method = "deephit"
    search_space = {  # noqa: RUF012
        name: values
        for name, values in DynamicDeepHit.search_space.items()
        if name not in ("cell", "step_ahead_weight")
    }
    has_attention = False
    earlier_visits = 0

    def _run(self, network: RecurrentNetwork, histories: Histories, landmarks: Landmarks) -> tuple[Tensor, Encoding]:
        alone = histories.up_to(landmarks.visit, 1)
        return super()._run(network, alone, Landmarks(alone.last, landmarks.time))
