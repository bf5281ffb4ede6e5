"""Runs a fused function on a CPU that has no C++ compiler, with the kernel's results."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from shoal._fuse import cpu
from shoal._fuse.batched import Host
from shoal._fuse.evaluate import Evaluator
from shoal._fuse.form import DType, Kind
from shoal._fuse.program import Program
from shoal._primitive import Primitive


class Stepwise(Host):
    def __init__(
        self, function: str, program: Program, precision: DType, by_value: Mapping[int, Kind]
    ) -> None:
        super().__init__(function)
        self._program, self._precision, self._by_value = program, precision, by_value

    def build(self, source: str) -> int:
        return super().build(source) if cpu.has_compiler() else 0

    def evaluate(self, operands: list[Any], parameters: bytes, statuses: NDArray[np.int32]) -> None:
        """As src/python/gufunc/stepwise.hpp describes."""
        on = _KeepingStatuses(self._precision, statuses)
        count = len(self._program.outputs)
        inputs, numbers = operands[:-count], iter(np.frombuffer(parameters))
        for position, kind in self._by_value.items():
            z = complex(next(numbers), next(numbers)) if kind == Kind.COMPLEX else next(numbers)
            inputs.insert(position, on.array([[z]], kind))
        for output, result in zip(operands[-count:], on.run(self._program, inputs), strict=True):
            output[...] = result


class _KeepingStatuses(Evaluator):
    """Notes the status of the first checked function that spoils each matrix's results."""

    def __init__(self, precision: DType, statuses: NDArray[np.int32]) -> None:
        super().__init__((), precision, check=False)
        self._statuses = statuses
        statuses[:] = 0

    def call(
        self, primitive: Primitive, operands: Sequence[Any], raising: int, info: Any = None
    ) -> tuple[Any, ...]:
        ranks = primitive.variant.inputs.values()
        batches = (x.shape[: x.ndim - rank] for x, rank in zip(operands, ranks, strict=True))
        info = np.empty(np.broadcast_shapes(*batches), np.int32)
        results = super().call(primitive, operands, raising, info)
        if raising and info.any():
            is_spoilt = np.isnan(results[0]).reshape((*info.shape, -1))[..., 0]
            np.copyto(self._statuses, info, where=is_spoilt & (self._statuses == 0))
        return results
