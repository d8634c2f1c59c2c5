from pathlib import Path

import click

from hsm.cli.base import InputFile, command
lazy from hsm.experiment.lock import lock


@command(example='exec 9>>exp/.lock; hsm-lock-folder exp/.lock 9 "$$"')
@click.argument("lock_file", type=InputFile)
@click.argument("descriptor", type=int)
@click.argument("owner", metavar="PID", type=int)
def lock_folder(lock_file: Path, descriptor: int, owner: int) -> None:
    """Lock an open DESCRIPTOR for the process PID, or fail if another run holds the lock.

    The lock lasts while the caller or any of its children lives, and no longer.
    """
    lock(lock_file, descriptor, owner)
