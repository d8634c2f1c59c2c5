from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFile, command, log
from hsm.cli.recording_options import phone_map_option, reference_tier_option


@command(example="hsm-make-report --speech false exp shareable.html")
@click.option("--speech", type=bool, default=True, help="Include sound and spectrograms.")
@click.option("--channel", type=click.IntRange(min=1), help="[default: the run's]")
@click.option("--ref", help="Show the scores against this reference.")
@reference_tier_option
@phone_map_option
@click.argument("exp", type=InputFolder)
@click.argument("out", metavar="HTML", type=OutputFile)
def make_report(
    speech: bool,
    channel: int | None,
    ref: str | None,
    tier: str | None,
    phone_map: Path | None,
    exp: Path,
    out: Path,
) -> None:
    """Write one offline page on which to see and hear the units of a finished run."""
    from hsm.io.atomic import write_text
    from hsm.io.ctm import read_ctm
    from hsm.report.page import render_report
    from hsm.scoring.alignments import read_reference
    from hsm.scoring.frames import pair_frames

    frames = None
    if ref:
        frames = pair_frames(read_reference(ref, tier, phone_map), read_ctm(exp / "units.ctm"))
    write_text(out, render_report(exp, frames, speech=speech, channel=channel))
    log.info("Wrote %s, %s speech", out, "with" if speech else "without")
