import fcntl
import socket
from pathlib import Path

import click

from hsm.cli.base import InputFile, command, log
from hsm.errors import HsmError


@command(example='exec 9>>exp/.lock; hsm-lock-folder exp/.lock 9 "$$"')
@click.argument("lock_file", type=InputFile)
@click.argument("descriptor", type=int)
@click.argument("owner", metavar="PID", type=int)
def lock_folder(lock_file: Path, descriptor: int, owner: int) -> None:
    """Lock an open DESCRIPTOR for the process PID, or fail if another run holds the lock.

    The lock lasts while the caller or any of its children lives, and no longer.
    """
    try:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        host, _, pid = lock_file.read_text().strip().partition(" ")
        if host != socket.gethostname() or not pid.isdecimal() or _lives(int(pid)):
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
    lock_file.write_text(f"{socket.gethostname()} {owner}\n")


def _lives(pid: int) -> bool:
    import psutil

    try:
        return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
    except psutil.Error as error:
        return not isinstance(error, psutil.NoSuchProcess)
