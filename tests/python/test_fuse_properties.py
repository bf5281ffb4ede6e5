"""Random expressions give the same fused, unfused, and in NumPy one matrix at a time."""

import random

import numpy as np
import pytest
from support.backends import DTYPES
from support.fusion import assert_agree, fuse_for, noise, one_by_one

pytestmark = pytest.mark.compiler

RESULTS = 4


class Expressions:
    """Writes Python for a value of any shape. Each form keeps its entries near 1 in size."""

    def __init__(self, seed, largest):
        self.random = random.Random(seed)
        self.sides = [self.random.randint(1, largest) for _ in range(2)]
        self.inputs = []

    def shape(self):
        return tuple(self.random.choices(self.sides, k=self.random.choice([0, 1, 1, 2, 2, 2])))

    def leaf(self, shape):
        if shape not in self.inputs:
            self.inputs.append(shape)
        return f"x[{self.inputs.index(shape)}]"

    def write(self, shape, depth):
        if depth == 0:
            return self.leaf(shape)
        form, *shapes = self.random.choice(self.forms(shape))
        parts = [self.write(x, self.random.randint(depth // 2, depth - 1)) for x in shapes]
        return f"({form.format(*parts)})"

    def forms(self, shape):
        k = self.random.choice(self.sides)
        smaller = self.random.choice([shape, shape[1:], ()])
        number = round(self.random.uniform(-1, 1), 2)
        forms = [
            ("({} + {}) / 2", shape, smaller),
            (f"{number} * {{}} - {{}} / 2", smaller, shape),
            ("{} * {}", smaller, shape),
            ("{} / (1 + abs({}))", shape, smaller),
            ("-{}.conj() ** 2", shape),
            ("np.tanh({}.real) * np.exp(-abs({}))", shape, smaller),
            (f"np.where({self.leaf(smaller)}.real > {number}, {{}}, {{}})", shape, smaller),
        ]
        if shape == ():
            return [
                *forms,
                (f"np.trace({{}}) / {k}", (k, k)),
                (f"np.linalg.norm({{}}) / {k}", (k,)),
                (f"{{}} @ {{}} / {k}", (k,), (k,)),
                (f"np.linalg.det(np.eye({k}) + {{}} / {2 * k})", (k, k)),
                ("{}[-1, 0]", (k, self.sides[0])),
            ]
        m, n = shape[0], shape[-1]
        regular = f"np.eye({m}) + {{}} / {4 * m}"
        forms += [
            (f"{{}} @ {{}} / {k}", (m, k), (k, *shape[1:])),
            (f"np.linalg.solve({regular}, {{}})", (m, m), shape),
            ("{}[::-1]", shape),
        ]
        if len(shape) == 1:
            forms += [("{}.mean(axis=0)", (k, m)), ("np.diag({})", (m, m)), ("{}[:, 0]", (m, k))]
        else:
            forms += [("{}.T", (n, m)), ("np.outer({}, {})", (m,), (n,))]
            forms += [("np.concatenate([{}[1:], {}[None]])", shape, (n,))] * (m > 1)
        if shape == (m, m):
            positive = f"(lambda a: np.eye({m}) + a @ a.conj().T / {m})({{}})"
            forms += [
                (f"np.linalg.inv({regular})", shape),
                (f"np.linalg.cholesky({positive})", shape),
            ]
            forms += [(f"np.diag(np.linalg.eigvalsh({positive})) / {m}", shape)]
        return forms


def check(backend, seed, largest):
    expressions = Expressions(seed, largest)
    text = ", ".join(expressions.write(expressions.shape(), depth=4) for _ in range(RESULTS))
    print(text)
    function = eval(f"lambda *x: ({text})")
    dtype, rng = DTYPES[seed % 4], np.random.default_rng(seed)
    inputs = [noise(rng, (35, *shape), dtype) for shape in expressions.inputs]
    fused = fuse_for(function, inputs)
    results = [backend.get(x) for x in fused(*map(backend.put, inputs))]
    assert_agree(results, fused.unfused(*inputs), dtype)
    assert_agree(results, one_by_one(function, inputs), dtype)


@pytest.mark.parametrize(
    ("backend", "seed"),
    [
        *(("host", seed) for seed in range(4)),
        *(pytest.param("gpu", seed, marks=pytest.mark.gpu) for seed in range(24)),
    ],
    indirect=["backend"],
)
def test_in_a_kernel(backend, seed):
    check(backend, seed, largest=[5, 12, 5, 20, 40][seed % 5])


@pytest.mark.parametrize("backend", ["host"], indirect=True)
def test_without_a_compiler(backend, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    for seed in range(100, 200):
        check(backend, seed, largest=12)
