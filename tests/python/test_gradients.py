"""Every derivative, by PyTorch's and JAX's own checks against finite differences."""

import numpy as np
import pytest
import scipy.linalg
from support import matrices
from support.derivatives import each_derivative
from support.libraries import with_libraries

import shoal

pytestmark = pytest.mark.compiler

with_torch = with_libraries("torch_cpu", "torch")
with_jax = with_libraries("jax_cpu", "jax")


@with_torch
@each_derivative
def test_gradcheck_and_gradgradcheck(library, case, dtype):
    autograd = library.torch.autograd
    inputs = [library.put(x).requires_grad_() for x in case.sample(dtype)]
    assert autograd.gradcheck(
        case, inputs, check_forward_ad=True, check_batched_grad=True, fast_mode=True
    )
    assert case.order < 2 or autograd.gradgradcheck(case, inputs, fast_mode=True)


@with_jax
@each_derivative
def test_check_grads(library, case, dtype):
    from jax.test_util import check_grads

    # The rules' own derivatives are checked above. These few have each kind of step transposed.
    order = 2 if case.name in ("inv", "solve", "expm", "sqrt at the identity") else 1
    check_grads(library.jax.jit(case.__call__), tuple(map(library.put, case.sample(dtype))), order)


def _gradient(library, function, a, cotangent):
    x = library.put(a).requires_grad_()
    return library.get(library.torch.autograd.grad(function(x), x, library.put(cotangent))[0])


@with_torch
@pytest.mark.parametrize("scale", [1e-20, 1, 1e20])
def test_a_cotangents_scale_costs_expm_no_digits(library, rng, scale):
    a, cotangent = matrices.uniform(rng, (2, 3, 3), "float32")
    expected = scipy.linalg.expm_frechet(matrices.widen(a).T, cotangent, compute_expm=False)
    gradient = _gradient(library, shoal.expm, a, scale * cotangent)
    np.testing.assert_allclose(gradient / scale, expected, atol=1e-5)


@with_torch
@pytest.mark.parametrize("scale", [1e-25, 1e25])
@pytest.mark.parametrize(
    "function",
    [lambda a: shoal.svd(a).U, lambda a: shoal.eigh(a).eigenvectors, lambda a: shoal.polar(a)[0]],
    ids=["svd", "eigh", "polar"],
)
def test_scale_does_not_overflow_the_gradient_of_vectors(library, rng, function, scale):
    a, cotangent = matrices.uniform(rng, (2, 3, 3), "float32")
    expected = _gradient(library, function, a, cotangent)
    np.testing.assert_allclose(
        _gradient(library, function, scale * a, cotangent) * scale, expected, atol=1e-4
    )


@with_libraries("torch_cpu")
def test_the_vectors_of_repeated_values_have_no_finite_gradient(library, rng):
    cotangent = matrices.uniform(rng, (3, 3), "float64")
    gradient = _gradient(library, lambda a: shoal.eigh(a).eigenvectors, np.eye(3), cotangent)
    assert not np.isfinite(gradient).all()


@with_libraries("torch_cpu", "jax_cpu")
@pytest.mark.parametrize(
    ("function", "shape", "advice"),
    [
        (lambda a: shoal.svd(a).U, (4, 2), "Pass full_matrices=False"),
        (lambda a: shoal.qr(a, "complete").Q, (4, 2), "Pass mode='reduced'"),
        (shoal.expm, (129, 129), "to 258 here, but the limit is 256"),
    ],
    ids=["svd", "qr", "expm"],
)
def test_what_has_no_derivative_says_so(library, function, shape, advice):
    grad = library.torch.func.grad if hasattr(library, "torch") else library.jax.grad
    with pytest.raises(NotImplementedError, match=advice):
        grad(lambda a: function(a).sum())(library.put(np.eye(*shape)))
