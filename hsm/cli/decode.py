from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

import click

from hsm.cli.base import InputFile, command, setting
from hsm.cli.graph_options import graph_options, networks_for
from hsm.cli.tally import Tally, skipped_option
lazy from hsm.inference.decode import decode as decode_utterance
lazy from hsm.inference.decode import word_runs
lazy from hsm.inference.reader import ModelReader
lazy from hsm.io.archive import write_archive
lazy from hsm.io.ctm import format_ctm
lazy from hsm.io.streams import open_output
lazy from hsm.model import Model
lazy from hsm.names import renamed


@command(example="hsm-decode exp/final.mdl scp:exp/data/target/feats.scp units.ctm")
@graph_options
@skipped_option
@setting("names")
@click.option(
    "--frame-shift",
    type=click.FloatRange(0.002, 0.5),
    help="Seconds between frames.  [default: the model's]",
)
@click.option(
    "--posteriors",
    metavar="WSPECIFIER",
    help="Write posteriorgrams too: column 0 is silence, and column N the unit uN.",
)
@click.option("--words", metavar="CTM", help="With --text, write the words' times too.")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("rspecifier", metavar="FEATS-RSPECIFIER")
@click.argument("ctm")
def decode(
    text: Path | None,
    lexicon: Path | None,
    skipped: Path | None,
    names: bool,
    frame_shift: float | None,
    posteriors: str | None,
    words: str | None,
    model_file: Path,
    rspecifier: str,
    ctm: str,
) -> None:
    """Write each utterance's best sequence of units, or with --text its forced alignment."""
    if words and not text:
        raise click.UsageError("--words needs --text.")
    model = Model.load(model_file)
    if frame_shift:
        model = replace(model, front_end=replace(model.front_end, frame_shift=frame_shift))
    reader, shift = ModelReader(rspecifier, model), model.front_end.frame_shift
    reader.check_frame_shift(frame_shift)
    network_of, tally = networks_for(model, text, lexicon), Tally(skipped, reader.expected())
    archive = write_archive(posteriors, None) if posteriors else nullcontext()
    word_ctm = open_output(words) if words else nullcontext()
    with open_output(ctm) as stream, archive as write, word_ctm as word_stream:
        for key, features in reader:
            with tally.utterance(key):
                network = network_of(key)
                decoded = decode_utterance(model, network, features)
                if names and model.names:
                    stream.write(
                        format_ctm(
                            key, renamed(decoded.units.segments(), model.names), shift
                        ).encode()
                    )
                else:
                    stream.write(decoded.units.ctm(key).encode())
                if write:
                    write(key, decoded.posteriors)
                if word_stream:
                    spoken = word_runs(network, decoded.nodes)._replace(frame_shift=shift)
                    word_stream.write(spoken.ctm(key).encode())
        tally.close("Decoded")
