"""Makes `torch.compile` compile again when a value that a fused function reads has changed.

It cannot see those values. But it does check, before each run, any attribute of a module that the
traced code read, and this module works its attributes out afresh each time.
"""

from shoal._frameworks.gufuncs import count_changes
from shoal._fuse.batched import LIVING


def __getattr__(name: str) -> int:
    if name not in LIVING:
        raise AttributeError(name)
    return count_changes(LIVING[name])
