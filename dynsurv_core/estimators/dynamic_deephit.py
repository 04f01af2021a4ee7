"""Dynamic-DeepHit (Lee, Yoon and van der Schaar), equations 3 to 9. docs/methods.md lists the departures."""

from typing import Literal

import numpy as np
import torch
from pydantic import Field
from torch import Tensor

from dynsurv_core.concordance import concordance
from dynsurv_core.errors import InputError
from dynsurv_core.estimators import one_a_cause
from dynsurv_core.estimators.hazards import exposure, hazards_from_risks, quantile_grid
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.landmarks import Episodes, Followed, Landmarks
from dynsurv_core.estimators.losses import likelihood_loss, ranking_loss, weighted_mean
from dynsurv_core.estimators.masses import masses_of, starting_logits
from dynsurv_core.estimators.model import Weights
from dynsurv_core.estimators.networks import tensor, weights_of
from dynsurv_core.estimators.recurrent import Feed, RecurrentModel, RecurrentNetwork, RecurrentSettings
from dynsurv_core.estimators.training import batches, learns_from, steps_for, train
from dynsurv_core.progress import Progress

MOST_LANDMARKS = 400_000
MOST_MISSED_EVENTS = 10


class DynamicDeepHitSettings(RecurrentSettings):
    intervals: int = Field(16, ge=1, le=200)
    dropout: float = Field(0.2, ge=0, le=0.9)
    learning_rate: float = Field(0.005, gt=0, le=10)
    likelihood_weight: float = Field(1.0, ge=0, le=100)
    ranking_weight: float = Field(0.3, ge=0, le=100)
    """Alpha of equation 8."""
    ranking_sigma: float = Field(0.25, ge=0.02, le=100)
    l1: float = Field(0.08, ge=0, le=100)
    """On the weights of the cause-specific subnetworks and the output layer, against a loss summed over patients."""
    early_stopping: bool = True
    landmarks: Literal["drawn", "last-visit"] = "drawn"
    """The paper trains at last visits, which only hindsight tells from the others."""
    cause_specific: bool = False
    """One whole network a cause, each taking the other causes for censoring."""
    masks: Literal["safe", "all"] = "safe"
    """The paper feeds every mask; "safe" withholds those of covariates whose blanks predict the outcome."""


class DynamicDeepHit(RecurrentModel):
    method = "dynamic-deephit"
    settings_class = DynamicDeepHitSettings
    search_space = {  # noqa: RUF012
        "cell": ("gru", "lstm"),
        "activation": ("silu", "relu", "tanh"),
        "width": (12, 24, 48),
        "layers": (1, 2, 3),
        "dropout": (0.0, 0.1, 0.3),
        "ranking_weight": (0.0, 0.3, 1.0),
        "step_ahead_weight": (0.0, 0.1, 1.0),
        "l1": (0.03, 0.1, 0.3),
    }
    sees_latest_state = False

    def _build(self, generator: torch.Generator) -> RecurrentNetwork:
        inputs = len(self.columns) + len(self._masked())
        return self._assemble(inputs, self._output_count(), len(self.causes), generator)

    def _masked(self) -> list[int]:
        """A covariate that was never blank in training has no mask: the network could not learn what it means."""
        return [
            index
            for index, column in enumerate(self.columns)
            if self.card.training.covariates[column.covariate].blank_share > 0
            and (self.settings.masks == "all" or not column.telling_blanks)
        ]

    def _feed(self, histories: Histories) -> Feed:
        """The gap is to the next visit. A state that holds it is read only from that visit on."""
        return Feed(
            np.hstack([histories.values, histories.blank[:, self._masked()]]), np.roll(histories.gap_before, -1)
        )

    def _fit(self, followed: Followed, rng: np.random.Generator, progress: Progress) -> Weights:
        if not (self.settings.likelihood_weight or self.settings.ranking_weight):
            raise InputError("Without the likelihood and the ranking loss, nothing teaches the risks. Keep one.")
        if self.settings.cause_specific:
            return one_a_cause.fit(self, followed, rng, progress)
        settings, followed = self.settings, followed.untied()
        steps = steps_for(settings, len(followed), 20, 160, 1500)
        count = min(steps * settings.batch_size, MOST_LANDMARKS)
        episodes = followed.draw(count, rng) if settings.landmarks == "drawn" else followed.at_last_visits()
        edges = _edges(episodes, settings.intervals, sum(self.card.training.events.values()))
        self.weights = {"grid": edges[:-1], "ends": edges[1:]}
        network, draws = self._untrained(rng), batches(episodes, settings.batch_size, rng)
        network.output.bias.data[:] = self._starting_outputs(episodes)
        learns = learns_from(followed.fifths(rng)[episodes.patient], settings.members)
        judged = rng.choice(len(episodes), min(len(episodes), max(len(followed), 1500), 10_000), replace=False)

        def next_loss() -> Tensor:
            rows = next(draws)
            return self._loss(network, followed.histories, episodes.take(rows), learns[:, rows])

        def held_out_score() -> np.ndarray:
            return self._concordance(network, followed.histories, episodes.take(judged), ~learns[:, judged])

        train(network, next_loss, steps, settings, progress, held_out_score if settings.early_stopping else None)
        return self.weights | weights_of(network)

    def _loss(self, network: RecurrentNetwork, histories: Histories, batch: Episodes, learns: np.ndarray) -> Tensor:
        """Equation 6 and the L1 penalty, for each member."""
        settings = self.settings
        outputs, loss = self._run_batch(network, histories, batch, learns)
        masses, passed = self._masses(outputs), tensor(self._passed(batch.remaining))
        likelihood = likelihood_loss(masses, tensor(batch.events(len(self.causes), self.grid)), passed)
        loss = loss + settings.likelihood_weight * weighted_mean(likelihood, tensor(learns))
        for cause in range(len(self.causes)):
            cases = np.flatnonzero(batch.cause == cause + 1)
            risks = passed[cases] @ masses[:, :, cause].mT
            acceptable = (batch.remaining[cases, None] < batch.remaining) & learns[:, cases, None] & learns[:, None]
            own = risks[:, np.arange(len(cases)), cases]
            ranking = ranking_loss(own, risks, tensor(acceptable), settings.ranking_sigma)
            loss = loss + settings.ranking_weight * ranking * len(cases) / len(batch)
        heads = (*network.subnetworks.named_parameters(), *network.output.named_parameters())
        size = sum(values.abs().sum((1, 2)) for name, values in heads if name.endswith("weight"))
        return loss + settings.l1 * size / self.card.training.patients

    def _concordance(
        self, network: RecurrentNetwork, histories: Histories, episodes: Episodes, held_out: np.ndarray
    ) -> np.ndarray:
        """Equation 10 on each member's held-out patients, with the causes weighted by their events."""
        horizon = self.grid[len(self.grid) * 2 // 3] or self.weights["ends"][0]
        masses = self._masses(self._run_scattered(network, histories, episodes))
        risks = masses.cpu().numpy() @ self._passed(np.array([horizon]))[0]
        cases = (episodes.cause[:, None] == 1 + np.arange(len(self.causes))) & (episodes.remaining <= horizon)[:, None]
        scores = []
        for risk, rows in zip(risks, held_out, strict=True):
            by_cause = [
                case.sum() * concordance(episodes.remaining[rows], case, own)
                for case, own in zip(cases[rows].T, risk[rows].T, strict=True)
            ]
            scores.append(np.nansum(by_cause) / cases[rows].sum() if cases[rows].any() else np.nan)
        return np.array(scores)

    def _passed(self, time: np.ndarray) -> np.ndarray:
        return np.minimum(exposure(time, self.grid) / (self.weights["ends"] - self.grid), 1)

    def _hazards(self, histories: Histories, landmarks: Landmarks) -> np.ndarray:
        if self.settings.cause_specific:
            return one_a_cause.hazards(self, histories, landmarks)
        return self._hazards_of(self._run(self.network, histories, landmarks)[0])

    def _attention(self, histories: Histories) -> np.ndarray:
        if self.settings.cause_specific:
            return np.concatenate([each._attention(histories) for each in one_a_cause.parts(self)])
        return super()._attention(histories)

    # The output layer, which the method `exponential` replaces.

    def _output_count(self) -> int:
        return len(self.causes) * len(self.grid) + 1

    def _starting_outputs(self, episodes: Episodes) -> Tensor:
        return starting_logits(episodes, len(self.causes), self.weights["ends"])

    def _masses(self, outputs: Tensor) -> Tensor:
        return masses_of(outputs, len(self.causes))

    def _hazards_of(self, outputs: Tensor) -> np.ndarray:
        risks = self._masses(outputs).mean(dim=0).numpy().cumsum(axis=2, dtype=float)
        return hazards_from_risks(risks, self.weights["ends"])


def _edges(episodes: Episodes, intervals: int, events: int) -> np.ndarray:
    """Of the intervals, up to the last event, after which the last hazard carries on.

    Where that hazard would bring events that never came, as after a cure, the rest of follow-up is one more interval.
    """
    event_times = episodes.remaining[episodes.cause > 0]
    edges = np.append(quantile_grid(event_times, intervals), event_times.max())
    last, beyond = episodes.weight @ exposure(episodes.remaining, edges)[:, -2:]
    missed = events * np.mean(event_times > edges[-2]) * beyond / last
    return np.append(edges, episodes.remaining.max()) if missed > MOST_MISSED_EVENTS else edges
