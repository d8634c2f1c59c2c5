"""The packages that only some tools need."""

from collections.abc import Iterator
from contextlib import contextmanager

from hsm.errors import HsmError


@contextmanager
def needing(extra: str) -> Iterator[None]:
    """Import an extra's packages inside this."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise HsmError(
            f"needs the package {error.name}; in hsm's folder, run: pip install '.[{extra}]'"
        ) from None
