"""The fixtures that run one test on every back end and with every array library."""

import os
import tempfile

import numpy as np
import pytest
from support import backends, libraries, matrices
from support.machine import need, need_gpu

import shoal


def pytest_configure(config):
    os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
    if "SHOAL_CACHE_DIR" not in os.environ:  # parallel workers inherit it, and so share kernels
        directory = tempfile.TemporaryDirectory(prefix="shoal-tests-")
        config.add_cleanup(directory.cleanup)
        os.environ["SHOAL_CACHE_DIR"] = directory.name


def pytest_runtest_setup(item):
    if item.get_closest_marker("gpu"):
        need_gpu()


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def a(rng):
    """A host batch for tests that are not about numbers, so that they share one GPU kernel."""
    return matrices.well_conditioned(rng, (37,), 3, "float32")


@pytest.fixture
def cupy():
    return need("cupy", for_gpu=True)


@pytest.fixture(params=["host", pytest.param("gpu", marks=pytest.mark.gpu)])
def backend(request):
    return backends.Host() if request.param == "host" else backends.Gpu()


@pytest.fixture
def library(request):
    """An array library, chosen with `support.libraries.with_libraries`."""
    return libraries.load(request.param)


@pytest.fixture
def restore_threads():
    before = shoal.get_num_threads()
    yield
    shoal.set_num_threads(before)
