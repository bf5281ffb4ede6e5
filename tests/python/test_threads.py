"""The CPU's threads change no bit of a result, and callers on many threads stay apart."""

import os
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from support import matrices
from support.checks import assert_close, assert_same_bits
from support.machine import run_script
from support.operations import each_operation

import shoal

pytestmark = pytest.mark.usefixtures("restore_threads")


@each_operation
@pytest.mark.parametrize(
    ("count", "n", "dtype"), [(50_003, 4, "float32"), (1001, 12, "complex128"), (21, 70, "float64")]
)
def test_any_number_of_threads_gives_the_same_bits(rng, operation, count, n, dtype):
    sample = operation.sample(rng, (101,), n, dtype)
    inputs = [np.resize(array, (count, *array.shape[1:])) for array in sample]
    shoal.set_num_threads(1)
    alone = operation(*inputs)
    for threads in (2, 3, 16):
        shoal.set_num_threads(threads)
        for result, expected in zip(operation(*inputs), alone, strict=True):
            assert_same_bits(result, expected)


def test_failures_from_every_thread_are_gathered_in_order(rng):
    shoal.set_num_threads(4)
    a = matrices.well_conditioned(rng, (100_000,), 4, "float32")
    a[::997] = 0
    with pytest.raises(shoal.LinAlgError) as caught:
        shoal.inv(a)
    assert caught.value.indices == [(index,) for index in range(0, 100_000, 997)]


def test_concurrent_callers_never_see_each_others_status(backend, rng):
    callers = 8
    shoal.set_num_threads(3)
    a = matrices.well_conditioned(rng, (20_000,), 3, "float32")
    expected = np.linalg.inv(a)
    together = threading.Barrier(callers, timeout=60)

    def call_repeatedly(caller):
        failed = [caller, 10_000 + caller] if caller % 2 else []
        own = a.copy()
        own[failed] = 0
        array = backend.put(own)
        together.wait()
        with backend.own_stream():
            for _ in range(20):
                try:
                    x, indices = shoal.inv(array), []
                except shoal.LinAlgError as error:
                    x, indices = error.result, error.indices
                assert indices == [(index,) for index in failed]
            assert_close(np.delete(backend.get(x), failed, 0), np.delete(expected, failed, 0))

    with ThreadPoolExecutor(callers) as pool:
        list(pool.map(call_repeatedly, range(callers)))


def test_other_python_threads_run_during_a_call(rng):
    shoal.set_num_threads(1)
    a = matrices.well_conditioned(rng, (20,), 128, "float64")
    out = np.empty_like(a)
    state = {"working": True, "stop": False}

    def work():
        for _ in range(200):
            if not state["stop"]:
                shoal.inv(a, out=out)
        state["working"] = False

    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)  # so the worker keeps the GIL unless shoal releases it
    try:
        worker = threading.Thread(target=work)
        worker.start()
        ran_meanwhile = state["working"]
        state["stop"] = True
        worker.join()
    finally:
        sys.setswitchinterval(interval)
    assert ran_meanwhile


def test_the_limit_can_be_set_to_positive_integers_only():
    shoal.set_num_threads(np.int64(5))
    with pytest.raises(ValueError, match="needs at least 1, but got 0"):
        shoal.set_num_threads(0)
    with pytest.raises(TypeError):
        shoal.set_num_threads(2.0)
    assert shoal.get_num_threads() == 5


def test_the_default_limit_is_the_variable_or_the_cores_allowed():
    script = f"""
        import os, shoal
        os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])
        print(shoal.get_num_threads())
    """
    assert run_script(script, SHOAL_NUM_THREADS=7) == "7\n"
    assert run_script(script, SHOAL_NUM_THREADS=None) == "1\n"


@pytest.mark.parametrize(
    ("own", "shared", "expected"), [(None, 1, 1), (3, 1, 3), (None, "x", None)]
)
def test_the_default_gives_way_to_omp_num_threads(own, shared, expected):
    script = "import shoal; print(shoal.get_num_threads())"
    count = int(run_script(script, SHOAL_NUM_THREADS=own, OMP_NUM_THREADS=shared))
    assert count == (expected or len(os.sched_getaffinity(0)))
