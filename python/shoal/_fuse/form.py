"""The shape and kind of a value in a gufunc's body, where a vector is a column."""

from enum import IntEnum
from typing import Any, NamedTuple, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]
Shape: TypeAlias = tuple[int, ...]


class Kind(IntEnum):
    """Each converts to those after it."""

    MASK = 0
    INTEGER = 1
    REAL = 2
    COMPLEX = 3

    @classmethod
    def of(cls, dtype: DType) -> "Kind":
        kinds = {"b": cls.MASK, "i": cls.INTEGER, "u": cls.INTEGER, "c": cls.COMPLEX}
        return kinds.get(dtype.kind, cls.REAL)

    def dtype(self, precision: DType) -> DType:
        return np.dtype((bool, np.int32, precision, np.result_type(precision, 1j))[self])


class Form(NamedTuple):
    rows: int
    cols: int
    kind: Kind

    @classmethod
    def of(cls, shape: Shape, kind: Kind) -> "Form":
        rows, cols = (*shape, 1, 1)[:2]
        return cls(rows, cols, kind)

    @property
    def size(self) -> int:
        return self.rows * self.cols

    @property
    def cpp(self) -> str:
        return f"{self.kind.name.title()}<{self.rows}, {self.cols}>"
