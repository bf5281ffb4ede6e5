"""The library's operations that a body can call, and the nodes that call them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from shoal._frameworks.steps import describe_matrices
from shoal._fuse import graph
from shoal._fuse.form import Form, Kind
from shoal._fuse.graph import Node
from shoal._fuse.traced import Traced
from shoal._linalg import raising_mask
from shoal._primitive import Primitive
from shoal._sort import sort_arrays

_LOWER = True
_FUNCTIONS = "sqrt", "invsqrt", "log", "exp"

HERMITIAN_INPUTS = {
    **dict.fromkeys(("cho_solve", "solve_positive", "eigh", "eigvalsh", "funmh"), 1),
    **dict.fromkeys(("generalised_eigh", "generalised_eigvalsh"), 2),
}
"""How many of a primitive's inputs have a triangle that its last option names."""

OPERATIONS = {
    **{x: Primitive(x) for x in ("inv", "det", "slogdet", "lu_factor", "qr_r", "svdvals", "expm")},
    **{x: Primitive(x, (_LOWER,)) for x in ("cholesky", *HERMITIAN_INPUTS) if x != "funmh"},
    **{x: Primitive(x, (False,)) for x in ("solve", "qr", "svd")},
    **{x: Primitive(x, (None,)) for x in ("lstsq", "pinv")},
    **{f"{x}<Basis::complete>": Primitive(x, (True,)) for x in ("qr", "svd")},
    **{f"lu_solve<{trans}>": Primitive("lu_solve", (trans,)) for trans in range(3)},
    **{f"funmh<Function::{x}>": Primitive("funmh", (x, _LOWER)) for x in _FUNCTIONS},
    "solve_lower": Primitive("solve_triangular", (_LOWER, 0, False)),
    "solve_upper": Primitive("solve_triangular", (not _LOWER, 0, False)),
    "polar": Primitive("polar", (False, False)),
    "proper_polar": Primitive("polar", (False, True)),
}
"""By their names in include/shoal/fused."""

_NAMES = {primitive: name for name, primitive in OPERATIONS.items()}


def call(primitive: Primitive, inputs: Sequence[Traced], raising: int) -> list[Any]:
    """Call one of `OPERATIONS`, or with a cutoff, on inputs of the types that it takes."""
    variant = primitive.variant
    raising = raising if variant.failures else raising_mask(check=True)  # to keep its statuses
    arguments = [f"{{{i}}}" for i in range(len(inputs))]
    if (name := _NAMES.get(primitive)) is None:
        (cutoff,), name = primitive.options, primitive.name
        cutoff = np.finfo(inputs[0].dtype).eps if cutoff < 0 else cutoff
        arguments += ["checked" if raising else "unchecked", graph.spell(cutoff)]
    elif not raising:
        arguments.append("unchecked")

    outputs = describe_matrices(primitive, inputs)[len(inputs) :]
    # A body gets residuals even where `lstsq` has none.
    forms = [
        Form.of(inputs[-1].shape[1:] if 0 in shape else shape, Kind.of(np.dtype(dtype)))
        for shape, dtype in outputs
    ]
    ranks, shapes = [x.ndim for x in inputs], [shape for shape, _ in outputs]

    def evaluate(on: Any, *arrays: Any) -> Any:
        operands = [x if rank == 2 else x[..., 0] for x, rank in zip(arrays, ranks, strict=True)]
        results = zip(on.call(primitive, operands, raising), shapes, strict=True)
        matrices = [x[(..., *[None] * (2 - len(shape)))] for x, shape in results]
        return matrices if len(matrices) > 1 else matrices[0]

    node = Node(
        forms[0],
        f"{name}({', '.join(arguments)})",
        tuple(x.node for x in inputs),
        evaluate,
        results=tuple(forms) if len(forms) > 1 else (),
        operation=variant.operation,
        raising=raising,
    )
    return [
        np.empty(shape) if 0 in shape else Traced(part, len(shape))
        for part, shape in zip(graph.results_of(node), shapes, strict=True)
    ]


def sort_rows(name: str, inputs: Sequence[Traced], descending: bool) -> list[Traced]:
    """Do the sort that has this name, along the last axis."""
    is_vector = inputs[0].ndim == 1
    rows = tuple(graph.transpose(x.node) if is_vector else x.node for x in inputs)
    kinds = [Kind.INTEGER] if name == "argsort" else [x.kind for x in inputs]
    forms = tuple(rows[0].form._replace(kind=kind) for kind in kinds)

    def evaluate(on: Any, *arrays: Any) -> Any:
        shape = np.broadcast_shapes(*(x.shape for x in arrays))
        whole = tuple(on.xp.broadcast_to(x, shape) for x in arrays)
        results = sort_arrays(name, whole, -1, descending, None, None)
        return results if len(forms) > 1 else on.array(results, kinds[0])

    arguments = [f"{{{i}}}" for i in range(len(rows))] + ["true"] * descending
    code = f"{name}({', '.join(arguments)})"
    node = Node(forms[0], code, rows, evaluate, results=forms if len(forms) > 1 else ())
    return [
        Traced(graph.transpose(x) if is_vector else x, inputs[0].ndim)
        for x in graph.results_of(node)
    ]
