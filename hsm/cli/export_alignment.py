from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command
from hsm.cli.failure import log
from hsm.cli.recording_options import share_option
lazy from hsm.alignment.results import Results
lazy from hsm.io.ctm import read_ctm
lazy from hsm.recordings.export import export_recording


@command(example="hsm-export-alignment exp/data/target exp/decode textgrid eaf")
@share_option
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("decoded", metavar="DECODE-DIR", type=InputFolder)
@click.argument("textgrids", metavar="TEXTGRID-DIR", type=OutputFolder)
@click.argument("eafs", metavar="EAF-DIR", type=OutputFolder)
def export_alignment(
    job: tuple[int, int], folder: Path, decoded: Path, textgrids: Path, eafs: Path
) -> None:
    """Copy each recording's annotations with tiers of words, phones and any draft added."""
    results = Results(folder)
    share = dict(sorted(results.recordings.items())[job[0] - 1 :: job[1]])
    own = {key for key, one in results.data.utterances.items() if one.recording in share}
    paths = (decoded / f"{name}.ctm" for name in ("phones", "words", "draft"))
    parts = [read_ctm(path, own) if path.exists() else {} for path in paths]
    for key, recording in share.items():
        if tiers := results.tiers(key, *parts):
            export_recording(recording, tiers, textgrids, eafs)
    log.info("Exported %d recordings", len(share))
