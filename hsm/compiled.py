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
_kernels: list[Any] = []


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

    _kernels.append(compiled)
    return cast(Function, call)


def load_kernels() -> None:
    """All that the modules imported so far have in the cache, for jobs that will be forked."""
    for compiled in _kernels:
        with suppress(AttributeError, TypeError, OSError):  # private to numba
            for signature, *_ in (
                () if compiled.overloads else compiled._cache._cache_file._load_index()
            ):
                _load_cached(compiled, signature)


def _load_cached(compiled: Any, signature: tuple[Any, ...]) -> bool:
    """numba's own loading first sets up its whole compiler, which is half of a job's start-up."""
    rtsys.initialize(compiled.targetctx)
    if signature not in compiled.overloads and (
        loaded := compiled._cache._load_overload(signature, compiled.targetctx)
    ):
        compiled.add_overload(loaded)
    return signature in compiled.overloads


def _load_or_compile(compiled: Any, signature: tuple[Any, ...]) -> None:
    with suppress(AttributeError, TypeError, OSError):  # private to numba, so keep the public way
        if _load_cached(compiled, signature):
            return
    folder = Path(compiled.stats.cache_path)  # numba picks one that it can write to
    with (folder / "compile.lock").open("a") as lock:
        with suppress(OSError):  # a file system without locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        compiled.compile(signature)
