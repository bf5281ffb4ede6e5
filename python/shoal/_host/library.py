"""A source's build for one target, loaded into the process."""

import ctypes
from dataclasses import dataclass
from typing import ClassVar

from shoal._host import compilers
from shoal._host.build import ENTRIES, Built, build
from shoal._host.functions import Function
from shoal._host.source import HostSource


@dataclass(frozen=True)
class Library:
    log: str
    uses_stream: bool

    entries: dict[Function, int]
    """The address of each function's trampoline, or 0 if Python cannot call it."""

    _loaded: ClassVar[dict[str, "Library"]] = {}
    """None is ever unloaded, since a stream or a graph may be using its kernels."""

    @classmethod
    def of(cls, source: HostSource) -> "Library":
        key = source.key()
        if key in cls._loaded:
            return cls._loaded[key]
        library = cls._load(source.cached("library", lambda: build(source)))
        if key is not None and key == source.key():
            return cls._loaded.setdefault(key, library)
        return library

    @classmethod
    def _load(cls, built: Built) -> "Library":
        found = built.contents.functions
        table = (ctypes.c_size_t * len(found)).in_dll(compilers.load(built.image), ENTRIES)
        return cls(built.log, built.contents.uses_stream, dict(zip(found, table, strict=True)))
