"""Loads NVRTC from wherever Python users have it: NVIDIA's wheels, conda or a toolkit."""

from contextlib import suppress

from cuda import pathfinder


def load() -> None:
    """Load NVRTC into the process if it can be found. The caller reports its absence."""
    with suppress(pathfinder.DynamicLibNotFoundError):
        pathfinder.load_nvidia_dynamic_lib("nvrtc")
