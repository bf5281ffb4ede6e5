"""A C++ body becomes a function of batches that takes what the built-in ones do."""

import pickle

import numpy as np
import pytest
from support import matrices
from support.backends import with_sizes
from support.checks import assert_close, assert_same_bits
from support.fusion import compile_for_gpu, noise
from support.machine import need, run_script

import shoal

pytestmark = pytest.mark.compiler

ARGUMENTS = "(n,n) j, () s -> (n,n)", "return inv(j * transpose(j)) * s;"
precision = shoal.gufunc(*ARGUMENTS)

tour = shoal.gufunc(
    "(n,n) a, (3) u, real () t -> (n,n), real (), (2,2), (3)",
    """
    auto x = a;  // Newton and Schulz would iterate so
    for (int i = 0; i < n - 1; ++i) x = 0.5 * (x + adjoint(x) * t);
    x += eye<n>() * trace(a);
    auto const [sign, size] = slogdet(a + 9 * eye<n>());
    auto const turn = matrix<2, 2>(cos(t), -sin(t), sin(t), cos(t));
    return {select(t > 0, x, diag(diagonal(x))), size + norm(u), turn * block<2, 2>(a, 1, 0),
            cross(u, conj(u) + 1) * dot(u, u) / (2 + a(0, 1)) + u[2]};
    """,
)


def expected_precision(j, s):
    return (np.linalg.inv(j @ j.mT) * np.asarray(s)[..., None, None]).astype(j.dtype)


@pytest.fixture
def s(rng):
    return rng.uniform(1, 2, 37).astype("float32")


@with_sizes(
    host=[("float32", 3), ("float32", 20)],
    gpu=[("float32", 3), ("float32", 20), ("float64", 48), ("float64", 256)],
)
def test_the_batches_broadcast(backend, rng, dtype, n):
    j = matrices.well_conditioned(rng, (5, 1), n, dtype)
    s = rng.uniform(1, 2, 7).astype(dtype)
    assert_close(backend.get(precision(backend.put(j), backend.put(s))), expected_precision(j, s))


def test_a_python_number_keeps_the_arrays_precision(backend, a):
    for s in (2.5, 3, np.float64(0.5)):
        assert_close(backend.get(precision(backend.put(a), s)), expected_precision(a, s))


def test_out_may_be_an_input_or_overlap_one(backend, a, s):
    expected = expected_precision(a, s)
    held = backend.put(a)
    assert precision(held, backend.put(s), out=held) is held
    assert_close(backend.get(held), expected)
    held = backend.put(a)
    precision(held[:-1], backend.put(s[:-1]), out=held[1:])
    assert_close(backend.get(held[1:]), expected[:-1])


def test_axes_say_where_the_matrices_are(backend, a, s):
    first = backend.put(np.ascontiguousarray(a.transpose(1, 2, 0)))
    result = precision(first, backend.put(s), axes=(0, 1))
    assert_close(backend.get(result).transpose(2, 0, 1), expected_precision(a, s))
    result = precision(first, 2.0, axes=[(0, 1), (), (-2, -1)])
    assert_close(backend.get(result), expected_precision(a, 2))


def test_a_failure_is_one_matrixs_own(backend, a, s):
    whole = backend.get(precision(backend.put(a), backend.put(s)))
    a[17, 1], a[30, 0, 0] = 0, np.nan
    info = backend.put(np.full(37, 7, "int32"))
    with pytest.raises(shoal.LinAlgError, match=r"1 of 37 matrices is singular.*\(17,\)") as caught:
        precision(backend.put(a), backend.put(s), info=info)
    assert caught.value.indices == [(17,)]
    assert {i: x for i, x in enumerate(backend.get(info)) if x} == {17: 2, 30: -1}
    result = backend.get(precision(backend.put(a), backend.put(s), check=False))
    assert np.isnan(result[[17, 30]]).all()
    assert_same_bits(np.delete(result, [17, 30], 0), np.delete(whole, [17, 30], 0))


@pytest.mark.parametrize("count", [0, 1, 33, 70_001])
def test_nothing_is_written_past_the_batch(backend, rng, count):
    j = matrices.well_conditioned(rng, (count,), 3, "float32")
    room = backend.put(np.full((count + 2, 3, 3), 7, "float32"))
    precision(backend.put(j), 1.0, out=room[1:-1])
    assert_close(backend.get(room)[1:-1], expected_precision(j, 1))
    assert (backend.get(room)[[0, -1]] == 7).all()


def test_a_batch_may_hold_several_sizes(backend, rng, s):
    entries = [matrices.well_conditioned(rng, (), n, "float32") for n in (3, 20, 3, 20, 20)]
    results = precision(shoal.Batch([backend.put(x) for x in entries]), backend.put(s[:5]))
    for result, j, factor in zip(results.get(), entries, s, strict=False):
        assert_close(result, expected_precision(j, factor))


def test_results_are_the_callers_kind_of_array(a, s):
    torch = need("torch", for_gpu=False)
    result = precision(torch.from_numpy(a), torch.from_numpy(s))
    assert_close(result.numpy(), expected_precision(a, s))


@pytest.mark.gpu
def test_an_unchecked_call_can_be_captured(cupy, a):
    j, out = cupy.asarray(a), cupy.zeros_like(cupy.asarray(a))
    precision(j, 1.0, out=out)
    stream = cupy.cuda.Stream(non_blocking=True)
    with stream:
        stream.begin_capture()
        precision(j, 3.0, out=out, check=False, stream=stream)
        graph = stream.end_capture()
    graph.launch(stream)
    stream.synchronize()
    assert_close(out.get(), expected_precision(a, 3))


def test_a_body_can_loop_select_and_return_several_results(backend, rng):
    a, u = noise(rng, (37, 3, 3), "complex64"), noise(rng, (37, 3), "complex64")
    t = noise(rng, 37, "float32")
    x, size, turned, crossed = map(backend.get, tour(*map(backend.put, (a, u, t))))

    y, factor = a, t[:, None, None]
    for _ in range(2):
        y = 0.5 * (y + y.conj().mT * factor)
    y = y + np.eye(3, dtype="float32") * np.linalg.trace(a)[:, None, None]
    assert_close(x, np.where((factor > 0) | np.eye(3, dtype=bool), y, 0))
    shifted = a + 9 * np.eye(3, dtype="float32")
    assert_close(size, np.linalg.slogdet(shifted)[1] + np.linalg.norm(u, axis=1))
    turn = np.array([[np.cos(t), -np.sin(t)], [np.sin(t), np.cos(t)]]).transpose(2, 0, 1)
    assert_close(turned, turn @ a[:, 1:, :2])
    scale = np.vecdot(u, u) / (2 + a[:, 0, 1])
    assert_close(crossed, np.cross(u, u.conj() + 1) * scale[:, None] + u[:, 2:])


@pytest.mark.parametrize(("n", "architecture"), [(3, 75), (16, 120)])
def test_a_gpu_keeps_it_in_registers(n, architecture):
    team, stack = compile_for_gpu(precision, [np.zeros((n, n)), 1.0], architecture)
    assert (team > 1, stack) == (n > 3, 0)


def test_a_gpu_gets_a_thread_for_each_row_of_what_is_too_large_for_that():
    assert compile_for_gpu(precision, [np.zeros((200, 200)), 1.0])[0] == 224


def test_it_pickles(a):
    assert_close(pickle.loads(pickle.dumps(precision))(a, 2.0), expected_precision(a, 2))


def test_another_process_finds_the_kernel_on_disk(a):
    precision(a, 2.0)
    output = run_script(f"""
        import numpy as np, shoal, subprocess
        subprocess.run = None
        print(shoal.gufunc(*{ARGUMENTS!r})(np.eye(3, dtype="float32"), 2.0).trace())
    """)
    assert output == "6.0\n"


def test_a_compile_error_shows_the_bodys_line_and_the_cause(backend, a):
    branching = shoal.gufunc(
        "(n,n) a -> (n,n)", "auto d = trace(a);\nif (d > 0) return a;\nreturn -a;"
    )
    with pytest.raises(shoal.CompileError, match=r"write select\(condition") as caught:
        branching(backend.put(a))
    assert ("line 2 of body" if backend.on_gpu else "body:2") in str(caught.value)


def test_without_a_compiler_it_says_what_to_install(monkeypatch, a):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(shoal.CompileError, match="Install g"):
        shoal.gufunc("(n,n) -> (n,n)", "return a * a * a;")(a)


@pytest.mark.parametrize(
    ("signature", "body", "error", "message"),
    [
        ("(n,n)", "return a;", ValueError, "needs one arrow"),
        ("(l,m,n) a -> ()", "return a;", ValueError, r"but one is '\(l,m,n\) a'"),
        ("(n?) a -> ()", "return a;", ValueError, "each operand"),
        ("(0) a -> ()", "return a;", ValueError, "each operand"),
        ("(n) a; -> ()", "return a;", ValueError, "each operand"),
        ("(n) a ->", "return a;", ValueError, "each operand"),
        ("(n) a -> (m)", "return a;", ValueError, "no input says what the extent m is"),
        ("(n) a, (n) a -> (n)", "return a;", ValueError, "different names"),
        (",".join(["()"] * 16) + "->()", "return a;", ValueError, "limited to 16"),
        ("(n) a -> (n)", "-a  // return", ValueError, "must be C.. such as"),
        ("(n) a -> (n)", np.negative, TypeError, "use shoal.fuse"),
        (None, "return a;", TypeError, "needs a signature"),
    ],
)
def test_a_bad_definition_is_refused(signature, body, error, message):
    with pytest.raises(error, match=message):
        shoal.gufunc(signature, body)


@pytest.mark.parametrize(
    ("function", "arguments", "error", "message"),
    [
        (precision, [np.eye(3)], TypeError, r"takes \(j, s\), but got 1 argument$"),
        (
            precision,
            [np.ones((2, 3)), 1],
            ValueError,
            r"j is \(2, 3\), but its matrices must be square",
        ),
        (precision, [np.ones(3), 1], ValueError, "needs at least 2 dimensions"),
        (precision, [np.ones((4, 3, 3)), np.ones(5)], ValueError, "do not broadcast"),
        (precision, [np.eye(257), 1], ValueError, "n is 257, but .* from 1 to 256"),
        (precision, [np.eye(0), 1], ValueError, "n is 0"),
        (precision, [np.eye(3, dtype="float16"), 1], TypeError, "j has half precision"),
        (
            tour,
            [np.eye(3), np.ones(4), 1],
            ValueError,
            r"u must end in axes \(3\), but ends in \(4,\)",
        ),
        (tour, [np.eye(3), np.ones(3), 1j], TypeError, "t must be real"),
        (
            shoal.gufunc("(n)," + ",".join(["()"] * 4) + "->(n)", "return a;"),
            [np.ones(3), 1j, 1j, 1j, 1],
            TypeError,
            "at most 6 arguments can be Python numbers",
        ),
    ],
)
def test_a_bad_call_is_refused(function, arguments, error, message):
    with pytest.raises(error, match=message):
        function(*arguments)
