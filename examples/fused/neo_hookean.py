"""The first Piola-Kirchhoff stress of a neo-Hookean solid, from deformation gradients."""

import numpy as np

import shoal


@shoal.fuse("(3,3),(),()->(3,3)")
def neo_hookean_stress(f, mu, lam):
    dual = np.linalg.inv(f).T
    return mu * (f - dual) + lam * np.log(np.linalg.det(f)) * dual


def make_inputs(count):
    """Lamé's parameters are numbers here, and could as well be arrays."""
    strain = np.random.default_rng(0).random((count, 3, 3), np.float32) - 0.5
    return np.eye(3, dtype=np.float32) + 0.5 * strain, 1.0, 1.5


if __name__ == "__main__":
    from running import run

    run(neo_hookean_stress, make_inputs(100_000))
