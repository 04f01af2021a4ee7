"""The losses, as plain functions. A leading axis for the ensemble member, or any other, passes through."""

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

TINY = 1e-9


def weighted_mean(values: Tensor, weights: Tensor) -> Tensor:
    return (values * weights).sum(-1) / weights.sum(-1).clamp(min=TINY)


def hazard_loss(log_hazards: Tensor, events: Tensor, exposure: Tensor) -> Tensor:
    """Each patient's minus log likelihood under hazards that are constant within intervals.

    `log_hazards` and the 0/1 `events` are (patients, causes, intervals); `exposure` is (patients, intervals).
    """
    return (log_hazards.exp() * exposure[:, None] - events * log_hazards).sum((-2, -1))


def likelihood_loss(masses: Tensor, events: Tensor, passed: Tensor) -> Tensor:
    """Equation 7 of Dynamic-DeepHit, for each patient.

    `masses` and the 0/1 `events` are (patients, causes, intervals). `passed` (patients, intervals) is the share of
    each interval that the patient lived through. Time counts from the landmark, so the paper's denominator is 1.
    """
    at_event = (masses * events).sum((-2, -1))
    still_free = 1 - (masses * passed[:, None]).sum((-2, -1))
    return -torch.where(events.sum((-2, -1)) > 0, at_event, still_free).clamp(min=TINY).log()


def ranking_loss(own_risk: Tensor, other_risk: Tensor, acceptable: Tensor, sigma: float) -> Tensor:
    """Equation 8 of Dynamic-DeepHit for one cause, as a mean over the acceptable pairs.

    `own_risk` (cases) is each case's risk by the time of its event, and `other_risk` (cases, patients) is everyone's
    risk by that time. `acceptable` (cases, patients) weighs the pairs in which the other is followed for longer.
    """
    lead = own_risk[..., None] - other_risk
    return weighted_mean(torch.exp(-lead / sigma).flatten(-2), acceptable.flatten(-2))


def step_ahead_loss(forecast: Tensor, actual: Tensor, measured: Tensor, binary: Tensor) -> Tensor:
    """Equation 9 of Dynamic-DeepHit, as a mean over the measured values. The axes are (visits, covariates).

    For a `binary` covariate the forecast is a logit, and any actual value above 0 counts as 1.
    """
    present = (actual > 0).to(forecast.dtype).expand_as(forecast)
    entropy = binary_cross_entropy_with_logits(forecast, present, reduction="none")
    return weighted_mean(torch.where(binary, entropy, (forecast - actual) ** 2).flatten(-2), measured.flatten(-2))


def siamese_loss(
    left: Tensor, right: Tensor, cause: Tensor, interval: Tensor, alpha: float, kappa: float, beta: float
) -> Tensor:
    """The Siamese network's three terms, for each pair.

    `left` and `right` are the risks (pairs, causes, intervals) of the patient with the event and of one followed for
    longer. `cause` (pairs, causes) and `interval` (pairs, intervals) mark that event with a 1.
    """
    at_event = (left * interval[..., None, :]).sum(-1)
    own, other_causes = (at_event * cause).sum(-1), (at_event * (1 - cause)).sum(-1)
    partner = (right * cause[..., None]).sum(-2)
    discrimination = torch.sigmoid(alpha * (own - (partner * interval).sum(-1)))
    right_cause = torch.sigmoid(kappa * (own - other_causes))
    too_early = (partner**2 * (1 - interval.cumsum(-1))).sum(-1)
    return beta * too_early - discrimination - right_cause
