import os
import sys

import click

from hsm.cli.base import command
from hsm.cli.update import update


@command(example="printf '%s\\0' 3.mdl 3.stats 4.mdl '' | hsm-serve-updates")
def serve_updates() -> None:
    """Run hsm-update for each request on standard input, so that torch is imported only once.

    A request is its arguments and then an empty one, each ending in a NUL. The reply is a line.
    """
    pending = b""
    while more := os.read(sys.stdin.fileno(), 1 << 16):
        *requests, pending = (pending + more).split(b"\0\0")
        for request in requests:
            update.main(os.fsdecode(request).split("\0"), update.name, standalone_mode=False)
            click.echo("done")
