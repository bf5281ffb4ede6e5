"""Batched products. `out`, `axes` and `stream` are as in `shoal._linalg`.

No product can fail, so none waits for a GPU, whatever `check` is.
"""

from typing import Any

from shoal import _core
from shoal._linalg import Array, Axes
from shoal._primitive import caller, compiled_as

_MATMUL = caller("matmul", None)
_MATVEC = caller("matvec", None)


def matmul(
    a: Array,
    b: Array,
    out: Array | None = None,
    *,
    dtype: Any = None,
    check: bool = True,  # noqa: ARG001
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Return `a @ b` for `(..., m, k)` and `(..., k, n)`, as `numpy.matmul` does.

    Two 8-bit operands give exact int32, where NumPy would wrap around. float16 and bfloat16 are
    summed in float32. `dtype`, or an `out` of a wider type, sets the type of the result.
    """
    multiply = _MATMUL if dtype is None else caller("matmul", dtype)
    return multiply((a, b), out, 0, None, axes, False, stream)


def matvec(
    a: Array,
    x: Array,
    out: Array | None = None,
    *,
    dtype: Any = None,
    check: bool = True,  # noqa: ARG001
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Multiply matrices `(..., m, k)` by vectors `(..., k)`, as `numpy.matvec` does.

    Types are as for `matmul`.
    """
    multiply = _MATVEC if dtype is None else caller("matvec", dtype)
    return multiply((a, x), out, 0, None, axes, False, stream)


def gemm(
    a: Array,
    b: Array,
    c: Array,
    alpha: complex = 1,
    beta: complex = 0,
    *,
    trans_a: int = 0,
    trans_b: int = 0,
    check: bool = True,  # noqa: ARG001
    axes: Axes = None,
    stream: object = None,
) -> Array:
    """Update `c` to `alpha * a @ b + beta * c`, and return it.

    `trans_a` and `trans_b` are 1 for an operand's transpose and 2 for its conjugate transpose. `c`
    has the type that `matmul` would give, or a wider one. As in BLAS, a factor of 0 drops its whole
    term, NaN and all.
    """
    if trans_a not in (0, 1, 2):
        raise ValueError(f"shoal.gemm: trans_a must be 0, 1 or 2, but is {trans_a!r}")
    if trans_b not in (0, 1, 2):
        raise ValueError(f"shoal.gemm: trans_b must be 0, 1 or 2, but is {trans_b!r}")
    if c is None:
        raise TypeError("shoal.gemm: c must be an array to update. For a new one, use matmul.")
    return update(a, b, c, alpha, beta, int(trans_a), int(trans_b), axes, stream)


def _update_to_compile(*arguments: Any) -> Array:
    from shoal._frameworks import torch_compile

    return torch_compile.gemm(*arguments)


@compiled_as(_update_to_compile)
def update(*arguments: Any) -> Array:
    """Do a `gemm`, whose arguments are all given, in their order."""
    result = _core.gemm(*arguments)
    if result is not NotImplemented:
        return result
    from shoal._frameworks import framework_of

    return framework_of(*arguments[:3]).gemm(*arguments)
