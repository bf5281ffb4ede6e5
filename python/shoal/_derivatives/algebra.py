"""What rules are written in, besides shoal's functions: the same words for every framework."""

from dataclasses import dataclass
from typing import Any, TypeAlias

from shoal._frameworks import framework_of
from shoal._frameworks.framework import Differentiable
from shoal._libraries import dtype_name
from shoal._primitive import caller

Array: TypeAlias = Any


def framework_for(x: Array) -> Differentiable:
    framework = framework_of(x)
    assert isinstance(framework, Differentiable)
    return framework


def namespace(x: Array) -> Any:
    return framework_for(x).xp


def is_complex(x: Array) -> bool:
    return "complex" in dtype_name(x.dtype)


def is_inexact(x: Array) -> bool:
    return is_complex(x) or "float" in dtype_name(x.dtype)


def cast_like(x: Array, like: Array) -> Array:
    return framework_for(like).cast(x, dtype_name(like.dtype))


def run(name: str, options: tuple[Any, ...], *inputs: Array) -> Any:
    """Run a primitive, unchecked: the gradient of a matrix that failed is NaN."""
    return caller(name, *options)(inputs, None, 0, None, None, False, None)


@dataclass(frozen=True)
class H:
    """A conjugate transpose that `product` reads in place."""

    matrix: Array


def product(*factors: Array | H, negated: bool = False) -> Array:
    """Multiply from left to right."""
    left, *rest = factors
    for right in rest:
        pair = [x.matrix if isinstance(x, H) else x for x in (left, right)]
        left = run("product", (isinstance(left, H), isinstance(right, H), negated), *pair)
        negated = False
    return left


def adjoint(x: Array) -> Array:
    return x.mT.conj()


def hermitian_part(x: Array) -> Array:
    return (x + adjoint(x)) / 2


def total(*terms: Array | None) -> Array:
    """Add up the terms that there are, if any."""
    present = [term for term in terms if term is not None]
    return sum(present[1:], present[0]) if present else None


def outside(q: Array, x: Array) -> Array:
    """Return the part of `x` that is orthogonal to the orthonormal columns of `q`."""
    return x - product(q, product(H(q), x))


def constant(x: Array) -> Array:
    return framework_for(x).constant(x)


def on_diagonal(like: Array) -> Array:
    return framework_for(like).eye(like, namespace(like).bool)


def identity(like: Array) -> Array:
    """Return one matrix, with the shape and type of those of `like`."""
    return framework_for(like).eye(like, like.dtype)


def triangle(x: Array, lower: bool, strict: bool = False) -> Array:
    xp = namespace(x)
    return xp.tril(x, -int(strict)) if lower else xp.triu(x, int(strict))


def invert_triangle(t: Array, lower: bool) -> Array:
    """The other triangle must be zero. An upper one needs no pivoting, so this is substitution."""
    return run("inv_by_columns" if lower else "inv", (), t)


def _is_in_triangle(like: Array, lower: bool) -> Array:
    places = framework_for(like).arange(like.shape[-1], like)
    return places[:, None] >= places if lower else places[:, None] <= places


def half_triangle(x: Array, lower: bool) -> Array:
    """Return one triangle of a square, with half of the diagonal."""
    ones = identity(x.real)
    return x * (ones.cumsum(0 if lower else 1) - 0.5 * ones)


def onto_triangle(gradient: Array, lower: bool) -> Array:
    """Turn the gradient of a Hermitian matrix into that of the triangle from which it was read."""
    return half_triangle(gradient + adjoint(gradient), lower)


def from_triangle(x: Array, lower: bool) -> Array:
    """Return the Hermitian matrix that a triangle stands for."""
    if is_complex(x):
        half = half_triangle(x, lower)
        return half + adjoint(half)
    return namespace(x).where(_is_in_triangle(x, lower), x, x.mT)


def largest_modulus(x: Array) -> Array:
    """Return each matrix's, in the shape (..., 1, 1), and never zero."""
    xp, moduli = namespace(x), abs(x)
    if 0 in x.shape[-2:]:
        return moduli.sum(axis=(-2, -1), keepdims=True) + 1
    return xp.clip(xp.amax(moduli, axis=(-2, -1), keepdims=True), min=xp.finfo(x.dtype).tiny)
