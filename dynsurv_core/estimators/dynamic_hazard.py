"""The default method: a weighted mean of the hazards from a regression on the history's summaries and from a network.

The two learn apart, so they err in different ways and the mean is better than either. Each cause's weight comes from
how well they predict patients that they never saw.
"""

import numpy as np
import torch
from pydantic import Field
from scipy.special import expit, logsumexp
from torch import Tensor

from dynsurv_core.estimators.hazards import exposure, quantile_grid
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Episodes, Followed, Landmarks
from dynsurv_core.estimators.linear_hazard import EVERY_FIT, LinearHazard
from dynsurv_core.estimators.losses import TINY, hazard_loss, weighted_mean
from dynsurv_core.estimators.model import Weights
from dynsurv_core.estimators.networks import tensor, weights_of
from dynsurv_core.estimators.recurrent import Feed, RecurrentModel, RecurrentNetwork, RecurrentSettings
from dynsurv_core.estimators.training import batches, learns_from, train
from dynsurv_core.progress import Progress, part

LANDMARKS_A_PATIENT = 80
"""With 15, the luck of the draw moves a small cohort's Brier skill by a twentieth from seed to seed."""
MOST_LANDMARKS = 100_000
MOST_INPUT_VALUES = 40_000_000
STEPS_AN_EVENT, FEWEST_STEPS, MOST_STEPS = 0.25, 30, 2500
LASSO = 0.1
"""On the layers that read the covariates, in units of their gradient's noise: root of the events, over patients."""
FEWEST_JUDGED = 4000
LEAST_SHARE = 0.05
"""A network that reaches this for no cause is not worth the time that it adds to every prediction."""


class HazardSettings(RecurrentSettings):
    intervals: int = Field(8, ge=1, le=50)
    width: int = Field(16, ge=2, le=512)
    learning_rate: float = Field(0.02, gt=0, le=10)
    weight_decay: float = Field(0.0, ge=0, le=100)


class DynamicHazard(RecurrentModel):
    method = "dynamic-hazard"
    settings_class = HazardSettings
    search_space = {  # noqa: RUF012
        "width": (8, 16, 32),
        "layers": (1, 2, 3),
        "learning_rate": (0.005, 0.02, 0.04),
        "weight_decay": (0.0, 0.1, 1.0),
        "intervals": (5, 8, 16),
    }
    has_intervals = True
    sees_latest_state = True

    @property
    def attention_counts(self) -> bool:
        return bool(self.weights["share"].any())

    @property
    def caveat(self) -> str:
        labels = ", ".join(self.card.description.covariate(name).label for name in self._linear.warning_tests())
        return labels and (
            "These risks will be too high where testing is routine. In training, only some patients had these tests, "
            f"and fared worse whatever the result: {labels}."
        )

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
        fifth = followed.fifths(rng)[episodes.patient]
        unseen = self._linear.fit(followed, episodes, fifth, rng, part(progress, 0, 0.3))
        learns = learns_from(fifth, self.settings.members)
        network = self._train(followed, episodes, learns, rng, part(progress, 0.3, 0.97))
        judged = np.flatnonzero(~learns.all(axis=0))
        rows = rng.choice(judged, min(len(judged), max(2 * len(followed), FEWEST_JUDGED)), replace=False)
        weighed = self._weigh(network, followed.histories, episodes.take(rows), unseen[rows], ~learns[:, rows])
        return self.weights | weighed | weights_of(network)

    def _train(
        self, followed: Followed, episodes: Episodes, learns: np.ndarray, rng: np.random.Generator, progress: Progress
    ) -> RecurrentNetwork:
        network, draws = self._untrained(rng), batches(episodes, self.settings.batch_size, rng)
        cases = np.count_nonzero(followed.cause)
        lasso = LASSO * cases**0.5 / len(followed)
        first_layers = "encoder.from_visit.weight", "subnetworks.0.layers.0.weight"

        def next_loss() -> Tensor:
            rows = next(draws)
            batch = episodes.take(rows)
            outputs, step_ahead = self._run_batch(network, followed.histories, batch, learns[:, rows])
            events, exposed = batch.events(len(self.causes), self.grid), exposure(batch.remaining, self.grid)
            losses = hazard_loss(self._log_hazards(outputs, followed.histories, batch), tensor(events), tensor(exposed))
            size = sum(network.get_parameter(name).abs().sum((1, 2)) for name in first_layers)
            return weighted_mean(losses, tensor(learns[:, rows])) + step_ahead + lasso * size

        steps = self.settings.steps or int(np.clip(STEPS_AN_EVENT * cases, FEWEST_STEPS, MOST_STEPS))
        train(network, next_loss, steps, self.settings, progress)
        return network

    def _weigh(
        self, network: RecurrentNetwork, histories: Histories, some: Episodes, unseen: np.ndarray, held_out: np.ndarray
    ) -> Weights:
        """Each cause's "level", at which the network expects as many events as the regression, and its "share".

        `unseen` holds the regression's log hazards from refits without these patients, and `held_out` marks the members
        that never saw them. The share's log odds is the network's lead in log likelihood, over the root of the events:
        the parts count alike until one leads by more than chance would give.
        """
        members = self._log_hazards(self._run_scattered(network, histories, some), histories, some).numpy()
        apart = np.einsum("mlci,ml->lci", members, held_out / held_out.sum(axis=0))
        exposed = (exposure(some.remaining, self.grid) * some.weight[:, None])[:, None]
        events = some.events(len(self.causes), self.grid) * some.weight[:, None, None]
        events /= np.maximum(events.sum(axis=(0, 2), keepdims=True), TINY)

        def log_expected(log_hazards: np.ndarray) -> np.ndarray:
            return logsumexp(log_hazards, axis=(0, 2), b=exposed)

        level = log_expected(self._linear.log_hazards(histories, some)[0]) - log_expected(members.mean(axis=0))
        lead = apart - unseen - (log_expected(apart) - log_expected(unseen))[:, None]
        share = expit((events * lead).sum(axis=(0, 2)) * np.sqrt(list(self.card.training.events.values())))
        return {
            "level": np.exp(level, dtype=np.float32),
            "share": share.astype(np.float32) * (share.max() >= LEAST_SHARE),
        }

    def _log_hazards(self, outputs: Tensor, histories: Histories, landmarks: Landmarks) -> Tensor:
        """Each member's, within bounds of the regression's baseline: (members, landmarks, causes, intervals)."""
        now, later = outputs.unflatten(2, (-1, 2)).split(1, dim=3)
        lateness = tensor(self._linear.lateness(histories, landmarks))[:, None]
        return tensor(self.weights["baseline"][0]) + 8 * torch.tanh((now + later * lateness) / 8)

    def _members(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        if not self.attention_counts:
            return np.zeros((1, 1, 1, 1), np.float32)
        return self._log_hazards(self._run(self.network, histories, landmarks)[0], histories, landmarks).numpy()

    def _mean(self, linear: np.ndarray, network: np.ndarray) -> np.ndarray:
        """From the two parts' log hazards."""
        level, share = self.weights["level"][:, None], self.weights["share"][:, None]
        return (1 - share) * np.exp(linear, dtype=float) + share * level * np.exp(network, dtype=float)

    def _hazards(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        linear = self._linear.log_hazards(histories, landmarks)[0]
        return self._mean(linear, self._members(histories, landmarks).mean(axis=0))

    def _resampled_hazards(self, histories: Histories, landmarks: Landmarks) -> tuple[np.ndarray, np.ndarray]:
        """Other patients would move both parts alike, so a refit moves the whole mean, taken with one member."""
        fits, members = self._linear.log_hazards(histories, landmarks, EVERY_FIT), self._members(histories, landmarks)
        means = self._mean(fits[0], members).clip(max=1e15).astype(np.float32)
        refits = np.exp(np.minimum(fits[1:] - fits[0], 20))
        for member, mean in enumerate(means):
            refits[member :: len(means)] *= mean
        return self._mean(fits[0], members.mean(axis=0)), refits
