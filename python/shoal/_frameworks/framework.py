"""What the frameworks share: putting a call in standard form, and its results back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

from numpy.exceptions import AxisError

from shoal._batch import Batch
from shoal._core import Variant
from shoal._errors import LinAlgError
from shoal._frameworks.steps import Step, describe_matrices
from shoal._libraries import dtype_name
from shoal._primitive import Primitive

Place = Sequence[int | None]
"""Where an operand has each matrix axis of the signature. A vector has None for one of them."""


def find_places(
    variant: Variant, inputs: Sequence[Any], axes: Any, vector: bool
) -> Sequence[Place]:
    """Return each operand's, and refuse shapes that do not fit, unless they are symbolic."""
    are_known = all(isinstance(n, int) for x in inputs for n in x.shape)
    return variant.matrix_axes(
        [x.shape if are_known else [1] * x.ndim for x in inputs], axes, vector
    )


class Framework(ABC):
    xp: Any
    """Its namespace of functions that have NumPy's names."""

    @abstractmethod
    def asarray(self, array: Any) -> Any:
        """Return its own form of an input, which may be a list or a NumPy array."""

    @abstractmethod
    def cast(self, array: Any, dtype: str) -> Any:
        """Convert an array to the type that has this name, if it has another."""

    @abstractmethod
    def apply(
        self, step: Step, inputs: Sequence[Any], raising: int = 0, info: bool = False
    ) -> Sequence[Any]:
        """Record a step, and return its results; with `info`, the statuses come last."""

    @abstractmethod
    def refuse_stream(self, function: str) -> ValueError:
        """Return the error for a call that names a stream."""

    @abstractmethod
    def refuse_writing(self, function: str, name: str) -> ValueError | None:
        """Return the error for `out=` or `info=`, unless it has a way to `write`."""

    def move_axes(self, array: Any, source: Any, destination: Any) -> Any:
        return self.xp.moveaxis(array, source, destination)

    def write(self, function: str, name: str, target: Any, value: Any) -> Any:
        raise NotImplementedError

    def adopt(self, function: str, inputs: Sequence[Any]) -> list[Any]:
        if any(isinstance(x, Batch) for x in inputs):
            raise TypeError(
                f"shoal.{function}: a Batch cannot be part of a call that is traced, needs a "
                "gradient or is lazy. Stack its entries."
            )
        return [self.asarray(x) for x in inputs]

    def call(
        self,
        primitive: Primitive,
        inputs: Sequence[Any],
        out: Any,
        raising: int,
        info: Any,
        axes: Any,
        vector: bool,
        stream: object,
    ) -> Any:
        """Do what the extension module does for plain arrays."""
        variant = primitive.variant
        function = variant.function
        targets = self._targets(function, len(variant.outputs), out, info, stream)
        inputs = self.adopt(function, inputs)
        places = find_places(variant, inputs, axes, vector)
        standard = self._standardise(primitive, inputs, places[: len(inputs)])

        def run(raising: int) -> Any:
            results = list(self.apply(primitive, standard, raising, info is not None))
            if info is not None:
                self.write(function, "info", info, results.pop())
            results = list(map(self._restore, results, places[len(inputs) :]))
            return self._deliver(function, targets, results)

        try:
            return run(raising & variant.failures)
        except LinAlgError as error:
            error.result = run(0)  # the kernel's own is in standard form, and outside the graph
            raise

    def gemm(self, *arguments: Any) -> Any:  # noqa: ARG002
        """Do what `_core.gemm` does for plain arrays."""
        raise ValueError("shoal.gemm: c cannot be updated in a lazy or traced call. Use matmul.")

    def sort(
        self,
        function: str,
        inputs: Sequence[Any],
        axis: int | None,
        descending: bool,
        out: Any,
        stream: object,
    ) -> Any:
        """Do what `_core.sort` does for plain arrays."""
        targets = self._targets(function, len(inputs), out, None, stream)
        inputs = [self.asarray(x) for x in inputs]
        keys, values = inputs[0], inputs[-1]
        if (dtype := dtype_name(keys.dtype)).startswith("complex"):
            raise TypeError(f"shoal.{function}: the keys are {dtype}, but must be real")
        if keys.shape != values.shape:
            raise ValueError(
                f"shoal.{function}: keys is {tuple(keys.shape)}, so values must be too, "
                f"but is {tuple(values.shape)}"
            )
        if axis is None:
            inputs, axis = [x.reshape(-1) for x in inputs], 0
        elif not -keys.ndim <= axis < keys.ndim:
            raise AxisError(axis, keys.ndim, f"shoal.{function}")
        rows = self.sort_rows(function, [self.move_axes(x, axis, -1) for x in inputs], descending)
        return self._deliver(function, targets, [self.move_axes(x, -1, axis) for x in rows])

    @abstractmethod
    def sort_rows(self, function: str, inputs: Sequence[Any], descending: bool) -> Sequence[Any]:
        """Return the results of the sort that has this name, along the last axis."""

    def _targets(
        self, function: str, count: int, out: Any, info: Any, stream: object
    ) -> tuple[Any, ...]:
        """Check the keywords, and return the caller's array, or None, for each result."""
        if stream is not None:
            raise self.refuse_stream(function)
        for name, target in (("out", out), ("info", info)):
            if target is not None and (error := self.refuse_writing(function, name)):
                raise error
        if out is None:
            return (None,) * count
        targets = out if isinstance(out, tuple) else (out,)
        if len(targets) != count:
            wanted = "one array" if count == 1 else f"a tuple of {count} arrays"
            raise TypeError(f"shoal.{function}: out must be {wanted}")
        return targets

    def _deliver(self, function: str, targets: Sequence[Any], results: Sequence[Any]) -> Any:
        delivered = tuple(
            result if target is None else self.write(function, "out", target, result)
            for target, result in zip(targets, results, strict=True)
        )
        return delivered[0] if len(delivered) == 1 else delivered

    def _standardise(
        self, primitive: Primitive, inputs: Sequence[Any], places: Sequence[Place]
    ) -> list[Any]:
        moved = list(map(self._matrix_axes_last, inputs, places))
        ranks = [x.ndim - len(place) for x, place in zip(moved, places, strict=True)]
        return [
            self.cast(x if rank == max(ranks) else x[(None,) * (max(ranks) - rank)], dtype)
            for x, rank, (_, dtype) in zip(
                moved, ranks, describe_matrices(primitive, moved), strict=False
            )
        ]

    def _matrix_axes_last(self, x: Any, place: Place) -> Any:
        own, last = _own_and_last(place, x.ndim)
        if own != last:
            x = self.move_axes(x, own, last)
        return x[(..., *(None if at is None else _ALL for at in place))] if None in place else x

    def _restore(self, x: Any, place: Place) -> Any:
        if None in place:
            x = x[(..., *(0 if at is None else _ALL for at in place))]
        own, last = _own_and_last(place, x.ndim)
        return x if own == last else self.move_axes(x, last, own)


_ALL = slice(None)


def _own_and_last(place: Place, ndim: int) -> tuple[tuple[int, ...], tuple[int, ...]]:
    own = tuple(at for at in place if at is not None)
    return own, tuple(range(ndim - len(own), ndim))


class Differentiable(Framework):
    """A framework in which the rules of `shoal._derivatives` run."""

    @abstractmethod
    def arange(self, count: int, like: Any) -> Any:
        """Return the integers from 0, on the device of `like`."""

    @abstractmethod
    def eye(self, like: Any, dtype: Any) -> Any:
        """Return an identity with the shape of one matrix of `like`, and on its device."""

    @abstractmethod
    def constant(self, array: Any) -> Any:
        """Return an array with the same values, whose derivative is zero."""

    @abstractmethod
    def pull_back(
        self, function: Callable[..., Any], inputs: Sequence[Any], cotangents: Sequence[Any]
    ) -> Sequence[Any]:
        """Apply the adjoint of the derivative of a function that returns a list."""

    @abstractmethod
    def adjoint(
        self, linear: Callable[..., Any], like: Sequence[Any], vectors: Sequence[Any]
    ) -> Sequence[Any]:
        """Do the same for a linear function, whose inputs are `like` these."""

    @abstractmethod
    def join(self, arrays: Sequence[Any], axis: int) -> Any:
        """Concatenate arrays."""

    @abstractmethod
    def take_from_rows(self, array: Any, indices: Any) -> Any:
        """Index each row of an array by the same row of `indices`."""

    def sort_rows(self, function: str, inputs: Sequence[Any], descending: bool) -> Sequence[Any]:
        """Use the framework's own stable sort, with keys that give it shoal's order."""
        keys = self.constant(inputs[0])
        if "float" in dtype_name(keys.dtype):  # a radix sort may put a NaN with a sign first
            keys = self.xp.where(self.xp.isnan(keys), self.xp.nan, -keys if descending else keys)
        elif descending:
            keys = ~keys
        order = self.xp.argsort(keys, stable=True)
        if function == "argsort":
            return [self.cast(order, "int64")]
        return [self.take_from_rows(x, order) for x in inputs]
