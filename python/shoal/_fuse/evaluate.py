"""Runs a traced program an operation at a time, on whole batches of any library's arrays."""

import sys
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from shoal._fuse.form import DType, Kind
from shoal._fuse.program import Program
from shoal._primitive import Primitive, caller

_IN_TORCH = {"rint": "round", "sign": "sgn"}


def namespace_of(arrays: Sequence[Any]) -> tuple[Any, Any]:
    """Return the module of functions for these arrays, and the one that decided it."""
    for array in arrays:
        for package, name, module in (
            ("torch", "Tensor", "torch"),
            ("cupy", "ndarray", "cupy"),
            ("jax", "Array", "jax.numpy"),
        ):
            if isinstance(array, getattr(sys.modules.get(package), name, ())):
                return sys.modules[module], array
    return np, None


class Evaluator:
    """What nodes compute with. Each value is an array of shape (..., rows, cols)."""

    def __init__(self, like: Sequence[Any], precision: DType, check: bool) -> None:
        self.xp, self._like = namespace_of(like)
        self._is_torch = self.xp.__name__ == "torch"
        self._precision = precision
        self._check = check

    def array(self, value: Any, kind: Kind) -> Any:
        """Return an array or a constant as this library's array of that kind."""
        dtype = kind.dtype(self._precision)
        if not self._is_torch:
            return self.xp.asarray(value, dtype)
        own = getattr(self.xp, dtype.name)
        if isinstance(value, self.xp.Tensor):
            return value.to(own)
        return self.xp.tensor(np.array(value, dtype), dtype=own, device=self._like.device)

    def function(self, name: str) -> Callable[..., Any]:
        if name == "norm":
            return self._norm
        found: Callable[..., Any] = getattr(
            self.xp, _IN_TORCH.get(name, name) if self._is_torch else name
        )
        return found

    def copy(self, array: Any) -> Any:
        return array.clone() if self._is_torch else array.copy()

    def call(
        self, primitive: Primitive, operands: Sequence[Any], raising: int, info: Any = None
    ) -> tuple[Any, ...]:
        run = caller(primitive.name, *primitive.options)
        results = run(tuple(operands), None, raising if self._check else 0, info, None, False, None)
        return results if isinstance(results, tuple) else (results,)

    def run(self, program: Program, inputs: Sequence[Any]) -> list[Any]:
        values = dict(zip(program.inputs, inputs, strict=True))
        last_use = program.last_uses(program.nodes)
        with np.errstate(all="ignore"):  # a kernel warns of nothing
            for place, node in enumerate(program.nodes):
                values[node] = node.evaluate(self, *(values[x] for x in node.arguments))
                for finished in {x for x in node.arguments if last_use[x] == place}:
                    del values[finished]
        return [values[x] for x in program.outputs]

    def _norm(self, x: Any, axis: int) -> Any:
        """As the kernel's, it overflows only if the result does."""
        largest = self.xp.amax(abs(x), axis)
        scale = self.xp.where(
            (largest > 0) & self.xp.isfinite(largest), largest, self.array(1, Kind.REAL)
        )
        return self.xp.linalg.norm(x / scale[..., None], None, axis) * scale
