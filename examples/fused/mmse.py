"""Detects the symbols of 4 transmitters at 8 antennas, by least mean square error."""

import numpy as np

import shoal


@shoal.fuse("(r,t),(r),()->(t)")
def mmse_detect(h, y, noise):
    matched = h.conj().T
    return shoal.solve(matched @ h + noise * np.eye(h.shape[1]), matched @ y, assume_a="pos")


def make_inputs(count):
    """Each subcarrier has a channel, what was received on it, and a real variance of its noise."""
    rng = np.random.default_rng(0)
    h = rng.standard_normal((count, 8, 8), np.float32).view(np.complex64)
    symbols = np.sign(rng.standard_normal((count, 8), np.float32)).view(np.complex64)
    noise = 0.1 + 0.1 * rng.random(count, np.float32)
    hiss = rng.standard_normal((count, 16), np.float32).view(np.complex64)
    return h, shoal.matvec(h, symbols) + np.sqrt(noise / 2)[:, None] * hiss, noise


if __name__ == "__main__":
    from running import run

    run(mmse_detect, make_inputs(100_000))
