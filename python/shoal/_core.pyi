"""The types of the extension module, whose source is in src/python."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, Final, TypeAlias, final, overload

import numpy as np
from numpy.typing import NDArray

VERSION: Final[str]
NOT_FINITE: Final[int]

@final
class Operation: ...

def operation(name: str, /) -> Operation: ...
def call(
    operation: Operation,
    inputs: tuple[Any, ...],
    out: object,
    raising: int,
    info: object,
    axes: object,
    vector: bool,
    stream: object,
) -> Any: ...

@final
class Variant:
    def __call__(
        self,
        inputs: tuple[Any, ...],
        out: object,
        raising: int,
        info: object,
        axes: object,
        vector: bool,
        stream: object,
    ) -> Any: ...
    def describe(
        self, inputs: Sequence[tuple[Sequence[int], str]], axes: object, vector: bool
    ) -> list[tuple[tuple[int, ...], str]]: ...
    def matrix_axes(
        self, ranks: Sequence[int], axes: object, vector: bool
    ) -> list[list[int | None]]: ...
    @property
    def operation(self) -> Operation: ...
    @property
    def function(self) -> str: ...
    @property
    def failures(self) -> int: ...
    @property
    def inputs(self) -> dict[str, int]: ...
    @property
    def outputs(self) -> dict[str, int]: ...

# `shoal._primitive` finds the functions `<name>_variant` by their names.

def try_call(
    variant: Variant,
    inputs: tuple[Any, ...],
    out: object,
    raising: int,
    info: object,
    axes: object,
    vector: bool,
    stream: object,
) -> Any: ...
def xla_handler(on_gpu: bool, /) -> object: ...
def xla_register(key: str, variant: Variant, /) -> None: ...
def gemm(
    a: object,
    b: object,
    c: object,
    alpha: object,
    beta: object,
    trans_a: int,
    trans_b: int,
    axes: object,
    stream: object,
) -> Any: ...

@final
class List:
    @overload
    def __init__(self, entries: tuple[Any, ...], /) -> None: ...
    @overload
    def __init__(self, stacked: object, numbers: NDArray[np.int64], /) -> None: ...
    def __len__(self) -> int: ...
    @property
    def entries(self) -> tuple[Any, ...] | None: ...
    @property
    def storage(self) -> Any: ...
    @property
    def dtype(self) -> np.dtype[Any]: ...
    @property
    def device(self) -> int | None: ...
    @property
    def is_ragged(self) -> bool: ...
    def addresses(self) -> NDArray[np.uint64]: ...
    def place(self, number: int, /) -> tuple[int, list[int]]: ...

def to_numpy(array: object, /) -> NDArray[Any]: ...
def set_num_threads(count: int, /) -> None: ...
def get_num_threads() -> int: ...
def limit_own_threads(count: int, /) -> int: ...

@final
class Allocation:
    def __init__(self, nbytes: int, device: int | None) -> None: ...
    @property
    def address(self) -> int: ...
    @property
    def device(self) -> int: ...

def upload(address: int, device: int, data: NDArray[np.uint8], /) -> None: ...
def download(address: int, device: int, data: NDArray[np.uint8]) -> None: ...
def order_after_default(address: int, device: int, stream: object, /) -> None: ...
def locate(address: int, /) -> tuple[int, int, int] | None: ...
def export_capsule(
    owner: object,
    address: int,
    device: int,
    kind: str,
    itemsize: int,
    shape: Sequence[int],
    strides: Sequence[int],
    versioned: bool,
    /,
) -> object: ...
def instruction_set() -> str: ...
def driver_version() -> tuple[int, int]: ...
def devices() -> list[tuple[str, int, int]]: ...
def nvrtc_version() -> tuple[int, int, Path]: ...
def cublas_path() -> str | None: ...
def override_tuning(tuning: tuple[int, int, int] | None) -> None: ...
def cache_summary() -> tuple[Path | None, list[int], int]: ...
def clear_cache() -> None: ...

@final
class Parameter:
    def __init__(self, label: str, name: str, description: object, /) -> None: ...
    def pack(self, value: object) -> tuple[bytearray, dict[str, object]]: ...

def compile(  # noqa: A001
    source: bytes,
    options: Sequence[str],
    file: str,
    headers: dict[str, str],
    instantiations: Sequence[str],
    /,
) -> tuple[bytes, bytes, list[str]]: ...
def common_options(architecture: int, /) -> list[str]: ...
def compiler_key() -> str: ...
def current_architecture() -> int: ...
def demangle(symbol: str, /) -> str: ...
def cache_find(key: str, /) -> bytes | None: ...
def cache_store(key: str, value: bytes, /) -> None: ...

@final
class Code:
    def __init__(self, image: bytes, /) -> None: ...
    def read(self, symbol: str, device: int | None) -> bytearray: ...
    def write(self, symbol: str, data: bytearray, device: int | None) -> None: ...
    def inherit(self, older: Code, variables: Sequence[tuple[str, str]], /) -> None: ...

@final
class Launch:
    def __call__(self, *arguments: object) -> None: ...

@final
class Kernel:
    def __init__(
        self,
        name: str,
        signature: str,
        parameters: Sequence[Parameter],
        code: Code,
        symbol: str,
        /,
    ) -> None: ...
    @property
    def signature(self) -> str: ...
    def __getitem__(self, shape: tuple[object, ...], /) -> Launch: ...
    def forall(self, count: int, stream: object = None, shared_bytes: int = 0) -> Launch: ...
    def _move_to(self, code: Code, symbol: str, /) -> None: ...

@final
class HostFunction:
    def __init__(
        self, name: str, signature: str, describe: Callable[[int], object], usual: int, /
    ) -> None: ...
    @property
    def signature(self) -> str: ...
    def __call__(self, *values: object, stream: object = None) -> Any: ...

_Value: TypeAlias = tuple[int, int, np.dtype[Any]]

MOST_OPERANDS: Final[int]
MOST_NUMBERS: Final[int]
LONGEST_SIDE: Final[int]

@final
class Gufunc:
    def __init__(
        self,
        name: str,
        signature: str,
        operands: Sequence[_Value],
        precision: np.dtype[Any],
        source: str,
        steps: Sequence[tuple[Operation | None, int, Sequence[_Value], Sequence[_Value]]],
        most_values: int,
        host: object,
        /,
    ) -> None: ...
    def plan_for_gpu(self, architecture: int, shared_bytes: int, /) -> tuple[str, int, int]: ...

@final
class OpenGufunc:
    def __init__(self, name: str, signature: str, /) -> None: ...
    def __call__(
        self,
        specialise: Callable[[tuple[_Value, ...]], Gufunc],
        inputs: tuple[Any, ...],
        numbers: Sequence[float],
        out: object,
        raising: int,
        info: object,
        axes: object,
        stream: object,
        /,
    ) -> Any: ...

def sort(
    inputs: tuple[Any, ...],
    indices: bool,
    axis: int | None,
    descending: bool,
    out: object,
    stream: object,
) -> Any: ...
