"""The examples of fused functions, as other libraries would have them for whole batches."""

from collections.abc import Callable
from functools import partial
from importlib import import_module
from typing import Any, NamedTuple

import numpy as np

LARGEST_BATCH = {"corotated": 16_384}
"""cuSOLVER's SVD takes no more."""


def _transposed(a: Any) -> Any:
    return a.swapaxes(-1, -2)


def _unchecked(xp: Any, name: str, *arrays: Any) -> Any:
    """PyTorch's usual forms wait for the GPU."""
    if xp.__name__ == "torch":
        return getattr(xp.linalg, f"{name}_ex")(*arrays)[0]
    return getattr(xp.linalg, name)(*arrays)


def _eye_like(xp: Any, a: Any) -> Any:
    where = {"device": a.device} if xp.__name__ == "torch" else {}
    return xp.eye(a.shape[-1], dtype=a.dtype, **where)


def kalman(xp: Any, x: Any, p: Any, z: Any, f: Any, q: Any, h: Any, r: Any) -> Any:
    x = x @ f.T
    p = f @ p @ f.T + q
    seen = h @ p
    gain = _transposed(_unchecked(xp, "solve", seen @ h.T + r, seen))
    return x + (gain * (z - x @ h.T)[:, None]).sum(-1), p - gain @ seen


def neo_hookean(xp: Any, f: Any, mu: float, lam: float) -> Any:
    dual = _transposed(_unchecked(xp, "inv", f))
    return mu * (f - dual) + lam * xp.log(xp.linalg.det(f))[:, None, None] * dual


def corotated(xp: Any, f: Any, mu: float, lam: float) -> Any:
    """No particle is inverted, so this is spared making the rotation proper."""
    u, _, vh = xp.linalg.svd(f)
    volume = xp.linalg.det(f)[:, None, None]
    return 2 * mu * (f - u @ vh) @ _transposed(f) + lam * volume * (volume - 1) * _eye_like(xp, f)


def mmse(xp: Any, h: Any, y: Any, noise: Any) -> Any:
    matched = _transposed(h).conj()
    gram = matched @ h + noise[:, None, None] * _eye_like(xp, h)
    return _unchecked(xp, "solve", gram, matched @ y[..., None])[..., 0]


class Peer(NamedTuple):
    run: Callable[..., Any]
    """It waits for the GPU."""

    move: Callable[[Any], Any]
    to_numpy: Callable[[Any], Any]


def _waiting(function: Callable[..., Any], wait: Callable[[], object]) -> Callable[..., Any]:
    return lambda *arguments: (function(*arguments), wait())[0]


def _cupy(formula: Callable[..., Any]) -> Peer:
    cupy = import_module("cupy")
    return Peer(
        _waiting(partial(formula, cupy), cupy.cuda.Device().synchronize), cupy.asarray, cupy.asnumpy
    )


def _torch(formula: Callable[..., Any]) -> Peer:
    torch = import_module("torch")
    compiled = torch.compile(lambda *arguments: formula(torch, *arguments), dynamic=False)
    return Peer(
        _waiting(compiled, torch.cuda.synchronize),
        partial(torch.tensor, device="cuda"),
        lambda x: x.cpu().numpy(),
    )


def _jax(formula: Callable[..., Any]) -> Peer:
    jax = import_module("jax")
    jax.config.update("jax_default_matmul_precision", "float32")  # and not TF32
    compiled = jax.jit(partial(formula, jax.numpy))
    return Peer(
        lambda *arguments: jax.block_until_ready(compiled(*arguments)),
        jax.numpy.asarray,
        np.asarray,
    )


LIBRARIES = {"cupy": _cupy, "torch": _torch, "jax": _jax}
