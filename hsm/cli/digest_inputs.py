from pathlib import Path

import click

from hsm.cli.base import OutputFile, command
lazy from hsm.experiment.digest import digest_features, digest_input
lazy from hsm.recognition.arpa import read_arpa


@command(example="hsm-digest-inputs --transcribed data/swahili data/wolof")
@click.option("--transcribed", is_flag=True, help="Include each text and lexicon.txt.")
@click.option("--oov-list", type=OutputFile, help="Write the words that a lexicon lacks here.")
@click.option("--arpa", is_flag=True, help="Check that each is a language model.")
@click.argument("paths", type=click.Path(exists=True, path_type=Path), nargs=-1, required=True)
def digest_inputs(
    transcribed: bool, oov_list: Path | None, arpa: bool, paths: tuple[Path, ...]
) -> None:
    """Print a digest of files, features or data directories, which changes when they do."""
    digests = []
    for path in paths:
        if arpa:
            read_arpa(path)
        if path.name == "feats.scp":
            digests.append(digest_features(path))
        else:
            digests.append(digest_input(path, transcribed=transcribed, oov_list=oov_list))
    click.echo("+".join(digests))
