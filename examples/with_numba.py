"""Invert finite-element Jacobians in a Numba array that has its matrix axes first, (3, 3, N)."""

import numpy as np
from numba import cuda

import shoal

rng = np.random.default_rng(0)
host = np.eye(3)[:, :, None] + rng.uniform(-0.2, 0.2, (3, 3, 10_000))

# shoal runs on the array's own stream, and its results are Numba arrays on that stream.
stream = cuda.stream()
jacobians = cuda.to_device(host, stream=stream)
volumes = shoal.det(jacobians, axes=(0, 1)).copy_to_host()
inverses = shoal.inv(jacobians, axes=(0, 1)).copy_to_host()
stream.synchronize()

matrices = np.moveaxis(host, -1, 0)
np.testing.assert_allclose(volumes, np.linalg.det(matrices), atol=1e-12)
np.testing.assert_allclose(np.moveaxis(inverses, -1, 0), np.linalg.inv(matrices), atol=1e-12)
print(f"Inverted {len(matrices):,} Jacobians on the GPU.")
