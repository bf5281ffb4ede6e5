"""What tracing refuses, what it writes, and when it is done again. Nothing here is compiled."""

import dataclasses
import functools
import math
import pickle
import sys
import threading
import types

import numpy as np
import pytest
from support.checks import assert_close
from support.machine import run_script

import shoal

pytestmark = pytest.mark.compiler

SQUARE = "(n,n)->(n,n)"
SCALE = 2.0


@pytest.fixture(autouse=True)
def _no_compiler(monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")


@shoal.fuse("(n,n),(m,n),(m,m)->(n,m)")
def gain(p, h, r):
    """The Kalman gain."""
    s = h @ p @ h.T + r
    return shoal.solve(s, h @ p).T


def test_the_source_reads_as_the_function_does():
    gain(np.eye(4), np.eye(2, 4), np.eye(2))
    assert gain.source.splitlines() == [
        "SHOAL_FN Real<4, 2> compute(Real<4, 4> p, Real<2, 4> h, Real<2, 2> r) const {",
        "  auto const t3 = h * p;",
        "  auto const s = t3 * transpose(h) + r;",
        "  auto const t5 = solve(s, t3);",
        "  return transpose(t5);",
        "}",
    ]
    assert (gain.__name__, gain.__doc__) == ("gain", "The Kalman gain.")
    assert gain.signature == "(n,n) p, (m,n) h, (m,m) r -> (n,m) out"


def test_a_variables_name_cannot_clash_with_cpp():
    def clashing(double, errno):
        inv = np.linalg.inv(double)
        σ = inv + errno
        return σ @ σ - (inv - σ)

    assert shoal.fuse("(n,n),()->(n,n)")(clashing).source.splitlines()[1:-1] == [
        "  auto const inv_ = inv(double_);",
        "  auto const t3 = inv_ + errno_;",
        "  return t3 * t3 - (inv_ - t3);",
    ]


def _assigning(a):
    a[0, 0] = 1


def _filling(a):
    np.zeros(3)[0] = a[0, 0]


@pytest.mark.parametrize(
    ("function", "error", "message"),
    [
        (lambda a: a if a[0, 0] > 0 else -a, TypeError, r"Write np\.where"),
        (lambda a: a * max(a[0, 0], 1), TypeError, r"np\.maximum"),
        (lambda a: a * math.sqrt(a[0, 0]), TypeError, r"Write np\.sqrt"),
        (lambda a: a[a > 0], TypeError, "an index cannot depend on the data"),
        (
            lambda a: np.einsum("ij->ji", a),
            TypeError,
            "np.einsum cannot be traced. Write it with @",
        ),
        (lambda a: np.linalg.eig(a), TypeError, "use eigh"),
        (lambda a: np.fft.fft(a), TypeError, r"np.fft cannot be traced.*help\(shoal.fuse\)"),
        (lambda a: np.add.accumulate(a), TypeError, "np.add.accumulate cannot be traced"),
        (lambda a: a.cumsum(), AttributeError, ".cumsum cannot be traced"),
        (lambda a: np.add(a, 1, out=a), TypeError, "'out'"),
        (lambda a: a.sum(initial=1), TypeError, "'initial'"),
        (lambda a: shoal.inv(a, out=a), ValueError, "cannot write to out"),
        (lambda a: shoal.solve(a, a, vector=True), ValueError, "for one matrix"),
        (lambda a: np.sin(1j * a), TypeError, r"sin\(x\) takes real numbers"),
        (lambda a: (1j * a).max(), TypeError, "no order"),
        (lambda a: a & a, TypeError, "take conditions"),
        (lambda a: a + "one", TypeError, "needs numbers"),
        (lambda a: np.linalg.norm(a, 2), TypeError, "svdvals"),
        (lambda a: a @ a[:2], ValueError, r"cannot multiply \(3, 3\) @ \(2, 3\)"),
        (lambda a: a + a[:2], ValueError, r"shapes \(3, 3\) and \(2, 3\) do not broadcast"),
        (lambda a: np.hstack([a, a[:2]]), ValueError, "cannot be joined"),
        (lambda a: a.sum(2), ValueError, "no axis 2"),
        (lambda a: a[None], ValueError, r"cannot have the shape \(1, 3, 3\)"),
        (lambda a: a[:0], ValueError, r"cannot have the shape \(0, 3\)"),
        (lambda a: a[3], IndexError, "index 3 is out of bounds"),
        (lambda a: np.linalg.inv(a[:2]), ValueError, r"inv: a is \(2, 3\), but .* must be square"),
        (lambda a: a[0], ValueError, r"\(n,n\) out, where n = 3, but .* the shape \(3,\)"),
        (lambda a: (a, a), TypeError, "has 1 result, but the function returned 2"),
        (_assigning, TypeError, r"Build the result with np\.stack"),
        (_filling, TypeError, r"build matrices with np\.stack"),
    ],
)
def test_an_error_names_the_users_line_and_the_remedy(a, function, error, message):
    with pytest.raises(error, match=message) as caught:
        shoal.fuse(SQUARE)(function)(a)
    line = function.__code__.co_firstlineno + (function.__name__ != "<lambda>")
    assert str(caught.value).endswith(f'(File "{__file__}", line {line})')


@pytest.mark.parametrize("inv", [np.linalg.inv, shoal.inv])
def test_an_array_of_objects_is_explained(a, inv):
    with pytest.raises(TypeError, match=r"Use np\.stack"):
        shoal.fuse(SQUARE)(lambda a: inv(np.array([*a])))(a)


def test_a_bad_definition_is_refused():
    with pytest.raises(TypeError, match="needs a signature"):
        shoal.fuse(lambda a: a)
    with pytest.raises(TypeError, match="has 1 input, but the function cannot take that many"):
        shoal.fuse(SQUARE)(lambda a, b: a + b)


def test_a_traced_value_cannot_be_kept(a):
    kept = []
    shoal.fuse(SQUARE)(lambda a: kept.append(a) or a)(a)
    with pytest.raises(TypeError, match="after its function had returned"):
        kept[0] + 1
    with pytest.raises(TypeError, match="kept from another call"):
        shoal.fuse(SQUARE)(lambda a: a + kept[0])(a)


def test_it_is_traced_once_for_each_shape_and_type(a):
    seen = []

    @shoal.fuse("(n,n),()->(n,n)")
    def scaled(a, s):
        seen.append((a.shape, a.dtype.name))
        return a * s

    for s in (1.0, 2.0):
        for x in (a, a[:5], a[:, :2, :2], a.astype(float)):
            assert_close(scaled(x, s), x * s)
    assert seen == [((3, 3), "float32"), ((2, 2), "float32"), ((3, 3), "float64")]


def _by_closure():
    scale = 2.0

    def change():
        nonlocal scale
        scale = 3.0

    return lambda a: a * scale, change


def _scale_globally(a):
    return a * SCALE


def _by_a_helpers_global():
    return lambda a: _scale_globally(a), lambda: globals().update(SCALE=3.0)


def _by_array():
    scales = np.full(3, 2.0)
    return lambda a: a * scales, lambda: scales.fill(3)


def _by_large_array():
    scales = np.full(10**6, 2.0)
    return lambda a: a * scales[-1], lambda: scales.fill(3)


def _by_nested_containers():
    settings = {"scales": ([2.0],)}
    return lambda a: a * settings["scales"][0][-1], lambda: settings["scales"][0].append(3.0)


def _by_a_number_at_the_old_ones_address():
    scales = [float("2")]

    def change():
        scales[0] = None
        scales[0] = float("3")

    return lambda a: a * scales[0], change


def _by_attribute(owner):
    owner.scale = 2.0
    return lambda a: a * owner.scale, lambda: setattr(owner, "scale", 3.0)


@dataclasses.dataclass(slots=True)
class Slotted:
    scale: float = 0


def _by_property_of_a_base():
    class Base:
        half = 1.0
        scale = property(lambda self: 2 * self.half)

    class Material(Base):
        def __call__(self, a):
            return a * self.scale

    material = Material()
    return lambda a: material(a), lambda: setattr(Base, "half", 1.5)


def _by_overriding_a_default():
    class Material:
        scale = 2.0

        def stress(self, a):
            return a * self.scale

    material = Material()
    return material.stress, lambda: setattr(material, "scale", 3.0)


def _by_computed_name():
    owner, name = types.SimpleNamespace(unnamed=2.0), "unnamed"
    return lambda a: a * getattr(owner, name), lambda: setattr(owner, name, 3.0)


def _by_default_argument():
    scales = [2.0]
    return lambda a, scales=scales: a * scales[0], lambda: scales.insert(0, 3.0)


def _by_opaque_object():
    data = bytearray([2])
    return lambda a: a * data[0], lambda: data.insert(0, 3)


def _by_opaque_attribute():
    generator = np.random.default_rng(2).bit_generator
    return lambda a: a * generator.seed_seq.n_children_spawned + 2 * a, lambda: generator.spawn(1)


def _by_another_fused_function():
    inner, change = _by_closure()
    fused = shoal.fuse(SQUARE)(inner)
    return lambda a: fused(a), change


@pytest.mark.parametrize(
    "make",
    [
        *(
            value
            for name, value in globals().copy().items()
            if name.startswith("_by_") and name != "_by_attribute"
        ),
        *(
            functools.partial(_by_attribute, x)
            for x in (
                types.ModuleType("config"),
                Slotted(),
                types.SimpleNamespace(),
                threading.local(),
            )
        ),
    ],
)
def test_a_changed_value_is_never_stale(monkeypatch, a, make):
    monkeypatch.setattr(sys.modules[__name__], "SCALE", 2.0)
    function, change = make()
    fused = shoal.fuse(SQUARE)(function)
    assert_close(fused(a), 2 * a)
    assert_close(fused(a[:, :3, :3].astype(float)), 2 * a.astype(float))
    change()
    assert_close(fused(a), 3 * a)
    assert_close(fused.unfused(a), 3 * a)


def test_other_threads_are_not_traced(a):
    results = []

    def meanwhile(x):
        thread = threading.Thread(target=lambda: results.append(shoal.inv(a)))
        thread.start()
        thread.join()
        return x @ shoal.inv(a[0])

    assert_close(shoal.fuse(SQUARE)(meanwhile)(a), a @ np.linalg.inv(a[0]))
    assert_close(results[0], np.linalg.inv(a))


def test_it_pickles(a):
    for _ in range(2):
        assert_close(pickle.loads(pickle.dumps(gain))(a, a, a), gain(a, a, a))


def test_importing_shoal_does_not_import_the_tracer():
    assert run_script("import shoal, sys; print('shoal._fuse' in sys.modules)") == "False\n"
