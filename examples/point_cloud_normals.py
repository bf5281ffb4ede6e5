"""The surface normal at each point of a cloud is its neighbourhood's direction of least spread.

Given CuPy, PyTorch or JAX arrays, the same call runs on their GPU.
"""

import numpy as np

import shoal

rng = np.random.default_rng(0)

# A patch of 16 neighbours around each of 100,000 points on a sphere.
centres = rng.normal(size=(100_000, 1, 3)).astype(np.float32)
centres /= np.linalg.norm(centres, axis=-1, keepdims=True)
patches = centres + 0.01 * rng.normal(size=(100_000, 16, 3)).astype(np.float32)
patches /= np.linalg.norm(patches, axis=-1, keepdims=True)

offsets = patches - patches.mean(axis=1, keepdims=True)
spreads, directions = shoal.eigh(shoal.matmul(offsets.mT, offsets))
normals = directions[..., 0]

cosines = np.abs((normals * centres[:, 0]).sum(axis=-1))
worst = np.degrees(np.arccos(cosines.min()))
print(f"{len(normals):,} normals, the worst of them {worst:.1f} degrees from the sphere's")
assert worst < 3
