from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command, setting
from hsm.cli.failure import log
lazy from hsm.io.atomic import write_text
lazy from hsm.io.ctm import read_ctm
lazy from hsm.project.project import Project
lazy from hsm.report.page import render_report
lazy from hsm.scoring.alignments import read_reference
lazy from hsm.scoring.frames import pair_frames
lazy from hsm.scoring.matching import matched


@command(example="hsm-make-report --speech false exp shareable.html")
@setting("report_speech", "--speech")
@setting("channel")
@setting("ref")
@setting("ref_tier", "--tier")
@setting("phone_map")
@click.argument("exp", type=InputFolder)
@click.argument("out", metavar="HTML", type=OutputFile)
def make_report(
    speech: bool,
    channel: int | None,
    ref: str | None,
    tier: str | None,
    phone_map: str | None,
    exp: Path,
    out: Path,
) -> None:
    """Write one offline page on which to see and hear the units of a finished run.

    The channel is the run's, unless one is given.
    """
    frames, project = None, Project(exp)
    run, project.channel = project.exp, channel or project.channel
    if ref:
        reference, left_out = (
            read_reference(ref, tier, phone_map),
            bool(run.setting("exclude_speakers")),
        )
        frames = pair_frames(
            *matched(reference, read_ctm(run.units), run.target), analysed_only=left_out
        )
    write_text(out, render_report(project, frames, speech=speech))
    log.info("Wrote %s, %s speech", out, "with" if speech else "without")
