"""Turn an ensemble's scores, which only rank patients, into hazards that rise with the score."""

import numpy as np
from scipy.optimize import minimize

from dynsurv_core.estimators.hazards import exposure
from dynsurv_core.estimators.landmarks import Episodes
from dynsurv_core.estimators.model import Weights

PIECES = np.array([-3.0, -1.0, 0.0, 1.0, 4.0])
"""The log hazard is linear in the standardised score between these, and level beyond them."""


def calibrate(scores: np.ndarray, held_out: np.ndarray, episodes: Episodes, grid: np.ndarray) -> Weights:
    """`scores` is (members, landmarks, causes, intervals). Only those of patients a member never saw are used."""
    weights = {"score_centre": scores.mean(axis=1), "score_spread": scores.std(axis=1) + 1e-6}
    share = held_out / held_out.sum(axis=0)
    unseen = np.einsum("ml,mlci->lci", share, _standardised(scores, weights))
    weight = episodes.weight[:, None] * len(np.unique(episodes.patient)) / episodes.weight.sum()
    events, exposed = episodes.events(scores.shape[2], grid), weight * exposure(episodes.remaining, grid)
    fits = [_fit(unseen[:, cause], weight * events[:, cause], exposed) for cause in range(scores.shape[2])]
    return weights | {"baseline": np.array([fit[0] for fit in fits]), "rises": np.array([fit[1] for fit in fits])}


def calibrated_hazards(scores: np.ndarray, weights: Weights) -> np.ndarray:
    pieces = _pieces(_standardised(scores, weights).mean(axis=0))
    return np.exp(weights["baseline"] + np.einsum("lcip,cip->lci", pieces, weights["rises"]))


def _standardised(scores: np.ndarray, weights: Weights) -> np.ndarray:
    return (scores - weights["score_centre"][:, None]) / weights["score_spread"][:, None]


def _pieces(score: np.ndarray) -> np.ndarray:
    return np.clip(score[..., None], PIECES[:-1], PIECES[1:]) - np.clip(0, PIECES[:-1], PIECES[1:])


def _fit(score: np.ndarray, events: np.ndarray, exposed: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One cause's baseline, and each piece's slope in each interval: a blend of an early and a late one, both >= 0."""
    pieces, late = _pieces(score), np.linspace(0, 1, score.shape[1])
    blend, counts = np.column_stack([1 - late, late]), events.sum(axis=0) + 0.1
    at_events = np.einsum("li,lip->ip", events, pieces)

    def relative(rises: np.ndarray) -> np.ndarray:
        return exposed * np.exp(np.einsum("lip,ip->li", pieces, rises)) + 1e-12

    def cost(flat: np.ndarray) -> tuple[float, np.ndarray]:
        """The baseline is profiled out, and the slopes are drawn gently towards their mean."""
        rises, apart = blend @ flat.reshape(2, -1), flat - flat.mean()
        expected = relative(rises)
        total = expected.sum(axis=0)
        gradient = np.einsum("li,lip->ip", expected * counts / total, pieces) - at_events
        value = counts @ np.log(total) - (at_events * rises).sum() + 4 * apart @ apart
        return value, (blend.T @ gradient).ravel() + 8 * apart

    start = np.full(2 * pieces.shape[2], 0.3)
    rises = blend @ minimize(cost, start, jac=True, method="L-BFGS-B", bounds=[(0.01, 5)] * len(start)).x.reshape(2, -1)
    return np.log(counts / relative(rises).sum(axis=0)), rises
