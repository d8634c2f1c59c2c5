"""Options that the tools for recordings and their annotations share."""

import click

from hsm.cli.base import InputFile

share_option = click.option(
    "--job",
    type=click.IntRange(min=1),
    nargs=2,
    default=(1, 1),
    metavar="J N",
    help="Take only the J-th of N shares of the recordings.",
)
channel_option = click.option(
    "--channel", type=click.IntRange(min=1), help="Counted from 1.  [default: the mean]"
)
reference_tier_option = click.option("--tier", help="The reference's tier, if it has several.")
phone_map_option = click.option(
    "--phone-map",
    type=InputFile,
    help="For the reference: lines of `label new-label`, or `label` alone to leave it unscored.",
)
