from pathlib import Path

import click

from hsm.cli.base import InputFile, command
from hsm.cli.tally import Tally
lazy from hsm.drafting.drafter import Drafter, read_speech
lazy from hsm.io.ctm import format_ctm
lazy from hsm.io.streams import open_output
lazy from hsm.model import load_front_end


@command(example="hsm-draft-words exp/final.mdl exp/drafter scp:cmvn.scp scp:mfcc.scp draft.ctm")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("drafter_file", metavar="DRAFTER", type=InputFile)
@click.argument("cmvn", metavar="CMVN-RSPECIFIER")
@click.argument("frames", metavar="FRAMES-RSPECIFIER")
@click.argument("ctm")
def draft_words(model_file: Path, drafter_file: Path, cmvn: str, frames: str, ctm: str) -> None:
    """One job of hsm-transcribe: the words of utterances that have no transcript."""
    drafter, tally = Drafter.load(drafter_file), Tally()
    with open_output(ctm) as stream:
        for key, speech in read_speech(load_front_end(model_file), cmvn, frames):
            with tally.utterance(key):
                stream.write(format_ctm(key, drafter.draft(speech)).encode())
        tally.close("Drafted")
