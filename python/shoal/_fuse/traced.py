"""What a fused function is given in place of an array. It hands all work to NumPy's dispatch."""

import inspect
from collections.abc import Callable, Iterator
from functools import partial
from numbers import Number
from typing import Any, ClassVar, NoReturn, TypeVar

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from numpy.typing import NDArray

from shoal._core import LONGEST_SIDE
from shoal._fuse import graph
from shoal._fuse.form import DType, Kind, Shape
from shoal._fuse.graph import Node
from shoal._fuse.trace import current, is_augmented_assignment, refuse

Handler = TypeVar("Handler", bound=Callable[..., Any])

_METHODS = {
    *("all", "any", "argsort", "clip", "conj", "conjugate", "diagonal", "dot", "max", "mean"),
    *("min", "prod", "ravel", "repeat", "round", "squeeze", "sum", "swapaxes", "take", "trace"),
}
_INSTEAD = {
    "einsum": "Write it with @, * and sum.",
    "tensordot": "Write it with @.",
    "eig": "For Hermitian matrices, use eigh.",
    "eigvals": "For Hermitian matrices, use eigvalsh.",
    "argmax": "Use np.where(x == x.max(), ...), or argsort.",
    "argmin": "Use np.where(x == x.min(), ...), or argsort.",
}
_BY_DEFAULT = "Write it with the functions that help(shoal.fuse) lists, or call it outside."


class Traced(NDArrayOperatorsMixin):
    """One matrix, vector or number, whose entries are not known until the kernel runs."""

    handlers: ClassVar[dict[object, Callable[..., Any]]] = {}
    """For each of NumPy's functions and ufuncs that can be traced."""

    def __init__(self, node: Node, ndim: int) -> None:
        self._node, self.origin = node, current()
        self.ndim = ndim
        self.shares_entries = False
        """Whether NumPy might have made it a view of another value, or another of it."""

        check_shape(self.shape)

    @property
    def node(self) -> Node:
        if self.origin is not current():
            refuse("this value was kept from another call. Pass it as an argument instead.")
        return self._node

    @property
    def shape(self) -> Shape:
        return self._node.form[: self.ndim]

    @property
    def size(self) -> int:
        return self._node.form.size

    @property
    def kind(self) -> Kind:
        return self._node.form.kind

    @property
    def dtype(self) -> DType:
        return self.kind.dtype(self.origin.precision)

    @property
    def T(self) -> "Traced":  # noqa: N802
        return self.transpose()

    @property
    def mT(self) -> "Traced":  # noqa: N802
        return self.rearranged(np.matrix_transpose)

    @property
    def real(self) -> Any:
        return self.handlers[np.real](self)

    @property
    def imag(self) -> Any:
        return self.handlers[np.imag](self)

    def rearranged(self, move: Callable[[NDArray[np.intp]], Any]) -> "Traced":
        """Return the entries where `move` puts them, as it shows on an array of their numbers."""
        try:
            places = np.asarray(move(np.arange(self.size).reshape(self.shape)))
        except (IndexError, ValueError) as error:
            refuse(f"{error}, for a value of shape {self.shape}", type(error))
        moved = Traced(graph.take(self.node, as_matrix(places)), places.ndim)
        self.shares_entries = moved.shares_entries = True
        return moved

    def assign(self, value: "Traced") -> None:
        self._node = value.node

    def transpose(self, *axes: Any) -> "Traced":
        return self.rearranged(lambda x: x.transpose(*axes))

    def reshape(self, *shape: Any) -> "Traced":
        return self.rearranged(lambda x: x.reshape(*shape))

    def flatten(self) -> "Traced":
        return self.reshape(-1)

    def copy(self) -> "Traced":
        return Traced(self.node, self.ndim)

    def astype(self, dtype: Any) -> "Traced":
        """Everything floating has the call's precision, whichever `dtype` names."""
        kind = Kind.of(np.dtype(dtype))
        if Kind.MASK < kind < self.kind == Kind.COMPLEX:
            refuse(f"{self.dtype} cannot become {np.dtype(dtype)}. Use .real, or abs().")
        return Traced(graph.convert(self.node, kind), self.ndim)

    def __getitem__(self, key: Any) -> "Traced":
        if any(isinstance(x, Traced) for x in (key if isinstance(key, tuple) else (key,))):
            refuse("an index cannot depend on the data. Choose with np.where(condition, x, y).")
        return self.rearranged(lambda x: x[key])

    def __setitem__(self, key: Any, value: Any) -> NoReturn:
        refuse("entries cannot be assigned. Build the result with np.stack, np.block or np.where.")

    def __len__(self) -> int:
        if self.ndim == 0:
            raise TypeError("a traced number has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator["Traced"]:
        return (self[i] for i in range(len(self)))

    def __bool__(self) -> NoReturn:
        refuse(
            "`if`, `while`, `and`, `or`, `min` and `max` cannot depend on the data, which differ "
            "from matrix to matrix. Write np.where(condition, x, y), with & and | between "
            "conditions, np.minimum or np.maximum, and loops of a fixed length."
        )

    def __float__(self) -> NoReturn:
        refuse(
            "a traced value cannot become a Python number, nor go into a NumPy array. Write "
            "np.sqrt for math.sqrt, and so on, and build matrices with np.stack or np.block."
        )

    __int__ = __index__ = __complex__ = item = tolist = __float__

    def __array__(self, dtype: Any = None, copy: Any = None) -> NDArray[np.object_]:
        """This is what lets `np.array([[c, -s], [s, c]])` be traced."""
        if dtype is not None and np.dtype(dtype) != object:
            refuse("np.array takes no dtype for traced values. Leave it out, or use np.stack.")
        entries = np.empty(self.shape, object)
        for index in np.ndindex(self.shape):
            entries[index] = self[index]
        return entries

    def __getattr__(self, name: str) -> Any:
        """Arrays of objects also look here, for a method with a ufunc's name."""
        if name.startswith("_"):
            raise AttributeError(name)
        function: Any = vars(np).get(name)
        if not (name in _METHODS or (isinstance(function, np.ufunc) and function in self.handlers)):
            refuse(f".{name} cannot be traced. {_INSTEAD.get(name, _BY_DEFAULT)}", AttributeError)
        return partial(function, self)

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **keywords: Any) -> Any:
        # `x += y` gives x a new value, and changes nothing that shared the old one.
        if (out := keywords.get("out")) and out[0] is inputs[0] and is_augmented_assignment():
            del keywords["out"]
        if method != "__call__":
            refuse(f"np.{ufunc.__name__}.{method} cannot be traced. {_BY_DEFAULT}")
        return self.__array_function__(ufunc, (), inputs, keywords)

    def __array_function__(self, function: Any, _types: Any, arguments: Any, keywords: Any) -> Any:
        name = function.__name__
        if function not in self.handlers:
            refuse(f"np.{name} cannot be traced. {_INSTEAD.get(name, _BY_DEFAULT)}")
        handler = self.handlers[function]
        try:
            inspect.signature(handler).bind(*arguments, **keywords)
        except TypeError as error:
            refuse(f"np.{name} takes fewer arguments when traced, and {error}. Use its result.")
        return handler(*arguments, **keywords)

    def __repr__(self) -> str:
        return f"<traced {self.dtype} of shape {self.shape}>"


def handles(*functions: object) -> Callable[[Handler], Handler]:
    def register(handler: Handler) -> Handler:
        Traced.handlers.update(dict.fromkeys(functions, handler))
        return handler

    return register


def check_shape(shape: Shape) -> None:
    if len(shape) > 2 or not all(1 <= side <= LONGEST_SIDE for side in shape):
        refuse(
            f"a value cannot have the shape {shape}: only up to two axes, of 1 to {LONGEST_SIDE} "
            "entries. Write the function for one matrix, and loop over any third axis.",
            ValueError,
        )


def as_matrix(array: NDArray[Any]) -> NDArray[Any]:
    """Return `array` with two axes, as a body would hold it."""
    check_shape(array.shape)
    return array.reshape((*array.shape, 1, 1)[:2])


def is_traced(value: object) -> bool:
    """Whether `value` is traced, or holds something that is."""
    if isinstance(value, np.ndarray) and value.dtype == object:
        value = list(value.flat)
    return (
        any(map(is_traced, value)) if isinstance(value, tuple | list) else isinstance(value, Traced)
    )


def lift(value: object) -> Traced:
    """Return a traced value for a constant, or for nested lists of both."""
    if isinstance(value, Traced):
        return value
    try:
        array = np.asarray(value)
    except (TypeError, ValueError, RuntimeError) as error:
        refuse(f"a {type(value).__name__} cannot be a constant ({error}). Pass it as an argument.")
    if array.dtype.kind in "biufc":
        if array.ndim > 0 and array.dtype.kind in "fc":
            with np.errstate(over="ignore"):
                array = array.astype(Kind.of(array.dtype).dtype(current().precision))
        return Traced(graph.constant(as_matrix(array)), array.ndim)
    if not all(
        isinstance(x, Number | np.bool) or (isinstance(x, Traced) and x.ndim == 0)
        for x in array.flat
    ):
        refuse(f"needs numbers or arrays of them, but got {value!r:.60}")
    rows = [graph.join([lift(x).node for x in row], axis=1) for row in as_matrix(array)]
    return Traced(graph.join(rows, axis=0), array.ndim)
