#!/usr/bin/env python-hsm
from pathlib import Path

from hsm.cli.corpus import corpus_script, minutes_option
from hsm.corpora import aikuma
from hsm.corpora.layout import find
from hsm.corpora.origins import github
from hsm.corpora.prompts import write_source
from hsm.corpora.pronunciation import from_espeak

CORRECTIONS = {"k`": "kʼ", "t`": "tʼ", "tʃ`": "tʃʼ", "p`": "pʼ", "ç": "h", "x": "h"}


@corpus_script(github("IsraelAbebe/Amharic-ASR-Dataset", branch="unsplitted"))
@minutes_option
def prepare(corpus: Path, out: Path, minutes: float) -> str:
    """Amharic sentences read by Israel Abebe Azime (MIT). A copy must be the branch unsplitted."""
    # raw_text_file.txt does not match the audio; the linker files do.
    folder = find(corpus, "data/recordings")
    prompts = aikuma.read_prompts(folder, aikuma.read_linked_text(folder), "azime")
    return write_source(out, prompts, from_espeak("am", CORRECTIONS), minutes=minutes)


prepare()
