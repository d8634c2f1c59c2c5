"""What the tools that turn audio into features share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from hsm.cli.base import InputFolder, OutputFile
from hsm.cli.recording_options import channel_option
from hsm.cli.tally import Tally, skipped_option

if TYPE_CHECKING:
    from hsm.features.extract import Stream


def extraction_options(function: Callable[..., Any]) -> Callable[..., Any]:
    """The keywords of `write_features`."""
    lengths = click.option(
        "--utt2num-frames", type=OutputFile, help="Write each utterance's length here."
    )
    folder = click.argument("folder", metavar="DATA", type=InputFolder)
    return channel_option(lengths(skipped_option(folder(click.argument("wspecifier")(function)))))


def write_features(
    new_stream: Callable[[], Stream],
    settings: dict[str, Any],
    *,
    channel: int | None,
    utt2num_frames: Path | None,
    skipped: Path | None,
    folder: Path,
    wspecifier: str,
) -> None:
    from hsm.data.directory import DataDirectory
    from hsm.features.extract import extract
    from hsm.io.archive import write_archive
    from hsm.io.tables import write_table

    data = DataDirectory.load(folder)
    tally, lengths = Tally(skipped, len(data.utterances)), {}
    with write_archive(wspecifier, settings) as write:
        for key, features in extract(data, new_stream, channel):
            if isinstance(features, str):
                tally.remarks[f"{key}:sound"] = features
                continue
            with tally.utterance(key):
                if isinstance(features, Exception):
                    raise features
                write(key, features)
                lengths[key] = len(features)
        tally.close("Computed")
    if utt2num_frames:
        write_table(utt2num_frames, lengths)
