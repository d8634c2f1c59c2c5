import json
from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.cli.recording_options import share_option
from hsm.cli.tally import Tally
lazy from hsm.data.split import balance
lazy from hsm.experiment.digest import stamp_of_source
lazy from hsm.io.atomic import write_text
lazy from hsm.recordings.folder import find_recordings
lazy from hsm.recordings.importing import survey


@command(example="hsm-find-speech --job 1 4 recordings speech.1.json")
@share_option
@setting("channel")
@click.option("--known", type=OutputFile, help="An earlier import's surveys.json, if there is one.")
@click.argument("folder", type=InputFolder)
@click.argument("out", metavar="JSON", type=OutputFile)
def find_speech(
    job: tuple[int, int], channel: int | None, known: Path | None, folder: Path, out: Path
) -> None:
    """Find the pauses in a folder's recordings: the part of hsm-import-data that takes time."""
    paths = {key: folder / path for key, (_, path) in find_recordings(folder).items()}
    sizes = {key: path.stat().st_size if path.exists() else 0 for key, path in paths.items()}
    keys = [key for share in balance(sizes, job[1])[job[0] - 1 : job[0]] for key in share]
    tally, surveys = Tally(expected=len(keys)), {}
    earlier = json.loads(known.read_bytes()) if known and known.exists() else {}
    for key in keys:
        with tally.utterance(key):
            stamp = f"{key} {stamp_of_source(str(paths[key].absolute()))} {channel}"
            surveys[key] = earlier.get(stamp) or survey(paths[key], channel)
    write_text(out, json.dumps(surveys))
    log.info("Read %d recordings", len(keys))
