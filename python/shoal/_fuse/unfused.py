"""A fused function's `unfused` form, which array libraries can differentiate and compile."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from shoal._fuse.evaluate import Evaluator, namespace_of
from shoal._fuse.form import Kind
from shoal._fuse.program import Program
from shoal._fuse.signature import Binding, Signature
from shoal._libraries import numpy_dtype


def run_unfused(
    signature: Signature,
    program_for: Callable[[Binding], Program],
    arguments: Sequence[Any],
    by_value: Mapping[int, Kind],
    check: bool,
) -> Any:
    arrays = [x if _is_array(x) else np.asarray(x) for x in arguments]
    ends = [max(x.ndim - len(y.extents), 0) for x, y in zip(arrays, signature.inputs, strict=True)]
    batches = [tuple(x.shape[:end]) for x, end in zip(arrays, ends, strict=True)]
    binding = signature.bind(
        [tuple(map(int, x.shape[end:])) for x, end in zip(arrays, ends, strict=True)],
        [by_value.get(i) or numpy_dtype(x.dtype).newbyteorder("=") for i, x in enumerate(arrays)],
    )

    on = Evaluator(arrays, binding.precision, check)
    batch = tuple(on.xp.broadcast_shapes(*batches))  # NumPy's would fix a symbolic size
    inputs = [
        on.array(x, form.kind).reshape((*own, form.rows, form.cols))
        for x, own, form in zip(arrays, batches, binding.inputs, strict=True)
    ]
    program = program_for(binding)
    results = []
    for x, node, operand in zip(
        on.run(program, inputs), program.outputs, signature.outputs, strict=True
    ):
        if tuple(x.shape[:-2]) != batch:
            x = on.copy(on.xp.broadcast_to(x, (*batch, *x.shape[-2:])))
        results.append(x.reshape((*batch, *node.form[: len(operand.extents)])))
    return tuple(results) if len(results) > 1 else results[0]


def _is_array(value: object) -> bool:
    return namespace_of([value])[0] is not np
