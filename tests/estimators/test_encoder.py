"""The batched cells against torch's own, and attention against equation 4 written out."""

import numpy as np
import pytest
import torch

from dynsurv_core.estimators.encoder import REACH, Encoder
from dynsurv_core.estimators.histories import Histories
from dynsurv_core.estimators.networks import FeedForward

# Which of our gates each of torch's is. Its update gate keeps the old state where the paper's takes the new.
GATES = {"gru": (torch.nn.GRU, [0, 1, 2], [1, -1, 1]), "lstm": (torch.nn.LSTM, [1, 0, 3, 2], [1] * 4)}
GATES["rnn"] = (torch.nn.RNN, [0], [1])


@torch.no_grad()
def encode(cell, counts):
    generator, bounds = torch.Generator().manual_seed(0), np.append(0, np.cumsum(counts))
    inputs = torch.randn(bounds[-1], 4, generator=generator)
    histories = Histories(np.empty(0), np.empty(0), np.zeros(bounds[-1]), bounds)
    encoder = Encoder(2, 3, 6, cell, generator).requires_grad_(False)
    encoder.score.weight *= 30
    return encoder, inputs, encoder(inputs[:, :3], inputs[:, 3], histories, histories.last)


@pytest.mark.parametrize("cell", GATES)
def test_states_equal_those_of_torch(cell):
    encoder, inputs, encoding = encode(cell, [2, 5, 1, 3])
    kind, order, signs = GATES[cell]
    reference = kind(4, 6, bias=False).requires_grad_(False)
    for theirs, ours in ((reference.weight_ih_l0, encoder.from_visit), (reference.weight_hh_l0, encoder.from_state)):
        gates = ours.weight[1].T.split(6)
        theirs.copy_(torch.cat([sign * gates[index] for index, sign in zip(order, signs, strict=True)]))
    expected = torch.cat([reference(history)[0] for history in inputs.split([2, 5, 1, 3])])
    torch.testing.assert_close(encoding.states[1], expected)


def test_the_context_weighs_the_earlier_states_by_a_softmax_of_their_scores():
    encoder, inputs, encoding = encode("gru", [1, 4])
    earlier = encoding.states[:, 1:4]
    weights = encoder.score((encoder.key(earlier) + encoder.query(inputs[4:, :3])).tanh()).softmax(dim=1)
    torch.testing.assert_close(encoding.context[:, 1], (weights * earlier).sum(dim=1))
    assert (encoding.context[:, 0] == 0).all()


def test_attention_on_a_long_history_stays_within_reach():
    assert encode("rnn", [300])[2].attended.tolist() == list(range(299 - REACH, 299))


def test_alpha_dropout_keeps_the_mean_and_the_variance():
    generator = torch.Generator().manual_seed(0)
    network = FeedForward(1, [200, 200], "selu", 0.35, generator)
    values = network(torch.randn(2000, 200, generator=generator)).detach()
    assert (values.mean().item(), values.std().item()) == pytest.approx((0, 1), abs=0.03)
