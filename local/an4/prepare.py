#!/usr/bin/env python-hsm
import re
from pathlib import Path

from hsm.cli.corpus import corpus_script
from hsm.corpora.layout import find, read_lines
from hsm.corpora.origins import github
from hsm.corpora.prompts import Prompt, write_whole
from hsm.corpora.pronunciation import from_entries
from hsm.errors import HsmError
from hsm.io.tables import read_rows


@corpus_script(github("cmusphinx/an4"))
def prepare(corpus: Path, out: Path) -> str:
    """CMU's AN4, English letters and numbers (BSD), as OUT/train and OUT/test."""
    rows = read_rows(find(corpus, "etc/an4.dic"))
    pronounce = from_entries((row.key.split("(")[0], row.fields) for row in rows)  # A(2) is A
    summaries = []
    for part in ("train", "test"):
        listing = find(corpus, f"etc/an4_{part}.transcription")
        lines = re.findall(r"(.*)\((\S+)\)", re.sub("</?s>", "", "\n".join(read_lines(listing))))
        texts = {key: text for text, key in lines}
        prompts = []
        for row in read_rows(find(corpus, f"etc/an4_{part}.fileids")):
            wav = corpus / "wav" / f"{row.key}.wav"
            if wav.stem not in texts:
                raise HsmError(f'{listing}: has no line for "{wav.stem}"')
            prompts.append(Prompt(wav.stem, wav.parent.name, wav, texts[wav.stem]))
        summaries.append(f"{part}: {write_whole(out / part, prompts, pronounce)}")
    return ". ".join(summaries)


prepare()
