"""`shoal.gufunc`: a body that the user writes in C++."""

import itertools
import re
from typing import Any

from shoal._fuse.batched import Gufunc
from shoal._fuse.body import SPARE_VALUES, Body, Step
from shoal._fuse.form import Form, Kind
from shoal._fuse.operations import OPERATIONS
from shoal._fuse.signature import NAME, Binding, Signature
from shoal._linalg import raising_mask

_MAY_MAKE_A_VALUE = re.compile(r"[-+*/!<>=&|(\[,{]")
_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)


def gufunc(signature: str, body: str) -> Gufunc:
    """Make a function of batches from C++ for one matrix, such as "return inv(a) * b;".

    It is compiled when first called with each shape and type, for the CPU or the GPU, and cached.

    Args:
        signature: As for a NumPy gufunc, with each input's name: "(n,n) a, (n,k) b -> (n,k)".
            `real` or `int` before a shape gives an operand that type.
        body: Statements that return the result, or several in braces. `*` is the matrix product.
            They may run on many matrices at once, so they `select` where others would branch.
    """
    return Written(signature, body)


class Written(Gufunc):
    def __init__(self, signature: str, body: str) -> None:
        super().__init__(Signature.parse("gufunc", signature))
        if not isinstance(body, str):
            raise TypeError(
                f"shoal.gufunc: the body must be a string of C++, but is {type(body).__name__}. "
                "For a Python function, use shoal.fuse."
            )
        self._body, self._code = body, _COMMENT.sub(" ", body)
        self._words = set(re.findall(NAME, self._code))
        if "return" not in self._words or "\0" in body:
            raise ValueError('shoal.gufunc: the body must be C++ such as "return inv(a);"')
        names = [x.name for x in self._signature.inputs]
        if len(set(names)) < len(names):
            raise ValueError(f"shoal.gufunc: the inputs need different names, but have {names}")
        known = {name for x in self._signature.inputs for name in x.extents}
        for name in (name for x in self._signature.outputs for name in x.extents):
            if name not in known and not name.isdigit():
                raise ValueError(f"shoal.gufunc: no input says what the extent {name} is")

    def __reduce__(self) -> tuple[Any, ...]:
        return gufunc, (self.signature, self._body)

    def _write(self, binding: Binding) -> Body:
        kind = max(Kind.REAL, *(form.kind for form in binding.inputs))
        if "complex" in self._words:
            kind = Kind.COMPLEX
        kinds = {"": kind, "real": Kind.REAL, "int": Kind.INTEGER}
        outputs = [Form.of(binding.shape_of(x), kinds[x.role]) for x in self._signature.outputs]
        temporaries = len(_MAY_MAKE_A_VALUE.findall(self._code))
        return Body(
            binding,
            parameters=[x.name for x in self._signature.inputs],
            statements=f'#line 1 "body"\n{self._body}\n',
            outputs=outputs,
            steps=self._steps(binding, [*binding.inputs, *outputs], kind),
            most_values=len(binding.inputs) + len(outputs) + temporaries + SPARE_VALUES,
            constants=[name for name in binding.extents if not name.isdigit()],
        )

    def _steps(self, binding: Binding, operands: list[Form], kind: Kind) -> list[Step]:
        """Guess from the words in the body: it may use any function that it names, at any size."""
        sides = sorted(set(binding.extents.values()) or {1})
        bound = Form(sides[-1], sides[-1], kind)
        largest = max(operands, key=lambda form: form.size)._replace(kind=kind)
        live = (*operands, largest, largest)
        steps = [Step(None, 0, (bound, bound), live)]
        others = (bound, bound, *[bound._replace(cols=1)] * 3)  # no operation has more operands
        named = [x for name, x in OPERATIONS.items() if name.partition("<")[0] in self._words]
        for primitive, rows, cols in itertools.product(named, sides, sides):
            exchanged = (Form(rows, cols, kind), *others)
            steps.append(Step(primitive.variant.operation, raising_mask(True), exchanged, live))
        return steps
