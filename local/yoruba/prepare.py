#!/usr/bin/env python-hsm
import re
from pathlib import Path

from hsm.cli.corpus import corpus_script
from hsm.corpora.layout import find
from hsm.corpora.origins import openslr
from hsm.corpora.prompts import Prompt, write_whole
from hsm.io.tables import nfc, read_rows

LETTER = "(?:gb|[^\\W_])[\u0300-\u036f]*"  # with its dot below and its tone mark


@corpus_script(openslr(86, "yo_ng_female.zip"), openslr(86, "yo_ng_male.zip"))
def prepare(female: Path, male: Path, out: Path) -> str:
    """Yoruba from OpenSLR 86 (Gutkin et al. 2020; CC BY-SA 4.0). It comes with no alignment."""
    prompts = []
    for folder in (female, male):
        for row in read_rows(find(folder, "line_index*.tsv")):
            spoken = re.sub(r"\[.*?\]", " ", nfc(row.rest.lower()))  # notes such as [breath]
            text = " ".join(re.findall(f"(?:{LETTER})+", spoken))
            speaker = row.key.rpartition("_")[0]  # ids are yof_06136_00616155826
            prompts.append(Prompt(row.key, speaker, folder / f"{row.key}.wav", text))
    return write_whole(out, prompts, lambda word: [tuple(re.findall(LETTER, word))])


prepare()
