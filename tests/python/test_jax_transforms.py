"""Calls that JAX traces, and XLA then runs."""

import numpy as np
import pytest
from support import matrices
from support.checks import assert_close, assert_same_bits
from support.derivatives import CASES
from support.libraries import with_libraries
from support.machine import need_installed, run_script

import shoal

pytestmark = pytest.mark.compiler

both_devices = with_libraries("jax_cpu", "jax")
on_host = with_libraries("jax_cpu")


@pytest.fixture
def jax(library):
    return library.jax


def _everything(samples):
    return [x for case, inputs in zip(CASES, samples, strict=True) for x in case(*inputs)]


@both_devices
@pytest.mark.parametrize("dtype", ["float32", "complex128"])
def test_every_function_under_jit(library, jax, dtype):
    samples = [case.sample(dtype) for case in CASES]
    results = jax.jit(_everything)(jax.tree.map(library.put, samples))
    for result, expected in zip(results, _everything(samples), strict=True):
        assert_close(library.get(result), expected)


@both_devices
def test_every_function_under_vmap(library, jax):
    samples = [case.sample("float64") for case in CASES]
    doubled = [(2 * first, *others) for first, *others in samples]
    stacked = [(np.stack([first, 2 * first], -1), *others) for first, *others in samples]
    axes = [(-1, *[None] * len(others)) for _, *others in samples]
    results = jax.jit(jax.vmap(_everything, (axes,)))(jax.tree.map(library.put, stacked))
    for result, *expected in zip(results, _everything(samples), _everything(doubled), strict=True):
        assert_close(library.get(result), np.stack(expected))


@both_devices
def test_a_program_holds_one_custom_call_and_no_callback(library, jax, a):
    program = jax.jit(jax.vmap(shoal.inv)).lower(library.put(a)).compile().as_text()
    assert program.count("custom_call_target=") == program.count('custom_call_target="shoal"') == 1


@both_devices
def test_calls_are_ordered_among_xlas_own_work(library, jax):
    @jax.jit
    def invert_often(x):
        return jax.lax.fori_loop(0, 101, lambda _, x: -shoal.inv(-x), x)

    identities = np.tile(np.eye(3, dtype="f"), (5000, 1, 1))
    assert_same_bits(library.get(invert_often(library.put(4 * identities))) + 0, identities / 4)


@both_devices
@pytest.mark.parametrize("transformation", ["jit", "vmap", "grad"])
def test_a_failed_matrix_is_nan(library, jax, a, transformation):
    a[5] = 0
    function = (lambda x: shoal.inv(x).sum()) if transformation == "grad" else shoal.inv
    x = library.get(getattr(jax, transformation)(function)(library.put(a)))
    assert np.isnan(x[5]).all()
    assert np.isfinite(np.delete(x, 5, 0)).all()


@both_devices
def test_axes_types_and_broadcasting_are_differentiated(library, jax, rng, a):
    jnp = jax.numpy
    inputs = library.put(np.moveaxis(a, 0, -1)), library.put(matrices.uniform(rng, (3, 1), "D"))

    def ours(a, b):
        return abs(shoal.solve(a, b, vector=True, axes=(0, 1)) * b).sum()

    def theirs(a, b):
        return abs(jnp.linalg.solve(jnp.moveaxis(a, -1, 0).astype(b.dtype), b) * b).sum()

    results = [jax.jit(jax.value_and_grad(f, (0, 1)))(*inputs) for f in (ours, theirs)]
    for result, expected in zip(*map(jax.tree.leaves, results), strict=True):
        assert_close(library.get(result), library.get(expected))


@both_devices
@pytest.mark.parametrize(("dtype", "result"), [("int8", "int32"), ("bfloat16", "bfloat16")])
def test_products_of_other_types(library, jax, dtype, result):
    x = library.put(np.full((5, 2, 2), 64.0)).astype(dtype)
    product = jax.jit(shoal.matmul)(x, x)
    assert product.dtype == result
    assert (library.get(product) == 8192).all()


@on_host
def test_subnormal_numbers_are_kept_although_xla_flushes_them(library, jax):
    x = jax.jit(shoal.det)(library.put(np.float32([[1e-20, 0], [0, 1e-20]])))
    np.testing.assert_allclose(float(library.get(x)), 1e-40, rtol=1e-4)


@both_devices
def test_empty_batches_and_matrices(library, jax):
    assert jax.jit(shoal.inv)(library.put(np.ones((0, 3, 3)))).shape == (0, 3, 3)
    assert library.get(jax.jit(shoal.det)(library.put(np.ones((2, 0, 0))))).tolist() == [1, 1]


@on_host
def test_integers_become_float32_without_x64(library, jax):
    with jax.enable_x64(False):
        x = jax.jit(lambda a: shoal.solve(a, [1, 2]))(library.put(2 * np.eye(2, dtype="i")))
    assert_same_bits(library.get(x), np.float32([0.5, 1]))


@both_devices
@pytest.mark.parametrize("descending", [False, True])
def test_sorts_keep_their_order_and_pass_gradients(library, jax, descending):
    keys = np.array([[0.0, np.nan, 2, -0.0, -np.inf, 2]]).T
    options = {"axis": 0, "descending": descending}
    order = jax.jit(lambda keys: shoal.argsort(keys, **options))(library.put(keys))
    assert_same_bits(library.get(order), shoal.argsort(keys, **options))
    _, pull_back = jax.vjp(lambda keys: shoal.sort(keys, **options), library.put(keys))
    assert library.get(pull_back(order.astype(float))[0])[:, 0].tolist() == list(range(6))


@on_host
def test_bad_arguments_are_refused_while_tracing(library, jax, a):
    def trace(function):
        jax.eval_shape(function, library.put(a))

    with pytest.raises(ValueError, match=r"a is \(37, 2, 3\), but its matrices must be square"):
        trace(lambda x: shoal.inv(x[:, :2]))
    with pytest.raises(ValueError, match="cannot write to info"):
        trace(lambda x: shoal.inv(x, info=np.zeros(37, np.int32)))
    with pytest.raises(ValueError, match="c cannot be updated"):
        trace(lambda x: shoal.gemm(x, x, x))
    with pytest.raises(ValueError, match="stream= cannot be given"):
        trace(lambda x: shoal.inv(x, stream=0))


def test_arrays_on_several_devices():
    need_installed("jax", for_gpu=False)
    run_script(
        """
        import jax, numpy as np, shoal
        from jax.sharding import AxisType, NamedSharding, PartitionSpec as P

        a = np.float32(np.eye(3) + np.random.default_rng(0).random((8, 3, 3)) / 4)
        b = np.float32([1, 2, 3])

        def gradients(solve, a):
            return jax.jit(jax.grad(lambda a, b: solve(a, b).sum(), (0, 1)))(a, b)

        expected = gradients(jax.numpy.linalg.solve, a)
        for kind in (AxisType.Auto, AxisType.Explicit):
            mesh = jax.make_mesh((2,), ("batch",), (kind,))
            spread = jax.device_put(a, NamedSharding(mesh, P("batch")))
            np.testing.assert_allclose(shoal.inv(spread), np.linalg.inv(a), atol=1e-5)
            by_shards = jax.shard_map(shoal.solve, in_specs=(P("batch"), P()), out_specs=P("batch"))
            with jax.set_mesh(mesh):
                for solve in (shoal.solve, by_shards):
                    for got, wanted in zip(gradients(solve, spread), expected):
                        np.testing.assert_allclose(got, wanted, atol=1e-5)
        """,
        JAX_PLATFORMS="cpu",
        JAX_NUM_CPU_DEVICES=2,
    )
