"""One run at a time in a folder."""

import fcntl
import logging
import os
from pathlib import Path

lazy import psutil

from hsm.errors import HsmError

log = logging.getLogger("hsm")


def lock(lock_file: Path, descriptor: int, owner: int) -> None:
    """It lasts while the process `owner` or any of its children has the descriptor open."""
    here = os.uname().nodename
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        host, _, pid = lock_file.read_text().strip().partition(" ")
        if host != here or not pid.isdecimal() or _lives(int(pid)):
            who = f" (process {pid} on {host})" if pid else ""
            raise HsmError(
                f"{lock_file}: another run holds this lock{who}; wait, or choose another --exp"
            ) from None
        log.info("waiting for the last jobs of a killed run to end")
        fcntl.flock(descriptor, fcntl.LOCK_EX)
    except OSError as error:
        raise HsmError(
            f"{lock_file}: cannot be locked ({error.strerror}); use a file system that has flock"
        ) from None
    lock_file.write_text(f"{here} {owner}\n")


def _lives(pid: int) -> bool:
    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
