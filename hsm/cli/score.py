import json

import click

from hsm.cli.base import command, setting
lazy from hsm.scoring.alignments import has_times, read_alignment, read_reference
lazy from hsm.scoring.frames import pair_frames
lazy from hsm.scoring.metrics import score as scores_of


@command(example="hsm-score data/mboshi/dev/limsi.ctm exp/units.ctm")
@setting("ref_tier", "--tier")
@setting("phone_map")
@click.option(
    "--frame-rate",
    type=click.FloatRange(1, 16_000),
    help="HYP has so many labels a second.  [default: 100]",
)
@click.option(
    "--analysed-only",
    is_flag=True,
    help="Leave out the time and the ids that HYP lacks.  [default: that time counts as silence]",
)
@click.argument("reference", metavar="REF")
@click.argument("hypothesis", metavar="HYP")
def score(
    tier: str | None,
    phone_map: str | None,
    frame_rate: float | None,
    analysed_only: bool,
    reference: str,
    hypothesis: str,
) -> None:
    """Print NMI, PNMI, boundary scores and the phone error rate, in percent, as JSON.

    REF and HYP are each a CTM, a TextGrid, an ELAN file, a folder of TextGrids or ELAN files,
    a table of `id label label ...` with one label for each frame, or DiscoPhon's JSONL.
    """
    frames = pair_frames(
        read_reference(reference, tier, phone_map),
        read_alignment(hypothesis, rate=frame_rate),
        timed=has_times(hypothesis, frame_rate),
        analysed_only=analysed_only,
    )
    click.echo(json.dumps(scores_of(frames), indent=1))
