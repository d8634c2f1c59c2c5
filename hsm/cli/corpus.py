"""The command line of every local/<corpus>/prepare.py."""

import inspect
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hsm.cli.base import InputFolder, OutputFolder, Tool, command, setting
from hsm.cli.failure import log
from hsm.corpora.origins import Origin, obtain
from hsm.errors import HsmError

minutes_option = setting("language_minutes", "--minutes")
utterances_option = click.option(
    "--utterances",
    type=click.IntRange(1),
    default=1500,
    help="Keep at most this many utterances, shared evenly among the speakers.",
)


def corpus_script(*origins: Origin) -> Callable[[Callable[..., object]], Tool]:
    """Make `prepare(*copies, out, **options)` a script. It gets one folder for each origin.

    A corpus without origins is not public, and needs --from. What `prepare` returns is logged.
    """

    def decorate(prepare: Callable[..., object]) -> Tool:
        def script(local_copy: Path | None, out: Path, **options: Any) -> None:
            cache = out / "download"
            if local_copy and cache.resolve().is_relative_to(local_copy.resolve()):
                raise HsmError(f"{out}: would write inside {local_copy}; name another folder")
            if not local_copy:
                log.info("Keeping the download in %s", cache)
            log.info("%s: %s", out, prepare(*obtain(origins, local_copy, cache), out, **options))

        corpus = Path(inspect.getfile(prepare)).resolve().parent.name
        name = f"local/{corpus}/prepare.py"
        tool = command(example=f"{name} --from ~/corpora/{corpus} data/{corpus}")(prepare)
        tool.name, tool.callback = name, script
        homes = " and ".join(origin.url for origin in origins)
        tool.params += [
            click.Option(
                ["--from", "local_copy"],
                type=InputFolder,
                required=not origins,
                help=f"Your copy of the corpus.{f' Without it: {homes}' if homes else ''}",
            ),
            click.Argument(["out"], type=OutputFolder),
        ]
        return tool

    return decorate
