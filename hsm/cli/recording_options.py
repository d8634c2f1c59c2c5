"""How the tools for recordings share them among jobs."""

import click

share_option = click.option(
    "--job",
    type=click.IntRange(min=1),
    nargs=2,
    default=(1, 1),
    metavar="J N",
    help="Take only the J-th of N shares of the recordings.",
)
