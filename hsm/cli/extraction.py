"""What the tools that turn audio into features share."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from hsm.cli.base import InputFolder, OutputFile, setting
from hsm.cli.tally import Tally, skipped_option
lazy from hsm.data.directory import DataDirectory
lazy from hsm.features.extract import extract
lazy from hsm.frontends.base import FrontEnd
lazy from hsm.io.archive import write_archive
lazy from hsm.io.tables import write_table


def extraction_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """The keywords of `write_frames`."""
    lengths = click.option(
        "--utt2num-frames", type=OutputFile, help="Write each utterance's length here."
    )
    folder = click.argument("folder", metavar="DATA", type=InputFolder)
    return setting("channel")(
        lengths(skipped_option(folder(click.argument("wspecifier")(function))))
    )


def write_frames(
    front_end: FrontEnd,
    device: str,
    encoder: str | None = None,
    *,
    channel: int | None,
    utt2num_frames: Path | None,
    skipped: Path | None,
    folder: Path,
    wspecifier: str,
) -> None:
    new_stream, data = front_end.extractor(device, encoder), DataDirectory.load(folder)
    tally, lengths = Tally(skipped, len(data.utterances)), {}
    with write_archive(wspecifier, front_end.frame_settings) as write:
        for key, frames in tally.usable(extract(data, new_stream, channel)):
            write(key, frames)
            lengths[key] = len(frames)
        tally.close("Computed")
    if utt2num_frames:
        write_table(utt2num_frames, lengths)
