"""Invert 4x4 matrices in a PyCUDA GPUArray, and in a bare allocation."""

import numpy as np
import pycuda.autoinit  # noqa: F401
from pycuda import driver, gpuarray

import shoal

rng = np.random.default_rng(0)
a = (rng.uniform(-1, 1, (10_000, 4, 4)) + 5 * np.eye(4)).astype(np.float32)

inverses = shoal.inv(gpuarray.to_gpu(a))  # a GPUArray, in PyCUDA's context
np.testing.assert_allclose(inverses.get(), np.linalg.inv(a), atol=1e-6)

# A bare allocation has no shape or type, so from_pointer supplies them.
memory = driver.mem_alloc(a.nbytes)
driver.memcpy_htod(memory, a)
view = shoal.from_pointer(memory, a.shape, a.dtype, owner=memory)
shoal.inv(view, out=view)
np.testing.assert_allclose(view.get(), np.linalg.inv(a), atol=1e-6)

print(f"Inverted {len(a):,} matrices on the GPU.")
