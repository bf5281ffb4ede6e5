"""Every example runs, and checks its own result."""

from pathlib import Path

import pytest
from support.machine import need_installed, run_python

EXAMPLES = Path(__file__).parents[2] / "examples"
NEEDS = {path.name: path.stem.removeprefix("with_") for path in sorted(EXAMPLES.glob("with_*.py"))}
NEEDS |= dict.fromkeys(["demo.py", "separate_matrices.py"], "numpy")


@pytest.mark.gpu
@pytest.mark.parametrize("name", NEEDS)
def test_on_a_gpu(name):
    need_installed(NEEDS[name], for_gpu=True)
    assert "on the GPU" in run_python(EXAMPLES / name)


@pytest.mark.parametrize(
    "name", ["demo.py", "separate_matrices.py", "with_jax.py", "with_torch.py"]
)
def test_without_a_gpu(name):
    need_installed(NEEDS[name], for_gpu=False)
    output = run_python(EXAMPLES / name, CUDA_VISIBLE_DEVICES="", JAX_PLATFORMS="cpu")
    assert "on the CPU" in output


@pytest.mark.compiler
@pytest.mark.parametrize("name", ["point_cloud_normals.py", "rigid_alignment.py"])
def test_the_decompositions(name):
    assert "100,000" in run_python(EXAMPLES / name)
