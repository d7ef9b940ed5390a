"""The one registry of enhancers and noise estimators. It names each method's code, and imports none of it."""

from .method import SHIPPED_WEIGHTS, Method, MethodLike, importable
from .registry import ENHANCERS, ESTIMATORS, enhancers
from .specs import get_enhancer, get_estimator, label_estimators, label_methods

__all__ = [
    "ENHANCERS", "ESTIMATORS", "SHIPPED_WEIGHTS", "Method", "MethodLike", "enhancers", "get_enhancer", "get_estimator",
    "importable", "label_estimators", "label_methods",
]  # fmt: skip
