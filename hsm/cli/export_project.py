from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command
from hsm.cli.failure import log
from hsm.cli.recording_options import share_option
from hsm.cli.tally import Tally
lazy from hsm.project.project import Project
lazy from hsm.recordings.export import export_recording


@command(example="hsm-export-project exp textgrid eaf")
@share_option
@click.argument("exp", type=InputFolder)
@click.argument("textgrids", metavar="TEXTGRID-DIR", type=OutputFolder)
@click.argument("eafs", metavar="EAF-DIR", type=OutputFolder)
def export_project(job: tuple[int, int], exp: Path, textgrids: Path, eafs: Path) -> None:
    """Copy each recording's annotations, with tiers of EXP's units, words, phones and draft."""
    project = Project(exp, job)
    tally, hints = Tally(expected=len(project.recordings)), project.hints
    for key, recording in project.recordings.items():
        with tally.utterance(key):
            if tiers := project.tiers(key):
                export_recording(recording, tiers, textgrids, eafs, hints)
    log.info("Exported %d recordings", len(project.recordings))
