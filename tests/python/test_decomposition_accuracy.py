"""Every decomposition passes LAPACK's residual tests on one family of hard matrices.

The worst ratios are recorded as properties, which `--junitxml` saves.
"""

import numpy as np
import pytest
import scipy.linalg
from support import spectra
from support.backends import DTYPES, with_sizes
from support.checks import assert_same_bits, assert_stable
from support.matrices import uniform, widen
from support.residuals import (
    adjoint,
    eps_of,
    near_one,
    norm,
    orthonormal,
    rebuilt,
    relative,
    same_values,
)

import shoal

# Both sides of every change of method: on the CPU, from registers to memory; on a GPU, from one
# thread to a team, to shared memory, to a block, and to global memory.
_HOST = [(dtype, n) for dtype in DTYPES for n in (1, 2, 3, 4, 5, 8, 9, 17, 33)]
_HOST += [("float32", 130), ("float64", 65), ("complex64", 64)]
_GPU_SIZES = {
    "float32": (1, 2, 3, 4, 8, 9, 17, 32, 33, 64, 65, 256),
    "float64": (3, 4, 6, 7, 16, 32, 33, 130),
    "complex64": (2, 4, 5, 9, 24, 33, 65),
    "complex128": (1, 3, 4, 5, 16, 17, 33, 100),
}
_GPU = [(dtype, n) for dtype, sizes in _GPU_SIZES.items() for n in sizes]
_OBLONG = [(1, 4), (3, 2), (2, 3), (7, 12), (160, 7), (5, 70), (66, 40), (600, 3)]
_GPU_OBLONG = list(zip(DTYPES * 2, _OBLONG, strict=True))

each_square = with_sizes(_HOST, _GPU)
each_shape = with_sizes(
    [(dtype, (n, n)) for dtype, n in _HOST] + [(t, shape) for t in DTYPES for shape in _OBLONG],
    [(dtype, (n, n)) for dtype, n in _GPU] + _GPU_OBLONG,
)


@pytest.fixture
def run(backend):
    """Call a function on NumPy arrays, in a batch that ends with a matrix that is not finite."""

    def call(function, /, *inputs, **options):
        spoilt = [np.concatenate([x, x[:1]]) for x in inputs]
        spoilt[0][-1, -1, 0] = np.inf
        info = backend.put(np.full(len(spoilt[0]), 7, np.int32))
        results = function(*map(backend.put, spoilt), check=False, info=info, **options)
        assert backend.get(info).tolist() == [0] * len(inputs[0]) + [-1]
        arrays = [backend.get(x) for x in (results if isinstance(results, tuple) else [results])]
        assert all(np.isnan(x[-1]).all() for x in arrays if x.dtype.kind != "i")
        return [x[:-1] for x in arrays] if isinstance(results, tuple) else arrays[0][:-1]

    return call


@pytest.fixture
def judge(record_property):
    def judge(names, **ratios):
        for what, values in ratios.items():
            record_property(what, float(np.max(values)))
            assert_stable(values, [f"{what}: {name}" for name in names])

    return judge


def assert_sign_rule(columns):
    moduli = np.abs(near_one(columns)[0])
    is_positive = (columns.imag == 0) & (columns.real > 0)
    assert (is_positive & (moduli >= 0.9989 * moduli.max(axis=-2, keepdims=True))).any(-2).all()


@each_shape
def test_qr(run, judge, rng, dtype, n):
    a, names = spectra.general(rng, *n, dtype)
    for mode in ["reduced"] + ["complete"] * (n[0] > n[1]):
        q, r = run(shoal.qr, a, mode=mode)
        assert (q.shape, r.shape) == tuple(x.shape for x in np.linalg.qr(a, mode))
        assert not np.tril(r, -1).any()
        judge(names, qr=rebuilt(a, widen(q) @ r), qr_q=orthonormal(q))
    r = run(shoal.qr, a, mode="r")
    scaled, size = near_one(a)
    judge(
        names,
        qr_r=rebuilt((adjoint(scaled) @ scaled).astype(dtype), adjoint(r / size) @ (r / size))
        * n[1]
        / max(n),
    )


@each_square
def test_eigh(run, judge, rng, dtype, n):
    a, names = spectra.hermitian(rng, n, dtype)
    w, v = run(shoal.eigh, a)
    assert (np.diff(w) >= 0).all()
    assert_sign_rule(v)
    judge(names, eigh=rebuilt(a, widen(v) * w[:, None] @ adjoint(v)), eigh_v=orthonormal(v))
    judge(names, eigvalsh=same_values(run(shoal.eigvalsh, a), np.linalg.eigvalsh(widen(a))))


@each_square
def test_generalised_eigh(run, judge, rng, dtype, n):
    a, names = spectra.hermitian(rng, n, dtype)
    b = np.stack([spectra.with_eigenvalues(rng, np.geomspace(1, 0.1, n), dtype) for _ in a])
    b *= np.maximum(near_one(a)[1], 1e-200).astype(b.real.dtype)
    w, v = run(lambda a, b, **options: shoal.eigh(a, b=b, **options), a, b)
    assert (np.diff(w) >= 0).all()
    assert_sign_rule(v)
    residual = norm(widen(a) @ v - widen(b) @ v * w[:, None])
    size = (norm(widen(a)) + norm(widen(b)) * np.abs(w).max(-1)) * norm(widen(v))
    unit = n * eps_of(a)
    judge(
        names,
        generalised=relative(residual, size, unit),
        generalised_v=norm(adjoint(v) @ b @ v - np.eye(n)) / unit,
    )
    values = run(lambda a, b, **options: shoal.eigvalsh(a, b=b, **options), a, b)
    judge(names, generalised_values=same_values(values, w))


@each_shape
def test_svd(run, judge, rng, dtype, n):
    a, names = spectra.general(rng, *n, dtype)
    k = min(n)
    for full in {False, n[0] != n[1]}:
        u, s, vh = run(shoal.svd, a, full_matrices=full)
        assert (u.shape[-1], vh.shape[-2]) == (n if full else (k, k))
        assert (np.diff(s) <= 0).all()
        assert not np.signbit(s).any()
        assert_sign_rule(vh[:, :k].mT)
        product = widen(u[..., :k]) * s[:, None] @ vh[:, :k]
        judge(names, svd=rebuilt(a, product), svd_u=orthonormal(u), svd_vh=orthonormal(vh))
    judge(names, svdvals=same_values(run(shoal.svdvals, a), np.linalg.svdvals(widen(a))))


@each_shape
def test_lstsq_and_pinv(run, judge, rng, dtype, n):
    """Each is judged as the exact answer for a nearby matrix, of the rank that it found."""
    a, names = spectra.general(rng, *n, dtype)
    scaled, size = near_one(a)
    b = (uniform(rng, (len(a), n[0], 5), dtype) * size**0.5).astype(dtype)
    x, residuals, rank, s = run(shoal.lstsq, a, b)
    x, b = widen(x) * size**0.5, widen(b) / size**0.5
    unit = max(n) * eps_of(a)

    u, exact, vh = np.linalg.svd(scaled, full_matrices=False)
    cutoff = eps_of(a) * (4 * min(n) if eps_of(a) > 1e-10 else max(n))
    assert (rank == (s > cutoff * s[:, :1]).sum(-1)).all()
    kept = np.arange(min(n)) < rank[:, None]
    condition = relative(exact[:, 0], np.where(kept, exact, np.inf).min(-1), 1)
    missed = b - scaled @ x
    reach = norm(scaled) * norm(x) + norm(b)
    outside_row_space = adjoint(vh * kept[..., None]) @ (vh @ x) - x
    judge(
        names,
        lstsq=relative(norm(adjoint(scaled) @ missed), norm(scaled) * reach, unit),
        lstsq_shortest=relative(norm(outside_row_space), norm(x) * (1 + condition), unit),
        lstsq_values=same_values(s, exact * size[:, 0]),
    )
    assert residuals.shape == (len(a), 5 * (n[0] > n[1]))
    if n[0] > n[1]:
        error = np.abs(np.sqrt(residuals / size[:, 0]) - np.linalg.norm(missed, axis=1)).max(-1)
        judge(names, lstsq_residuals=relative(error, reach, unit))

    inverse = run(shoal.pinv, a) * size
    expected = adjoint(vh) * relative(1.0 * kept, exact, 1)[:, None] @ adjoint(u)
    judge(names, pinv=relative(norm(inverse - expected), norm(expected) * (1 + condition), unit))


@each_shape
def test_polar(run, judge, rng, dtype, n):
    a, names = spectra.general(rng, *n, dtype)
    cases = [{}] + [{"side": "left"}] * (n[0] != n[1])
    cases += [{"proper": True}] * (n[0] == n[1] and a.dtype.kind == "f")
    for options in cases:
        u, p = run(shoal.polar, a, **options)
        product = widen(p) @ u if "side" in options else widen(u) @ p
        values = np.linalg.eigvalsh(widen(p))
        if "proper" in options:
            assert (np.linalg.det(widen(u)) > 0).all()
            values[:, 0] += np.abs(values).min(-1)  # the least alone may be negative
        negative = np.maximum(-values[:, 0], 0)
        judge(
            names,
            polar=rebuilt(a, product),
            polar_u=orthonormal(u),
            polar_p=rebuilt(p, adjoint(p)) + relative(negative, norm(widen(p)), max(n) * eps_of(a)),
        )


@each_square
def test_funmh(run, judge, rng, dtype, n):
    """The error is measured against the function's steepest slope over the spectrum."""
    functions = {
        "sqrt": (np.sqrt, lambda w: 0.5 / np.sqrt(w) * w[:, -1:]),
        "invsqrt": (lambda w: w**-0.5, lambda w: 0.5 / np.sqrt(w) * (w[:, -1:] / w)),
        "log": (np.log, lambda w: w[:, -1:] / w),
        "exp": (np.exp, lambda w: np.exp(w) * np.abs(w).max(-1, keepdims=True)),
    }
    for name, (function, slope) in functions.items():
        a, names = (spectra.hermitian if name == "exp" else spectra.definite)(rng, n, dtype)
        if name == "exp":
            a = (a / np.maximum(norm(widen(a)) / 30, 1)[:, None, None]).astype(dtype)
        result = run(shoal.funmh, a, function=name)
        assert_same_bits(result + 0, result.conj().mT + 0)
        w, v = np.linalg.eigh(widen(a))
        error = norm(result - v * function(w)[:, None] @ adjoint(v))
        size = (np.abs(function(w)) + slope(w)).max(-1)
        judge(names, funmh=relative(error, size, n * eps_of(a)))


@each_square
def test_expm(run, judge, rng, dtype, n):
    """The condition number is at least the norm of the matrix."""
    a, names = spectra.general(rng, n, n, dtype)
    a = (a / np.maximum(norm(widen(a)) / 30, 1)[:, None, None]).astype(dtype)
    # SciPy loses three digits on a matrix of ones, unless it is scaled down first.
    powers = 2 ** np.maximum(np.frexp(norm(widen(a)))[1] + 1, 0)
    roots = scipy.linalg.expm(widen(a) / powers[:, None, None])
    expected = np.stack(list(map(np.linalg.matrix_power, roots, powers)))
    size = norm(expected) * (1 + norm(widen(a)))
    judge(names, expm=relative(norm(run(shoal.expm, a) - expected), size, n * eps_of(a)))
