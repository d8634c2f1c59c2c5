from pathlib import Path

import click

from hsm.cli.base import InputFolder, command
from hsm.cli.failure import log
lazy from hsm.io.atomic import atomic_write
lazy from hsm.io.ctm import format_ctm
lazy from hsm.project.naming import offer_names
lazy from hsm.project.project import Project


@command(example="hsm-write-units exp")
@click.argument("exp", type=InputFolder)
def write_units(exp: Path) -> None:
    """Write EXP/units.ctm from the decoded utterances, with the user's names.

    If the units have been learned again, also offer the earlier names for them.
    """
    project = Project(exp)
    with atomic_write(project.exp.units) as stream:
        if project.target.from_folder:
            for key in project.recordings:
                stream.write(format_ctm(key, project.unit_line(key)).encode())
        elif project.model.names:
            shift = project.model.front_end.frame_shift
            stream.writelines(format_ctm(*item, shift).encode() for item in project.units.items())
        else:
            stream.write(project.exp.utterance_units.read_bytes())
    if project.exp.earlier_units.exists():
        offer_names(project.exp)
        message = (
            "the units are new, so they have no names; check %s, and give it to hsm-name-units"
        )
        log.info(message, project.exp.offered_names)
