import json
from pathlib import Path

import click

from hsm.cli.base import InputFolder, command, setting
lazy from hsm.scoring.alignments import has_times, read_alignment, read_reference
lazy from hsm.scoring.frames import check_lengths, pair_frames
lazy from hsm.scoring.matching import matched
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
@click.option("--any-length", is_flag=True, help="Allow HYP to be far longer or shorter than REF.")
@click.option(
    "--data",
    type=InputFolder,
    help="A data directory, by whose segments REF may be timed by recording and HYP by utterance, "
    "or the other way round.",
)
@click.argument("reference", metavar="REF")
@click.argument("hypothesis", metavar="HYP")
def score(
    tier: str | None,
    phone_map: str | None,
    frame_rate: float | None,
    analysed_only: bool,
    any_length: bool,
    data: Path | None,
    reference: str,
    hypothesis: str,
) -> None:
    """Print NMI, PNMI, boundary scores and the phone error rate, in percent, as JSON.

    REF and HYP are each a CTM, a TextGrid, an ELAN file, a folder of TextGrids or ELAN files,
    a table of `id label label ...` with one label for each frame, or DiscoPhon's gold or JSONL.
    """
    truth, guess = (
        read_reference(reference, tier, phone_map),
        read_alignment(hypothesis, rate=frame_rate),
    )
    if data:
        truth, guess = matched(truth, guess, data)
    timed = has_times(hypothesis, frame_rate)
    frames = pair_frames(truth, guess, timed=timed, analysed_only=analysed_only)
    if not any_length:
        check_lengths(truth, guess, timed=timed)
    click.echo(json.dumps(scores_of(frames), indent=1))
