"""The rotation that best takes one set of points to another is a polar factor of their covariance.

Flat sets are ordinary input: without `proper=True`, half of them would be given a reflection.
"""

import numpy as np

import shoal

rng = np.random.default_rng(0)

spins = rng.normal(size=(100_000, 3, 3))
rotations = shoal.expm(spins - spins.mT)
before = rng.normal(size=(100_000, 8, 3)) * [1, 1, 0]
after = shoal.matmul(before, rotations.mT) + rng.normal(size=(100_000, 1, 3))


def centred(points):
    return points - points.mean(axis=1, keepdims=True)


found, _ = shoal.polar(shoal.matmul(centred(after).mT, centred(before)), proper=True)

error = np.abs(found - rotations).max()
print(f"Recovered {len(found):,} rotations to within {error:.0e}")
assert error < 1e-11
