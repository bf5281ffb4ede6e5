"""Calls on arrays that are traced, need a gradient or are lazy.

Nothing imports this package until there is such a call, and each framework's modules are imported
only for its own arrays.
"""

from importlib import import_module
from typing import Any

from shoal._frameworks.framework import Framework
from shoal._libraries import library_of

_BY_TYPES: dict[tuple[type, ...], Framework] = {}


def framework_of(*arrays: Any) -> Framework:
    """Return the framework of those of the arrays that have one."""
    types = tuple(map(type, arrays))
    return _BY_TYPES.get(types) or _BY_TYPES.setdefault(types, _import_framework(arrays))


def _import_framework(arrays: tuple[Any, ...]) -> Framework:
    names = {library_of(array).framework for array in arrays} - {None}
    if len(names) > 1:
        raise TypeError(
            f"shoal: one call cannot be part of both {' and '.join(sorted(map(str, names)))}. "
            "Convert its arrays to one of them."
        )
    framework: Framework = import_module(f"{__name__}.{names.pop()}").FRAMEWORK
    return framework
