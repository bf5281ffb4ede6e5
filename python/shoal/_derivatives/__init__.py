"""Each step's derivative, written once for PyTorch and JAX. `rules.py` says how."""

from shoal._derivatives import (
    determinants,
    factors,
    functions,
    least_squares,
    products,
    spectra,
    systems,
)
from shoal._derivatives.rules import needed, pull_back, push_forward

__all__ = [
    "determinants",
    "factors",
    "functions",
    "least_squares",
    "needed",
    "products",
    "pull_back",
    "push_forward",
    "spectra",
    "systems",
]
