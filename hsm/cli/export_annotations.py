from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, OutputFolder, command, setting
from hsm.cli.failure import log
from hsm.cli.recording_options import share_option
from hsm.cli.tally import Tally
lazy from hsm.annotations.tier import Tier
lazy from hsm.data.directory import DataDirectory
lazy from hsm.io.ctm import SILENCE, Segment, read_ctm
lazy from hsm.model import Model
lazy from hsm.names import named_hints
lazy from hsm.recordings.catalogue import load_catalogue
lazy from hsm.recordings.export import export_recording
lazy from hsm.recordings.timeline import recording_timelines


@command(
    example="hsm-export-annotations exp/final.mdl exp/data/target exp/decode/utterances.ctm tg eaf"
)
@share_option
@setting("words")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("ctm", metavar="UTTERANCE-CTM")
@click.argument("textgrids", metavar="TEXTGRID-DIR", type=OutputFolder)
@click.argument("eafs", metavar="EAF-DIR", type=OutputFolder)
def export_annotations(
    job: tuple[int, int],
    words: str | None,
    model_file: Path,
    folder: Path,
    ctm: str,
    textgrids: Path,
    eafs: Path,
) -> None:
    """Write a TextGrid and an ELAN file for each recording. No file is overwritten."""
    hints = named_hints(Model.load(model_file))
    data = DataDirectory.load(folder)
    share = dict(sorted(load_catalogue(folder, data).items())[job[0] - 1 :: job[1]])
    tally = Tally(expected=len(share))
    own = {key for key, one in data.utterances.items() if one.recording in share}
    spoken = dict(recording_timelines(data, share, read_ctm(words, own))) if words else {}
    for key, line in recording_timelines(data, share, read_ctm(ctm, own)):
        with tally.utterance(key):
            said = [Segment(*one[:3]) for one in spoken.get(key, []) if one.label != SILENCE]
            tiers = [Tier("words", said), Tier("phones", line)] if words else [Tier("units", line)]
            export_recording(share[key], tiers, textgrids, eafs, hints)
    log.info("Exported %d recordings", len(share))
