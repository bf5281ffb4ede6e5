"""Unchecked calls can be captured in a CUDA graph, and checked ones say why they cannot."""

from contextlib import contextmanager

import numpy as np
import pytest
from support import driver, matrices
from support.checks import assert_close
from support.libraries import with_libraries
from support.operations import INV, each_operation

import shoal

with_graphs = with_libraries("cupy", "torch")


@contextmanager
def capturing(library):
    """Capture the block, and yield a function that afterwards runs the graph to its end."""

    def replay():
        launch()
        driver.synchronize()

    driver.synchronize()
    with driver.no_garbage_collection(), library.capture() as launch:
        yield replay


def zeros_like(library, arrays):
    return tuple(library.put(np.zeros_like(array)) for array in arrays)


@each_operation
@with_graphs
def test_a_graph_runs_again_on_new_values(library, rng, operation):
    inputs = operation.sample(rng, (37,), 3, "float32")
    arrays, out = zeros_like(library, inputs), zeros_like(library, operation.expected(*inputs))
    with capturing(library) as replay:
        operation(*arrays, out=out, check=False)
    assert not library.get(out[0]).any()

    for _ in range(2):
        inputs = operation.sample(rng, (37,), 3, "float32")
        for array, values in zip(arrays, inputs, strict=True):
            driver.write(library.address(array), values)
        replay()
        operation.assert_right(map(library.get, out), *inputs)


@pytest.mark.gpu
@pytest.mark.parametrize(("library", "n"), [("cupy", 6), ("torch", 10)], indirect=["library"])
def test_a_kernel_is_compiled_and_loaded_under_capture(library, rng, n):
    """No other test uses these sizes on a GPU."""
    a = matrices.well_conditioned(rng, (37,), n, "float32")
    array = library.put(a)
    with capturing(library) as replay:
        shoal.inv(array, out=array, check=False)
    replay()
    assert_close(library.get(array), np.linalg.inv(a))


@with_graphs
@pytest.mark.parametrize(("n", "dtype"), [(256, "float32"), (3, "int32")])
def test_calls_that_need_scratch_memory(library, n, dtype):
    a = np.tile(np.tri(n, dtype=dtype), (3, 1, 1))
    array, (out,) = library.put(a), zeros_like(library, INV.expected(a))
    with capturing(library) as replay:
        shoal.inv(array, out=out, check=False)
    for scale in (1, 2):
        driver.write(library.address(array), scale * a)
        replay()
        assert_close(library.get(out), np.linalg.inv(scale * a))


@with_graphs
def test_info_reports_each_replay(library, a):
    array, out = zeros_like(library, [a, a])
    info = library.put(np.full(37, 99, np.int32))
    with capturing(library) as replay:
        shoal.inv(array, out=out, check=False, info=info)
    replay()
    assert library.get(info).tolist() == [1] * 37
    driver.write(library.address(array), a)
    replay()
    assert library.get(info).tolist() == [0] * 37


@with_libraries("torch")
def test_results_come_from_the_graphs_own_pool(library, a):
    array = library.put(a)
    with capturing(library) as replay:
        det = shoal.det(shoal.inv(array, check=False))
    replay()
    assert_close(library.get(det), 1 / np.linalg.det(a))


@with_graphs
def test_a_checked_call_is_refused_and_the_capture_goes_on(library, a):
    array = library.put(a)
    with capturing(library) as replay:
        with pytest.raises(ValueError, match=r"graph capture forbids\. Pass check=False"):
            shoal.inv(array, out=array)
        shoal.inv(array, out=array, check=False)
    replay()
    assert_close(library.get(array), np.linalg.inv(a))


@with_graphs
def test_the_stream_under_capture_wins_over_the_first_inputs(library, a):
    elsewhere, out = shoal.to_device(a), library.put(np.zeros_like(a))
    with capturing(library) as replay:
        with pytest.raises(ValueError, match="would miss work on stream="):
            shoal.inv(elsewhere, out=out, check=False, stream=0)
        shoal.inv(elsewhere, out=out, check=False)
    assert not library.get(out).any()
    replay()
    assert_close(library.get(out), np.linalg.inv(a))
