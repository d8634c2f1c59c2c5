from pathlib import Path

import click

from hsm.cli.base import InputFolder, OutputFolder, command, setting
from hsm.cli.failure import log
lazy from hsm.project.benchmark import export_benchmark as export
lazy from hsm.project.project import Project
lazy from hsm.scoring.alignments import read_reference


@command(example="hsm-export-benchmark --ref data/mboshi/dev/limsi.ctm exp exp/benchmark")
@setting("ref")
@setting("ref_tier", "--tier")
@setting("phone_map")
@click.argument("exp", type=InputFolder)
@click.argument("out", type=OutputFolder)
def export_benchmark(
    ref: str | None, tier: str | None, phone_map: str | None, exp: Path, out: Path
) -> None:
    """Write EXP's units as discophon and fastabx read them: OUT/units.jsonl and OUT/features.

    With --ref, these cover just its ids and times, and it becomes OUT/gold.txt, OUT/triphone.item
    and OUT/phoneme.item.
    """
    found = export(Project(exp), read_reference(ref, tier, phone_map) if ref else None, out)
    phonemes = f" --n-phonemes {found['n_phonemes']}" if ref else ""
    log.info(
        "Wrote %d files' units; give discophon --step-units 10 --n-units %d%s, "
        "and fastabx --frequency 100",
        found["files"],
        found["n_units"],
        phonemes,
    )
