#!/usr/bin/env python-hsm
from pathlib import Path

import click

from hsm.cli.base import InputFile
from hsm.cli.corpus import corpus_script
from hsm.corpora.layout import beside, find_all
from hsm.corpora.prompts import Prompt, write_whole
from hsm.corpora.references import read_timed_labels, tile, write_reference
from hsm.errors import HsmError
from hsm.io.ctm import SILENCE, Segment
from hsm.io.tables import read_rows

PAUSES = {"h#": SILENCE, "pau": SILENCE}


@corpus_script()
@click.option("--speakers", type=InputFile, help="Keep only these speakers, listed one a line.")
def prepare(corpus: Path, out: Path, speakers: Path | None) -> str:
    """TIMIT without its sa sentences, with the .phn labels as the reference OUT/phones.ctm."""
    prompts = [
        Prompt(f"{wav.parent.name}_{wav.stem}".lower(), wav.parent.name.lower(), wav, "")
        for part in ("train", "test")
        for wav in find_all(corpus, f"**/{part}/dr?/*/*.wav")
        if not wav.stem.lower().startswith("sa") and "." not in wav.stem  # SX1.WAV.wav is a copy
    ]
    if speakers:
        wanted = {row.key.lower() for row in read_rows(speakers)}
        if unknown := wanted - {one.speaker for one in prompts}:
            raise HsmError(f'{speakers}: {corpus} has no speaker "{min(unknown)}"')
        prompts = [one for one in prompts if one.speaker in wanted]
    alignments = {one.key: read_phones(beside(one.audio, ".phn")) for one in prompts}
    write_reference(out / "phones.ctm", alignments)
    return write_whole(out, prompts)


def read_phones(path: Path) -> list[Segment]:
    labels = read_timed_labels(path, "start end label", ticks_a_second=16_000)
    return tile(one._replace(label=PAUSES.get(one.label, one.label)) for one in labels)


prepare()
