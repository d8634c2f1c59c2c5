from pathlib import Path

import click

from hsm.cli.base import InputFile, InputFolder, OutputFolder, command
from hsm.cli.failure import log
from hsm.errors import HsmError
lazy from hsm.alignment.anchors import Anchorer
lazy from hsm.alignment.passages import GAP, Transcripts
lazy from hsm.inference.reader import ModelReader
lazy from hsm.io.tables import read_table, write_table
lazy from hsm.model import Model


@command(example="hsm-place-words exp/0.mdl exp/data/target exp/train/data")
@click.argument("model_file", metavar="MODEL", type=InputFile)
@click.argument("folder", metavar="DATA", type=InputFolder)
@click.argument("out", metavar="NEW-DATA", type=OutputFolder)
def place_words(model_file: Path, folder: Path, out: Path) -> None:
    """Share out each long transcript among its utterances, and list those that have words.

    DATA is from hsm-import-transcripts, and has features.
    """
    transcripts, features = Transcripts.load(folder), read_table(folder / "feats.scp")
    placed, skipped = dict(transcripts.whole_passages()), {}
    if long := [one for one in transcripts.passages if not one.whole]:
        model = Model.load(model_file)
        anchorer = Anchorer(model, transcripts.pronunciations)
    for passage in long:
        # Numbered, since a table is read in the order of its keys.
        keys = [key for key in passage.utterances if key in features]
        write_table(
            out / "feats.scp", {f"{n:09}": features[key].rest for n, key in enumerate(keys)}
        )
        reader = ModelReader(f"scp:{out}/feats.scp", model) if keys else ()
        own = anchorer.place(passage.words, ((keys[int(n)], one) for n, one in reader))
        placed |= own
        found = sum(word != GAP for words in own.values() for word in words)
        if lost := len(passage.words) - found:
            skipped[f"{passage.utterances[0]}:words"] = (
                f"{lost} of the {len(passage.words)} words of the transcript that starts here "
                "were not found in the sound"
            )
    placed = {key: words for key, words in placed.items() if key in features}
    if not placed:
        raise HsmError("no transcript fits its recording; check that they belong together")
    lengths = read_table(folder / "utt2num_frames")
    transcripts.write_text(out, placed)
    write_table(out / "skipped.txt", skipped)
    write_table(out / "utt2num_frames", {key: lengths[key].rest for key in placed})
    write_table(out / "feats.scp", {key: features[key].rest for key in placed})
    log.info("%d utterances have words", len(placed))
