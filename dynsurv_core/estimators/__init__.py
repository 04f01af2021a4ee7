"""The methods, by name. Each is imported when first used, because torch takes seconds to load."""

from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from dynsurv_core.errors import InputError

if TYPE_CHECKING:
    from dynsurv_core.estimators.model import Model


class Method(NamedTuple):
    label: str
    class_name: str
    """In the module of the method's name."""
    summary: str


DEFAULT_METHOD = "dynamic-hazard"
METHODS = {
    "dynamic-hazard": Method("Dynamic hazard", "DynamicHazard", "Reads the whole history; sound on small cohorts."),
    "dynamic-deephit": Method("Dynamic-DeepHit", "DynamicDeepHit", "The published recurrent network with attention."),
    "siamese": Method("Siamese network", "Siamese", "Learns to rank pairs of patients by their latest values."),
    "cox": Method("Cox", "Cox", "The classical regression on the latest values, one a cause."),
    "fine-gray": Method("Fine-Gray", "FineGray", "A regression on each cause's cumulative incidence itself."),
    "forest": Method("Random survival forest", "Forest", "Averages many decision trees on the latest values."),
    "deepsurv": Method("DeepSurv", "DeepSurv", "Cox, with a network in place of the linear term."),
    "deephit": Method("DeepHit", "DeepHit", "Dynamic-DeepHit without the history."),
    "exponential": Method(
        "Exponential network", "Exponential", "Reads the history, and gives one constant rate a cause."
    ),
    "joint": Method("Joint model", "Joint", "Follows a few markers' smooth trends, and links them to the events."),
    "latent-class-joint": Method("Latent-class joint model", "LatentClassJoint", "Sorts patients by marker trends."),
}


def method_label(method: str) -> str:
    return METHODS[method].label if method in METHODS else method


def method_class(name: str) -> type["Model"]:
    if name not in METHODS:
        raise InputError(f'There is no method "{name}". Choose from {", ".join(METHODS)}.')
    return getattr(import_module(f"{__name__}.{name.replace('-', '_')}"), METHODS[name].class_name)
