"""Solve a batch of systems in CuPy arrays, on a stream, and find the singular one afterwards."""

import cupy
import numpy as np

import shoal

rng = np.random.default_rng(0)
a = rng.uniform(-1, 1, (10_000, 3, 3)) + 4 * np.eye(3)
b = rng.uniform(-1, 1, (10_000, 3))
a[0] = 0

with cupy.cuda.Stream(non_blocking=True):
    # shoal runs on CuPy's current stream. With check=False it returns at once, and info receives
    # each matrix's status.
    info = cupy.empty(len(a), cupy.int32)
    x = shoal.solve(cupy.asarray(a), cupy.asarray(b), vector=True, check=False, info=info)
    x, info = x.get(), info.get()

assert np.flatnonzero(info).tolist() == [0]
assert np.isnan(x[0]).all()
np.testing.assert_allclose(np.einsum("nij,nj->ni", a[1:], x[1:]), b[1:], atol=1e-12)
print(f"Solved {len(a) - 1:,} systems on the GPU, and found the singular one.")
