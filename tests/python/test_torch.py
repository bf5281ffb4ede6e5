"""What only PyTorch has: lazy views and version counters."""

import numpy as np
import pytest
from support import matrices
from support.checks import assert_close
from support.libraries import with_libraries

import shoal

both_devices = with_libraries("torch_cpu", "torch")


@pytest.fixture
def z(rng):
    return matrices.well_conditioned(rng, (37,), 4, "complex64") * (1 + 1j)


@both_devices
def test_a_lazily_conjugated_view(library, z):
    view = library.put(z).conj()
    assert view.is_conj()
    assert_close(library.get(shoal.inv(view)), np.linalg.inv(z.conj()))
    assert_close(library.get(shoal.inv(view.mT)), np.linalg.inv(z.conj().mT))


@both_devices
def test_a_lazily_negated_view(library, z):
    view = library.put(z).conj().imag
    assert view.is_neg()
    assert_close(library.get(shoal.inv(view)), np.linalg.inv(-z.imag))


@both_devices
def test_lazy_views_are_refused_as_outputs(library, z):
    tensor = library.put(z)
    for a, out in [(tensor, tensor.conj()), (tensor.imag, tensor.conj().imag)]:
        with pytest.raises(ValueError, match="out is a lazily conjugated or negated view"):
            shoal.inv(a, out=out)
    assert np.array_equal(library.get(tensor), z)


@both_devices
def test_an_expanded_tensor_is_read_but_not_written(library, a):
    expanded = library.put(a)[0].expand(37, 3, 3)
    assert_close(library.get(shoal.inv(expanded)), np.linalg.inv(a[[0] * 37]))
    with pytest.raises(ValueError, match="out has elements that share memory"):
        shoal.inv(expanded, out=expanded)


@both_devices
def test_a_parameter_is_accepted_where_no_gradients_are_recorded(library, a):
    parameter = library.torch.nn.Parameter(library.put(a))
    with library.torch.no_grad():
        x = shoal.inv(parameter)
    assert type(x) is library.torch.Tensor
    assert_close(library.get(x), np.linalg.inv(a))


@with_libraries("torch_cpu")
def test_a_sparse_tensor_is_refused_by_name(library, a):
    with pytest.raises(TypeError, match="a is not a plain strided array"):
        shoal.inv(library.put(a).to_sparse())


@both_devices
def test_writing_advances_the_version_counter(library, a):
    tensors = library.put(a), library.put(a), library.put(np.zeros(37, np.int32))
    before = [tensor._version for tensor in tensors]
    shoal.inv(tensors[0], out=tensors[1], info=tensors[2])
    changed = [tensor._version > old for tensor, old in zip(tensors, before, strict=True)]
    assert changed == [False, True, True]


@with_libraries("torch_cpu")
def test_autograd_notices_that_a_saved_tensor_was_overwritten(library, a):
    saved = library.put(a)
    loss = (library.put(a).requires_grad_() * saved).sum()
    shoal.inv(saved, out=saved)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


@both_devices
def test_in_place_in_inference_mode(library, a):
    with library.torch.inference_mode():
        tensor = library.put(a).clone()
        shoal.inv(tensor, out=tensor)
    assert_close(library.get(tensor), np.linalg.inv(a))


@both_devices
@pytest.mark.parametrize("name", ["float16", "bfloat16"])
def test_half_precision_is_refused_by_name(library, name):
    tensor = library.torch.empty(3, 3, dtype=getattr(library.torch, name), device=library.device)
    with pytest.raises(TypeError, match=f"a is {name}, which only products take"):
        shoal.inv(tensor)


@with_libraries("torch")
def test_results_come_from_the_caching_allocator(library, a):
    def allocations():
        return library.torch.cuda.memory_stats()["allocation.all.allocated"]

    tensor = library.put(a)
    before = allocations()
    shoal.inv(tensor)
    assert allocations() == before + 1
    shoal.inv(tensor, out=tensor)
    assert allocations() == before + 1


@with_libraries("torch")
def test_a_pinned_tensor_is_on_the_host(library, a):
    x = shoal.inv(library.torch.from_numpy(a).pin_memory())
    assert x.device.type == "cpu"
    assert_close(x.numpy(), np.linalg.inv(a))
