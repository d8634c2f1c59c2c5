"""The options that choose between the phone loop and transcripts."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hsm.cli.base import InputFile
from hsm.errors import HsmError
lazy from hsm.data.directory import check_words
lazy from hsm.data.lexicon import read_lexicon
lazy from hsm.inference.graphs import Network, TranscriptCompiler, phone_loop
lazy from hsm.io.tables import read_table
lazy from hsm.model import Model


def graph_options(function: Callable[..., Any]) -> Callable[..., Any]:
    text = click.option("--text", type=InputFile, help="Follow these transcripts, not the loop.")
    lexicon = click.option("--lexicon", type=InputFile, help="Needed with --text.")
    return text(lexicon(function))


def networks_for(
    model: Model, text: Path | None, lexicon: Path | None, power: float = 1.0
) -> Callable[[str], Network]:
    """A function from an utterance's id to its graph."""
    if text is None and lexicon is None:
        loop = phone_loop(model.acoustic)
        return lambda _: loop
    if text is None or lexicon is None:
        raise click.UsageError("--text and --lexicon go together.")
    transcripts, pronunciations = read_table(text), read_lexicon(lexicon)
    check_words(transcripts, pronunciations)
    compiler = TranscriptCompiler(model.acoustic, pronunciations, power)

    def network_of(key: str) -> Network:
        if key not in transcripts:
            raise HsmError(f'{text}: has no transcript of "{key}"')
        try:
            return compiler.compile(transcripts[key].fields)
        except HsmError as error:
            raise HsmError(f"{transcripts[key].place}: {error}") from None

    return network_of
