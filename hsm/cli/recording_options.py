"""What the tools for recordings share: their options, and their jobs' results."""

import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import click

from hsm.cli.base import InputFile, setting
lazy from hsm.recordings.folder import find_recordings
lazy from hsm.recordings.importing import survey
lazy from hsm.recordings.pauses import Speech

share_option = click.option(
    "--job",
    type=click.IntRange(min=1),
    nargs=2,
    default=(1, 1),
    metavar="J N",
    help="Take only the J-th of N shares of the recordings.",
)


def import_options(function: Callable[..., Any]) -> Callable[..., Any]:
    function = click.option(
        "--speech", type=InputFile, multiple=True, help="Each result of hsm-find-speech."
    )(function)
    for name in ("channel", "exclude_speakers", "speakers", "tier"):
        function = setting(name)(function)
    return function


def names_in(listed: str | None) -> list[str]:
    return [name.strip() for name in (listed or "").split(",") if name.strip()]


def surveys_of(folder: Path, parts: Sequence[Path], channel: int | None) -> dict[str, Speech | str]:
    """From the files of hsm-find-speech, or without any, from the recordings."""
    return {
        key: one if isinstance(one, str) else Speech(*one)
        for part in parts
        for key, one in json.loads(part.read_bytes()).items()
    } or {key: survey(folder / path, channel) for key, (_, path) in find_recordings(folder).items()}
