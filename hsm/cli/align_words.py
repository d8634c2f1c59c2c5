from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, OutputFile, command
from hsm.cli.tally import Tally, skipped_option
lazy from hsm.alignment.aligner import Aligner
lazy from hsm.alignment.passages import Transcripts
lazy from hsm.inference.reader import ModelReader
lazy from hsm.io.ctm import format_ctm
lazy from hsm.io.streams import open_output
lazy from hsm.io.tables import read_table, write_table
lazy from hsm.model import Model


@command(example="hsm-align-words exp/final.mdl data data/text scp:data/feats.scp p.ctm w.ctm fits")
@skipped_option
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("text", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("phones", metavar="PHONE-CTM")
@click.argument("words", metavar="WORD-CTM")
@click.argument("fits_file", metavar="FITS", type=OutputFile)
def align_words(
    skipped: Path | None,
    model_file: Path,
    folder: Path,
    text: Path,
    rspecifier: str,
    phones: str,
    words: str,
    fits_file: Path,
) -> None:
    """One job of hsm-align: each utterance's phones, its words, and how well they fit."""
    model, placed = Model.load(model_file), read_table(text)
    aligner, reader = Aligner(model, Transcripts.load(folder)), ModelReader(rspecifier, model)
    tally, fits = Tally(skipped, reader.expected()), {}
    with open_output(phones) as phone_stream, open_output(words) as word_stream:
        for key, features in reader:
            with tally.utterance(key):
                aligned = aligner.align(list(map(int, placed[key].fields)), features)
                phone_stream.write(format_ctm(key, aligned.phones).encode())
                word_stream.write(format_ctm(key, aligned.words).encode())
                fits[key] = aligned.fit
        tally.close("Aligned")
    write_table(fits_file, fits)
