"""One step of a Kalman filter for each of many tracks, with positions and velocities in 3D."""

import numpy as np

import shoal


@shoal.fuse("(n),(n,n),(m),(n,n),(n,n),(m,n),(m,m)->(n),(n,n)")
def kalman_step(x, p, z, f, q, h, r):
    x = f @ x
    p = f @ p @ f.T + q
    s = h @ p @ h.T + r
    gain = shoal.solve(s, h @ p, assume_a="pos").T
    return x + gain @ (z - h @ x), p - gain @ (h @ p)


def make_inputs(count):
    """Each track has a state, its covariance and a measurement. They all share one model."""
    rng = np.random.default_rng(0)
    spread = rng.standard_normal((count, 6, 6), np.float32)
    x, z = (rng.standard_normal((count, n), np.float32) for n in (6, 3))
    p = shoal.matmul(spread, spread.mT) + np.eye(6, dtype=np.float32)
    model = np.eye(6) + 0.1 * np.eye(6, k=3), 0.01 * np.eye(6), np.eye(3, 6), 0.25 * np.eye(3)
    return x, p, z, *(matrix.astype(np.float32) for matrix in model)


if __name__ == "__main__":
    from running import run

    run(kalman_step, make_inputs(100_000))
