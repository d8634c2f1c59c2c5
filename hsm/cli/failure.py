"""Every expected failure as one line on standard error."""

import logging
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from hsm.errors import HsmError
from hsm.progress import CLEAR_LINE, on_terminal

log = logging.getLogger("hsm")


@contextmanager
def speaking_as(name: str | None) -> Iterator[None]:
    speaker = CLEAR_LINE * on_terminal() + (name or "").replace("%", "%%")
    logging.basicConfig(format=f"{speaker}: %(message)s")
    log.setLevel(logging.INFO)
    try:
        yield
    except KeyboardInterrupt:
        fail("interrupted", 130)
    except HsmError as error:
        fail(str(error))
    except OSError as error:
        place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
        fail(f"{place}{error.strerror or error}")
    except MemoryError:
        fail("out of memory")


def fail(message: str, status: int = 1) -> NoReturn:
    log.error("%s", " ".join(message.splitlines()))
    sys.exit(status)
