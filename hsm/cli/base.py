"""What every tool shares: its name, its help, its log and how it fails."""

import atexit
import gc
import importlib
import signal
import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NoReturn

import click

from hsm.cli.failure import fail, speaking_as
from hsm.settings.table import SETTINGS, described_default

InputFile = click.Path(exists=True, dir_okay=False, path_type=Path)
OutputFile = click.Path(dir_okay=False, path_type=Path)
InputFolder = click.Path(exists=True, file_okay=False, path_type=Path)
OutputFolder = click.Path(file_okay=False, path_type=Path)


class Tool(click.Command):
    """A command whose every expected failure is one line on standard error."""

    def __call__(self, arguments: Sequence[str] | None = None) -> NoReturn:
        _tune_memory()
        # Unwind on a scheduler's SIGTERM too, so that partial outputs are removed.
        signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
        with speaking_as(self.name):
            try:
                sys.exit(self.main(arguments, prog_name=self.name, standalone_mode=False))
            except click.UsageError as error:
                fail(f"{error.format_message()} See {self.name} --help.", 2)
            except click.Abort:
                fail("interrupted", 130)


def setting(name: str, option: str = "") -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """The option for a setting. Its default is None where that depends on the prior."""
    entry = SETTINGS[name]
    default = entry.default if entry.without_prior is None else None

    def parse(_context: click.Context, _option: click.Parameter, text: str | None) -> Any:
        if not text:
            return default
        try:
            return entry.values.parse(text)
        except ValueError:
            raise click.BadParameter(f'must be {entry.values.description}, not "{text}".') from None

    shown = described_default(entry)
    return click.option(
        option or f"--{name.replace('_', '-')}",
        metavar=entry.values.metavar,
        callback=parse,
        help=f"{entry.help}." + f"  [default: {shown}]" * bool(shown),
    )


def _tune_memory() -> None:
    # Imports make many lasting objects, which the collector would walk again and again.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    # Once it has freed a block of this size, glibc keeps smaller ones for reuse (see mallopt(3)).
    # Otherwise each utterance faults its arrays in afresh, which is a quarter of an E-step.
    bytes(30_000_000)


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
