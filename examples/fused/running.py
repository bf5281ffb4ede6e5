"""Runs an example on the CPU, and on the GPU if there is one, and checks some of its results."""

import numpy as np

import shoal


def run(function, inputs):
    count = len(inputs[0])
    check(function, inputs, function(*inputs))
    print(f"{function.__name__} of {count:,} on the CPU")
    try:
        on_gpu = [shoal.to_device(x) if isinstance(x, np.ndarray) else x for x in inputs]
    except shoal.CudaError as error:
        print(error)
        return
    check(function, inputs, [x.get() for x in listed(function(*on_gpu))])
    print(f"{function.__name__} of {count:,} on the GPU")


def listed(results):
    return results if isinstance(results, tuple | list) else [results]


def check(function, inputs, results):
    """The function that was decorated still works on one matrix."""
    count = len(inputs[0])
    for i in range(0, count, count // 20):
        one = [x[i] if np.shape(x)[:1] == (count,) else x for x in inputs]
        for actual, wanted in zip(listed(results), listed(function.__wrapped__(*one)), strict=True):
            np.testing.assert_allclose(actual[i], wanted, rtol=0, atol=1e-4 * abs(wanted).max())
