"""Functions that between them use everything that can be traced.

Each takes a and b, (n, n); c, (n, m); v, (n,); and s, a number. Entries are within (-1, 1).
"""

import numpy as np

import shoal
from support.fusion import noise


def make_inputs(rng, count, n, m, dtype):
    return [noise(rng, (count, *shape), dtype) for shape in [(n, n), (n, n), (n, m), (n,), ()]]


def _regular(a):
    return a + 2 * len(a) * np.eye(len(a))


def _positive(a):
    return a @ a.conj().T + len(a) * np.eye(len(a))


def real_entries(a, b, c, v, s):
    w, p = a[0], 1.5 + v
    of_one = (
        *(np.exp, np.exp2, np.expm1, np.log1p, np.sin, np.cos, np.tan, np.sinh, np.cosh, np.tanh),
        *(np.arcsin, np.arccos, np.arctan, np.arcsinh, np.arctanh, np.cbrt, np.fabs, np.sign),
        *(np.deg2rad, np.rad2deg, np.angle, np.imag, np.real, np.conj),
    )
    of_two = np.arctan2, np.hypot, np.copysign, np.minimum, np.maximum
    whole = np.floor, np.ceil, np.trunc, np.rint, np.round
    odd = np.where(v > 0, [np.inf, *[np.nan] * (len(v) - 1)], w)
    tests = np.isnan(odd), np.isinf(odd), np.isfinite(odd)
    return (
        np.stack([f(0.9 * v) for f in of_one]),
        np.stack([np.log2(p), np.log10(p), np.arccosh(p + 1), p**w, 2**v, p**-1.5, p**0.5]),
        np.stack([f(v, w) for f in of_two] + [f(4 * v) for f in whole]),
        np.stack([8 * v % 2, 8 * v % -2, 8 * v // 2, np.fmod(8 * v, 2), np.clip(v, -0.3, s)]),
        np.stack([v < w, v <= 0, v > s, v <= 0.5, (v > 0) & (w > 0), (v > 0) | ~(w > 0)]),
        np.stack([(v > 0) ^ (w > 0), (v > 0) + (w > 0), (v > 0) * (w > 0), *tests]),
        np.stack([np.maximum(odd, 0), np.minimum(0, odd), np.sign(odd), (v > 0) * w, odd // 2]),
        np.hstack([c.max(), c.min(0), c.max(1), (c > 0).sum(), (c > 0).any(0), np.all(c > -0.9)]),
        np.hstack([shoal.sort(c, 0), np.sort(c), shoal.sort(odd, descending=True)[:, None]]),
        np.argsort(np.rint(b), stable=True),
        np.stack(shoal.sort_by_key(v, w, descending=True)),
    )


def arithmetic(a, b, c, v, s):
    w, updated = b[:, 0], c.copy()
    shoal.gemm(a, c, updated, 2, 0.5, trans_a=2)
    return (
        a * b - (a - v) / (3 + b) + v[:, None] * s - -(+a) + 1 / (s + 3) - (a - (b - 2)),
        np.stack([v**2, v**3, (v + 2) ** -2, v**0, np.square(v), np.reciprocal(v + 2), abs(v)]),
        np.stack([np.sqrt(v + 1.5), np.exp(v), np.log(v + 2), np.sign(v), (v + 2) ** (w / 2)]),
        np.stack([np.sqrt(1j * v - w), v.real, v.imag, v.conj() * (1 + 2j), np.angle(v + 2)]),
        np.where(a.real > b.real, a, 0)
        + np.where(np.eye(len(a)) > 0, s, b)
        + (a == a.T)
        + (v != w),
        a @ c + (c.T @ b.mT).T + np.outer(v, c[0]) + shoal.matmul(a.real, c) + updated,
        a @ v + v @ b + shoal.matvec(b, w) + np.dot(a, w) + np.linalg.multi_dot([a, b, v]),
        np.stack([v @ w, np.vdot(v, w), np.vecdot(v, w), np.inner(v, w), np.trace(a), a.trace(1)]),
        np.hstack([c.sum(), c.sum(0), c.sum(axis=-1), c.mean(), c.prod(1), v.sum(keepdims=True)]),
        np.hstack([np.linalg.norm(c), np.linalg.norm(c, axis=0), np.linalg.norm(v, 1)]),
        np.linalg.matrix_power(a, 3) / (1 + np.linalg.norm(a, axis=1, keepdims=True)),
    )


def shapes(a, b, c, v, s):
    x, y, z = (v[i % len(v)] for i in range(3))
    u = np.stack([x, y, z])
    total = np.zeros(len(v), v.dtype)
    for row in a:
        total += row * s
    return (
        a[::-1, :] + a[:, ::-1].T + a[-1] + a[0, -1] + b[[0] * len(b)] + np.roll(b, 1, axis=1),
        np.hstack([c[1:, :1].ravel(), c[::2, -1], np.diag(a), np.diagonal(c), v[None][0], total]),
        c.reshape(c.shape[::-1]) + np.swapaxes(c, 0, 1) + np.flip(c).T,
        np.diag(v) + np.tril(a) + np.triu(b, 1) + np.ones_like(a) + np.diag(v[1:], -1),
        np.concatenate([a, c], axis=1) + np.column_stack([b, c]) + np.hstack([a * 2, c]),
        np.vstack([c.T, v]) + np.concatenate([c.T, np.arange(len(v))[None]]),
        np.stack([v, b[0]], axis=1) + np.tile(v[:, None], (1, 2)) + np.broadcast_to(s, (len(v), 2)),
        np.array([[x, -y], [y, 1]]) @ u[:2] + np.block([[x, 0], [z, y]]).sum(0),
        np.cross(u, [1, 2, 3]) + np.cross(u[::-1], u),
        np.full((2, 2), 7.0),
        s,
    )


def systems(a, b, c, v, s):
    regular, positive = _regular(a), _positive(b)
    lower = np.linalg.cholesky(positive)
    factors = shoal.lu_factor(regular[::-1])
    sign, logarithm = np.linalg.slogdet(regular)
    return (
        np.linalg.inv(regular),
        np.linalg.solve(regular, c) + np.linalg.solve(regular, v)[:, None],
        np.stack([np.linalg.det(regular / (2 * len(a))), sign, logarithm * s]),
        lower + np.linalg.cholesky(np.triu(positive), upper=True),
        shoal.solve(np.triu(positive), c, assume_a="pos"),
        shoal.cho_solve((lower, True), c) + shoal.cho_solve((lower.conj().T, False), c),
        shoal.solve_triangular(regular, c, "C")
        + shoal.solve_triangular(a / len(a), c, 0, False, True),
        shoal.lu_solve(factors, c) + shoal.lu_solve(factors, c, trans=2),
        factors[0],
        factors[1],
    )


def _full_rank(c):
    return c + 3 * np.eye(*c.shape)


def factors(a, b, c, _v, _s):
    """Vectors are checked through products, which are the same for any that are right."""
    (q, r), (u, values, vh) = np.linalg.qr(c), np.linalg.svd(c, full_matrices=False)
    whole = np.linalg.qr(c, "complete").Q
    w, vectors = np.linalg.eigh(np.triu(b), "U")
    return (
        q @ r + u * values @ vh,
        abs(np.linalg.qr(_full_rank(c), mode="r")),
        whole @ whole.conj().T + vectors * w @ vectors.conj().T,
        np.hstack([values, np.linalg.svdvals(a), np.linalg.eigvalsh(a)]),
        np.linalg.pinv(_full_rank(c)),
        shoal.expm(a / len(a)),
    )


def fits(_a, _b, c, v, _s):
    x, residuals, rank, values = np.linalg.lstsq(_full_rank(c), v)
    u, _, vh = np.linalg.svd(c)
    return (
        np.hstack([x, residuals, rank, values, len(vh)]),
        u @ u.conj().T,
        np.linalg.pinv(np.outer(v + 2, c[0] + 2), rtol=1e-3),
    )


def spectra(a, b, c, _v, _s):
    w, vectors = shoal.eigh(a, b=_positive(b))
    inverted = _regular(a.real)[::-1] * np.linspace(1, 3, len(a))
    return (
        w,
        vectors @ vectors.conj().T + shoal.funmh(_positive(a), "invsqrt"),
        *shoal.polar(_full_rank(c.T), "left"),
        shoal.polar(inverted, proper=True)[0],
    )


FOR_ANY_TYPE = [arithmetic, shapes, systems, factors, fits, spectra]
EVERYTHING = [real_entries, *FOR_ANY_TYPE]
