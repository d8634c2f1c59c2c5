import json
from pathlib import Path

import click

from hsm.cli.base import OutputFolder, command, setting
from hsm.cli.failure import log
from hsm.cli.recording_options import import_options, names_in, surveys_of
from hsm.errors import HsmError
lazy from hsm.data.directory import DataDirectory
lazy from hsm.experiment.digest import stamp_of_source, utterance_stamps
lazy from hsm.io.atomic import write_text
lazy from hsm.io.tables import write_table
lazy from hsm.recordings.folder import is_data_directory
lazy from hsm.recordings.importing import Imported, import_folder, without_speakers
lazy from hsm.recordings.turns import TurnFinder

_ADVISED_SECONDS = 600


@command(example='hsm-import-data --tier "tx@*" --exclude-speakers Ann recordings exp/data/target')
@import_options
@setting("least_speech", "--min-speech")
@click.argument("source", type=click.Path(exists=True, path_type=Path))
@click.argument("out", metavar="DATA", type=OutputFolder)
def import_data(
    tier: str | None,
    speakers: str,
    exclude_speakers: str | None,
    min_speech: float,
    channel: int | None,
    speech: tuple[Path, ...],
    source: Path,
    out: Path,
) -> None:
    """Make a clean data directory, without transcripts, from another or a folder of recordings."""
    if source.resolve() == out.resolve():
        raise HsmError(f"{out}: is the input itself; name another folder")
    if is_data_directory(source):
        if tier or speakers != "auto":
            raise HsmError(f"{source}: lists its utterances, so --tier and --speakers do not apply")
        data, overlapping = without_speakers(
            DataDirectory.load(source), names_in(exclude_speakers), source
        )
        Imported(data, skipped=overlapping).save(out)
        write_table(out / "stamps", utterance_stamps(data))
        log.info("%d utterances in %d recordings", len(data.utterances), len(data.recordings))
        return

    if not source.is_dir():
        raise HsmError(f"{source}: is neither a folder nor a lhotse manifest (.jsonl or .jsonl.gz)")
    if speakers in ("tier", "label") and not tier:
        raise click.UsageError(f"--speakers {speakers} needs --tier.")
    finder = TurnFinder(names_in(tier), speakers, names_in(exclude_speakers))
    surveys = surveys_of(source, speech, channel)
    imported = import_folder(source, surveys, finder, min_speech)
    imported.save(out)
    write_table(out / "stamps", utterance_stamps(imported.data))
    known = {
        f"{key} {stamp_of_source(one.audio or '')} {channel}": surveys[key]
        for key, one in imported.recordings.items()
    }
    write_text(out / "surveys.json", json.dumps(known))
    log.info(
        "%.1f minutes of speech, as %d utterances in %d recordings",
        imported.seconds / 60,
        len(imported.data.utterances),
        len(imported.data.recordings),
    )
    for key, total in imported.skipped.items():
        if key.startswith("("):
            log.info("left out %s", total)
    bare = [one.name for one in imported.recordings.values() if not one.annotations]
    if exclude_speakers and 0 < len(bare) < len(imported.recordings):
        message = "%d recording(s) have no ELAN file or TextGrid to say who talks, first %s"
        log.warning(message, len(bare), bare[0])
    if finder.without_tier:
        count, first = len(finder.without_tier), finder.without_tier[0]
        log.warning("%d recording(s) lack the tier and are cut at pauses, first %s", count, first)
    if min_speech and imported.seconds < _ADVISED_SECONDS:
        log.warning("that is little speech to learn from; expect rough units")
