"""numba kernels that compile once, however many jobs start together."""

import fcntl
import functools
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, cast

import numba
from numba.core.runtime import rtsys

from hsm.errors import HsmError

_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "nnan", "ninf", "nsz", "arcp"},
    "error_model": "numpy",
    "nogil": True,
}


def inline[Function: Callable[..., Any]](function: Function) -> Function:
    """A helper of kernels. Keep it in their file: numba's cache watches no other."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile on first use, under a lock: the other jobs wait, then read the cache."""
    try:
        compiled: Any = numba.njit(cache=True, **_OPTIONS)(function)
    except RuntimeError:
        raise HsmError(
            "no folder to keep compiled code in: neither hsm's own nor ~/.cache can be written; "
            "set NUMBA_CACHE_DIR to one that all jobs share"
        ) from None

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        if not compiled.overloads:
            _load_or_compile(compiled, tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


def _load_or_compile(compiled: Any, signature: tuple[Any, ...]) -> None:
    # numba's own loading first sets up its whole compiler, which is half of a job's start-up.
    # This way is private to numba, so the public one below stays in reach.
    with suppress(AttributeError, TypeError, OSError):
        rtsys.initialize(compiled.targetctx)
        if loaded := compiled._cache._load_overload(signature, compiled.targetctx):
            compiled.add_overload(loaded)
            return
    folder = Path(compiled.stats.cache_path)  # numba picks one that it can write to
    with (folder / "compile.lock").open("a") as lock:
        with suppress(OSError):  # a file system without locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        compiled.compile(signature)
