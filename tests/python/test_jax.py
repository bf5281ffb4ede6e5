"""What only JAX has: arrays that never change, and work on streams of its own."""

import numpy as np
import pytest
from support import driver
from support.checks import assert_close, assert_same_bits
from support.libraries import with_libraries

import shoal

both_devices = with_libraries("jax_cpu", "jax")


@both_devices
def test_writing_to_an_array_is_refused(library, a):
    array = library.put(a)
    with pytest.raises(ValueError, match="out is a JAX array, and those are read-only"):
        shoal.inv(array, out=array)
    with pytest.raises(ValueError, match="info is a JAX array"):
        shoal.inv(array, info=library.put(np.zeros(37, np.int32)))
    assert_same_bits(library.get(array), a)


@both_devices
def test_results_are_separate_arrays_that_jax_computes_with(library, a):
    x, y = shoal.inv(library.put(a)), shoal.inv(library.put(2 * a))
    assert_close(library.get(x - y), np.linalg.inv(2 * a))


@both_devices
def test_an_input_that_jax_is_still_computing(library, a):
    jax = library.jax
    steps = 20_001

    @jax.jit
    def negate_slowly(x):
        return jax.lax.fori_loop(0, steps, lambda _, x: -x, x)

    array = library.put(a)
    shoal.inv(array)
    assert_close(library.get(shoal.inv(negate_slowly(array), check=False)), np.linalg.inv(-a))


@with_libraries("jax")
@pytest.mark.parametrize("elsewhere", [False, True], ids=["no stream given", "another stream"])
def test_jax_waits_for_a_result_that_is_not_yet_written(library, a, elsewhere):
    stream = driver.new_stream() if elsewhere else None
    other, array = library.put(2 * a), library.put(a)
    (-shoal.inv(other, check=False, stream=stream)).block_until_ready()
    with driver.stalled(stream or driver.DEFAULT_STREAM):
        negated = -shoal.inv(array, check=False, stream=stream)
    assert_close(library.get(negated), -np.linalg.inv(a))
