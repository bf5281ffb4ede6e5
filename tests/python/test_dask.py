"""Dask arrays, alone, inside xarray's, and on a cluster."""

import pickle

import numpy as np
import pytest
from support import matrices
from support.checks import assert_close, assert_same_bits
from support.derivatives import each_case
from support.machine import need, run_script

import shoal

pytestmark = pytest.mark.compiler


@pytest.fixture
def da():
    return need("dask.array", for_gpu=False)


def _never_computed(chunk):
    raise AssertionError(f"a chunk of shape {chunk.shape} was computed")


@each_case
def test_every_function_equals_its_eager_form(da, case):
    inputs = case.sample("complex64")
    lazy = case(*(da.from_array(x, chunks=1) for x in inputs))
    for array, result, expected in zip(lazy, da.compute(*lazy), case(*inputs), strict=True):
        assert (array.shape, array.dtype) == (expected.shape, expected.dtype)
        assert_same_bits(result, expected)


def test_a_call_is_lazy_and_has_one_task_for_each_chunk(da, a):
    lazy = da.from_array(a, chunks=(10, 3, 3)).map_blocks(_never_computed, meta=a)
    lu, piv = shoal.lu_factor(lazy)
    assert (lu.chunks, piv.chunks) == (lazy.chunks, lazy.chunks[:2])
    tasks = [key for key in (lu[..., 0] + piv).dask if isinstance(key, tuple)]
    assert sum(key[0].startswith("lu_factor-") for key in tasks) == 4


def test_operands_that_are_chunked_differently_or_not_at_all(da, rng, a):
    b = matrices.uniform(rng, (2, 37, 3), "float64")
    expected = shoal.solve(a, b, vector=True)
    for first in (da.from_array(a, chunks=(7, 3, 3)), a):
        x = shoal.solve(first, da.from_array(b, chunks=(1, 10, 3)), vector=True)
        assert_same_bits(x.compute(), expected)


def test_matrix_axes_first(da, a):
    first = np.moveaxis(a, 0, -1)
    x = shoal.inv(da.from_array(first, chunks=(3, 3, 10)), axes=(0, 1))
    assert_same_bits(x.compute(), shoal.inv(first, axes=(0, 1)))


def test_an_errors_indices_are_in_the_whole_array(da, rng):
    a = matrices.well_conditioned(rng, (6, 1, 8), 3, "float64")
    a[4, 0, 6] = a[5, 0, 7] = 0
    b = da.ones((2, 1, 3, 1), chunks=(2, 1, 3, 1))
    x = shoal.solve(da.from_array(a, chunks=(2, 1, 3, 3, 3)), b)
    message = r"4 of the 8 matrices in one chunk are singular, first at index \(4, 0, 6\)"
    with pytest.raises(shoal.LinAlgError, match=message) as raised:
        x.compute()
    assert raised.value.indices == [(4, 0, 6), (4, 1, 6), (5, 0, 7), (5, 1, 7)]


def test_bad_pivots_are_found_in_the_whole_array(da, a):
    lu, piv = shoal.lu_factor(a)
    piv[25, 0] = 3
    with pytest.raises(ValueError, match=r"outside 0 to 2, first at index \(25,\)"):
        shoal.lu_solve((da.from_array(lu, chunks=(10, 3, 3)), piv), a).compute()


def test_unchecked_failures_are_nan(da, a):
    a[25] = 0
    x = shoal.inv(da.from_array(a, chunks=(10, 3, 3)), check=False)
    assert_same_bits(x.compute(), shoal.inv(a, check=False))


def test_one_matrix_fails_without_an_index(da):
    with pytest.raises(shoal.LinAlgError, match="the matrix is singular"):
        shoal.inv(da.zeros((3, 3))).compute()


@pytest.mark.parametrize("axis", [0, -1, None])
def test_sorts(da, a, axis):
    lazy = da.from_array(a, chunks=(10, 2, 2))
    assert_same_bits(shoal.argsort(lazy, axis).compute(), shoal.argsort(a, axis))
    results = da.compute(*shoal.sort_by_key(lazy, a > 0, axis, descending=True))
    for result, expected in zip(
        results, shoal.sort_by_key(a, a > 0, axis, descending=True), strict=True
    ):
        assert_same_bits(result, expected)


def test_bad_arguments_are_refused_at_once(da, a):
    lazy = da.from_array(a, chunks=(10, 3, 3))
    with pytest.raises(ValueError, match=r"a is \(37, 2, 3\), but its matrices must be square"):
        shoal.inv(lazy[:, :2])
    with pytest.raises(ValueError, match="is lazy, so it cannot write to out"):
        shoal.inv(lazy, out=a)
    with pytest.raises(ValueError, match="out is a Dask array"):
        shoal.inv(a, out=lazy)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        shoal.inv(lazy[lazy[:, 0, 0] > 0])


@pytest.mark.usefixtures("da")
def test_a_task_starts_no_threads():
    run_script(
        """
        import os, dask.array as da, numpy as np, shoal

        a = np.tile(np.eye(8), (100_000, 1, 1))
        lazy = shoal.inv(da.from_array(a, chunks=-1, name=False))
        before = len(os.listdir("/proc/self/task"))
        lazy.compute(scheduler="synchronous")
        assert len(os.listdir("/proc/self/task")) == before
        shoal.inv(a)
        assert len(os.listdir("/proc/self/task")) == before + 3
        """,
        SHOAL_NUM_THREADS=4,
    )


@pytest.mark.parametrize("mode", ["allowed", "parallelized"])
def test_xarray(da, a, mode):
    xarray = need("xarray", for_gpu=False)
    field = xarray.DataArray(np.moveaxis(a, 0, 1), dims=("i", "cell", "j")).chunk(cell=10)
    core = [["i", "j"]]
    x = xarray.apply_ufunc(
        shoal.inv,
        field,
        input_core_dims=core,
        output_core_dims=core,
        dask=mode,
        output_dtypes=["f"],
    )
    assert isinstance(x.data, da.Array)
    assert_same_bits(x.to_numpy(), shoal.inv(a))


def test_functions_and_errors_pickle(a):
    assert pickle.loads(pickle.dumps(shoal.inv)) is shoal.inv
    a[5] = 0
    with pytest.raises(shoal.LinAlgError) as raised:
        shoal.inv(a)
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy), copy.indices) == (shoal.LinAlgError, str(raised.value), [(5,)])
    assert_same_bits(copy.result, raised.value.result)


@pytest.mark.gpu
def test_cupy_chunks(cupy, a):
    da = need("dask.array", for_gpu=True)
    sign, _ = shoal.slogdet(da.from_array(cupy.asarray(a), chunks=(10, 3, 3)))
    assert isinstance(sign._meta, cupy.ndarray)
    assert_close(sign.compute().get(), np.linalg.slogdet(a).sign)
    a[25] = 0
    with pytest.raises(shoal.LinAlgError, match=r"first at index \(25,\)"):
        shoal.inv(da.from_array(cupy.asarray(a), chunks=(10, 3, 3))).compute()


def test_a_cluster_works_through_more_than_its_memory(da):
    distributed = need("distributed", for_gpu=False)
    limit, chunk, chunks, singular = 300 * 2**20, 2**14, 240, 1_234_567

    def make(numbers):
        """Matrix i has a diagonal of i - singular, and a one in its corner."""
        flat = np.zeros((len(numbers), 64))
        flat[:, ::9], flat[:, 7] = numbers[:, None] - singular, 1
        return flat.reshape(-1, 8, 8)

    numbers = da.arange(chunk * chunks, chunks=chunk)
    a = numbers.map_blocks(make, new_axis=(1, 2), chunks=(chunk, 8, 8), dtype=float)
    assert a.nbytes > 3 * 2 * limit
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            processes=True,
            memory_limit=limit,
            host="127.0.0.1",
            dashboard_address=None,
        ) as cluster,
        distributed.Client(cluster) as client,
    ):
        workers = set(client.nthreads())
        errors = abs(shoal.inv(a, check=False)[:, 0, 7] * (numbers - singular) ** 2 + 1)
        assert da.compute((errors < 1e-14).sum(), da.isnan(errors[singular])) == (len(a) - 1, True)
        with pytest.raises(shoal.LinAlgError, match=rf"index \({singular},\)") as raised:
            shoal.inv(a).sum().compute()
        assert raised.value.indices == [(singular,)]
        assert set(client.nthreads()) == workers  # none was restarted for lack of memory
        assert list(client.run(shoal.get_num_threads).values()) == [1, 1]
