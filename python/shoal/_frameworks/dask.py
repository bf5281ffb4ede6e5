"""Dask arrays: calls are lazy."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import dask.array as da
import numpy as np

from shoal._frameworks import steps
from shoal._frameworks.dask_tasks import map_chunks
from shoal._frameworks.framework import Framework
from shoal._primitive import Primitive, caller
from shoal._sort import sort_arrays


class Dask(Framework):
    xp = da

    def asarray(self, array: Any) -> Any:
        array = da.asarray(array)
        if np.isnan(array.shape).any():
            raise ValueError(
                f"shoal: a Dask array's shape must be known, but is {array.shape}. "
                "Call its compute_chunk_sizes()."
            )
        return array

    def cast(self, array: Any, dtype: str) -> Any:  # noqa: ARG002
        return array  # each task converts its own chunks

    def apply(
        self,
        step: steps.Step,
        inputs: Sequence[Any],
        raising: int = 0,
        info: bool = False,  # noqa: ARG002
    ) -> Sequence[Any]:
        assert isinstance(step, Primitive), "only derivatives make other steps"
        matrices = steps.describe_matrices(step, inputs)
        if isinstance(step, steps.Custom):
            run = partial(step.on_chunks, raising != 0)
        else:
            run = partial(_run_primitive, step.name, step.options, raising)
        ranks = list(step.variant.inputs.values())
        return map_chunks(step.name, run, inputs, ranks, matrices[len(inputs) :], raising != 0)

    def sort_rows(self, function: str, inputs: Sequence[Any], descending: bool) -> Sequence[Any]:
        results = [(x.shape[-1:], "int64" if function == "argsort" else x.dtype) for x in inputs]
        run = partial(_run_sort, function, descending)
        return map_chunks(function, run, inputs, [1] * len(inputs), results, may_raise=False)

    def refuse_stream(self, function: str) -> ValueError:
        return ValueError(f"shoal.{function}: a call on Dask arrays is lazy, so it has no stream=")

    def refuse_writing(self, function: str, name: str) -> ValueError:
        return ValueError(
            f"shoal.{function}: a call on Dask arrays is lazy, so it cannot write to {name}. "
            "Use its results, in which check=False makes failed matrices NaN."
        )


FRAMEWORK = Dask()


def _run_primitive(name: str, options: tuple[Any, ...], raising: int, *chunks: Any) -> Any:
    return caller(name, *options)(chunks, None, raising, None, None, False, None)


def _run_sort(function: str, descending: bool, *chunks: Any) -> Any:
    return sort_arrays(function, chunks, -1, descending, None, None)
