"""PyTorch tensors that need a gradient, or are traced or transformed."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import torch

from shoal._frameworks.framework import Differentiable, find_places
from shoal._frameworks.steps import Step
from shoal._frameworks.torch_operators import Request, Run
from shoal._libraries import dtype_name
from shoal._primitive import Primitive
from shoal._products import matmul


class Torch(Differentiable):
    xp = torch

    def asarray(self, array: Any) -> Any:
        if isinstance(array, torch.Tensor):
            return array
        if hasattr(array, "__cuda_array_interface__"):
            return torch.from_dlpack(array)
        return torch.from_numpy(np.array(array))

    def cast(self, array: Any, dtype: str) -> Any:
        return array if dtype_name(array.dtype) == dtype else array.to(getattr(torch, dtype))

    def move_axes(self, array: Any, source: Any, destination: Any) -> Any:
        return array.movedim(source, destination)  # its alias has no rule for vmap

    def arange(self, count: int, like: Any) -> Any:
        return torch.arange(count, device=like.device)

    def eye(self, like: Any, dtype: Any) -> Any:
        return torch.eye(*like.shape[-2:], dtype=dtype, device=like.device)

    def constant(self, array: Any) -> Any:
        return array.detach()

    def pull_back(
        self, function: Callable[..., Any], inputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> Any:
        return torch.func.vjp(function, *inputs)[1](list(cotangents))

    def adjoint(
        self, linear: Callable[..., Any], like: Sequence[Any], vectors: Sequence[Any]
    ) -> Any:
        return self.pull_back(linear, list(map(torch.zeros_like, like)), vectors)

    def join(self, arrays: Sequence[Any], axis: int) -> Any:
        return torch.cat(tuple(arrays), axis)

    def take_from_rows(self, array: Any, indices: Any) -> Any:
        return array.gather(-1, indices)

    def apply(
        self, step: Step, inputs: Sequence[Any], raising: int = 0, info: bool = False
    ) -> Sequence[Any]:
        return Run.record(Request(step, raising, info), inputs)

    def refuse_stream(self, function: str) -> ValueError:
        return ValueError(
            f"shoal.{function}: PyTorch is recording this call, and would not know of stream=. "
            "Make that stream current with torch.cuda.stream."
        )

    def refuse_writing(self, function: str, name: str) -> None:  # noqa: ARG002
        return None

    def write(self, function: str, name: str, target: Any, value: Any) -> Any:
        must = f"shoal.{function}: {name} must be"
        if not isinstance(target, torch.Tensor):
            raise TypeError(f"{must} a tensor, but is {type(target).__name__}")
        if target.dtype != value.dtype:
            raise TypeError(f"{must} {dtype_name(value.dtype)}, but is {dtype_name(target.dtype)}")
        if target.shape != value.shape:
            raise ValueError(f"{must} {tuple(value.shape)}, but is {tuple(target.shape)}")
        if target.device != value.device:
            raise ValueError(f"{must} on {value.device}, but is on {target.device}")
        return target.copy_(value)

    def gemm(self, *arguments: Any) -> Any:
        """Update `c` from a `matmul`, by operations that PyTorch can record."""
        a, b, c, alpha, beta, trans_a, trans_b, axes, stream = arguments
        self._targets("gemm", 1, c, None, stream)
        operands = [self.asarray(a), self.asarray(b), c]
        gemm = Primitive("product", (trans_a != 0, trans_b != 0, False)).variant
        places = find_places(gemm, operands[:2], axes, False)
        a, b, target = map(self._matrix_axes_last, operands, places)
        a, b = ((x, x.mT, x.mH)[trans] for x, trans in ((a, trans_a), (b, trans_b)))
        product = matmul(a, b, dtype=c.dtype).expand_as(target)
        updated = alpha * product if alpha != 0 else torch.zeros_like(target)
        self.write("gemm", "c", target, updated + beta * target if beta != 0 else updated)
        return c


FRAMEWORK = Torch()
