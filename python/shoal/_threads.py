"""How many threads the CPU back end uses."""

import operator

from shoal import _core


def set_num_threads(count: int) -> None:
    """Let each call on host arrays use up to `count` threads. Results do not depend on it."""
    _core.set_num_threads(max(-(2**31), min(operator.index(count), 2**31 - 1)))


def get_num_threads() -> int:
    """Return the limit: by default `SHOAL_NUM_THREADS`, or the cores this process may use."""
    return _core.get_num_threads()
