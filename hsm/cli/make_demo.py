from pathlib import Path

import click

from hsm.cli.base import OutputFolder, command
from hsm.cli.failure import log
lazy from hsm.corpora.demo import SOURCES, write_demo


@command(example="hsm-make-demo data/demo")
@click.argument("out", type=OutputFolder)
@click.option(
    "--scale",
    type=click.FloatRange(0, 100, min_open=True),
    default=1.0,
    help="Multiply the length of every language by this.",
)
def make_demo(out: Path, scale: float) -> None:
    """Write a small synthetic corpus, spoken by espeak-ng.

    OUT/sources/<language>/ are transcribed data directories. OUT/target/ is another language,
    without transcripts, and OUT/target/phones.ctm its reference alignment.
    """
    write_demo(out, scale)
    log.info("Wrote synthetic speech to %s: %d source languages and a target", out, len(SOURCES))
