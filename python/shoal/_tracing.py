"""Lets `shoal.fuse` see the calls of shoal's functions that a function makes while it is traced."""

from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar, cast

Parameters = ParamSpec("Parameters")
Result = TypeVar("Result")

under_way: set[object] = set()
"""The traces of all threads."""


def traceable(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
    """Mark a function that has a rule in `shoal._fuse.rules`."""

    @wraps(function)
    def dispatch(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
        if not under_way:
            return function(*arguments, **keywords)
        from shoal._fuse.calls import intercept

        return cast("Result", intercept(function, arguments, keywords))

    return dispatch
