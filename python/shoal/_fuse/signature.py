"""A gufunc's signature, and what it makes of the shapes and types of a call's arguments."""

import re
import string
from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from shoal import _core
from shoal._fuse.form import DType, Form, Kind, Shape

NAME = r"[A-Za-z_]\w*"

_EXTENT = rf"\s*(?:{NAME}|[1-9]\d*)\s*"
_OPERAND = re.compile(
    rf"\s*(real|int)?\s*\(((?:{_EXTENT}(?:,{_EXTENT})?)?)\s*\)\s*({NAME})?\s*", re.ASCII
)
_COMMA_BETWEEN_OPERANDS = re.compile(r",(?![^(]*\))")
_SINGLE = (np.dtype(np.float32), np.dtype(np.complex64))


@dataclass(frozen=True)
class Operand:
    role: str
    """"real" or "int" if its type is not the call's, and otherwise empty."""

    extents: tuple[str, ...]
    name: str

    def __str__(self) -> str:
        return f"{self.role} ({','.join(self.extents)}) {self.name}".lstrip()


@dataclass(frozen=True)
class Binding:
    """What a body is compiled for."""

    precision: DType
    extents: dict[str, int]
    inputs: tuple[Form, ...]

    def shape_of(self, operand: Operand) -> Shape:
        return tuple(self.extents[name] for name in operand.extents)


@dataclass(frozen=True)
class Signature:
    function: str
    """What messages call it, after "shoal."."""

    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]

    @classmethod
    def parse(cls, function: str, text: str, names: Sequence[str] = ()) -> "Signature":
        """`names` are for the inputs that the text does not name."""
        if not isinstance(text, str):
            raise TypeError(
                f'shoal.{function}: needs a signature such as "(n,n),(n)->(n)", '
                f"but got {type(text).__name__}"
            )
        if text.count("->") != 1:
            raise ValueError(f"shoal.{function}: the signature needs one arrow, but is {text!r}")
        left, right = map(_COMMA_BETWEEN_OPERANDS.split, text.split("->"))
        if (count := len(left) + len(right)) > _core.MOST_OPERANDS:
            raise ValueError(
                f"shoal.{function}: inputs and outputs are limited to {_core.MOST_OPERANDS} in "
                f"all, but the signature has {count}"
            )
        input_names = [*names, *string.ascii_lowercase[len(names) :]]
        output_names = ["out"] if len(right) == 1 else [f"out{i}" for i in range(len(right))]
        inputs = tuple(_parse_operand(function, *x) for x in zip(left, input_names, strict=False))
        outputs = tuple(_parse_operand(function, *x) for x in zip(right, output_names, strict=True))
        return cls(function, inputs, outputs)

    def __str__(self) -> str:
        return " -> ".join(", ".join(map(str, side)) for side in (self.inputs, self.outputs))

    def without(self, positions: Collection[int]) -> "Signature":
        kept = tuple(x for i, x in enumerate(self.inputs) if i not in positions)
        return Signature(self.function, kept, self.outputs)

    def bind(self, shapes: Sequence[Shape], dtypes: Sequence[DType | Kind]) -> Binding:
        """Take the inputs' shapes, less the batch. A Python number has a `Kind` for its type."""
        every = [name for x in (*self.inputs, *self.outputs) for name in x.extents]
        extents = {name: int(name) for name in every if name.isdigit()}
        for operand, shape in zip(self.inputs, shapes, strict=True):
            wanted = tuple(map(extents.setdefault, operand.extents, shape))
            if wanted != shape or len(shape) != len(operand.extents):
                known = ",".join(str(extents.get(name, name)) for name in operand.extents)
                raise ValueError(
                    f"shoal.{self.function}: {operand.name} must end in axes ({known}), "
                    f"but ends in {shape}"
                )
        for name, size in extents.items():
            if not 1 <= size <= _core.LONGEST_SIDE:
                raise ValueError(
                    f"shoal.{self.function}: {name} is {size}, but a matrix's sides must be from "
                    f"1 to {_core.LONGEST_SIDE}"
                )

        kinds = list(map(self._kind_of, self.inputs, dtypes))
        deciding = [
            dtype
            for dtype, kind in zip(dtypes, kinds, strict=True)
            if kind >= Kind.REAL and not isinstance(dtype, Kind)
        ]
        is_single = bool(deciding) and all(dtype in _SINGLE for dtype in deciding)
        precision = np.dtype(np.float32 if is_single else np.float64)
        return Binding(precision, extents, tuple(map(Form.of, shapes, kinds)))

    def _kind_of(self, operand: Operand, dtype: DType | Kind) -> Kind:
        kind = dtype if isinstance(dtype, Kind) else Kind.of(dtype)
        if kind == Kind.REAL and not isinstance(dtype, Kind) and dtype.itemsize < 4:
            problem = "has half precision. Convert it to float32."
        elif operand.role == "int" and kind != Kind.INTEGER:
            problem = f"must hold integers, but is {dtype}"
        elif operand.role == "real" and kind == Kind.COMPLEX:
            problem = "must be real, but is complex"
        else:
            return Kind.REAL if kind == Kind.INTEGER and operand.role != "int" else kind
        raise TypeError(f"shoal.{self.function}: {operand.name} {problem}")


def _parse_operand(function: str, text: str, name: str) -> Operand:
    if not (parts := _OPERAND.fullmatch(text)):
        raise ValueError(
            f"shoal.{function}: each operand in a signature is like (), (n), (m,n) or (3,3), "
            f"with a name after it if you wish, but one is {text.strip()!r}"
        )
    return Operand(parts[1] or "", tuple(re.findall(r"\w+", parts[2])), parts[3] or name)
