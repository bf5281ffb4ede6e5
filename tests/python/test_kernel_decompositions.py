"""The decompositions inside users' kernels give what the batched calls do on the CPU."""

from pathlib import Path

import numpy as np
import pytest
from support.checks import assert_close
from support.matrices import separated, separated_definite

import shoal

pytestmark = pytest.mark.compiler

SOURCE = Path(__file__).with_name("kernels") / "decompositions.cu"
COUNT = 64


def check(rng, name, dtype, m, n, members, *sizes):
    a, h = separated(rng, (COUNT,), m, dtype, n), separated_definite(rng, (COUNT,), n, dtype)
    expected = [*shoal.qr(a), *shoal.svd(a, False), shoal.svdvals(a), *shoal.polar(a)]
    expected += [shoal.pinv(a), shoal.lstsq(a, a[..., :1]).x]
    if m == n or not sizes:
        expected += [*shoal.eigh(h), shoal.eigvalsh(h), shoal.eigvalsh(h, b=h)]
        expected += [shoal.funmh(h, "log"), shoal.expm(h), h]
    flat = np.concatenate([x.reshape(COUNT, -1) for x in expected], axis=1)
    out = shoal.to_device(np.zeros((COUNT, flat.shape[1] + n * n + 2 * n), dtype))
    kernel = shoal.compile(SOURCE)[name]
    kernel[members, 64](*map(shoal.to_device, (a, h)), out, out.shape[1], *sizes)
    assert_close(out.get()[:, : flat.shape[1]], flat)


def test_they_compile_without_a_warning():
    source = """#include "decompositions.cu"
        template __global__ void by_thread<float, 2, 2>(float const*, float const*, float*, int);
        template __global__ void by_team<shoal::Scratch<float, 2>, 2>(
            float const*, float const*, float*, int, int, int);"""
    assert shoal.compile(source, [], [SOURCE.parent], "sm_75").compiler_log == ""


def test_a_scratch_that_is_too_small_does_not_compile():
    source = """#include <shoal/team.hpp>
        __global__ void f(float* a) {
          __shared__ shoal::ScratchUpTo<float, 8> scratch;
          shoal::expm(shoal::this_warp(), 8, a, a, scratch);
        }"""
    with pytest.raises(shoal.CompileError, match="raise its fourth argument"):
        shoal.compile(source)


@pytest.mark.gpu
@pytest.mark.parametrize(("number", "m", "n"), [("float", 3, 3), ("double", 4, 2)])
def test_one_thread(rng, number, m, n):
    check(rng, f"by_thread<{number}, {m}, {n}>", np.dtype(number[0]), m, n, 1)


@pytest.mark.gpu
@pytest.mark.parametrize(
    ("dtype", "scratch", "threads", "m", "n"),
    [
        pytest.param("float32", "Scratch<float, 5>", 4, 5, 5, marks=pytest.mark.sanitize),
        ("float64", "Scratch<double, 4>", 0, 4, 4),
        ("float32", "ScratchUpTo<float, 12, 16, 5>", 16, 11, 6),
        ("float32", "ScratchUpTo<float, 9, 64, 5>", 64, 9, 9),
    ],
)
def test_a_team(rng, dtype, scratch, threads, m, n):
    check(rng, f"by_team<shoal::{scratch}, {threads}>", dtype, m, n, threads or 64, m, n)
