"""Invert a million 4x4 matrices, on the GPU if there is one, and compare the time with NumPy's."""

import time

import numpy as np

import shoal


def best_milliseconds(function, repeats):
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        function()
        times.append(time.perf_counter() - start)
    return 1000 * min(times)


rng = np.random.default_rng(0)
a = rng.uniform(-1, 1, (1_000_000, 4, 4)).astype(np.float32) + 5 * np.eye(4, dtype=np.float32)

try:
    batch = shoal.to_device(a)
    inverses = shoal.inv(batch).get()  # the first call compiles the kernel
    place = "on the GPU"
except shoal.CudaError as error:
    print(error)
    batch = a
    inverses = shoal.inv(batch)
    place = "on the CPU"

residual = np.abs(a @ inverses - np.eye(4, dtype=np.float32)).max()
assert residual < 1e-5

# A checked call waits for the GPU, so the clock sees all of its work.
ours = best_milliseconds(lambda: shoal.inv(batch), repeats=10)
numpys = best_milliseconds(lambda: np.linalg.inv(a), repeats=2)
print(f"Inverted {len(a):,} float32 4x4 matrices; the largest residual is {residual:.1e}.")
print(f"shoal {place}: {ours:8.2f} ms")
print(f"NumPy on the CPU: {numpys:8.2f} ms ({numpys / ours:.0f} times as long)")
