"""Notices when anything that a function may read, besides its arguments, has changed."""

import dis
import functools
import operator
import sys
from collections.abc import Callable, Iterator, Mapping
from types import (
    BuiltinFunctionType,
    CellType,
    CodeType,
    FunctionType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

import numpy as np

_ABSENT = object()
_IMMUTABLE = {bool, int, float, complex, str, bytes, range, type(None), type(...), object}
_NUMPYS_IMMUTABLE = (np.number, np.bool, np.dtype, np.ufunc, type(np.sum))
_UNCHANGING_PACKAGES = {"builtins", "cmath", "math", "numpy", "shoal"}
_READ_UNNAMED_THINGS = {
    *("__dict__", "eval", "getattr", "globals", "hasattr", "vars"),
    *("asdict", "astuple", "attrgetter"),
}
_PARTS: dict[type, tuple[str, ...]] = {
    BuiltinFunctionType: ("__self__",),
    MethodType: ("__self__", "__func__"),
    classmethod: ("__func__",),
    functools.cached_property: ("func",),
    functools.partial: ("func", "args", "keywords"),
    property: ("fget",),
    slice: ("start", "stop", "step"),
    staticmethod: ("__func__",),
}
_IMMUTABLE_TYPE = 1 << 8  # Py_TPFLAGS_IMMUTABLETYPE

_MOST_WORK = 2000
"""About as many comparisons as take the time of tracing a function."""
_BYTES_PER_COMPARISON = 256


class Watch:
    """Follows a function's closure and globals, and the attributes that its code could name.

    If it meets too much, or something that it cannot see into, it `is_blind` and always suspects.
    """

    def __init__(self, function: Callable[..., Any]) -> None:
        self._reads: list[Callable[[], object]] = []
        self._values: list[object] = []
        self._checks: list[Callable[[], bool]] = []
        self._work = 0

        self._seen: dict[int, object] = {}
        self._names = {"__getattr__", "__wrapped__"}
        self._owners: list[tuple[object, set[str]]] = []
        self._pending: list[object] = [function]
        while self._pending and self._work <= _MOST_WORK:
            self._visit(self._pending.pop())
            if not self._pending:
                self._follow_attributes()
        self.is_blind = self._work > _MOST_WORK or bool(self._names & _READ_UNNAMED_THINGS)

    def is_unchanged(self) -> bool:
        return (
            not self.is_blind
            and all(map(operator.is_, map(operator.call, self._reads), self._values))
            and all(map(operator.call, self._checks))
        )

    def _follow(self, read: Callable[..., object], *arguments: object) -> None:
        self._reads.append(functools.partial(read, *arguments))
        self._values.append(read(*arguments))
        self._pending.append(self._values[-1])
        self._work += 1

    def _visit(self, value: Any) -> None:
        kind = type(value)
        if kind in _IMMUTABLE or isinstance(value, _NUMPYS_IMMUTABLE) or id(value) in self._seen:
            return
        self._seen[id(value)] = value
        if kind is FunctionType:
            self._visit_function(value)
        elif kind in _PARTS:
            self._pending += (getattr(value, name) for name in _PARTS[kind])
        elif kind is np.ndarray and not value.dtype.hasobject:
            self._work += 1 + value.nbytes // _BYTES_PER_COMPARISON
            if self._work <= _MOST_WORK:
                before = _snapshot(value)
                self._checks.append(lambda: _snapshot(value) == before)
        elif isinstance(value, ModuleType | type):
            self._visit_namespace(value)
        else:
            self._visit_object(value)

    def _visit_function(self, function: FunctionType) -> None:
        if _is_unchanging(function.__module__):
            return
        self._owners.append((function, set()))
        for name in ("__code__", "__defaults__", "__kwdefaults__"):
            self._follow(getattr, function, name)
        for cell in function.__closure__ or ():
            self._follow(_contents, cell)
        for instruction in _instructions(function.__code__):
            if instruction.opname == "LOAD_GLOBAL":
                self._follow(function.__globals__.get, instruction.argval, _ABSENT)
            elif instruction.opname == "IMPORT_NAME":
                self._follow(sys.modules.get, instruction.argval.partition(".")[0])
                self._follow(sys.modules.get, instruction.argval)
                self._work += 0 if instruction.argval in sys.modules else _MOST_WORK
            if instruction.opcode in dis.hasname:
                self._names.add(instruction.argval)

    def _visit_namespace(self, owner: ModuleType | type) -> None:
        if isinstance(owner, ModuleType):
            if not _is_unchanging(owner.__name__):
                self._owners.append((owner, set()))
        elif not _is_native(owner) and not _is_unchanging(owner.__module__):
            self._owners.append((owner, set()))
            self._pending += owner.__bases__
            # An operator calls its method without naming it.
            self._names |= {
                name
                for name, member in vars(owner).items()
                if name.startswith("__") and isinstance(member, FunctionType)
            }

    def _visit_object(self, value: Any) -> None:
        """Only what Python code has put in an object can be seen."""
        if isinstance(value, CodeType | MemberDescriptorType):
            return
        native = next(filter(_is_native, type(value).__mro__))
        if native in (tuple, frozenset, list, set, dict):
            self._work += len(value)
            if self._work <= _MOST_WORK:
                items = _items(value)
                self._pending += items
                self._checks.append(lambda: _are_the_same(_items(value), items))
        elif native not in (*_IMMUTABLE, SimpleNamespace):
            self._work += _MOST_WORK
        if type(value) is not native or native is SimpleNamespace:
            self._owners.append((value, set()))
            self._pending.append(type(value))

    def _follow_attributes(self) -> None:
        """Any code that has been seen might be given any object that has."""
        for owner, followed in self._owners:
            own: Mapping[str, object] = getattr(owner, "__dict__", {})
            for name in self._names - followed:
                inherited = _inherited(type(owner), name)
                if isinstance(inherited, MemberDescriptorType) and not name.startswith("__"):
                    self._follow(getattr, owner, name, _ABSENT)
                elif name in own or (inherited is not _ABSENT and not name.startswith("__")):
                    self._follow(own.get, name, _ABSENT)
            followed |= self._names


def _is_unchanging(module: str | None) -> bool:
    return (module or "").partition(".")[0] in _UNCHANGING_PACKAGES


def _is_native(kind: type) -> bool:
    """Whether a class is written in C."""
    is_immutable = bool(kind.__flags__ & _IMMUTABLE_TYPE)
    return is_immutable or isinstance(vars(kind).get("__new__"), BuiltinFunctionType)


def _inherited(kind: type, name: str) -> object:
    return next((vars(x)[name] for x in kind.__mro__ if name in vars(x)), _ABSENT)


def _items(container: Any) -> list[object]:
    return [*container, *container.values()] if isinstance(container, dict) else [*container]


def _are_the_same(items: list[object], others: list[object]) -> bool:
    return len(items) == len(others) and all(map(operator.is_, items, others))


def _snapshot(array: Any) -> object:
    return array.shape, array.dtype, array.tobytes()


def _contents(cell: CellType) -> object:
    try:
        return cell.cell_contents
    except ValueError:
        return _ABSENT


def _instructions(code: CodeType) -> Iterator[dis.Instruction]:
    yield from dis.get_instructions(code)
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _instructions(constant)
