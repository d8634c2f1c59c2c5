import json
from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, OutputFile, command, setting
from hsm.cli.failure import log
from hsm.io.ctm import FRAMES_PER_SECOND
lazy from hsm.alignment.passages import GAP, Transcripts
lazy from hsm.drafting.drafter import as_drafted, read_speech
lazy from hsm.drafting.drafter import train_drafter as trained_drafter
lazy from hsm.io.atomic import write_text
lazy from hsm.io.tables import read_table
lazy from hsm.model import load_front_end

LEAST_SECONDS = 60


@command(example="hsm-train-drafter exp/final.mdl data data/text exp/drafter exp/errors.json")
@setting("seed")
@setting("device")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("text", type=InputFile)
@click.argument("out", metavar="DRAFTER", type=OutputFile)
@click.argument("errors", metavar="ERRORS-JSON", type=OutputFile)
def train_drafter(
    seed: int, device: str, model_file: Path, folder: Path, text: Path, out: Path, errors: Path
) -> None:
    """Learn to spell DATA's speech from TEXT, and measure the errors on some that is held out.

    With under a minute of transcripts, it writes only how much there is.
    """
    spellings, lengths = Transcripts.load(folder).spellings, read_table(folder / "utt2num_frames")
    placed = {key: list(map(int, row.fields)) for key, row in read_table(text).items()}
    spelt = {
        key: sentence
        for key, words in placed.items()
        if GAP not in words and (sentence := as_drafted([spellings[word] for word in words]))
    }
    found = {"seconds": sum(int(lengths[key].rest) for key in spelt) / FRAMES_PER_SECOND}
    if found["seconds"] >= LEAST_SECONDS:
        cmvn, frames = (f"scp:{folder / name}.scp" for name in ("cmvn", "mfcc"))
        speech = dict(read_speech(load_front_end(model_file), cmvn, frames, only=spelt))
        checkpoint = out.with_name(f"{out.name}.checkpoint")
        drafter, rates = trained_drafter(
            speech, spelt, seed=seed, device=device, checkpoint=checkpoint
        )
        drafter.save(out)
        checkpoint.unlink()
        found |= rates
    write_text(errors, json.dumps(found) + "\n")
    log.info("%s", ", ".join(f"{name} {value:g}" for name, value in found.items()))
