"""The default method: a regression on the history's summaries, corrected by a recurrent network where that helps.

The network starts at zero and learns what the regression missed. Each member is then judged on the fifth of the
patients that it never saw, and the correction counts only as far as it improved their likelihood.
"""

import numpy as np
import torch
from pydantic import Field
from scipy.special import logsumexp
from torch import Tensor

from dynsurv_core.estimators.hazards import exposure, quantile_grid
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Episodes, Followed, Landmarks
from dynsurv_core.estimators.linear_hazard import REFITS, LinearHazard
from dynsurv_core.estimators.losses import hazard_loss, weighted_mean
from dynsurv_core.estimators.model import Weights
from dynsurv_core.estimators.networks import tensor, weights_of
from dynsurv_core.estimators.recurrent import Feed, RecurrentModel, RecurrentNetwork, RecurrentSettings
from dynsurv_core.estimators.training import batches, learns_from, steps_for, train
from dynsurv_core.progress import Progress, part

LANDMARKS_A_PATIENT = 80
"""With 15, the luck of the draw moves a small cohort's Brier skill by a twentieth from seed to seed."""
MOST_LANDMARKS = 100_000
MOST_INPUT_VALUES = 40_000_000
GAINS = np.linspace(0, 1.2, 13)
LEAST_IMPROVEMENT = 1.0
"""In log likelihood on held-out patients; chance alone seldom gives more."""


class HazardSettings(RecurrentSettings):
    intervals: int = Field(8, ge=1, le=50)
    width: int = Field(16, ge=2, le=512)


class DynamicHazard(RecurrentModel):
    method = "dynamic-hazard"
    settings_class = HazardSettings
    search_space = {  # noqa: RUF012
        "width": (8, 16, 32),
        "layers": (1, 2, 3),
        "learning_rate": (0.003, 0.01, 0.03),
        "weight_decay": (0.03, 0.3, 3.0),
        "intervals": (5, 8, 16),
    }
    has_intervals = True
    sees_latest_state = True

    @property
    def attention_counts(self) -> bool:
        return bool(self.weights["gain"].any())

    @property
    def _linear(self) -> LinearHazard:
        return LinearHazard(self.columns, self.card.training, self.weights)

    def _build(self, generator: torch.Generator) -> RecurrentNetwork:
        return self._assemble(len(self.columns), 2 * len(self.causes), 1, generator)

    def _feed(self, histories: Histories) -> Feed:
        """No masks: a blank is the last known value and nothing more, so it cannot raise an alarm."""
        return Feed(histories.values, histories.gap_before)

    def _fit(self, followed: Followed, rng: np.random.Generator, progress: Progress) -> Weights:
        followed, affordable = followed.untied(), MOST_INPUT_VALUES // (8 * len(self.columns))
        count = max(2 * len(followed), min(LANDMARKS_A_PATIENT * len(followed), affordable, MOST_LANDMARKS))
        episodes = followed.draw(count, rng)
        self.weights = {"grid": quantile_grid(episodes.remaining[episodes.cause > 0], self.settings.intervals)}
        self._linear.fit(followed, episodes, rng, part(progress, 0, 0.3))
        learns = learns_from(followed.fifths(rng)[episodes.patient], self.settings.members)
        linear = self._linear.log_hazards(followed.histories, episodes)[0]
        network = self._train(followed, episodes, linear, learns, rng, part(progress, 0.3, 0.97))
        self._weigh_network(network, followed, episodes, linear, learns, rng)
        return self.weights | weights_of(network)

    def _train(
        self,
        followed: Followed,
        episodes: Episodes,
        linear: np.ndarray,
        learns: np.ndarray,
        rng: np.random.Generator,
        progress: Progress,
    ) -> RecurrentNetwork:
        network, draws = self._untrained(rng), batches(episodes, self.settings.batch_size, rng)

        def next_loss() -> Tensor:
            rows = next(draws)
            batch = episodes.take(rows)
            outputs, step_ahead = self._run_batch(network, followed.histories, batch, learns[:, rows])
            log_hazards = tensor(linear[rows]) + self._correction(outputs, followed.histories, batch)
            events, exposed = batch.events(len(self.causes), self.grid), exposure(batch.remaining, self.grid)
            losses = hazard_loss(log_hazards, tensor(events), tensor(exposed))
            return weighted_mean(losses, tensor(learns[:, rows])) + step_ahead

        train(network, next_loss, steps_for(self.settings, len(followed), 8, 50, 1000), self.settings, progress)
        return network

    def _weigh_network(
        self,
        network: RecurrentNetwork,
        followed: Followed,
        episodes: Episodes,
        linear: np.ndarray,
        learns: np.ndarray,
        rng: np.random.Generator,
    ) -> None:
        """Set each cause's gain from held-out patients, then the baseline so that expected events equal observed."""
        judged = np.flatnonzero(~learns.all(axis=0))
        rows = rng.choice(judged, min(len(judged), max(2 * len(followed), 2000)), replace=False)
        some, held_out = episodes.take(rows), ~learns[:, rows, None, None]
        outputs = self._run_scattered(network, followed.histories, some)
        corrections = self._correction(outputs, followed.histories, some).numpy()
        unseen = (corrections * held_out).sum(axis=0) / held_out.sum(axis=0)
        events = some.events(len(self.causes), self.grid) * some.weight[:, None, None]
        expected = np.exp(linear[rows]) * (exposure(some.remaining, self.grid) * some.weight[:, None])[:, None]
        self.weights["gain"] = np.zeros(len(self.causes), np.float32)
        for index, count in enumerate(self.card.training.events.values()):
            if not events[:, index].any():
                continue
            own, base = unseen[:, index], expected[:, index] / expected[:, index].sum()
            at_events = np.average(own, weights=events[:, index])
            improvement = count * np.array([gain * at_events - logsumexp(gain * own, b=base) for gain in GAINS])
            if improvement.max() > LEAST_IMPROVEMENT:
                gain = self.weights["gain"][index] = GAINS[improvement.argmax()]
                self.weights["baseline"][:, index] -= logsumexp(gain * corrections[:, :, index].mean(axis=0), b=base)

    def _correction(self, outputs: Tensor, histories: Histories, landmarks: Landmarks) -> Tensor:
        """Each member's change to the log hazards, kept within bounds: (members, landmarks, causes, intervals)."""
        now, later = outputs.unflatten(2, (-1, 2)).split(1, dim=3)
        return 8 * torch.tanh((now + later * tensor(self._linear.lateness(histories, landmarks))[:, None]) / 8)

    def _members(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        """What each member adds to the linear term."""
        if not self.attention_counts:
            return np.zeros((1, 1, 1, 1), np.float32)
        corrections = self._correction(self._run(self.network, histories, landmarks)[0], histories, landmarks)
        return self.weights["gain"][:, None] * corrections.numpy()

    def _hazards(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        linear = self._linear.log_hazards(histories, landmarks)[0]
        return np.exp(linear + self._members(histories, landmarks).mean(axis=0), dtype=float)

    def _resampled_hazards(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        """Each refit of the linear term goes with one member, which also learned from its own share of the patients."""
        refits, members = self._linear.log_hazards(histories, landmarks, REFITS), self._members(histories, landmarks)
        return np.exp(np.minimum(refits + members[np.arange(len(refits)) % len(members)], 60))
