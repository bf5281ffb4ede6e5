"""`shoal.gufunc` and `shoal.fuse`: a user's own function of one matrix, run as one kernel."""

from shoal._fuse.batched import Gufunc
from shoal._fuse.fused import Fused, fuse
from shoal._fuse.written import gufunc

__all__ = ["Fused", "Gufunc", "fuse", "gufunc"]
