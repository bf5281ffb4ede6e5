"""The Python code in the manual runs."""

import re
from pathlib import Path

import pytest
from support.machine import need_installed

ROOT = Path(__file__).parents[2]


@pytest.mark.parametrize(
    "page",
    [
        "README.md",
        "docs/python.md",
        "docs/decompositions.md",
        "docs/arrays.md",
        "docs/products.md",
        "docs/batches.md",
        pytest.param("docs/fusion.md", marks=pytest.mark.compiler),
    ],
)
def test_the_code_on_a_page_runs(page):
    blocks = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.DOTALL)
    assert blocks
    exec("\n".join(blocks), {})


@pytest.mark.compiler
def test_the_code_for_frameworks_runs():
    for package in ("torch", "jax", "dask", "xarray"):
        need_installed(package, for_gpu=False)
    test_the_code_on_a_page_runs("docs/frameworks.md")
