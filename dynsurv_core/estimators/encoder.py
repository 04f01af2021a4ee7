"""Dynamic-DeepHit's shared subnetwork: a recurrent network over the visits, and attention over its states."""

from typing import Literal, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from dynsurv_core.cohort import spans
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.networks import Dense

Cell = Literal["gru", "lstm", "rnn"]
GATES = {"gru": 3, "lstm": 4, "rnn": 1}
REACH = 40
"""Attention, and the gradient in training, reach back this many visits, so their cost is linear in a long history."""


class Encoding(NamedTuple):
    states: Tensor
    """(members, visits, width): the state after each visit."""
    context: Tensor
    """(members, queries, width): equation 4; zero at a first visit."""
    attention: Tensor
    """(members, pairs of a query and an earlier visit)"""
    attended: np.ndarray
    """The earlier visit of each pair."""


class Encoder(nn.Module):
    def __init__(self, members: int, inputs: int, width: int, cell: Cell, generator: torch.Generator) -> None:
        super().__init__()
        self.cell, self.width = cell, width
        self.from_visit = Dense(members, inputs + 1, GATES[cell] * width, generator)
        self.from_state = Dense(members, width, GATES[cell] * width, generator, gain=0.5)
        self.key = Dense(members, width, width // 2, generator)
        self.query = Dense(members, inputs, width // 2, generator)
        self.score = Dense(members, width // 2, 1, generator, gain=0.1)

    def forward(self, visits: Tensor, gaps: Tensor, histories: Histories, queries: np.ndarray) -> Encoding:
        """`queries` are the rows of the visits for which a context is wanted."""
        states = self._states(torch.column_stack([visits, gaps]), histories)
        counts = np.minimum(histories.position[queries], REACH)
        attended = spans(queries - counts, counts)
        earlier, owner = torch.as_tensor(attended), torch.as_tensor(np.repeat(np.arange(len(queries)), counts))
        pairs = self.key(states).index_select(1, earlier) + self.query(visits[queries]).index_select(1, owner)
        scores = self.score(pairs.tanh()).clamp(-30, 30).exp()
        totals = states.new_zeros(len(states), len(queries), 1).index_add(1, owner, scores)
        attention = scores / totals.index_select(1, owner)
        context = states.new_zeros(len(states), len(queries), self.width)
        context = context.index_add(1, owner, attention * states.index_select(1, earlier))
        return Encoding(states, context, attention[..., 0], attended)

    def _states(self, visits: Tensor, histories: Histories) -> Tensor:
        """All first visits, then all second ones, with the longest histories in front: nobody is padded."""
        order = np.lexsort((histories.patient, -histories.counts[histories.patient], histories.position))
        steps = self.from_visit(visits[order]).split(np.bincount(histories.position).tolist(), dim=1)
        state = memory = visits.new_zeros(*steps[0].shape[:2], self.width)
        states = []
        for step in steps:
            state, memory = self._advance(step, state[:, : step.shape[1]], memory[:, : step.shape[1]])
            states.append(state)
        return torch.cat(states, dim=1).index_select(1, torch.as_tensor(np.argsort(order)))

    def _advance(self, visit: Tensor, state: Tensor, memory: Tensor) -> tuple[Tensor, Tensor]:
        carried = self.from_state(state)
        if self.cell == "rnn":
            return (visit + carried).tanh(), memory
        if self.cell == "lstm":
            keep, write, show, candidate = (visit + carried).chunk(4, dim=2)
            memory = keep.sigmoid() * memory + write.sigmoid() * candidate.tanh()
            return show.sigmoid() * memory.tanh(), memory
        # Equation 3, with the reset gate applied after the product, as torch.nn.GRU applies it.
        sizes = [2 * self.width, self.width]
        (gates, candidate), (carried_gates, carried_candidate) = visit.split(sizes, 2), carried.split(sizes, 2)
        reset, update = (gates + carried_gates).sigmoid().chunk(2, dim=2)
        return torch.lerp(state, torch.addcmul(candidate, reset, carried_candidate).tanh(), update), memory
