"""Calls that PyTorch records: under autograd, `torch.func`, `torch.compile` and CUDA graphs."""

import numpy as np
import pytest
from support import matrices
from support.checks import assert_close
from support.derivatives import CASES, each_case, real_and_complex
from support.libraries import with_libraries
from support.machine import need_installed, run_script

import shoal

pytestmark = pytest.mark.compiler

both_devices = with_libraries("torch_cpu", "torch")
on_host = with_libraries("torch_cpu")
on_gpu = with_libraries("torch")


@pytest.fixture
def torch(library):
    return library.torch


@pytest.fixture
def tracked(library, a):
    return library.put(a).requires_grad_()


@pytest.fixture
def singular(library, a):
    a[5] = 0
    return library.put(a).requires_grad_()


def operator_calls(function, *inputs):
    """Return each call of one of shoal's operators, with its arguments."""
    from torch.utils._python_dispatch import TorchDispatchMode

    calls = []

    class Recorder(TorchDispatchMode):
        def __torch_dispatch__(self, operator, _types, arguments=(), keywords=None):
            if operator.namespace == "shoal":
                calls.append((operator, arguments))
            return operator(*arguments, **(keywords or {}))

    with Recorder():
        function(*inputs)
    return calls


def _one_for_each_function():
    return {case.name.split()[0]: case for case in CASES}.values()


@both_devices
@real_and_complex
@pytest.mark.parametrize("case", _one_for_each_function(), ids=lambda case: case.name)
def test_opcheck(library, torch, case, dtype):
    *_, (operator, arguments) = operator_calls(case, *map(library.put, case.sample(dtype)))
    *tensors, options, raising = arguments
    tensors = [x.clone().requires_grad_(x.dtype != torch.int32) for x in tensors]
    outcome = torch.library.opcheck(operator, (*tensors, options, raising))
    assert set(outcome.values()) == {"SUCCESS"}


@both_devices
@each_case
def test_vmap_equals_a_loop(library, torch, case):
    first, *others = map(library.put, case.sample("float64"))
    mapped = torch.vmap(case, (-1, *[None] * len(others)))(
        torch.stack([first, 2 * first], -1), *others
    )
    for results, x in zip(zip(*mapped, strict=True), (first, 2 * first), strict=True):
        torch.testing.assert_close(results, case(x, *others))


@both_devices
def test_axes_under_vmap(library, torch, a):
    first = library.put(np.moveaxis(a[:36].reshape(4, 9, 3, 3), 1, -1))
    x = torch.vmap(lambda x: shoal.inv(x, axes=(0, 1)))(first)
    torch.testing.assert_close(x, shoal.inv(first, axes=(1, 2)))


@on_host
def test_every_function_compiles_whole(library, torch):
    def everything(samples):
        return [case(*inputs) for case, inputs in zip(CASES, samples, strict=True)]

    samples = [tuple(map(library.put, case.sample("float64"))) for case in CASES]
    compiled = torch.compile(everything, fullgraph=True, backend="eager")
    torch.testing.assert_close(compiled(samples), everything(samples))


def _assert_compiles_for_any_batch(library, a, function, backend):
    torch = library.torch
    compiled = torch.compile(
        lambda a, b: function(shoal, a, b), fullgraph=True, dynamic=True, backend=backend
    )
    for count, stance in ((37, "default"), (20, "fail_on_recompile")):
        inputs = [library.put(x).double().requires_grad_() for x in (a[:count], a[-count:, :, :2])]
        with torch.compiler.set_stance(stance):
            results = compiled(*inputs), function(torch.linalg, *inputs)
            torch.testing.assert_close(
                *(torch.autograd.grad(x, inputs, x.detach()) for x in results)
            )


@both_devices
def test_inductor_runs_both_passes(library, a):
    """There is nothing here for it to generate, which on a CPU would take it most of a minute."""

    def function(linalg, a, b):
        return linalg.solve(linalg.inv(a.mT), b)

    _assert_compiles_for_any_batch(library, a, function, "inductor")


@both_devices
def test_derivatives_compile_among_other_operations(library, a):
    def function(linalg, a, b):
        factor = linalg.cholesky(a @ a.mT)
        return linalg.slogdet(factor).logabsdet + linalg.det(a) * b.sum()

    _assert_compiles_for_any_batch(
        library, a, function, "inductor" if library.on_gpu else "aot_eager"
    )


def test_compiling_first_imports_what_it_needs():
    need_installed("torch", for_gpu=False)
    run_script("""
        import shoal, torch
        a = 2 * torch.eye(3)
        assert torch.equal(torch.compile(shoal.inv, fullgraph=True, backend="eager")(a), a / 4)
    """)


@both_devices
def test_a_compiled_call_raises_and_writes(library, torch, singular):
    def invert(a, out, info, check):
        return shoal.inv(a, out=out, info=info, check=check)

    compiled = torch.compile(invert, fullgraph=True, backend="aot_eager")
    a, info = singular.detach(), library.put(np.zeros(37, np.int32))
    out = torch.empty_like(a)
    with pytest.raises(shoal.LinAlgError, match=r"first at index \(5,\)"):
        compiled(a, out, info, True)
    assert compiled(a, out, info, False) is out
    torch.testing.assert_close(out, shoal.inv(a, check=False), equal_nan=True)
    assert info.nonzero().tolist() == [[5]]


@on_host
def test_numpy_arrays_pass_through_compiled_code(torch, a):
    x = torch.compile(lambda a: shoal.inv(a), backend="eager")(a)
    assert isinstance(x, np.ndarray)
    assert_close(x, np.linalg.inv(a))


@on_host
def test_graphs_hold_the_operators(library, torch, a):
    from torch.fx.experimental.proxy_tensor import make_fx

    class Invert(torch.nn.Module):
        def forward(self, x):
            return shoal.inv(x, check=False)

    sample, other = library.put(a), library.put(2 * a).requires_grad_()
    for graph in (make_fx(Invert())(sample), torch.export.export(Invert(), (sample,)).module()):
        assert "shoal.inv" in graph.code
        gradients = [torch.autograd.grad(f(other).sum(), other) for f in (graph, torch.linalg.inv)]
        torch.testing.assert_close(*gradients)


@on_host
def test_meta_tensors_give_shapes(library, torch, a):
    lu, piv = shoal.lu_factor(library.put(a[:, :2]).to("meta"))
    assert (lu.shape, piv.shape, piv.dtype, piv.is_meta) == ((37, 2, 3), (37, 2), torch.int32, True)


@both_devices
@pytest.mark.parametrize("outer", ["jacfwd", "jacrev"])
@pytest.mark.parametrize("inner", ["jacfwd", "jacrev"])
def test_hessians_of_each_matrix(library, torch, a, outer, inner):
    outer, inner = getattr(torch.func, outer), getattr(torch.func, inner)
    hessians = [
        torch.vmap(outer(inner(lambda x, inv=inv: inv(x).square().sum())))(library.put(a).double())
        for inv in (shoal.inv, lambda x: torch.linalg.inv_ex(x).inverse)
    ]
    torch.testing.assert_close(*hessians)


@on_host
@pytest.mark.parametrize("function", [shoal.inv, shoal.expm])
def test_a_vectorised_jacobian_keeps_its_graph(torch, tracked, function):
    def gradient(vectorize):
        jacobian = torch.autograd.functional.jacobian(
            function, tracked[0].double(), True, vectorize=vectorize
        )
        return torch.autograd.grad(jacobian.square().sum(), tracked)

    torch.testing.assert_close(gradient(True), gradient(False))


@on_host
def test_a_constant_under_a_transform(library, torch, a):
    constant = library.put(a)
    gradient = torch.func.grad(lambda x: (x * shoal.inv(constant)).sum())(constant)
    assert_close(library.get(gradient), np.linalg.inv(a))


@both_devices
def test_axes_types_and_broadcasting_are_differentiated(library, torch, rng, a):
    first = library.put(np.moveaxis(a, 0, -1)).requires_grad_()
    b = library.put(matrices.uniform(rng, (3, 1), "complex128")).requires_grad_()
    x = shoal.solve(first, b, vector=True, axes=(0, 1))
    expected = torch.linalg.solve(first.movedim(-1, 0).to(b.dtype), b)[..., 0].T
    torch.testing.assert_close(x, expected)
    gradients = [torch.autograd.grad(y.abs().sum(), (first, b)) for y in (x, expected)]
    torch.testing.assert_close(*gradients)


@on_host
def test_lists_and_numpy_arrays_are_constants(torch, tracked):
    expected = torch.linalg.solve(tracked.double(), torch.arange(3.0).double())
    for b in ([0, 1, 2], np.arange(3.0), np.arange(2.0, -1, -1)[::-1]):
        torch.testing.assert_close(shoal.solve(tracked, b), expected)


@both_devices
def test_half_precision_products(library, torch, a):
    x = library.put(a).bfloat16().requires_grad_()
    (gradient,) = torch.autograd.grad(shoal.matmul(x, x, dtype=torch.float32).sum(), x)
    torch.testing.assert_close(
        gradient, torch.autograd.grad((x.float() @ x.float()).sum(), x)[0], atol=0.02, rtol=0.02
    )


@both_devices
def test_a_failed_matrix_spoils_only_its_own_gradient(torch, singular):
    with pytest.raises(shoal.LinAlgError) as raised:
        shoal.inv(singular)
    assert raised.value.indices == [(5,)]
    (gradient,) = torch.autograd.grad(raised.value.result.sum(), singular)
    assert gradient.isnan().flatten(1).any(1).nonzero().tolist() == [[5]]


@on_host
def test_a_result_that_the_derivative_does_not_need_may_be_changed(torch, tracked):
    gradients = [
        torch.autograd.grad(multiply(tracked, tracked).add_(1).sum(), tracked)
        for multiply in (shoal.matmul, torch.matmul)
    ]
    torch.testing.assert_close(*gradients)


@both_devices
@pytest.mark.parametrize("compiled", [False, True])
def test_gemm_and_out_are_recorded_as_updates(library, torch, rng, compiled):
    def update(a, b, c):
        c = shoal.gemm(a, b, c.clone(), 2j, 0.5, trans_a=2, trans_b=1)
        return shoal.inv(c, out=torch.empty_like(c))

    inputs = library.put(matrices.well_conditioned(rng, (3, 5), 3, "complex128")).requires_grad_()
    a, b, c = inputs
    x = (torch.compile(update, fullgraph=True, backend="aot_eager") if compiled else update)(
        a, b, c
    )
    expected = torch.linalg.inv(2j * a.mH @ b.mT + 0.5 * c)
    torch.testing.assert_close(x, expected)
    torch.testing.assert_close(
        *(torch.autograd.grad(y.abs().sum(), inputs, retain_graph=True) for y in (x, expected))
    )


@both_devices
@pytest.mark.parametrize("descending", [False, True])
def test_sorts_keep_their_order_and_pass_gradients(library, torch, descending):
    keys = library.put(np.array([[0.0, np.nan, 2, -0.0, -np.inf, 2]]).T).requires_grad_()

    def sort(keys):
        options = {"axis": 0, "descending": descending}
        return shoal.argsort(keys, **options), *shoal.sort_by_key(keys, 3 * keys, **options)

    order, _, values = torch.compile(sort, fullgraph=True, backend="aot_eager")(keys)
    assert torch.equal(order, sort(keys.detach())[0])
    (gradient,) = torch.autograd.grad(values, keys, order.double())
    assert gradient[:, 0].tolist() == [0, 3, 6, 9, 12, 15]


@on_host
def test_what_would_lose_a_gradient_is_refused(library, torch, a, tracked):
    plain = library.put(a)
    with pytest.raises(ValueError, match=r"shoal\.inv: out requires gradients"):
        shoal.inv(plain, out=tracked)
    with pytest.raises(ValueError, match="entry 0 requires gradients"):
        shoal.inv(shoal.Batch(tracked))
    with pytest.raises(TypeError, match="a Batch cannot be part of a call"):
        shoal.solve(shoal.Batch(plain), tracked)
    with pytest.raises(TypeError, match="alpha requires gradients"):
        shoal.gemm(plain, plain, plain.clone(), torch.ones((), requires_grad=True))


@on_host
def test_bad_arguments_get_the_usual_errors(library, tracked):
    with pytest.raises(ValueError, match=r"a is \(37, 3, 3\), so b needs 3 rows.*vector=True"):
        shoal.solve(tracked, tracked[:, 0])
    with pytest.raises(ValueError, match="do not broadcast"):
        shoal.matmul(tracked, tracked[:2])
    with pytest.raises(TypeError, match="a is float16, which only products take"):
        shoal.det(tracked.half())
    with pytest.raises(ValueError, match=r"out must be \(37, 3, 3\), but is \(3, 3\)"):
        shoal.inv(tracked, out=library.put(np.eye(3, dtype="f")))
    with pytest.raises(ValueError, match="would not know of stream="):
        shoal.inv(tracked, stream=0)


@on_gpu
def test_both_passes_in_a_cuda_graph(library, torch, a):
    def step(x):
        return shoal.cholesky(shoal.matmul(x, x.mT), check=False).sum()

    graphed = torch.cuda.make_graphed_callables(step, (library.put(a).requires_grad_(),))
    x = library.put(a[::-1]).requires_grad_()
    torch.testing.assert_close(*(torch.autograd.grad(f(x), x) for f in (graphed, step)))


@on_gpu
def test_inductors_cuda_graphs_leave_out_a_checked_call(library, torch, a):
    compiled = torch.compile(
        lambda x: shoal.inv(2 * shoal.inv(x, check=False)) + 1,
        fullgraph=True,
        mode="reduce-overhead",
    )
    for scale in (1, 2, 3, 4):  # it warms up, records, and then replays
        assert_close(library.get(compiled(library.put(scale * a))), scale * a / 2 + 1)
