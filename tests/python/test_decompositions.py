"""What the decompositions promise besides small residuals: signs, options, ranks and failures."""

import numpy as np
import pytest
import scipy.linalg
from support import spectra
from support.backends import each_small_method
from support.checks import assert_close, assert_same_bits
from support.matrices import separated, separated_definite, uniform

import shoal


@pytest.fixture
def on(backend):
    """Call a function on the back end, from and to NumPy arrays."""

    def call(function, /, *inputs, **options):
        def put(x):
            return backend.put(x) if isinstance(x, np.ndarray) else x

        results = function(*map(put, inputs), **{key: put(x) for key, x in options.items()})
        is_tuple = isinstance(results, tuple)
        return tuple(map(backend.get, results)) if is_tuple else backend.get(results)

    return call


@each_small_method
def test_no_result_depends_on_its_neighbours(on, rng, dtype, n):
    a = np.concatenate([spectra.general(rng, n, n, dtype)[0], np.full((1, n, n), np.nan, dtype)])
    for function in (shoal.qr, shoal.eigh, shoal.svd, shoal.polar, shoal.pinv, shoal.expm):
        together = on(function, a, check=False)
        for i in range(len(a) - 1):
            alone = on(function, np.stack([a[i]] * len(a)), check=False)
            for x, y in zip(
                *(r if isinstance(r, tuple) else [r] for r in (together, alone)), strict=True
            ):
                np.testing.assert_array_equal(x[i], y[i])


@each_small_method
def test_one_triangle_is_read(on, rng, dtype, n):
    a, b = separated_definite(rng, (2, 5), n, dtype)
    functions = [
        lambda a, _b, uplo: shoal.eigh(a, uplo).eigenvectors,
        lambda a, _b, uplo: shoal.eigvalsh(a, uplo),
        lambda a, b, uplo: shoal.eigh(a, b=b, lower=uplo == "L").eigenvectors,
        lambda a, b, uplo: shoal.eigh(a, uplo, b=b, eigvals_only=True),
        lambda a, _b, uplo: shoal.funmh(a, "sqrt", uplo),
    ]
    upper = np.triu(np.ones((n, n), bool), 1)
    for function in functions:
        expected = on(function, a, b, "L")
        for uplo, unread in [("L", upper), ("U", upper.T)]:
            spoilt = np.where(unread, np.nan, [a, b]).astype(dtype)
            if spoilt.dtype.kind == "c":
                spoilt.imag[..., range(n), range(n)] = np.nan
            assert_same_bits(on(function, *spoilt, uplo), expected)


def test_equal_entries_do_not_make_the_sign_a_matter_of_rounding(on, rng):
    """The eigenvectors of these are (1, -1, 0), (1, 1, 0) and (0, 0, 1)."""
    p, q = rng.uniform(1, 2, (2, 500, 1, 1))
    a = p * np.diag([1, 1, 9]) + q * [[0, 1, 0], [1, 0, 0], [0, 0, 0]]
    expected = np.array([[1, 1, 0], [-1, 1, 0], [0, 0, 2**0.5]]) / 2**0.5
    vectors = on(shoal.eigh, a.astype("float32"))[1]
    assert_close(vectors, np.broadcast_to(expected, a.shape).astype("float32"))


def test_small_and_close_eigenvalues(on, rng):
    for values in ([1e-6, 1e-4, 1], [1, 1.0001, 2]):
        a = np.stack(
            [spectra.with_eigenvalues(rng, np.array(values), "float32") for _ in range(99)]
        )
        assert np.abs(on(shoal.eigvalsh, a) - values).max() < 10 * 2.0**-23 * values[-1]


def test_a_small_block_keeps_its_own_accuracy(on):
    a = scipy.linalg.block_diag([[2e-9, 1e-9], [1e-9, 2e-9]], 1).astype("float32")[None]
    np.testing.assert_allclose(on(shoal.eigvalsh, a)[0], [1e-9, 3e-9, 1], rtol=1e-6)
    np.testing.assert_allclose(on(shoal.svdvals, a)[0], [1, 3e-9, 1e-9], rtol=1e-6)


def test_the_least_singular_value_at_a_condition_of_1e4(on, rng):
    u, v = np.linalg.qr(rng.normal(size=(2, 200, 3, 3))).Q
    a = (u * [1, 1e-2, 1e-4] @ v).astype("float32")
    np.testing.assert_allclose(on(shoal.svdvals, a)[:, -1], 1e-4, rtol=2e-3)


@pytest.mark.parametrize("rows", [3, 5000])
def test_the_rounding_of_a_long_sum_is_not_rank(on, rows):
    inverse = on(shoal.pinv, np.ones((rows, 3), "float32"))
    np.testing.assert_allclose(inverse, np.full((3, rows), 1 / (3 * rows)), rtol=1e-5)


def test_a_long_fit_keeps_its_intercept(on):
    x = np.arange(3000, dtype="float32")
    solution, _, rank, _ = on(shoal.lstsq, np.stack([x**0, x], axis=1), 100 + 2 * x)
    assert rank == 2
    np.testing.assert_allclose(solution, [100, 2], rtol=1e-4)


def test_one_design_matrix_serves_a_batch(on, rng):
    a, b = uniform(rng, (160, 7), "float32"), uniform(rng, (50, 160), "float32")
    x, residuals, rank, s = on(shoal.lstsq, a, b, vector=True)
    expected = np.linalg.lstsq(a, b.T)
    assert_close(x, expected[0].T)
    assert_close(residuals, expected[1][:, None])
    assert rank.tolist() == [7] * 50
    assert_close(s, np.broadcast_to(expected[3], (50, 7)))


def test_cutoffs(on):
    a, b = np.diag(np.float32([1, 1e-3, 5e-7])), np.ones(3, "float32")
    assert [on(shoal.lstsq, a, b, rcond)[2] for rcond in (None, 1e-2, -1, 0, 1)] == [2, 1, 3, 3, 0]
    assert_same_bits(on(shoal.pinv, a, rtol=1e-2), on(shoal.pinv, a, 1e-2))
    assert_close(on(shoal.pinv, a, 1e-2), np.diag(np.float32([1, 0, 0])))


@pytest.mark.parametrize("shape", [(0, 0), (0, 3), (3, 0)])
def test_empty_matrices_are_as_in_numpy(on, shape):
    a, b = np.ones((2, *shape)), np.ones((2, shape[0], 2))
    for name, options in [("qr", {"mode": "complete"}), ("qr", {}), ("svd", {})]:
        expected = getattr(np.linalg, name)(a, **options)
        for x, y in zip(on(getattr(shoal, name), a, **options), expected, strict=True):
            assert_close(x, y)
    assert on(shoal.pinv, a).shape == a.mT.shape
    assert not on(shoal.polar, a)[1].any()
    x, residuals, rank, _ = on(shoal.lstsq, a, b)
    assert_close(x, np.zeros((2, shape[1], 2)))
    assert (residuals.tolist(), rank.tolist()) == ([[3, 3] * (shape[0] > 0)] * 2, [0, 0])
    if shape == (0, 0):
        assert on(shoal.eigh, a, b=a)[1].shape == on(shoal.expm, a).shape == a.shape


def test_a_ragged_batch_may_mix_tall_and_wide(backend, rng):
    shapes = [(3, 3), (5, 2), (2, 6), (1, 4), (7, 7), (8, 3), (4, 9)]
    arrays = [separated(rng, (), m, "float64", n) for m, n in shapes]
    batch = shoal.Batch([backend.put(a) for a in arrays])
    for function in (
        shoal.qr,
        shoal.svd,
        lambda a: shoal.polar(a, "left"),
        lambda a: [shoal.pinv(a)],
    ):
        results = function(batch)
        for i, a in enumerate(arrays):
            for result, expected in zip(results, function(a), strict=True):
                assert_close(backend.get(result[i]), expected)


def test_a_proper_polar_of_a_reflection(on):
    u, p = on(shoal.polar, np.diag(np.float32([3, -2, 1])), proper=True)
    assert_close(u, np.diag(np.float32([1, -1, -1])))
    assert_close(p, np.diag(np.float32([3, 2, -1])))


@pytest.mark.parametrize(
    ("function", "failed"), [("sqrt", [2]), ("invsqrt", [1, 2]), ("log", [1, 2]), ("exp", [])]
)
def test_an_eigenvalue_outside_the_domain_fails(backend, function, failed):
    a = np.float32([np.eye(3), np.diag([1, 1, 0]), np.diag([1, 1, -1e-3])])
    info = backend.put(np.zeros(3, np.int32))
    result = backend.get(shoal.funmh(backend.put(a), function, check=False, info=info))
    assert np.flatnonzero(backend.get(info)).tolist() == failed
    assert np.flatnonzero(np.isnan(result).all((1, 2))).tolist() == failed


def test_a_singular_covariance_has_a_square_root(on, rng):
    x = uniform(rng, (300, 3, 1), "float32")
    root = on(shoal.funmh, x @ x.mT, "sqrt")
    assert_close(root @ root, x @ x.mT)


def test_expm_far_from_normal_and_far_from_zero(on):
    a = np.float32([[[1, 1e8, 0], [0, -1, 0], [0, 0, 0]], -1e30 * np.eye(3), -20 * np.eye(3)])
    expected = [[[np.e, 1e8 * np.sinh(1), 0], [0, 1 / np.e, 0], [0, 0, 1]], 0 * a[0]]
    np.testing.assert_allclose(on(shoal.expm, a), [*expected, np.exp(-20) * np.eye(3)], rtol=2e-5)


def test_failures_name_their_cause(on):
    a = np.float32([np.eye(3)] * 3)
    b = a * np.float32([1, 1, -1])[:, None, None]
    with pytest.raises(
        shoal.LinAlgError, match=r"1 of 3 .* b that is not positive definite.*\(2,\)"
    ):
        on(shoal.eigh, a, b=b)
    a[1, 1, 0] = np.inf
    for function in (shoal.eigh, shoal.svd, shoal.pinv, shoal.polar, shoal.expm):
        with pytest.raises(shoal.LinAlgError, match=r"is not finite, first at index \(1,\)"):
            on(function, a)
    assert np.isnan(on(shoal.qr, a)[1]).all((1, 2)).tolist() == [False, True, False]


_EYE = np.eye(3)


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: shoal.qr(_EYE, "raw"), ValueError, "mode must be"),
        (lambda: shoal.eigh(_EYE, _EYE), TypeError, "Pass a matrix as b="),
        (lambda: shoal.eigh(_EYE, "X"), ValueError, "UPLO must be"),
        (lambda: shoal.eigh(_EYE, "U", lower=True), ValueError, "different triangles"),
        (lambda: shoal.eigvalsh(_EYE[:2]), ValueError, "must be square"),
        (lambda: shoal.svd(np.ones((257, 300))), ValueError, "limited to 256"),
        (lambda: shoal.pinv(_EYE, 0.1, rtol=0.1), ValueError, "only one"),
        (lambda: shoal.pinv(_EYE, np.ones(2)), TypeError, "one number"),
        (lambda: shoal.lstsq(_EYE, _EYE, np.nan), ValueError, "NaN"),
        (lambda: shoal.lstsq(_EYE, _EYE[:2]), ValueError, "vector=True"),
        (lambda: shoal.polar(_EYE, "up"), ValueError, "side must be"),
        (lambda: shoal.polar(_EYE * 1j, proper=True), TypeError, "must be real"),
        (lambda: shoal.polar(_EYE[:2], proper=True), ValueError, "must be square"),
        (lambda: shoal.funmh(_EYE, "sin"), ValueError, "'sqrt', 'invsqrt', 'log', 'exp'"),
    ],
)
def test_a_wrong_argument_is_named(call, error, words):
    with pytest.raises(error, match=words):
        call()
