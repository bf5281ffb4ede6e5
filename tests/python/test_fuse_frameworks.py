"""Fused functions and gufuncs under PyTorch, JAX and Dask."""

import pickle

import numpy as np
import pytest
from support import matrices
from support.checks import assert_close
from support.libraries import with_libraries
from support.machine import need

import shoal

pytestmark = pytest.mark.compiler

with_torch = with_libraries("torch_cpu", "torch")
with_jax = with_libraries("jax_cpu", "jax")


def _response(a, x, scale):
    y = np.linalg.inv(a) @ x
    return scale * y + x, np.sum(abs(y) ** 2)


response = shoal.fuse("(n,n),(n),()->(n),()")(_response)
inverse = shoal.gufunc("(n,n) a -> (n,n)", "return inv(a);")


@pytest.fixture
def inputs(rng):
    return matrices.well_conditioned(rng, (5,), 2, "D"), matrices.uniform(rng, 2, "D")


def assert_right(results, a, x):
    expected = zip(*(_response(one, x, 2j) for one in a), strict=True)
    for result, each in zip(results, expected, strict=True):
        assert_close(result, np.array(each))


@with_torch
def test_pytorch_differentiates_the_unfused_form(library, inputs):
    tracked = [library.put(x).requires_grad_() for x in inputs]
    assert_right([library.get(x.detach()) for x in response(*tracked, 2j)], *inputs)
    autograd = library.torch.autograd
    assert autograd.gradcheck(response, (*tracked, 2j), check_forward_ad=True, fast_mode=True)
    assert autograd.gradgradcheck(response, (*tracked, 2j), fast_mode=True)


@with_torch
def test_pytorch_compiles_and_maps_the_kernel(library, inputs):
    torch = library.torch
    a, x = map(library.put, inputs)
    assert_right(map(library.get, torch.vmap(response, (0, None, None))(a, x, 2j)), *inputs)
    compiled = torch.compile(response, fullgraph=True, dynamic=True, backend="aot_eager")
    for batch, stance in ((a.clone(), "default"), (a[:3].clone(), "fail_on_recompile")):
        batch.requires_grad_()
        with torch.compiler.set_stance(stance):
            results = [f(batch, x, 2j)[1].sum() for f in (compiled, response)]
        torch.testing.assert_close(*(torch.autograd.grad(y, batch) for y in results))


@with_libraries("torch_cpu")
def test_a_changed_closure_is_never_stale_in_pytorch(library):
    torch, factor = library.torch, 2.0
    scaled = shoal.fuse("()->()")(lambda x: factor * x)
    compiled = torch.compile(lambda x: scaled(x).sum(), fullgraph=True, backend="aot_eager")
    x = torch.ones(1, requires_grad=True)
    before = scaled(x), compiled(x), compiled(x)
    factor = 3.0
    for y, expected in zip((*before, compiled(x)), (2, 2, 2, 3), strict=True):
        assert y.item() == torch.autograd.grad(y, x)[0].item() == expected


@with_jax
def test_jax_runs_one_kernel_and_differentiates_the_unfused_form(library, inputs):
    from jax.test_util import check_grads

    jax, arrays = library.jax, tuple(map(library.put, inputs))
    mapped = jax.jit(jax.vmap(lambda a, x: response(a, x, 2j), (0, None)))
    assert_right(map(library.get, mapped(*arrays)), *inputs)
    assert mapped.lower(*arrays).as_text().count("custom_call") == 1
    check_grads(mapped, arrays, 1)


@with_libraries("torch_cpu", "torch", "jax_cpu", "jax")
def test_a_gufunc_is_mapped_but_has_no_derivative(library, a):
    transforms = library.torch.func if hasattr(library, "torch") else library.jax
    assert_close(library.get(transforms.vmap(inverse)(library.put(a))), np.linalg.inv(a))
    with pytest.raises(NotImplementedError, match=r"a C\+\+ body has no derivative"):
        transforms.grad(lambda x: inverse(x).sum())(library.put(a))


def test_dask_graphs_pickle_and_place_failures(inputs):
    da = need("dask.array", for_gpu=False)
    a, x = inputs
    lazy = response(
        da.from_array(np.moveaxis(a, 0, -1), (2, 2, 2)), x, 2j, axes=[(0, 1), 0, (), -1, ()]
    )
    assert_right(da.compute(*pickle.loads(need("cloudpickle", False).dumps(lazy))), a, x)
    a[3] = 0
    with pytest.raises(shoal.LinAlgError, match=r"first at index \(3,\)"):
        response(da.from_array(a, (2, 2, 2)), x, 2j)[0].compute()


def test_a_gufunc_inside_a_fused_function_is_refused(a):
    with pytest.raises(TypeError, match=r"a gufunc's C\+\+ cannot be traced"):
        shoal.fuse("(n,n)->(n,n)")(lambda x: inverse(x))(a)
