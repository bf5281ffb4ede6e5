"""On the host, no shape, stride or overlap changes an answer or touches other memory."""

import math

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import mutually_broadcastable_shapes
from support import matrices
from support.backends import DTYPES
from support.checks import assert_close, assert_same_bits
from support.operations import DET, INV, SOLVE


@st.composite
def placements(draw, shape):
    """Draw the offset and strides, in elements, of a view whose own elements are all distinct."""
    strides = [0] * len(shape)
    offset, reach = draw(st.integers(0, 40)), 1
    for axis in draw(st.permutations(range(len(shape)))):
        strides[axis] = reach * draw(st.sampled_from([1, 1, 1, -1, 2, -2]))
        reach = abs(strides[axis]) * max(shape[axis], 1) + draw(st.sampled_from([0, 0, 0, 1]))
        offset += max(-strides[axis], 0) * max(shape[axis] - 1, 0)
    return offset, strides


def end_of(shape, offset, strides):
    return offset + 1 + sum(max(step, 0) * n for n, step in zip(shape, strides, strict=True))


def view_of(memory, shape, offset, strides):
    size = memory.itemsize
    return np.ndarray(shape, memory.dtype, memory, offset * size, [size * s for s in strides])


@settings(max_examples=500, derandomize=True, database=None, deadline=None)
@given(
    data=st.data(),
    operation=st.sampled_from([INV, SOLVE, DET]),
    dtype=st.sampled_from(DTYPES),
    batches=mutually_broadcastable_shapes(num_shapes=2, max_dims=3, min_side=1, max_side=5),
    n=st.integers(1, 10),
    k=st.integers(0, 4),
)
def test_views_of_one_buffer(data, operation, dtype, batches, n, k):
    rng = np.random.default_rng(math.prod(batches.result_shape))
    a = matrices.well_conditioned(rng, batches.input_shapes[0], n, dtype)
    samples = operation.arguments(a, np.zeros((*batches.input_shapes[1], n, k), dtype))
    shapes = [array.shape for array in (*samples, *operation.expected(*samples))]
    places = [(shape, *data.draw(placements(shape))) for shape in shapes]
    if shapes[-1] == shapes[-2] and data.draw(st.booleans(), label="in place"):
        places[-1] = places[-2]

    memory = matrices.uniform(rng, max(end_of(*place) for place in places), dtype)
    *inputs, out = (view_of(memory, *place) for place in places)
    inputs[0][...] = a
    (expected,) = operation.expected(*inputs)
    (of_copies,) = operation(*(array.copy() for array in inputs))
    expected_memory = memory.copy()
    view_of(expected_memory, *places[-1])[...] = of_copies

    operation(*inputs, out=out)
    assert_close(out, expected)
    assert_same_bits(memory, expected_memory)
