"""One family of matrices that are hard to decompose, in any shape and type."""

import numpy as np

from support.matrices import extreme_scale, uniform, widen


def _orthonormal(rng, rows, columns, dtype):
    return np.linalg.qr(widen(uniform(rng, (rows, columns), dtype))).Q


def _spectra(size, eps):
    place = np.arange(size)
    return {
        "graded": np.geomspace(1, eps, size),
        "clustered": 1 + place % 3 * 1e-4 + place * eps,
        "one large": np.where(place == 0, 1, eps**0.5),
        "one small": np.where(place == 0, eps, 1),
        "repeated": 1.0 + place % 2,
        "rank-deficient": 1.0 * (place < size / 2) * (1 + place),
    }


def _patterns(rng, m, n, dtype):
    eps = float(np.finfo(dtype).eps)

    def random():
        return widen(uniform(rng, (m, n), dtype))

    rows, columns = np.ogrid[:m, :n]
    identity, above, below = (np.eye(m, n, k) for k in (0, 1, -1))
    return {
        "random": random(),
        "tiny": random() / extreme_scale(dtype),
        "huge": random() * extreme_scale(dtype),
        "zeros": 0 * identity,
        "ones": np.ones((m, n)),
        "identity": 3 * identity,
        "skew": 3 * (below - above),
        "shift": above + below * eps,
        "graded rows": random() * np.geomspace(eps**2, 1, m)[:, None],
        "graded columns": random() * np.geomspace(1, eps**2, n),
        "sparse": random() * (rng.random((m, n)) < 2 / max(m, n)),
        "zeros on a band": random() * (identity * (rows % 3 != 1) + above),
        "steep band": identity / 100 + above,
        "wild band": (identity + above + below) * eps ** rng.uniform(0, 3, (m, n)),
        "Wilkinson": identity * abs(rows - (m - 1) / 2) + above + below,
        "Hilbert": 1 / (1 + rows + columns),
    }


def _stack(named, dtype):
    return np.stack(list(named.values())).astype(dtype), list(named)


def general(rng, m, n, dtype):
    """Return a batch of m x n matrices, and their names."""
    size = min(m, n)
    named = {
        name: _orthonormal(rng, m, size, dtype) * values @ _orthonormal(rng, n, size, dtype).T
        for name, values in _spectra(size, float(np.finfo(dtype).eps)).items()
    }
    return _stack(named | _patterns(rng, m, n, dtype), dtype)


def with_eigenvalues(rng, values, dtype):
    q = _orthonormal(rng, len(values), len(values), dtype)
    return from_lower((q * values @ q.conj().T).astype(dtype))


def from_lower(a):
    """Return the Hermitian matrices that have the lower triangles of `a`."""
    below = np.tril(a, -1)
    return below + below.conj().mT + a.real * np.eye(a.shape[-1], dtype=a.dtype)


def hermitian(rng, n, dtype):
    """Return a batch of indefinite Hermitian matrices, and their names."""
    named = {
        name: with_eigenvalues(rng, values * rng.choice([1, 1, -1], n), dtype)
        for name, values in _spectra(n, float(np.finfo(dtype).eps)).items()
    }
    named |= {name: from_lower(a.T) for name, a in _patterns(rng, n, n, dtype).items()}
    return _stack(named, dtype)


def definite(rng, n, dtype):
    """Return a batch of matrices that stay positive definite when rounded, and their names."""
    least = 100 * n * float(np.finfo(dtype).eps)
    spectra = _spectra(n, least)
    named = {name: with_eigenvalues(rng, values + least, dtype) for name, values in spectra.items()}
    scale = extreme_scale(dtype)
    named |= {"tiny": named["repeated"] / scale, "huge": named["repeated"] * scale}
    return _stack(named | {"identity": 3 * np.eye(n)}, dtype)
