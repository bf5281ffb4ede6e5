"""Take the log-determinants and inverses of covariance matrices in JAX arrays."""

import jax
import jax.numpy as jnp
import numpy as np

import shoal

samples = np.random.default_rng(0).normal(size=(10_000, 4, 50)).astype(np.float32)
covariances = samples @ samples.mT / 50

# The results are JAX arrays on the input's device, under jax.jit or not.
batch = jnp.asarray(covariances)
sign, logdet = shoal.slogdet(batch)
precisions = shoal.inv(batch)
gradients = jax.jit(jax.grad(lambda x: shoal.slogdet(x).logabsdet.sum()))(batch)

assert isinstance(precisions, jax.Array)
np.testing.assert_array_equal(sign, 1)
np.testing.assert_allclose(logdet, np.linalg.slogdet(covariances).logabsdet, atol=1e-5)
np.testing.assert_allclose(precisions, np.linalg.inv(covariances), atol=1e-5)
np.testing.assert_allclose(gradients, precisions.mT, atol=1e-5)
print(f"Inverted {len(batch):,} covariance matrices on the {precisions.device.platform.upper()}.")
