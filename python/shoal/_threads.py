"""How many threads the CPU back end uses."""

import operator

from shoal import _core


def set_num_threads(count: int) -> None:
    """Let each call on host arrays use up to `count` threads. Results do not depend on it."""
    _core.set_num_threads(max(-(2**31), min(operator.index(count), 2**31 - 1)))


def get_num_threads() -> int:
    """Return the limit.

    By default it is `SHOAL_NUM_THREADS`, or else the cores this process may use, or
    `OMP_NUM_THREADS` if that is fewer.
    """
    return _core.get_num_threads()
