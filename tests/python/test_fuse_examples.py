"""The examples of fused functions run and check themselves, and suit a GPU's registers."""

import runpy
from pathlib import Path

import numpy as np
import pytest
from support.fusion import compile_for_gpu
from support.machine import run_python

import shoal

pytestmark = pytest.mark.compiler

EXAMPLES = Path(__file__).parents[2] / "examples" / "fused"

each_example = pytest.mark.parametrize("name", ["kalman", "neo_hookean", "corotated", "mmse"])


def load(name):
    found = runpy.run_path(EXAMPLES / f"{name}.py")
    (function,) = (x for x in found.values() if isinstance(x, shoal.Fused))
    return function, found["make_inputs"](5)


@each_example
def test_without_a_gpu(name):
    assert "on the CPU" in run_python(EXAMPLES / f"{name}.py", CUDA_VISIBLE_DEVICES="")


@pytest.mark.gpu
@each_example
def test_on_a_gpu(name):
    assert "on the GPU" in run_python(EXAMPLES / f"{name}.py")


@each_example
def test_nothing_spills(name):
    assert compile_for_gpu(*load(name))[1] == 0


@pytest.mark.parametrize(("n", "dtype"), [(6, "float64"), (12, "float32"), (32, "float32")])
def test_a_larger_state_gets_a_team_and_does_not_spill(n, dtype):
    function, inputs = load("kalman")
    sizes = {5: 5, 6: n, 3: n // 2}
    larger = [np.zeros([sizes[side] for side in x.shape], dtype) for x in inputs]
    team, _ = compile_for_gpu(function, larger)
    assert team > 1
    # Left to itself, the compiler may spill a word to fit more warps, which is faster.
    assert compile_for_gpu(function, larger, tuning=(team, 64, 255)) == (team, 0)
