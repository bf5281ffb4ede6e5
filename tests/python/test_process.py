"""What shoal loads into a process, what it says when something is missing, and `fork`."""

import textwrap

import numpy as np
import pytest
from support.checks import assert_close
from support.machine import run_script

import shoal

PRELUDE = """
import os, signal, sys, traceback
at_start = set(sys.modules)
import numpy as np
import shoal

a = np.tile(2 * np.eye(3, dtype=np.float32), (100_000, 1, 1))

def check_host():
    assert np.array_equal(shoal.inv(a), a / 4)

def check_gpu():
    assert np.array_equal(shoal.inv(shoal.to_device(a)).get(), a / 4)

def print_cuda_error(function, *arguments):
    try:
        function(*arguments)
    except shoal.CudaError as error:
        print(error, flush=True)

def in_forked_child(function):
    if os.fork() == 0:
        signal.alarm(60)
        try:
            function()
            os._exit(0)
        except BaseException:
            traceback.print_exc()
            os._exit(1)
    assert os.wait()[1] == 0
"""


def run(script, **environment):
    return run_script(PRELUDE + textwrap.dedent(script), **environment)


def test_host_work_loads_neither_cuda_nor_any_framework():
    output = run("""
        check_host()
        shoal.lu_solve(shoal.lu_factor(memoryview(a)), [1, 2, 3])
        shoal.det(shoal.from_pointer(a.ctypes.data, a.shape, a.dtype))
        others = {"cuda", "cupy", "dask", "jax", "numba", "pycuda", "scipy", "torch"}
        print(sorted(others & set(sys.modules) - at_start))
        maps = open("/proc/self/maps").read()
        print([name for name in ("libcuda", "libnvrtc") if name in maps])
    """)
    assert output == "[]\n[]\n"


@pytest.mark.gpu
def test_gpu_work_imports_no_framework():
    output = run("""
        check_gpu()
        print(sorted({"cupy", "jax", "numba", "pycuda", "torch"} & set(sys.modules)))
    """)
    assert output == "[]\n"


def test_with_no_gpu_the_error_says_what_to_do_and_the_host_still_works():
    output = run(
        """
        print_cuda_error(shoal.to_device, a)
        print_cuda_error(shoal.to_device, a)
        check_host()
        """,
        CUDA_VISIBLE_DEVICES="",
    )
    first, second = output.splitlines()
    assert first == second
    assert "no NVIDIA driver" in first or "could not start CUDA" in first
    assert "Install one" in first or "Check that nvidia-smi shows a GPU" in first


@pytest.mark.gpu
def test_with_no_nvrtc_the_error_says_so_and_a_later_call_can_succeed(tmp_path):
    output = run(
        """
        print_cuda_error(check_gpu)
        del os.environ["SHOAL_NVRTC"]
        check_gpu()
        """,
        SHOAL_NVRTC=tmp_path / "absent.so",
    )
    assert "could not load the NVRTC that SHOAL_NVRTC names" in output


def test_threaded_calls_work_in_a_forked_child_and_its_own_child():
    output = run(
        """
        check_host()
        in_forked_child(lambda: (check_host(), in_forked_child(check_host)))
        check_host()
        print("finished")
        """,
        SHOAL_NUM_THREADS=4,
    )
    assert output.endswith("finished\n")


@pytest.mark.gpu
def test_a_forked_child_can_use_the_gpu_only_if_its_parent_has_not():
    output = run("""
        check_host()
        in_forked_child(check_gpu)

        check_gpu()
        inherited = [shoal.to_device(a)]

        def child():
            check_host()
            print_cuda_error(shoal.to_device, a)
            print_cuda_error(shoal.inv, inherited[0])
            print_cuda_error(inherited[0].get)
            print_cuda_error(shoal.from_pointer, inherited[0].ptr, a.shape, a.dtype)
            inherited.clear()

        in_forked_child(child)
        assert np.array_equal(inherited[0].get(), a)
        check_gpu()
    """)
    assert output.count("Start workers with 'spawn' or 'forkserver'") == 4


def test_a_host_result_too_large_is_a_memory_error_and_the_next_call_works(a):
    with pytest.raises(MemoryError):
        shoal.inv(np.broadcast_to(a[0], (2**54, 3, 3)))
    assert_close(shoal.inv(a), np.linalg.inv(a))
