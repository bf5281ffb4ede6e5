"""`shoal.fuse`: a body that is written by tracing a Python function."""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from shoal._fuse import algebra, entrywise, graph, shapes  # noqa: F401
from shoal._fuse.batched import Gufunc, Host, Numbers, Value, run, with_numbers
from shoal._fuse.body import Body
from shoal._fuse.emit import write_body
from shoal._fuse.form import Kind
from shoal._fuse.program import Program
from shoal._fuse.signature import NAME, Binding, Signature
from shoal._fuse.stepwise import Stepwise
from shoal._fuse.trace import Trace, refuse, under_way
from shoal._fuse.traced import Traced, is_traced, lift
from shoal._fuse.unfused import run_unfused
from shoal._fuse.watch import Watch
from shoal._linalg import Array, Axes

_MATCH = "Change one to match the other."


def fuse(signature: str) -> Callable[[Callable[..., Any]], "Fused"]:
    """Turn a function of one matrix, written in NumPy syntax, into one kernel for whole batches.

    It is traced and compiled when first called with each shape and type, and traced again if a
    value that it reads from a closure or a global has changed.

    Inside it these work: operators; indexing with constants; loops of fixed length; all of shoal's
    functions and their namesakes in `np.linalg`; and NumPy's elementwise functions, `where`,
    `clip`, `sum`, `prod`, `mean`, `min`, `max`, `any`, `all`, `trace`, `norm`, `dot`, `outer`,
    `cross`, `diag`, `tril`, `triu`, `eye`, `array`, `stack`, `concatenate`, `block` and `reshape`.

    Args:
        signature: As for a NumPy gufunc, such as "(n,n),(n),()->(n)" or "(3,3)->(3,3),()".
    """
    Signature.parse("fuse", signature)
    return functools.partial(Fused, signature)


class Fused(Gufunc):
    """What `fuse` makes of a function, which is its `__wrapped__`."""

    __module__ = "shoal"
    __wrapped__: Callable[..., Any]

    def __init__(self, signature: str, function: Callable[..., Any]) -> None:
        if not callable(function):
            raise TypeError(f"shoal.fuse: needs a function, but got {type(function).__name__}")
        name = getattr(function, "__name__", type(function).__name__).strip("<>")
        super().__init__(Signature.parse(f"fuse({name})", signature, _parameter_names(function)))
        count = len(self._signature.inputs)
        try:
            inspect.signature(function).bind(*range(count))
        except TypeError as error:
            raise TypeError(
                f"shoal.fuse({name}): the signature has {count} input{'s' * (count != 1)}, but the "
                f"function cannot take that many: {error}"
            ) from None
        functools.update_wrapper(self, function, updated=())
        self._watch: Watch | None = None
        self._programs: dict[object, Program] = {}

    def __call__(
        self,
        *arguments: Array,
        out: Array | tuple[Array | None, ...] | None = None,
        check: bool = True,
        info: Array | None = None,
        axes: Axes = None,
        stream: object = None,
    ) -> Any:
        """Run on batches, whose axes broadcast. The keywords are those of `shoal.inv`."""
        if under_way and is_traced(arguments):
            if not check or any(x is not None for x in (out, info, axes, stream)):
                refuse("a fused function takes no keywords inside another. Give them to the outer.")
            return self.__wrapped__(*arguments)
        return run(self, arguments, out, check, info, axes, stream)

    def unfused(self, *arguments: Array, check: bool = True) -> Any:
        """Compute the same an operation at a time, with shoal's functions and the arrays' own.

        It takes NumPy, CuPy, PyTorch and JAX arrays, with their matrix axes last. A function that
        fails raises for itself, or with `check=False` makes NaN of whatever depends on it.
        """
        self._forget_if_stale()
        numbers = self._numbers_among(arguments)
        return run_unfused(self._signature, self._program_for, arguments, dict(numbers), check)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickle finds a function by its name, which a decorator has given to this object.
        function: Any = self.__wrapped__
        path = getattr(function, "__qualname__", "").split(".")
        module: object = sys.modules.get(getattr(function, "__module__", ""))
        if functools.reduce(lambda x, name: getattr(x, name, None), path, module) is self:
            function.__qualname__ += ".__wrapped__"
        return Fused, (self.signature, function)

    def _forget_if_stale(self) -> None:
        if self._watch is not None and not self._watch.is_unchanged():
            self._programs, self._kernels = {}, {}

    def _write(self, binding: Binding) -> Body:
        names = [x.name for x in self._signature.inputs]
        return write_body(self._program_for(binding), binding, names)

    def _unfused_as_now(self, numbers: Numbers, arrays: Iterable[Value]) -> Callable[..., Any]:
        program = self._program_for(self._bind(numbers, arrays))
        signature, by_value = self._signature, dict(numbers)

        def unfused(parts: Sequence[float], *arrays: Array) -> Any:
            arguments = with_numbers(numbers, parts, arrays)
            return run_unfused(signature, lambda _: program, arguments, by_value, check=False)

        return unfused

    def _host_of(self, body: Body, numbers: Numbers) -> Host:
        program = self._program_for(body.binding)
        return Stepwise(self._signature.function, program, body.binding.precision, dict(numbers))

    def _program_for(self, binding: Binding) -> Program:
        programs, key = self._programs, (binding.precision, binding.inputs)
        if key not in programs:
            programs[key] = _trace(self.__wrapped__, self._signature, binding)
            if self._watch is None or not self._watch.is_blind:
                self._watch = Watch(self.__wrapped__)
        return programs[key]


def _parameter_names(function: Callable[..., Any]) -> list[str]:
    parameters = inspect.signature(function).parameters.values()
    named = [x.name for x in parameters if x.kind <= x.POSITIONAL_OR_KEYWORD]
    return [x if re.fullmatch(NAME, x, re.ASCII) else f"argument{i}" for i, x in enumerate(named)]


def _trace(function: Callable[..., Any], signature: Signature, binding: Binding) -> Program:
    trace = Trace(signature.function, getattr(function, "__code__", None), binding.precision)
    with trace.recording():
        inputs = [graph.input_node(form, i) for i, form in enumerate(binding.inputs)]
        ranks = [len(x.extents) for x in signature.inputs]
        returned = function(*map(Traced, inputs, ranks))
        outputs = _check_results(returned, signature, dict(binding.extents))
        variables = trace.frame.f_locals.items() if trace.frame else ()
        names = [
            (name, x.node) for name, x in variables if isinstance(x, Traced) and x.origin is trace
        ]
    return Program.of(inputs, outputs, names)


def _check_results(
    returned: object, signature: Signature, extents: dict[str, int]
) -> Sequence[graph.Node]:
    count = len(signature.outputs)
    is_several = isinstance(returned, tuple) or (isinstance(returned, list) and count > 1)
    results: Any = returned if is_several else () if returned is None else (returned,)
    if len(results) != count:
        problem = f"the signature has {count} result{'s' * (count > 1)}, but the function returned"
        refuse(f"{problem} {len(results)}. {_MATCH}", returned=True)

    nodes = []
    for operand, result in zip(signature.outputs, map(lift, results), strict=True):
        wanted = tuple(map(extents.setdefault, operand.extents, result.shape))
        if result.ndim != len(operand.extents) or result.shape != wanted:
            sizes = {x: extents[x] for x in operand.extents if x in extents and not x.isdigit()}
            known = "".join(f", where {name} = {size}" for name, size in sizes.items())
            problem = f"the signature has {operand}{known}, but the result has the shape"
            refuse(f"{problem} {result.shape}. {_MATCH}", ValueError, returned=True)
        kind = {"real": Kind.REAL, "int": Kind.INTEGER}.get(operand.role, result.kind)
        if result.kind == Kind.COMPLEX != kind:
            refuse(f"the signature has {operand}, but that is complex. Use .real.", returned=True)
        nodes.append(graph.convert(result.node, kind))
    return nodes
