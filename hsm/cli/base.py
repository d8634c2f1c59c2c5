"""What every tool shares: its name, its help, its log and how it fails."""

import atexit
import gc
import importlib
import logging
import os
import signal
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, NoReturn

import click

from hsm.errors import HsmError

InputFile = click.Path(exists=True, dir_okay=False, path_type=Path)
OutputFile = click.Path(dir_okay=False, path_type=Path)
InputFolder = click.Path(exists=True, file_okay=False, path_type=Path)
OutputFolder = click.Path(file_okay=False, path_type=Path)

device_option = click.option("--device", default="cpu", help="For torch, such as cuda.")
seed_option = click.option("--seed", type=click.IntRange(0, 10**9), default=0)

log = logging.getLogger("hsm")


class Tool(click.Command):
    """A command whose every expected failure is one line on standard error."""

    def __call__(self, *args: Any, **kwargs: Any) -> NoReturn:
        _tune_memory()
        logging.basicConfig(format=f"{self.name}: %(message)s")
        log.setLevel(logging.INFO)
        # Unwind on a scheduler's SIGTERM too, so that partial outputs are removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        try:
            kwargs |= {"prog_name": self.name, "standalone_mode": False}
            sys.exit(self.main(*args, **kwargs))
        except click.UsageError as error:
            _fail(f"{error.format_message()} See {self.name} --help.", 2)
        except click.Abort:
            _fail("interrupted", 130)
        except HsmError as error:
            _fail(str(error))
        except OSError as error:
            place = f"{os.fsdecode(error.filename)}: " if error.filename else ""
            _fail(f"{place}{error.strerror or error}")
        except MemoryError:
            _fail("out of memory")


def _tune_memory() -> None:
    # Imports make many lasting objects, which the collector would walk again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Once it has freed a block of this size, glibc keeps smaller ones for reuse (see mallopt(3)).
    # Otherwise each utterance faults its arrays in afresh, which is a quarter of an E-step.
    bytes(30_000_000)


def _fail(message: str, status: int = 1) -> NoReturn:
    log.error("%s", " ".join(message.splitlines()))
    sys.exit(status)


def command(*, example: str) -> Callable[[Callable[..., Any]], Tool]:
    """Make the function `verb_noun` the tool `hsm-verb-noun`."""

    def decorate(function: Callable[..., Any]) -> Tool:
        return click.command(
            f"hsm-{function.__name__.replace('_', '-')}",
            cls=Tool,
            epilog=f"\b\nExample:\n  {example}",
            context_settings={"help_option_names": ["-h", "--help"], "show_default": True},
        )(function)

    return decorate


def tool_named(name: str) -> Tool:
    """`verb-noun` is the command of that name in the module of that name."""
    function = name.replace("-", "_")
    return getattr(importlib.import_module(f"hsm.cli.{function}"), function)
