"""The stress of the fixed corotated model, as material-point solvers use it."""

import numpy as np

import shoal


@shoal.fuse("(3,3),(),()->(3,3)")
def corotated_stress(f, mu, lam):
    """Return Kirchhoff's stress, which needs no inverse and so survives a flattened particle."""
    rotation, _ = shoal.polar(f, proper=True)
    volume = np.linalg.det(f)
    return 2 * mu * (f - rotation) @ f.T + lam * volume * (volume - 1) * np.eye(3)


def make_inputs(count):
    """Each particle is strained, and then turned about an axis."""
    rng = np.random.default_rng(0)
    f = np.eye(3, dtype=np.float32) + 0.5 * (rng.random((count, 3, 3), np.float32) - 0.5)
    angle = 2 * np.pi * rng.random((count, 1), np.float32)
    cos, sin = np.cos(angle), np.sin(angle)
    f[:, 0], f[:, 1] = cos * f[:, 0] - sin * f[:, 1], sin * f[:, 0] + cos * f[:, 1]
    return f, 1.0, 1.5


if __name__ == "__main__":
    from running import run

    run(corotated_stress, make_inputs(100_000))
