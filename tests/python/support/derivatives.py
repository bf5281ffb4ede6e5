"""A call of every function with every option that its derivative depends on."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

import numpy as np
import pytest

import shoal
from support.matrices import positive_definite, uniform, well_conditioned


def general(rows=3, columns=None, batch=(2,)):
    return lambda rng, dtype: well_conditioned(rng, batch, rows, dtype, columns)


def noise(*shape):
    return lambda rng, dtype: uniform(rng, shape, dtype)


def positive(rng, dtype):
    """Its triangles differ, so a rule that mistakes one for the other fails."""
    return positive_definite(rng, (2,), 3, dtype) + uniform(rng, (2, 3, 3), dtype) / 16


def spaced(rows=3, columns=3):
    """Singular values, and the eigenvalues of a square's triangles, are well apart."""

    def make(rng, dtype):
        steps = np.eye(rows, columns) * (1 + np.arange(columns))
        return (steps + uniform(rng, (2, rows, columns), dtype) / 4).astype(dtype)

    return make


@dataclass(frozen=True)
class Case:
    name: str
    function: Callable
    makers: tuple[Callable, ...]
    order: int = 2
    dtypes: tuple[str, ...] = ("float64", "complex128")

    def sample(self, dtype):
        rng = np.random.default_rng(0)
        return tuple(make(rng, dtype) for make in self.makers)

    def __call__(self, *inputs):
        """Return a tuple of the floating results."""
        results = self.function(*inputs)
        results = results if isinstance(results, tuple) else (results,)
        return tuple(x for x in results if "int" not in str(x.dtype))


def _case(name, function, *makers, **options):
    return Case(name, partial(function, **options), makers)


def _lu_solve(lu, b, trans):
    piv = shoal.argsort(lu[..., 0, :].real)  # swaps that small changes leave as they are
    return shoal.lu_solve((lu, piv), b, trans)


def _cho_solve(c, b, lower):
    return shoal.cho_solve((c, lower), b)


def _with_metric(function, a, b, **options):
    return function(a, b=b, **options)


_B = noise(2, 3, 2)
CASES = [
    _case("inv", shoal.inv, general()),
    _case("solve", shoal.solve, general(), _B),
    _case("solve one matrix", shoal.solve, general(batch=()), noise(2, 3), vector=True),
    _case("solve upper", shoal.solve, positive, _B, assume_a="pos"),
    _case("solve lower", shoal.solve, positive, _B, assume_a="pos", lower=True),
    _case("det", shoal.det, general()),
    _case("slogdet", shoal.slogdet, general()),
    _case("lu_factor", shoal.lu_factor, general()),
    _case("lu_factor tall", shoal.lu_factor, general(4, 2)),
    _case("lu_factor wide", shoal.lu_factor, general(2, 4)),
    *(_case(f"lu_solve {trans}", _lu_solve, positive, _B, trans=trans) for trans in range(3)),
    _case("cholesky", shoal.cholesky, positive),
    _case("cholesky upper", shoal.cholesky, positive, upper=True),
    _case("cho_solve lower", _cho_solve, positive, _B, lower=True),
    _case("cho_solve upper", _cho_solve, positive, _B, lower=False),
    _case("solve_triangular", shoal.solve_triangular, positive, _B),
    _case("solve_triangular T", shoal.solve_triangular, positive, _B, trans="T", lower=True),
    _case(
        "solve_triangular C", shoal.solve_triangular, positive, _B, trans="C", unit_diagonal=True
    ),
    _case("qr", shoal.qr, spaced(4, 2)),
    _case("qr wide", shoal.qr, spaced(2, 4), mode="complete"),
    _case("qr r", shoal.qr, spaced(), mode="r"),
    _case("lstsq", shoal.lstsq, spaced(4, 2), noise(2, 4, 2)),
    _case("lstsq wide", shoal.lstsq, spaced(2, 4), noise(2)),
    _case("pinv", shoal.pinv, spaced(4, 2)),
    _case("pinv wide", shoal.pinv, spaced(2, 4), rtol=1e-6),
    _case("eigh", shoal.eigh, spaced()),
    _case("eigh upper", shoal.eigh, spaced(), UPLO="U"),
    _case("eigh generalised", partial(_with_metric, shoal.eigh), spaced(), positive),
    _case("eigvalsh", shoal.eigvalsh, spaced(), UPLO="U"),
    _case(
        "eigvalsh generalised", partial(_with_metric, shoal.eigvalsh), spaced(), positive, UPLO="U"
    ),
    _case("svd", shoal.svd, spaced()),
    _case("svd tall", shoal.svd, spaced(4, 2), full_matrices=False),
    _case("svd wide", shoal.svd, spaced(2, 4), full_matrices=False),
    _case("svdvals", shoal.svdvals, spaced(2, 4)),
    _case("polar", shoal.polar, general()),
    _case("polar tall", shoal.polar, spaced(4, 2)),
    _case("polar tall left", shoal.polar, spaced(4, 2), side="left"),
    _case("funmh sqrt", lambda a: shoal.funmh(a, "sqrt"), positive),
    _case("funmh invsqrt", lambda a: shoal.funmh(a, "invsqrt", "U"), positive),
    _case("funmh log", lambda a: shoal.funmh(a, "log"), positive),
    _case("funmh exp", lambda a: shoal.funmh(a, "exp", "U"), positive),
    _case("expm", shoal.expm, general()),
    _case("matmul", shoal.matmul, noise(2, 1, 2, 3), _B),
    _case("matvec", shoal.matvec, noise(2, 2, 3), noise(3)),
]


def _at(*diagonal):
    """A matrix with these eigenvalues, or singular values, and vectors in no special direction."""

    def make(rng, dtype):
        q = np.linalg.qr(uniform(rng, (len(diagonal),) * 2, dtype)).Q
        return q * diagonal @ q.conj().T

    return make


def _identity(_rng, dtype):
    return np.eye(3, dtype=dtype)


def _of_low_rank(function):
    return lambda left, right, *others: function(shoal.matmul(left, right), *others)


_REAL = ("float64",)
_FACTORS = noise(4, 2), noise(2, 3)
DEGENERATE_CASES = [
    Case("polar at the identity", shoal.polar, (_identity,)),
    Case("polar when inverted", partial(shoal.polar, proper=True), (_at(2, 2, -1),), 2, _REAL),
    Case("polar when flat", partial(shoal.polar, proper=True), (_at(1, 1, 0),), 2, _REAL),
    Case("sqrt at the identity", lambda a: shoal.funmh(a, "sqrt"), (_identity,), 2, _REAL),
    Case("invsqrt at the identity", lambda a: shoal.funmh(a, "invsqrt"), (_identity,), 2, _REAL),
    Case("log at close values", lambda a: shoal.funmh(a, "log"), (_at(2, 2, 2 + 1e-13),), 2, _REAL),
    Case("exp at close values", lambda a: shoal.funmh(a, "exp"), (_at(0, 0, 1e-13),), 2, _REAL),
    Case("eigvalsh at the identity", lambda a: (shoal.eigvalsh(a) ** 3).sum(), (_identity,), 1),
    Case("svdvals at the identity", lambda a: (shoal.svdvals(a) ** 3).sum(), (_identity,), 1),
    Case("eigh's values alone", lambda a: (shoal.eigh(a)[0] ** 3).sum(), (_identity,), 1),
    Case("svd's values alone", lambda a: (shoal.svd(a)[1] ** 3).sum(), (_identity,), 1),
    Case(
        "det when singular", shoal.det, (lambda rng, dtype: general()(rng, dtype)[:, [0, 1, 0]],), 1
    ),
    Case("det at zero", shoal.det, (lambda _rng, dtype: np.zeros((2, 2), dtype),), 1, _REAL),
    Case("pinv of low rank", _of_low_rank(partial(shoal.pinv, rcond=1e-9)), _FACTORS, 1),
    Case(
        "lstsq of low rank",
        _of_low_rank(lambda a, b: shoal.lstsq(a, b, 1e-9)[:2]),
        (*_FACTORS, noise(4, 2)),
        1,
    ),
]

each_derivative = pytest.mark.parametrize(
    ("case", "dtype"),
    [
        pytest.param(case, dtype, id=f"{case.name}-{dtype}")
        for case in CASES + DEGENERATE_CASES
        for dtype in case.dtypes
    ],
)
each_case = pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
real_and_complex = pytest.mark.parametrize("dtype", ["float64", "complex128"])
