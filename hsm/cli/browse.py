import secrets
import socket
import sys
import threading
from pathlib import Path
lazy import webbrowser

import click
lazy import uvicorn

from hsm.cli.base import InputFolder, command
from hsm.cli.failure import log
lazy from hsm.report.server import application


@command(example="hsm-browse exp")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="0 takes any that is free.")
@click.option("--open/--no-open", "opens", default=True, help="From a terminal, start a browser.")
@click.argument("exp", type=InputFolder)
def browse(port: int, opens: bool, exp: Path) -> None:
    """Serve a project to this machine's browser: to listen, compare, name and search.

    Prints the address to open, and runs until Ctrl-C.
    """
    secret = secrets.token_urlsafe(12)
    with socket.create_server(("127.0.0.1", port)) as listener:
        settings = uvicorn.Config(application(exp, secret), log_level="error", lifespan="off")
        click.echo(address := f"http://127.0.0.1:{listener.getsockname()[1]}/{secret}/")
        log.info("open that address in a browser; Ctrl-C stops serving it")
        if opens and sys.stdout.isatty():
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        uvicorn.Server(settings).run([listener])
