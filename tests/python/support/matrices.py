"""Batches of matrices with known properties."""

import numpy as np


def is_complex(dtype):
    return np.dtype(dtype).kind == "c"


def widen(array):
    return array.astype(np.result_type(array.dtype, np.float64))


def uniform(rng, shape, dtype):
    values = rng.uniform(-1, 1, shape)
    if is_complex(dtype):
        values = values + 1j * rng.uniform(-1, 1, shape)
    return values.astype(dtype)


def _permutations(rng, batch, n):
    return rng.permuted(np.broadcast_to(np.arange(n), (*batch, n)), axis=-1)


def well_conditioned(rng, batch, n, dtype, columns=None):
    """Permutation matrices plus noise: they need pivoting, and rounding cannot flip a pivot."""
    columns = n if columns is None else columns
    noise = uniform(rng, (*batch, n, columns), dtype) / (4 * max(min(n, columns), 1) ** 0.5)
    return noise + np.eye(n, columns, dtype=dtype)[_permutations(rng, batch, n)]


def positive_definite(rng, batch, n, dtype):
    """The identity plus Hermitian noise."""
    noise = uniform(rng, (*batch, n, n), dtype) / (8 * max(n, 1) ** 0.5)
    return noise + noise.conj().mT + np.eye(n, dtype=dtype)


def separated(rng, batch, n, dtype, columns=None):
    """Well-conditioned matrices whose singular vectors, and their signs, survive rounding."""
    columns = n if columns is None else columns
    noise = uniform(rng, (*batch, n, columns), dtype) / (16 * max(n, columns, 1) ** 1.5)
    values = np.linspace(1, 2, max(min(n, columns), 1))
    return (noise + np.eye(n, columns) * np.resize(values, columns)).astype(dtype)


def separated_definite(rng, batch, n, dtype):
    a = separated(rng, batch, n, dtype)
    return (a + a.conj().mT) / 2


def with_singular_values(rng, count, values, dtype):
    wide = np.result_type(dtype, np.float64)
    u, v = np.linalg.qr(uniform(rng, (2, count, len(values), len(values)), wide)).Q
    return ((u * values) @ v).astype(dtype)


def _signs(rng, shape, dtype):
    return rng.choice([1, -1, 1j, -1j] if is_complex(dtype) else [1, -1], shape).astype(dtype)


def all_ties(rng, count, n, dtype):
    """Matrices whose elimination is exact and meets no modulus but 0 and 1, so pivots are ties.

    Each row is a run of ones between the ends of an edge of a random tree on n + 1 points. That
    makes the matrix totally unimodular and regular.
    """
    points = _permutations(rng, (count,), n + 1)
    parents = np.take_along_axis(points, rng.integers(np.arange(1, n + 1), size=(count, n)), -1)
    low, high = np.sort([points[:, 1:], parents], axis=0)[..., None]
    runs = (low <= np.arange(n)) & (np.arange(n) < high)
    return rng.permutation(runs, axis=1) * _signs(rng, (count, n, 1), dtype)


def near_ties(rng, count, n, dtype):
    """Random matrices whose first column's moduli are neighbouring floating-point numbers."""
    a = uniform(rng, (count, n, n), dtype)
    moduli = 1 + _permutations(rng, (count,), n) * float(np.finfo(dtype).eps)
    a[..., 0] = moduli * _signs(rng, (count, n), dtype)
    return a


def extreme_scale(dtype):
    """A factor whose square overflows."""
    return 1e25 if np.finfo(dtype).bits == 32 else 1e200


def families(rng, n, dtype):
    """Return one batch of matrices that are hard in different ways, and each one's family."""
    count = 9 if n <= 16 else 3 if n <= 64 else 1
    eps = float(np.finfo(dtype).eps)

    def random():
        return uniform(rng, (count, n, n), dtype)

    grades = np.geomspace(1, eps, n)
    small_diagonal = random()
    small_diagonal[:, range(n), range(n)] *= eps**2
    batches = {
        "random": random(),
        "graded rows": random() * grades[::-1, None],
        "graded columns": random() * grades,
        "ill-conditioned": with_singular_values(rng, count, np.geomspace(1, 100 * eps, n), dtype),
        "tiny": well_conditioned(rng, (count,), n, dtype) / extreme_scale(dtype),
        "huge": well_conditioned(rng, (count,), n, dtype) * extreme_scale(dtype),
        "small diagonal": small_diagonal,
        "ties": all_ties(rng, count, n, dtype),
        "near ties": near_ties(rng, count, n, dtype),
    }
    return np.concatenate(list(batches.values())).astype(dtype), np.repeat(list(batches), count)
