"""The table of derivatives, and how both modes of differentiation use it.

A rule is a step's pullback: the adjoint of its derivative, under the inner product Re tr(XᴴY). Its
positional parameters are the step's options. By keyword it asks for what else it needs:

    a, out, ...   an operand, by its name in the step's signature
    g_out, ...    the cotangent of an output. Of several, those that nothing depends on are None.
    wanted        the names of the inputs that need a gradient

It returns gradients by input name. It must be made of steps and array operations that are linear in
the cotangents, since forward mode is the adjoint of the rule, which the framework works out.

A fused function needs no rule: the framework differentiates its unfused form.
"""

import inspect
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from shoal._derivatives.algebra import Array, framework_for, is_inexact
from shoal._frameworks.steps import Custom, Step, operand_names
from shoal._libraries import Shape, dtype_name

Gradients: TypeAlias = dict[str, Array]
Rule: TypeAlias = Callable[..., Gradients]

_RULES: dict[str, tuple[Rule, list[str]]] = {}


def rule_for(*names: str) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update(dict.fromkeys(names, (rule, inspect.getfullargspec(rule).kwonlyargs)))
        return rule

    return register


def needed(step: Step, operands: Sequence[Array]) -> list[Array | None]:
    """Return the inputs and outputs, with None for those that the rule can do without."""
    inputs, outputs = operand_names(step)
    if isinstance(step, Custom):
        return [*operands[: len(inputs)], *[None] * len(outputs)]
    _, asked = _RULES[step.name]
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
    wanted = [i for i, kind in enumerate(types) if kind]
    if isinstance(step, Custom):
        gradients = _through_unfused(step, operands[: len(types)], cotangents, wanted)
    else:
        gradients = _by_rule(step, operands, cotangents, wanted)
    return [
        _fit(gradients[i], *kind) if kind and gradients[i] is not None else None
        for i, kind in enumerate(types)
    ]


def _by_rule(
    step: Step, operands: Sequence[Array], cotangents: Sequence[Array], wanted: Sequence[int]
) -> dict[int, Array]:
    rule, asked = _RULES[step.name]
    inputs, outputs = operand_names(step)
    known = dict(zip(inputs + outputs, operands, strict=False))
    known |= {f"g_{name}": g for name, g in zip(outputs, cotangents, strict=False)}
    known["wanted"] = {inputs[i] for i in wanted}
    gradients = rule(*step.options, **{name: known[name] for name in asked})
    return {i: gradients[inputs[i]] for i in wanted}


def _through_unfused(
    step: Custom, inputs: Sequence[Array], cotangents: Sequence[Array], wanted: Sequence[int]
) -> dict[int, Array]:
    if (unfused := step.unfused) is None:
        raise NotImplementedError(
            "shoal.gufunc: a C++ body has no derivative. Write the function with shoal.fuse."
        )

    def function(*varied: Array) -> list[Array]:
        chosen = dict(zip(wanted, varied, strict=True))
        results = unfused(step.options, *(chosen.get(i, x) for i, x in enumerate(inputs)))
        results = results if isinstance(results, tuple) else (results,)
        return [x for x, g in zip(results, cotangents, strict=False) if g is not None]

    given = [g for g in cotangents if g is not None]
    gradients = framework_for(given[0]).pull_back(function, [inputs[i] for i in wanted], given)
    return dict(zip(wanted, gradients, strict=True))


def _fit(gradient: Array, shape: Shape, dtype: Any) -> Array:
    """Sum a gradient over the axes along which its input was broadcast."""
    framework = framework_for(gradient)
    if axes := tuple(i for i, n in enumerate(shape) if n == 1 and gradient.shape[i] != 1):
        gradient = gradient.sum(axis=axes, keepdims=True)
    return framework.cast(gradient, dtype_name(dtype))


def push_forward(
    step: Step, operands: Sequence[Array], tangents: Sequence[Array | None]
) -> tuple[Array | None, ...]:
    """Return each output's tangent, or None for integers."""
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
    like = list(filter(is_inexact, outputs))
    return tuple(among_outputs(framework_for(operands[0]).adjoint(linear, like, given)))
