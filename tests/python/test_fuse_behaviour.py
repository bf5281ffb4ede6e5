"""Failures, types and changed constants, in a kernel and where there is no compiler."""

import numpy as np
import pytest
from support import backends
from support.checks import assert_close, assert_same_bits

import shoal

pytestmark = pytest.mark.compiler


@pytest.fixture(params=["host", "no compiler", pytest.param("gpu", marks=pytest.mark.gpu)])
def way(request, monkeypatch):
    """A back end, and a decorator whose functions share no kernel with another way's."""
    if request.param == "no compiler":
        monkeypatch.setenv("CXX", "no-such-compiler")

    def fuse(signature):
        def decorate(function):
            function.__name__ += f" with {request.param}"
            return shoal.fuse(signature)(function)

        return decorate

    return backends.Gpu() if request.param == "gpu" else backends.Host(), fuse


def test_the_first_checked_failure_spoils_every_result(way, a):
    backend, fuse = way

    @fuse("(n,n),(n,n),(n,n)->(n,n),(n,n),()")
    def three(a, b, c):
        guarded = shoal.inv(c, check=False)
        factors = np.linalg.inv(a) + np.linalg.cholesky(b)
        return factors, np.where(np.isnan(guarded), 0, guarded), shoal.lu_factor(c)[0][0, 0]

    b, c = a @ a.mT, a.copy()
    a[3, :, 1] = b[3] = b[20, 2, 2] = c[30] = 0
    inputs = [backend.put(x) for x in (a, b, c)]
    info = backend.put(np.full(37, 7, "int32"))
    message = r"fuse\(three.*2 of 37 matrices are singular or not positive definite, first at .*3,"
    with pytest.raises(shoal.LinAlgError, match=message) as caught:
        three(*inputs, info=info)
    assert caught.value.indices == [(3,), (20,)]
    assert {i: x for i, x in enumerate(backend.get(info)) if x} == {3: 2, 20: 3}

    results = [backend.get(x) for x in three(*inputs, check=False)]
    for result in results:
        assert np.isnan(result[[3, 20]]).all()
        assert np.isfinite(np.delete(result, [3, 20], 0)).all()
    assert not results[1][30].any()
    assert_close(results[1][:3], np.linalg.inv(c[:3]))


def test_each_operand_has_its_own_type(way, a):
    backend, fuse = way

    @fuse("(n,n),(n),int (n),(),()->(n),(),(n),(n),(k)")
    def mixed(a, chosen, piv, z, s):
        v = np.where(chosen, a[0], s)
        solved = shoal.lu_solve((a, piv), v)
        return z * v, chosen.any(), solved, np.argsort(v), np.concatenate([v, [np.inf, -0.0]])

    chosen, piv = a[:, 1] > 0, np.array([2, 1, 2])
    results = mixed(*map(backend.put, (a, chosen, piv)), 1 - 2j, 0.25)
    turned, any_chosen, solved, order, longer = map(backend.get, results)
    v = np.where(chosen, a[:, 0], 0.25)
    assert_close(turned, (1 - 2j) * v)
    assert (any_chosen.dtype, any_chosen.tolist()) == (bool, chosen.any(1).tolist())
    np.testing.assert_allclose(solved, shoal.lu_solve((a, piv), v, vector=True), 1e-4, 1e-4)
    assert_close(order, np.argsort(v, stable=True).astype("int32"))
    np.testing.assert_array_equal(longer, np.hstack([v, [[np.inf, 0]] * 37]))
    assert np.signbit(longer[:, -1]).all()
    with pytest.raises(ValueError, match="pivots are out of range"):
        mixed(*map(backend.put, (a, chosen, piv + 1)), 1j, 0.0)


def test_a_changed_constant_gets_another_kernel(way, a):
    backend, fuse = way
    weights = np.array([1e30, 2, 3])

    @fuse("(n,n)->()")
    def length(a):
        return np.linalg.norm(a[0] * weights)

    first = np.ascontiguousarray(a.transpose(1, 2, 0))
    for weights[0] in (1e30, 1.0, 1e30):
        expected = np.linalg.norm(a[:, 0] * weights, axis=1).astype("float32")
        out = backend.put(np.zeros(74, "float32"))[::2]
        length(backend.put(first), axes=(0, 1), out=out)
        assert_close(backend.get(out), expected)


@pytest.mark.parametrize(
    ("backend", "dtype"),
    [
        ("host", "float32"),
        *(pytest.param("gpu", x, marks=pytest.mark.gpu) for x in ("float32", "float64")),
    ],
    indirect=["backend"],
)
def test_a_3x3_polar_is_accurate_on_both_sides_of_its_change_of_method(backend, rng, dtype):
    @shoal.fuse("(3,3)->(3,3),(3,3),(3,3),(3,3)")
    def both(a):
        return *shoal.polar(a), *shoal.polar(a, proper=True)

    count, eps = 20_000, np.finfo(dtype).eps
    left, right = np.linalg.qr(rng.standard_normal((2, count, 3, 3))).Q
    values = 10 ** rng.uniform(-2.5, 0, (count, 1, 3)) * rng.choice([-1, 1], (count, 1, 3))
    values[:100, 0, 0] = values[:10, 0, 1] = 0
    scale = 10.0 ** rng.integers(-25, 25, (count, 1, 1))
    a = (left * values @ right * scale).astype(dtype)
    results = [backend.get(x) for x in both(backend.put(a))]

    size = abs(values).max(2, keepdims=True) * scale
    for u, p in (results[:2], results[2:]):
        assert abs(u.astype(float).mT @ u - np.eye(3)).max() < 30 * eps
        assert abs((u.astype(float) @ p - a) / size).max() < 30 * eps
        assert_same_bits(p, p.mT)
    assert np.linalg.eigvalsh(results[1] / size).min() > -30 * eps
    assert np.linalg.det(results[2]).min() > 0

    a[::3] = np.inf
    with pytest.raises(shoal.LinAlgError, match="6667 of 20000 matrices are not finite") as caught:
        both(backend.put(a))
    for before, after in zip(results, caught.value.result, strict=True):
        assert_same_bits(backend.get(after)[1::3], before[1::3])
