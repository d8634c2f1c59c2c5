"""numba kernels that compile once, however many jobs start together."""

import fcntl
import functools
import hashlib
import inspect
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from llvmlite import binding

from hsm.errors import HsmError

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {
    "fastmath": {"contract", "nnan", "ninf", "nsz", "arcp"},
    "error_model": "numpy",
    "nogil": True,
}


def inline(function: Function) -> Function:
    """A helper of kernels. Keep it in their file: numba's cache watches no other."""
    return cast(Function, numba.njit(forceinline=True, **_OPTIONS)(function))


def kernel(function: Function) -> Function:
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
            with _without_blas():
                _load_or_compile(compiled, tuple(map(numba.typeof, arguments)))
        return compiled(*arguments)

    return cast(Function, call)


@contextmanager
def _without_blas() -> Iterator[None]:
    """Keep numba from importing scipy.linalg, a fifth of a job's start-up. No kernel calls it."""
    name = "scipy.linalg.cython_blas"
    known = sys.modules.setdefault(name, cast(Any, None))
    try:
        yield
    finally:
        if known is None:
            del sys.modules[name]


def _load_or_compile(compiled: Any, signature: tuple[Any, ...]) -> None:
    folder = Path(compiled.stats.cache_path)  # numba picks one that it can write to
    source = Path(inspect.getfile(compiled.py_func))
    processor = binding.get_host_cpu_name(), binding.get_host_cpu_features().flatten()
    build = (source.stat().st_mtime, numba.__version__, sys.version_info[:2], processor)
    ready = folder / f"{compiled.__name__}.{hashlib.sha256(repr(build).encode()).hexdigest()[:8]}"
    if ready.exists():
        compiled.compile(signature)
        return
    with (folder / "compile.lock").open("a") as lock:
        with suppress(OSError):  # a file system without locks
            fcntl.flock(lock, fcntl.LOCK_EX)
        compiled.compile(signature)
        ready.touch()
