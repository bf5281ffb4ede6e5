"""A fused function computes what its Python does, however it is run."""

import numpy as np
import pytest
from support import catalogue
from support.catalogue import arithmetic, factors, fits, real_entries, shapes, spectra, systems
from support.fusion import assert_agree, compile_for_gpu, fuse_for, one_by_one, run_on_host_team
from support.machine import need

SMALL, COMPLEX, LARGE = ("float32", 3, 2), ("complex128", 4, 5), ("float64", 11, 9)
CASES = [
    *((function, size) for function in catalogue.EVERYTHING for size in (SMALL, LARGE)),
    *((function, COMPLEX) for function in catalogue.FOR_ANY_TYPE),
]

# Each takes seconds to compile for a CPU, so only a GPU gets them all.
FOR_THE_HOST = [
    (arithmetic, COMPLEX),
    (shapes, LARGE),
    (systems, SMALL),
    (factors, SMALL),
    (fits, LARGE),
]

each_case = pytest.mark.parametrize(("function", "size"), CASES)


def prepare(rng, function, size, count=37):
    dtype, n, m = size
    inputs = catalogue.make_inputs(rng, count, n, m, dtype)
    return fuse_for(function, inputs), inputs, one_by_one(function, inputs)


@pytest.mark.parametrize(
    ("backend", "function", "size"),
    [
        ("host", real_entries, SMALL),
        *(pytest.param("host", *case, marks=pytest.mark.compiler) for case in FOR_THE_HOST),
        *(pytest.param("gpu", *case, marks=pytest.mark.gpu) for case in CASES),
        pytest.param("gpu", fits, ("float32", 70, 33), marks=pytest.mark.gpu),
    ],
    indirect=["backend"],
)
def test_as_one_kernel(backend, rng, function, size):
    fused, inputs, expected = prepare(rng, function, size)
    assert_agree([backend.get(x) for x in fused(*map(backend.put, inputs))], expected, size[0])


@pytest.mark.compiler
@each_case
def test_without_a_compiler(monkeypatch, rng, function, size):
    monkeypatch.setenv("CXX", "no-such-compiler")
    dtype, n, m = size
    fused, inputs, expected = prepare(rng, function, (dtype, n + 1, m))  # which has no kernel yet
    assert_agree(fused(*inputs), expected, dtype)


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("library", "function", "size"),
    [
        *((library, *case) for library in ("numpy", "torch") for case in CASES),
        *(("jax.numpy", function, SMALL) for function in (real_entries, shapes, fits)),
        *(pytest.param("cupy", *case, marks=pytest.mark.gpu) for case in CASES if case[1] != LARGE),
    ],
)
def test_unfused(library, rng, function, size):
    xp = need(library, for_gpu=library == "cupy")
    fused, inputs, expected = prepare(rng, function, size)
    arrays = [xp.asarray(x) for x in inputs]
    results = fused.unfused(*arrays)
    assert {type(x) for x in results} == {type(arrays[0])}
    assert_agree([np.array(x.tolist()) for x in results], expected, size[0])


@pytest.mark.compiler
@pytest.mark.parametrize(
    ("function", "team_size"),
    [(real_entries, 4), (arithmetic, 8), (spectra, 4), (shapes, 0), (systems, 0)],
)
def test_on_a_team_of_host_threads(tmp_path, rng, function, team_size):
    fused, inputs, expected = prepare(rng, function, LARGE, count=1)
    status, results = run_on_host_team(fused, inputs, team_size, tmp_path)
    assert status == 0
    assert_agree(results, expected, LARGE[0])


@pytest.mark.compiler
def test_the_functions_of_entries_compile_for_a_gpu(rng):
    fused, inputs, _ = prepare(rng, real_entries, SMALL, count=1)
    _, stack = compile_for_gpu(fused, inputs)
    assert stack <= 32  # which CUDA's sine takes, for huge angles
