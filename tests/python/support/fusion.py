"""Fused functions' expected results, and their GPU kernels where there is no GPU."""

import ctypes
import re
from pathlib import Path

import numpy as np

import shoal
from shoal import _core
from shoal._host import compilers
from support.matrices import widen

ROOT = Path(__file__).parents[3]
SHARED_BYTES = {75: 64 * 1024, 90: 227 * 1024, 120: 99 * 1024}


def listed(results):
    return list(results) if isinstance(results, tuple) else [results]


def noise(rng, shape, dtype):
    """Entries of about size 1."""
    values = rng.uniform(-1, 1, shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * rng.uniform(-1, 1, shape)
    return values.astype(dtype)


def one_by_one(function, inputs):
    """Run a function of one matrix on each of a batch, untraced and in double precision."""
    with np.errstate(invalid="ignore"):
        each = [
            listed(function(*(widen(x[i, ...]) for x in inputs))) for i in range(len(inputs[0]))
        ]
    return [np.array(results) for results in zip(*each, strict=True)]


def fuse_for(function, inputs):
    """Fuse a function with the signature that fits these batches."""

    def shapes(arrays):
        return ",".join(f"({','.join(map(str, x.shape[1:]))})" for x in arrays)

    outputs = one_by_one(function, [x[:1] for x in inputs])
    return shoal.fuse(f"{shapes(inputs)}->{shapes(outputs)}")(function)


def assert_agree(actual, expected, dtype):
    """Compare results that were computed in `dtype`, and are well conditioned."""
    for number, (x, y) in enumerate(zip(actual, expected, strict=True)):
        assert x.shape == y.shape, f"result {number}"
        assert (x.dtype.kind == "c") == (y.dtype.kind == "c"), f"result {number}"
        size = np.abs(y[np.isfinite(y)].astype(complex)).max(initial=1)
        tolerance = 200 * np.finfo(dtype).eps * size
        np.testing.assert_allclose(x, y, rtol=0, atol=tolerance, err_msg=f"result {number}")


def plan_for_gpu(function, inputs, architecture=90, tuning=None):
    """Return the kernel's source, and the bytes of a workspace and of its rows."""
    numbers = function._numbers_among(inputs)
    arrays = tuple(
        (*(*x.shape[x.ndim - len(operand.extents) :], 1, 1)[:2], x.dtype)
        for x, operand in zip(inputs, function._signature.inputs, strict=True)
        if isinstance(x, np.ndarray)
    )
    _core.override_tuning(tuning)
    try:
        kernel = function._find_kernel(numbers, arrays)
        return kernel.plan_for_gpu(architecture, SHARED_BYTES[architecture])
    finally:
        _core.override_tuning(None)


def compile_for_gpu(function, inputs, architecture=90, **options):
    """Return the size of the team, and the bytes of the stack, which holds any spills."""
    source, _, _ = plan_for_gpu(function, inputs, architecture, **options)
    flags = [*_core.common_options(architecture), "--ptxas-options=-v"]
    image, log, _ = _core.compile(source.encode(), flags, "kernel.cu", {}, [])
    assert image, log.decode()
    assert b"warning" not in log, log.decode()
    return _team_size(source), sum(map(int, re.findall(rb"(\d+) bytes stack frame", log)))


def _team_size(source):
    return int(re.search(r"team_size = (\d+)", source)[1])


def run_on_host_team(function, inputs, team_size, folder):
    """Run a GPU's code for one matrix on threads. A team of 0 has its matrices in memory."""
    source, *workspace = plan_for_gpu(function, inputs, tuning=(team_size, 64, 0))
    operation = source[
        source.index("namespace shoal::fused") : source.index("using namespace shoal;")
    ]
    size = _team_size(source)
    ports = re.findall(r"Element = (.*);\n.*Fixed<(\d+)>;\n.*Fixed<(\d+)>", source)
    views = ", ".join(f"test::dense<{', '.join(x)}>(operands[{i}])" for i, x in enumerate(ports))
    operation = re.sub(r"kernel::Threads<.*>", f"test::HostThreads<{size}>", operation)
    (folder / "team.cpp").write_text(f"""
        #include "fused_team.hpp"
        {operation}
        using namespace shoal;
        extern "C" [[gnu::visibility("default")]] int run(void** operands) {{
          return test::run_on_team<op::Gufunc, {size}>({workspace[0]}, {workspace[1]}, {views});
        }}""")
    includes = [f"-I{ROOT / x}" for x in ("include", "src", "tests/cpp", "tests/python/host")]
    options = ["-std=c++20", "-shared", "-fPIC", "-pthread", "-fvisibility=hidden", "-o", "team.so"]
    compilers.run([compilers.find_cxx(), "team.cpp", *includes, *options], folder)

    outputs = [np.zeros_like(x, order="C") for x in listed(function.unfused(*inputs, check=False))]
    arrays = [*map(np.ascontiguousarray, inputs), *outputs]
    addresses = (ctypes.c_void_p * len(arrays))(*(x.ctypes.data for x in arrays))
    return ctypes.CDLL(folder / "team.so").run(addresses), outputs
