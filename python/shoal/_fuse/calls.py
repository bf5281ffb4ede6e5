"""Traces a call of one of shoal's functions.

The function is first called on zeros of the same shapes. That checks the arguments, with its own
messages, and shows what it returns.
"""

import inspect
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from shoal import _core
from shoal._fuse import graph
from shoal._fuse.form import Form, Kind
from shoal._fuse.graph import Node
from shoal._fuse.operations import OPERATIONS
from shoal._fuse.trace import current, refuse
from shoal._fuse.traced import Traced, is_traced, lift
from shoal._linalg import raising_mask

_FOR_A_BATCH = ("out", "info", "axes", "stream", "dtype")

RULES: dict[str, Callable[..., Any]] = {}
"""By a public function's name. Each takes an `Apply`, and then the arguments that it names."""


class Apply:
    """Adds one of `OPERATIONS` to the graph, and returns its results as a list."""

    def __init__(self, raising: int) -> None:
        self._raising = raising

    def __call__(
        self, name: str, *operands: Traced, pivots: int | None = None, cutoff: float | None = None
    ) -> list[Traced]:
        """`pivots` is the position of an operand that holds integers."""
        kind = max(Kind.REAL, *(x.kind for x in operands))
        kinds = [Kind.INTEGER if i == pivots else kind for i in range(len(operands))]
        nodes = tuple(map(graph.convert, (x.node for x in operands), kinds))
        function, raising, precision = OPERATIONS[name].function, self._raising, current().precision
        options = [] if raising else ["unchecked"]
        if cutoff is not None:
            cutoff = float(np.finfo(precision).eps if cutoff < 0 else cutoff)
            function = partial(function, rcond=cutoff)
            options = [*(options or ["checked"]), graph.spell(cutoff)]
        zeros = [np.zeros(x.form[:2], x.form.kind.dtype(precision)) for x in nodes]
        examples = _listed(function(*zeros, check=False))
        forms = tuple(Form.of(x.shape, Kind.of(x.dtype)) for x in examples)

        def evaluate(on: Any, *arrays: Any) -> Any:
            batch = np.broadcast_shapes(*(x.shape[:-2] for x in arrays))
            results = _listed(on.call(function, arrays, raising))
            shaped = [
                x.reshape((*batch, *form[:2])) for x, form in zip(results, forms, strict=True)
            ]
            return shaped if len(forms) > 1 else shaped[0]

        arguments = [f"{{{i}}}" for i in range(len(nodes))] + options
        node = Node(
            forms[0],
            f"{name}({', '.join(arguments)})",
            nodes,
            evaluate,
            results=forms if len(forms) > 1 else (),
            operation=_core.operation(OPERATIONS[name].type),
            raising=raising,
        )
        parts = [graph.result_of(node, i) for i in range(len(node.results))] or [node]
        return [Traced(part, x.ndim) for part, x in zip(parts, examples, strict=True)]


def intercept(function: Callable[..., Any], arguments: Sequence[Any], keywords: Any) -> Any:
    if not is_traced([*arguments, *keywords.values()]):
        return function(*arguments, **keywords)
    name = function.__name__
    bound = inspect.signature(function).bind(*arguments, **keywords)
    bound.apply_defaults()
    given = bound.arguments
    if unwanted := [x for x in _FOR_A_BATCH if given.get(x) is not None]:
        refuse(f"shoal.{name} takes no {unwanted[0]}= here. Give keywords to the fused function.")
    if is_traced([given.get("rcond"), given.get("rtol")]):
        refuse(f"the cutoff of shoal.{name} must be a constant")
    if given.get("vector") and np.ndim(given["b"]) != 1:
        refuse("vector=True needs one vector here. For the rows of b, solve for b.T.", ValueError)

    stand_ins = {key: _stand_in(value) for key, value in given.items()}
    stand_ins |= {"check": False} if "check" in given else {}
    try:
        example = function(**stand_ins)
    except (TypeError, ValueError) as error:
        refuse(
            str(error).removeprefix("shoal."),
            TypeError if isinstance(error, TypeError) else ValueError,
        )

    rule = RULES[name]
    apply = Apply(raising_mask(given.get("check", True), given.get("check_finite", True)))
    results = _listed(rule(apply, *(given[x] for x in [*inspect.signature(rule).parameters][1:])))
    shaped = list(map(_shaped_like, results, _listed(example)))
    if not isinstance(example, tuple):
        return shaped[0]
    return type(example)(*shaped) if hasattr(example, "_fields") else tuple(shaped)


def _shaped_like(result: Traced, example: Any) -> Any:
    if example.size == 0:
        return example
    return result if result.shape == example.shape else result.reshape(example.shape)


def _listed(results: Any) -> list[Any]:
    return list(results) if isinstance(results, tuple | list) else [results]


def _stand_in(value: Any) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_stand_in, value))
    if not is_traced(value):
        return value
    traced = lift(value)
    return np.zeros(traced.shape, traced.dtype)
