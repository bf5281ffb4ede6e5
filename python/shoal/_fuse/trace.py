"""The run of a user's function that is being recorded, and errors that point into it."""

import dis
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from types import CodeType, FrameType
from typing import NoReturn

from shoal._fuse.form import DType

_CURRENT: ContextVar["Trace | None"] = ContextVar("trace", default=None)
_OF_OBJECTS = "np.array makes traced values an array of objects. Use np.stack or np.block instead."

under_way: set["Trace"] = set()
"""Those of all threads. Unlike a context variable, this is no obstacle to `torch.compile`."""


@dataclass(eq=False)
class Trace:
    function: str
    code: CodeType | None
    precision: DType

    frame: FrameType | None = None
    """The function's own, once it has done anything. It outlives the call, with its variables."""

    @contextmanager
    def recording(self) -> Iterator[None]:
        token = _CURRENT.set(self)
        under_way.add(self)
        try:
            yield
        except (TypeError, ValueError) as error:
            cause = error.__cause__
            if cause is not None and str(cause).startswith(f"shoal.{self.function}:"):
                raise cause.with_traceback(error.__traceback__) from None  # NumPy has reworded it
            if re.search(r"dtype\('O'\)|\bobject arrays|\bis object\b", str(error), re.IGNORECASE):
                error.add_note(_OF_OBJECTS)
            raise
        finally:
            under_way.remove(self)
            _CURRENT.reset(token)


def current() -> Trace:
    if (trace := _CURRENT.get()) is None:
        raise TypeError("shoal.fuse: a traced value was used after its function had returned")
    if trace.frame is None:
        trace.frame = next((x for x in _callers() if x.f_code is trace.code), None)
    return trace


def refuse(problem: str, error: type[Exception] = TypeError, returned: bool = False) -> NoReturn:
    """Raise an error that names the user's line, or if the function has `returned`, its last."""
    trace = current()
    frame = trace.frame if returned else next(filter(_is_users, _callers()), None)
    if code := frame.f_code if frame else trace.code:
        line = frame.f_lineno if frame else code.co_firstlineno
        problem += f' (File "{code.co_filename}", line {line})'
    raise error(f"shoal.{trace.function}: {problem}") from None


def is_augmented_assignment() -> bool:
    """Whether the user's line is at an operator such as `+=`, and not at a call with `out=`."""
    frame = next(filter(_is_users, _callers()))
    return dis.opname[frame.f_code.co_code[frame.f_lasti]] == "BINARY_OP"


def _callers() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe(1)
    while frame is not None:
        yield frame
        frame = frame.f_back


def _is_users(frame: FrameType) -> bool:
    return str(frame.f_globals.get("__name__")).partition(".")[0] not in ("shoal", "numpy")
