"""The table of derivatives, and how both modes of differentiation use it.

A rule is a step's pullback: the adjoint of its derivative, under the inner product Re tr(XᴴY). Its
positional parameters are the step's options. By keyword it asks for what else it needs:

    a, out, ...   an operand, by its name in the step's signature
    g_out, ...    the cotangent of an output. Of several, those that nothing depends on are None.
    wanted        the names of the inputs that need a gradient

It returns gradients by input name. It must be made of steps and array operations that are linear in
the cotangents, since forward mode is the adjoint of the rule, which the framework works out.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from shoal._derivatives.algebra import Array, framework_for, is_inexact
from shoal._frameworks.steps import Step, operand_names
from shoal._libraries import Shape, dtype_name

Gradients: TypeAlias = dict[str, Array]
Rule: TypeAlias = Callable[..., Gradients]

_RULES: dict[str, tuple[Rule, list[str]]] = {}


def rule_for(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names, (rule, inspect.getfullargspec(rule).kwonlyargs)))
        return rule

    return register


def _find(step: Step) -> tuple[Rule, list[str]]:
    if step.name not in _RULES:
        raise NotImplementedError(f"shoal.{step.name} has no derivative")
    return _RULES[step.name]


def needed(step: Step, operands: Sequence[Array]) -> list[Array | None]:
    """Return the inputs and outputs, with None for those that the rule can do without."""
    inputs, outputs = operand_names(step)
    _, asked = _RULES.get(step.name, (None, []))
    return [
        x if name in asked else None for name, x in zip(inputs + outputs, operands, strict=False)
    ]


def pull_back(
    step: Step,
    operands: Sequence[Array | None],
    cotangents: Sequence[Array | None],
    types: Sequence[tuple[Shape, Any] | None],
) -> list[Array | None]:
    """Return the gradient of each input for which `types` has a shape and a type."""
    if all(g is None for g in cotangents):
        return [None] * len(types)
    rule, asked = _find(step)
    inputs, outputs = operand_names(step)
    known = dict(zip(inputs + outputs, operands, strict=False))
    known |= {f"g_{name}": g for name, g in zip(outputs, cotangents, strict=False)}
    known["wanted"] = {name for name, kind in zip(inputs, types, strict=True) if kind}
    gradients = rule(*step.options, **{name: known[name] for name in asked})
    return [
        _fit(gradients[name], *kind) if kind and gradients[name] is not None else None
        for name, kind in zip(inputs, types, strict=True)
    ]


def _fit(gradient: Array, shape: Shape, dtype: Any) -> Array:
    """Sum a gradient over the axes along which its input was broadcast."""
    framework = framework_for(gradient)
    if axes := tuple(i for i, n in enumerate(shape) if n == 1 and gradient.shape[i] != 1):
        gradient = gradient.sum(axis=axes, keepdims=True)
    return framework.cast(gradient, dtype_name(dtype))


def push_forward(
    step: Step,
    operands: Sequence[Array],
    tangents: Sequence[Array | None],
    adjoint: Callable[[Callable[..., Any], Sequence[Array], Sequence[Array]], Sequence[Array]],
) -> tuple[Array | None, ...]:
    """Return each output's tangent, or None for integers.

    `adjoint(linear, like, vectors)` applies the adjoint of a function of arrays like `like`.
    """
    inputs, outputs = operands[: len(tangents)], operands[len(tangents) :]
    types = [
        None if t is None else (x.shape, x.dtype) for x, t in zip(inputs, tangents, strict=True)
    ]

    def among_outputs(values: Sequence[Array]) -> list[Array | None]:
        remaining = iter(values)
        return [next(remaining) if is_inexact(x) else None for x in outputs]

    def linear(*cotangents: Array) -> list[Array]:
        gradients = pull_back(step, operands, among_outputs(cotangents), types)
        return [g for g in gradients if g is not None]

    given = [t for t in tangents if t is not None]
    return tuple(among_outputs(adjoint(linear, list(filter(is_inexact, outputs)), given)))
