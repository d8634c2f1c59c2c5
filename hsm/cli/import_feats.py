from pathlib import Path

import click

from hsm.cli.base import InputFolder, command
from hsm.cli.failure import log
lazy from hsm.data.pool import language_names
lazy from hsm.features.given import import_features


@command(example="hsm-import-feats data/mboshi exp/data/target")
@click.option("--pooled", is_flag=True, help="DATA was made from these folders by hsm-pool-data.")
@click.argument("folders", metavar="SOURCE...", type=InputFolder, nargs=-1, required=True)
@click.argument("out", metavar="DATA", type=InputFolder)
def import_feats(pooled: bool, folders: tuple[Path, ...], out: Path) -> None:
    """Check SOURCE/feats.scp and SOURCE/frame_shift, and list them in DATA. Nothing is copied."""
    if (len(folders) > 1 and not pooled) or any(map(out.samefile, folders)):
        raise click.UsageError("Give one SOURCE, or several with --pooled, and then another DATA.")
    prefixes = [f"{name}/" for name in language_names(folders)] if pooled else [""]
    log.info("%d utterances", import_features(dict(zip(prefixes, folders, strict=True)), out))
